//! Measures a contour, and weighs the measures into its prominence.

use super::contour::{Contour, Point};
use super::sliding::Totals;
use super::{TrackingSettings, hop_ms, hops};
use crate::salience::{Candidate, Candidates, cents_from_hz};

// The sizes at which the unbounded characteristics reach one half.
const DEVIATION_CENTS: f32 = 25.0;
const VIBRATO_CENTS: f32 = 5.0;
const LENGTH_MS: f32 = 250.0;

const BASS_HZ: f32 = 165.0;
/// A mean over about 30 ms less one over about 170 ms passes 5 to 8 Hz.
const VIBRATO_RADII_MS: [f32; 2] = [10.0, 80.0];
const LOCAL_RADIUS_MS: f32 = 100.0;

pub(super) struct Describer<'a> {
    candidates: &'a Candidates,
    settings: &'a TrackingSettings,
    vibrato_radii: [usize; 2],
    local_radius: usize,
    pitch: Totals,
    swing: Totals,
}

impl<'a> Describer<'a> {
    pub(super) fn new(candidates: &'a Candidates, settings: &'a TrackingSettings) -> Self {
        Self {
            candidates,
            settings,
            vibrato_radii: VIBRATO_RADII_MS.map(|ms| hops(candidates, ms)),
            local_radius: hops(candidates, LOCAL_RADIUS_MS),
            pitch: Totals::default(),
            swing: Totals::default(),
        }
    }

    /// The contour of `chain`, unless it is too unclear to be a pitch.
    pub(super) fn describe(&mut self, start: usize, chain: &[Candidate]) -> Option<Contour> {
        let count = chain.len() as f32;
        let [mut salience, mut largest, mut total, mut noisiness, mut cents] = [0.0; 5];
        for (frame, candidate) in (start..).zip(chain) {
            let summary = self.candidates.summary(frame);
            salience += candidate.salience;
            largest += self.candidates.slots(frame)[0].salience;
            total += summary.total;
            noisiness += summary.noisiness;
            cents += candidate.cents - chain[0].cents;
        }
        let (harmonicity, noisiness) = (salience / total, noisiness / count);
        let length_ms = count * hop_ms(self.candidates);
        let doubt = self.settings.noise_cost * noisiness + self.settings.chance_cost * (100.0 / length_ms).sqrt();
        if harmonicity.ln() - doubt < self.settings.min_clarity {
            return None;
        }
        let (mean_salience, mean_cents) = (salience / count, chain[0].cents + cents / count);
        let deviation =
            |of: &dyn Fn(&Candidate) -> f32| (chain.iter().map(|point| of(point).powi(2)).sum::<f32>() / count).sqrt();
        self.measure_swing(chain);
        let vibrato = saturate(self.swing.mean_around(0, chain.len()), VIBRATO_CENTS);
        let weights = &self.settings.weights;
        let prominence = mean_salience.ln()
            + weights.pitch_deviation * saturate(deviation(&|point| point.cents - mean_cents), DEVIATION_CENTS)
            + weights.vibrato * vibrato
            + weights.length * saturate(length_ms, LENGTH_MS)
            + weights.salience_deviation * deviation(&|point| point.salience / mean_salience - 1.0).min(1.0)
            + weights.dominance * salience / largest
            + weights.harmonicity * harmonicity
            + weights.bass * (cents_from_hz(BASS_HZ) - mean_cents).max(0.0) / 1200.0
            + weights.height * mean_cents / 1200.0;
        let point = |(index, &Candidate { cents, salience }): (usize, &Candidate)| {
            let local_vibrato = saturate(self.swing.mean_around(index, self.local_radius), VIBRATO_CENTS);
            let local = weights.local_salience * (salience / mean_salience).ln()
                + weights.local_vibrato * (local_vibrato - vibrato);
            Point { cents, salience, prominence: prominence + local }
        };
        let points = chain.iter().enumerate().map(point).collect();
        let alone = harmonicity >= self.settings.alone_share;
        Some(Contour { start, points, mean_cents, harmonicity, alone, prominence, margin: 0.0, dropped: false })
    }

    fn measure_swing(&mut self, chain: &[Candidate]) {
        let (pitch, [narrow, wide]) = (&mut self.pitch, self.vibrato_radii);
        pitch.refill(chain.iter().map(|point| point.cents - chain[0].cents));
        self.swing
            .refill((0..chain.len()).map(|at| (pitch.mean_around(at, narrow) - pitch.mean_around(at, wide)).abs()));
    }
}

/// Rises from 0 towards 1, and is one half at `half`.
fn saturate(value: f32, half: f32) -> f32 {
    value / (value + half)
}

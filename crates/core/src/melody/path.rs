//! The tracking of the neural method: the likeliest path through its candidates, read at any hop.

use super::{Pitch, TrackingSettings};
use crate::neural::Row;
use crate::salience::{Candidate, Candidates, hz_from_cents};

/// A step this small is a glide. It costs nothing, and pitches between its frames are interpolated.
const GLIDE_CENTS: f32 = 100.0;
/// Larger leaps cost no more than this one.
const LEAP_CENTS: f32 = 700.0;

/// The best paths to the candidates of the newest frame.
#[derive(Default)]
pub(crate) struct Path {
    /// The pitch and the cost of each.
    ends: Vec<(f32, f32)>,
    voicing: f32,
}

impl Path {
    /// Extends the paths by a frame, and returns for each candidate the one before it.
    pub(crate) fn advance(
        &mut self,
        found: &[Candidate],
        voicing: f32,
        settings: &TrackingSettings,
    ) -> [u8; Row::CANDIDATES] {
        // A line may resume anywhere after a rest, and unvoiced frames have little say in where it goes.
        let leap_cost = settings.leap_cost * voicing.min(self.voicing).sqrt();
        let (mut sources, mut ends) = ([0; Row::CANDIDATES], [(0.0, 0.0); Row::CANDIDATES]);
        let least = self.ends.get(self.best()).map_or(0.0, |end| end.1);
        for (index, candidate) in found.iter().enumerate() {
            let via = |&(cents, cost): &(f32, f32)| {
                let leap = ((candidate.cents - cents).abs() - GLIDE_CENTS) / (LEAP_CENTS - GLIDE_CENTS);
                cost - least + leap_cost * leap.clamp(0.0, 1.0).sqrt()
            };
            let best = self.ends.iter().map(via).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let (source, cost) = best.unwrap_or((0, 0.0));
            sources[index] = source as u8;
            ends[index] = (candidate.cents, cost - voicing.sqrt().max(0.05) * candidate.salience.ln());
        }
        self.ends.clear();
        self.ends.extend(&ends[..found.len()]);
        self.voicing = voicing;
        sources
    }

    /// The candidate at which the best path ends, or 0 if there is none.
    pub(crate) fn best(&self) -> usize {
        (0..self.ends.len()).min_by(|&a, &b| self.ends[a].1.total_cmp(&self.ends[b].1)).unwrap_or(0)
    }
}

/// The melody at one of the network's frames.
#[derive(Clone, Copy, Default)]
pub(crate) struct Point {
    cents: f32,
    /// The probabilities that a melody sounds at this pitch, and that none sounds.
    right: f32,
    silent: f32,
    /// The probability that a melody sounds at any of the candidates.
    sounding: f32,
    level: f32,
}

impl Point {
    pub(crate) fn new(found: &[Candidate], chosen: usize, voicing: f32, level: f32) -> Self {
        let silent = Self { silent: 1.0, ..Self::default() };
        let sounding = voicing * found.iter().map(|found| found.salience).sum::<f32>().min(1.0);
        found.get(chosen).map_or(silent, |&Candidate { cents, salience }| Self {
            cents,
            right: voicing * salience.min(1.0),
            silent: 1.0 - voicing,
            sounding,
            level,
        })
    }

    /// The pitch at `share` of the way to the `next` frame.
    pub(crate) fn toward(&self, next: &Self, share: f32, settings: &TrackingSettings) -> Pitch {
        let between = |from: f32, to: f32| from + share * (to - from);
        let weights = [(1.0 - share) * self.right, share * next.right];
        let (cents, confidence) =
            if (next.cents - self.cents).abs() < 1.5 * GLIDE_CENTS && self.right.min(next.right) > 0.0 {
                (between(self.cents, next.cents), weights[0] + weights[1])
            } else {
                (if weights[0] >= weights[1] { self.cents } else { next.cents }, weights[0].max(weights[1]))
            };
        let (sounding, silent) = (between(self.sounding, next.sounding), between(self.silent, next.silent));
        Pitch {
            hz: if confidence > 0.0 { hz_from_cents(cents) } else { 0.0 },
            voiced: confidence > 0.0 && sounding >= settings.voicing_threshold * (sounding + silent),
            confidence,
            level: between(self.level, next.level),
        }
    }
}

pub(super) fn follow(candidates: &Candidates, settings: &TrackingSettings) -> Vec<Pitch> {
    let hop_seconds = candidates.melody_hop_seconds;
    let voicing: Vec<f32> = (0..candidates.frames()).map(|frame| 1.0 - candidates.summary(frame).noisiness).collect();
    let mut path = Path::default();
    let advance = |(frame, &voicing): (usize, &f32)| {
        let (best, found) = (path.best() as u8, candidates.in_frame(frame));
        let sources = path.advance(found, voicing, settings);
        if found.is_empty() { [best; Row::CANDIDATES] } else { sources }
    };
    let sources: Vec<_> = voicing.iter().enumerate().map(advance).collect();
    let (mut points, mut chosen) = (vec![Point::default(); voicing.len()], path.best());
    for frame in (0..voicing.len()).rev() {
        points[frame] = Point::new(candidates.in_frame(frame), chosen, voicing[frame], candidates.summary(frame).total);
        chosen = usize::from(sources[frame][chosen]);
    }
    let Some(last) = points.len().checked_sub(1) else { return Vec::new() };
    let at = |frame: usize| {
        let place = frame as f64 * hop_seconds / candidates.hop_seconds + 1e-9;
        points[last.min(place as usize)].toward(&points[last.min(place as usize + 1)], place.fract() as f32, settings)
    };
    // The allowance keeps rounding from adding a frame at the very end.
    (0..(candidates.duration_seconds / hop_seconds - 1e-6).ceil() as usize).map(at).collect()
}

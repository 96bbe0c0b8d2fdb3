//! Drops octave errors and outliers, judged against the melody's pitch mean.

use rayon::prelude::*;

use super::contour::Contour;
use super::sliding::{SlidingMean, Slow};
use super::{TrackingSettings, hops};
use crate::salience::Candidates;

const OCTAVE_TOLERANCE_CENTS: f32 = 50.0;
/// An octave error shadows its source, so the two share at least this much of its length.
const LEAST_OVERLAP: f32 = 0.7;
/// How strongly the pitch mean favours prominent contours.
const SHARPNESS: f32 = 3.0;

/// Runs the rounds, and returns the last pitch mean. Each round starts again from all voiced contours, so that a
/// better mean can take back what a worse one dropped.
pub(super) fn drop_octaves_and_outliers(
    candidates: &Candidates,
    contours: &mut [Contour],
    settings: &TrackingSettings,
) -> Slow {
    let mut voiced: Vec<&mut Contour> = contours.iter_mut().filter(|contour| !contour.dropped).collect();
    let pairs = octave_pairs(&voiced);
    let mut mean = pitch_mean(candidates, &voiced, settings);
    for _ in 0..settings.rounds {
        voiced.iter_mut().for_each(|contour| contour.dropped = false);
        let merit = |contour: &Contour| {
            contour.prominence - distance_cost(contour, contour.mean_cents - mean.mean_over(contour.frames()), settings)
        };
        for &(first, second, overlap) in &pairs {
            let worse = if merit(voiced[first]) < merit(voiced[second]) { first } else { second };
            voiced[worse].dropped |= overlap as f32 >= LEAST_OVERLAP * voiced[worse].points.len() as f32;
        }
        mean = pitch_mean(candidates, &voiced, settings);
        for contour in &mut voiced {
            let distance = (contour.mean_cents - mean.mean_over(contour.frames())).abs();
            let leap = contour.margin >= settings.leap_margin || contour.alone;
            contour.dropped |= distance > settings.outlier_cents && !leap;
        }
        mean = pitch_mean(candidates, &voiced, settings);
    }
    mean
}

/// The cost of lying `cents` from the pitch mean. It stops growing at an octave, so that a clear leap can pay it.
pub(super) fn distance_cost(contour: &Contour, cents: f32, settings: &TrackingSettings) -> f32 {
    if contour.alone { 0.0 } else { settings.distance_cost * (cents / 1200.0).powi(2).min(1.0) }
}

fn pitch_mean(candidates: &Candidates, voiced: &[&mut Contour], settings: &TrackingSettings) -> Slow {
    let mut mean = SlidingMean::new(candidates.frames(), hops(candidates, settings.pitch_mean_window_ms));
    for contour in voiced.iter().filter(|contour| !contour.dropped) {
        mean.add(contour.frames(), f64::from(contour.mean_cents), f64::from(SHARPNESS * contour.margin).exp());
    }
    mean.means(|cents| cents)
}

/// The contours that run an octave apart, with the number of frames in which they do.
fn octave_pairs(contours: &[&mut Contour]) -> Vec<(usize, usize, usize)> {
    let pairs_from = |(first, early): (usize, &&mut Contour)| {
        let (frames, points) = (early.frames(), &contours[first].points);
        let overlapping =
            contours.iter().enumerate().skip(first + 1).take_while(move |(_, late)| late.start < frames.end);
        overlapping.filter_map(move |(second, late)| {
            let together = points[late.start - frames.start..].iter().zip(&late.points);
            let overlap =
                together.filter(|(a, b)| ((a.cents - b.cents).abs() - 1200.0).abs() <= OCTAVE_TOLERANCE_CENTS).count();
            (overlap > 0).then_some((first, second, overlap))
        })
    };
    contours.par_iter().enumerate().with_min_len(256).flat_map_iter(pairs_from).collect()
}

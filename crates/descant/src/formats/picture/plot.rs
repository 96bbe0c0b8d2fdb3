//! What lies within the axes.

use super::axes::{Axes, LEFT, PLOT_HEIGHT, PLOT_WIDTH, TOP};
use super::canvas::Canvas;
use super::palette::{MELODY, SHADES};
use crate::notes::hz_to_midi;
use crate::{DenseSalience, Melody};

/// The share of pixels below the brightest shade. Scaling to the maximum would let one loud hit darken the rest.
const UNSATURATED: f64 = 0.999;
/// Keeps faint noise dark in a recording that is nearly all silence.
const MAX_BRIGHTENING: f32 = 4.0;
/// The melody's line breaks at a larger step than this between frames.
const MAX_JOINED_SEMITONES: f32 = 1.5;

pub(super) fn draw_salience(canvas: &mut Canvas, axes: &Axes, salience: &DenseSalience) {
    let lowest = hz_to_midi(salience.lowest_hz);
    let bin_of_row = |y| (axes.pitch_at(y as f32 + 0.5) - lowest) * 100.0 / salience.cents_per_bin;
    let bins: Vec<f32> = (0..PLOT_HEIGHT).map(bin_of_row).collect();
    let mut values = Vec::with_capacity(PLOT_WIDTH * PLOT_HEIGHT);
    for x in 0..PLOT_WIDTH {
        let column = pooled_column(salience, axes.seconds_at(x as f64), axes.seconds_at(x as f64 + 1.0));
        values.extend(bins.iter().map(|&bin| interpolate(&column, bin)));
    }

    let brightest = brightest(values.clone());
    for (x, column) in (LEFT..).zip(values.chunks_exact(PLOT_HEIGHT)) {
        for (y, value) in (TOP..).zip(column) {
            canvas.set(x, y, ((value / brightest * f32::from(SHADES)) as u8).min(SHADES - 1));
        }
    }
}

pub(super) fn draw_melody(canvas: &mut Canvas, axes: &Axes, melody: &Melody) {
    let pitch_of = |frame: usize| melody.frames.get(frame).filter(|at| at.voiced).map(|at| hz_to_midi(at.hz));
    for frame in 0..melody.frames.len() {
        let Some(from) = pitch_of(frame) else { continue };
        let to = pitch_of(frame + 1).filter(|to| (to - from).abs() <= MAX_JOINED_SEMITONES).unwrap_or(from);
        let (left, right) = (axes.x(melody.seconds(frame)), axes.x(melody.seconds(frame + 1)));
        let columns = right.saturating_sub(left).max(1);
        for column in 0..columns {
            let [a, b] = [column, column + 1].map(|edge| axes.y(from + (to - from) * edge as f32 / columns as f32));
            canvas.fill(left + column..left + column + 1, a.min(b) - 1..a.max(b) + 1, MELODY);
        }
    }
}

/// The largest salience of each bin between two times.
fn pooled_column(salience: &DenseSalience, from_seconds: f64, to_seconds: f64) -> Vec<f32> {
    let mut pooled = vec![0.0f32; salience.bins];
    if salience.bins > 0 {
        let last = salience.columns().len().saturating_sub(1);
        let [first, end] = [from_seconds, to_seconds]
            .map(|seconds| ((seconds / salience.hop_seconds + 0.5) / salience.frames_per_column as f64) as usize);
        for column in salience.columns().skip(first.min(last)).take(end.saturating_sub(first).max(1)) {
            pooled.iter_mut().zip(column).for_each(|(kept, new)| *kept = kept.max(*new));
        }
    }
    pooled
}

/// The value at a fractional bin, which is 0 beyond the column.
fn interpolate(column: &[f32], bin: f32) -> f32 {
    let at = |bin: f32| if bin < 0.0 { 0.0 } else { column.get(bin as usize).copied().unwrap_or(0.0) };
    let below = bin.floor();
    at(below) + (bin - below) * (at(below + 1.0) - at(below))
}

/// The value that gets the brightest shade.
fn brightest(mut values: Vec<f32>) -> f32 {
    let rank = (values.len() as f64 * UNSATURATED) as usize;
    let (_, typical, above) = values.select_nth_unstable_by(rank, f32::total_cmp);
    above.iter().fold(typical.max(f32::MIN_POSITIVE), |brightest, value| brightest.max(value / MAX_BRIGHTENING))
}

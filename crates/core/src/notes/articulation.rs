//! Finds where a note is played again, from dips in its level.

use std::ops::RangeInclusive;

use super::swings::{Swing, swings};

/// Smaller changes of level are not even a swing.
const MIN_SWING_RATIO: f32 = 1.25;
/// A dip parts two notes when it is this far below the geometric mean of its two sides.
const MAX_DIP_RATIO: f32 = 0.5;
/// The sides are measured this near to the dip, so that a slow swell is not a new note.
const SIDE_SECONDS: f32 = 0.07;
/// Half a cycle at 3 to 10 Hz.
const TREMOLO_SWING_SECONDS: RangeInclusive<f32> = 0.035..=0.185;
/// A plucked note falls for much longer than it rises, which tremolo does not.
const MAX_TREMOLO_SKEW: f32 = 2.0;
/// Tremolo spends as long low as high, for a mean shape of 0. Notes with short gaps stay near 1.
const MAX_TREMOLO_FULLNESS: f32 = 0.22;

/// The frames at which a new note starts, in order.
pub(super) fn attacks(levels: &[f32], hop_seconds: f32) -> Vec<usize> {
    let swings = swings(levels, |low, high| high > low.max(0.0) * MIN_SWING_RATIO);
    let side = (SIDE_SECONDS / hop_seconds).round().max(1.0) as usize;
    let loudest = |frames: &[f32]| frames.iter().copied().fold(0.0, f32::max);
    let is_attack = |&index: &usize| {
        let (fall, rise) = (&swings[index - 1], &swings[index]);
        let before = loudest(&levels[fall.end - side.min(fall.frames())..fall.end]);
        let after = loudest(&levels[rise.start..=rise.start + side.min(rise.frames())]);
        rise.from < MAX_DIP_RATIO * before.sqrt() * after.sqrt() && !is_tremolo(&swings, index, levels, hop_seconds)
    };
    let rises = (1..swings.len()).filter(|&index| swings[index].to > swings[index].from);
    rises.filter(is_attack).map(|index| swings[index].start).collect()
}

/// Whether the dip before the rise at `index` is smooth, even, and one of several.
fn is_tremolo(swings: &[Swing], index: usize, levels: &[f32], hop_seconds: f32) -> bool {
    let (fall, rise) = (&swings[index - 1], &swings[index]);
    let keeps_time = |swing: &Swing| TREMOLO_SWING_SECONDS.contains(&(swing.frames() as f32 * hop_seconds));
    let is_even = |a: &Swing, b: &Swing| {
        let (shorter, longer) = (a.frames().min(b.frames()), a.frames().max(b.frames()));
        keeps_time(a) && keeps_time(b) && longer as f32 <= MAX_TREMOLO_SKEW * shorter as f32
    };
    // The first and last swings of a phrase are cut short, so either side may vouch for the dip.
    let recurs_before = index >= 2 && is_even(&swings[index - 2], fall);
    let recurs_after = swings.get(index + 1).is_some_and(|next| is_even(rise, next));
    let is_sinuous = |swing: &Swing| {
        swing.shape(levels).sum::<f32>() - (swing.from - swing.to).signum()
            <= MAX_TREMOLO_FULLNESS * swing.frames() as f32
    };
    (recurs_before && is_sinuous(fall)) || (recurs_after && is_sinuous(rise))
}

//! Replaces vibrato by the pitch at its centre. Smoothing would do that too, but would blur quick notes as well.

use std::ops::RangeInclusive;

use super::swings::{Swing, swings};

/// Half a cycle at 4 to 8 Hz, with room for a singer's unevenness.
const SWING_SECONDS: RangeInclusive<f32> = 0.045..=0.155;
const MIN_SWING_SEMITONES: f32 = 0.25;
const MAX_AMPLITUDE_SEMITONES: f32 = 1.4;
/// Two swings that are wider than this are one dip, as at a consonant, and need a third to be vibrato.
const MAX_DIP_SEMITONES: f32 = 0.6;
/// A step of a semitone moves the middle of a swing by half that, which must end the vibrato.
const MAX_DRIFT_SEMITONES: f32 = 0.33;
/// The mean distance from the middle is 0.64 of the amplitude for a sine, and nears 1 for two alternating notes.
const MAX_SQUARENESS: f32 = 0.76;
/// How far the incomplete swing at either end may overshoot the others.
const OVERSHOOT_SEMITONES: f32 = 0.15;
const MAX_SWINGS_LOST: usize = 4;

pub(super) fn flatten(pitches: &mut [f32], hop_seconds: f32) {
    let swings = swings(pitches, |low, high| high - low > MIN_SWING_SEMITONES);
    let could_be_vibrato = |swing: &Swing| {
        SWING_SECONDS.contains(&(swing.frames() as f32 * hop_seconds)) && swing.amplitude() <= MAX_AMPLITUDE_SEMITONES
    };
    let vibratos: Vec<&[Swing]> = swings
        .chunk_by(|a, b| {
            could_be_vibrato(a) && could_be_vibrato(b) && (a.middle() - b.middle()).abs() <= MAX_DRIFT_SEMITONES
        })
        .filter(|chain| chain.len() >= if chain[0].amplitude() > MAX_DIP_SEMITONES { 3 } else { 2 })
        .filter(|chain| squareness(chain, pitches) <= MAX_SQUARENESS)
        .collect();

    for index in 0..=vibratos.len() {
        let before = vibratos[..index].last().and_then(|vibrato| vibrato.last());
        let after = vibratos.get(index).and_then(|vibrato| vibrato.first());
        let gap = before.map_or(0, |swing| swing.end)..after.map_or(pitches.len(), |swing| swing.start);
        flatten_ends(&mut pitches[gap], before, after);
    }
    for swing in vibratos.into_iter().flatten() {
        pitches[swing.start..swing.end].fill(swing.middle());
    }
}

/// Flattens the incomplete swings at the ends of a `gap` between vibratos, given the whole swings beside it.
fn flatten_ends(gap: &mut [f32], before: Option<&Swing>, after: Option<&Swing>) {
    let length = gap.len();
    // Vibrato that runs on through a change of note loses several swings to it.
    let runs_on = before.zip(after).is_some_and(|(before, _)| length <= MAX_SWINGS_LOST * before.frames());
    let limit = |swing: &Swing| if runs_on { length } else { swing.frames() };
    let head = before.map_or(0, |swing| reach(swing, gap.iter().take(limit(swing))));
    let tail = length - after.map_or(0, |swing| reach(swing, gap.iter().rev().take(limit(swing))));
    // Frames that would suit either are shared.
    let border = (head + tail) / 2;
    if let Some(swing) = before {
        gap[..head.min(border)].fill(swing.middle());
    }
    if let Some(swing) = after {
        gap[tail.max(border)..].fill(swing.middle());
    }
}

fn squareness(chain: &[Swing], pitches: &[f32]) -> f32 {
    let distance: f32 = chain.iter().map(|swing| swing.shape(pitches).map(f32::abs).sum::<f32>()).sum();
    distance / chain.iter().map(Swing::frames).sum::<usize>() as f32
}

/// How many of the frames `beyond` a vibrato's outermost swing stay within its span.
fn reach<'a>(swing: &Swing, beyond: impl Iterator<Item = &'a f32>) -> usize {
    let is_within = |pitch: &&f32| (**pitch - swing.middle()).abs() <= swing.amplitude() + OVERSHOOT_SEMITONES;
    beyond.take_while(is_within).count()
}

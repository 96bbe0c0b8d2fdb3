//! The stretches of a melody between rests.

use super::hz_to_midi;
use crate::melody::Pitch;

/// Frames that sound without a rest. A dropout repeats the frame before it.
pub(super) struct Phrase {
    /// Its first frame in the melody.
    pub(super) start: usize,
    /// Fractional MIDI note numbers.
    pub(super) pitches: Vec<f32>,
    pub(super) levels: Vec<f32>,
}

/// The phrases of `frames`, which are parted by at least `min_rest` unvoiced frames.
pub(super) fn phrases(frames: &[Pitch], min_rest: usize) -> impl Iterator<Item = Phrase> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next + frames[next..].iter().position(sounds)?;
        let mut last = start;
        while let Some(gap) = frames[last + 1..].iter().take(min_rest.max(1)).position(sounds) {
            last += 1 + gap;
        }
        next = last + 1;
        let mut held = &frames[start];
        let (pitches, levels) = frames[start..next]
            .iter()
            .map(|frame| {
                if sounds(frame) {
                    held = frame;
                }
                (hz_to_midi(held.hz), held.level)
            })
            .unzip();
        Some(Phrase { start, pitches, levels })
    })
}

/// Whether a frame is voiced, at a pitch that has a MIDI note number.
fn sounds(frame: &Pitch) -> bool {
    frame.voiced && (8.0..=12_900.0).contains(&frame.hz)
}

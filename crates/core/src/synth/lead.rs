//! Notes performed as a singer would: with slides, and vibrato that grows on long notes.

use std::f32::consts::TAU;

use crate::melody::{Melody, Pitch};
use crate::notes::{Note, midi_to_hz};

const HOP_SECONDS: f64 = 0.01;
const SLIDE_SECONDS: f32 = 0.04;
/// How far below its pitch a note starts after a rest.
const SCOOP_SEMITONES: f32 = 0.5;
const VIBRATO_HZ: f32 = 5.5;
const VIBRATO_SEMITONES: f32 = 0.3;
const VIBRATO_GROWTH_SECONDS: f32 = 0.3;
/// The share of its level that a note loses in a second.
const DECAY_PER_SECOND: f32 = 0.15;

pub(super) fn perform(notes: &[Note], seconds: f64) -> Melody {
    let frame_at = |seconds: f64| (seconds / HOP_SECONDS).ceil() as usize;
    let mut frames = vec![Pitch::default(); frame_at(seconds)];
    let mut previous: Option<&Note> = None;
    for note in notes {
        let slurred_from = previous.filter(|previous| previous.offset_seconds == note.onset_seconds);
        let approach = slurred_from.map_or(-SCOOP_SEMITONES, |from| f32::from(from.pitch) - f32::from(note.pitch));
        for (index, frame) in frames[frame_at(note.onset_seconds)..frame_at(note.offset_seconds)].iter_mut().enumerate()
        {
            let age = index as f32 * HOP_SECONDS as f32;
            let slide = approach * (1.0 - age / SLIDE_SECONDS).max(0.0).powi(2);
            let vibrato = VIBRATO_SEMITONES * (age / VIBRATO_GROWTH_SECONDS).min(1.0) * (TAU * VIBRATO_HZ * age).sin();
            *frame = Pitch {
                hz: midi_to_hz(f32::from(note.pitch) + slide + vibrato),
                voiced: true,
                confidence: 1.0,
                level: note.level * (1.0 - DECAY_PER_SECOND * age),
            };
        }
        previous = Some(note);
    }
    Melody { hop_seconds: HOP_SECONDS, duration_seconds: seconds, frames }
}

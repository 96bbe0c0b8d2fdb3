//! Wins back the quiet notes that an extractor took for accompaniment.
//!
//! A query is one voice, so a smooth run of guesses in that voice's register is part of the tune.

use descant_core::melody::Pitch;
use descant_core::notes::hz_to_midi;

use crate::curve::{is_voiced, median};

/// A guess is heard from this share of the voice's level, and from this confidence.
const MIN_LEVEL: f32 = 0.05;
const MIN_CONFIDENCE: f32 = 0.05;
const MAX_SEMITONES_A_SECOND: f64 = 70.0;
const MIN_RUN_SECONDS: f64 = 0.1;
/// How far the register reaches from the median pitch.
const REGISTER_SEMITONES: f32 = 10.0;

/// `frames` with such runs voiced. Where no frame is voiced, none becomes so.
pub(crate) fn with_quiet_notes(frames: &[Pitch], hop_seconds: f64) -> Vec<Pitch> {
    let mut frames = frames.to_vec();
    let mut levels: Vec<f32> = frames.iter().filter(|pitch| is_voiced(pitch)).map(|pitch| pitch.level).collect();
    let Some(level) = median(&mut levels) else { return frames };
    let is_heard =
        |pitch: &Pitch| is_voiced(pitch) || (pitch.level >= MIN_LEVEL * level && pitch.confidence >= MIN_CONFIDENCE);
    let max_step = (MAX_SEMITONES_A_SECOND * hop_seconds) as f32;
    let is_smooth =
        |a: &Pitch, b: &Pitch| is_heard(a) && is_heard(b) && (hz_to_midi(a.hz) - hz_to_midi(b.hz)).abs() < max_step;
    let is_long = |run: &[Pitch]| run.len() > 1 && run.len() as f64 * hop_seconds >= MIN_RUN_SECONDS;

    let runs = frames.chunk_by(is_smooth).filter(|run| is_long(run));
    let mut notes: Vec<f32> = runs.flatten().map(|pitch| hz_to_midi(pitch.hz)).collect();
    let Some(centre) = median(&mut notes) else { return frames };
    for run in frames.chunk_by_mut(is_smooth) {
        if is_long(run) && (hz_to_midi(run[run.len() / 2].hz) - centre).abs() <= REGISTER_SEMITONES {
            run.iter_mut().for_each(|pitch| pitch.voiced = true);
        }
    }
    frames
}

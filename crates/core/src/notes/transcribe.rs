//! Puts the steps of transcription together.

use std::f32::consts::TAU;
use std::ops::Range;

use serde::Serialize;

use super::phrase::{Phrase, phrases};
use super::plateaus::{Plateau, PlateauFinder};
use super::{Note, NoteSettings, articulation, midi_to_hz, vibrato};
use crate::melody::Melody;
use crate::{Error, Result};

/// A dip in level this close to a change of pitch belongs to that change.
const ATTACK_MARGIN_SECONDS: f64 = 0.08;
/// Past this length a note has no more say in the tuning, so that one long note cannot set it.
const MAX_TUNING_WEIGHT_SECONDS: f32 = 0.5;

/// The notes of a melody.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Transcription {
    /// How far the recording is above A4 = 440 Hz. An estimate is from -50 to 50, and 0 when there are no notes.
    pub tuning_cents: f32,
    /// The notes, in order and never overlapping.
    pub notes: Vec<Note>,
}

/// Splits `melody` into notes, in time linear in its length.
///
/// Vibrato, tremolo, scoops and glides stay within a note. A rest or a dip in level parts repeated notes.
pub fn transcribe(melody: &Melody, settings: &NoteSettings) -> Result<Transcription> {
    settings.check()?;
    Error::check_range("hop_seconds", melody.hop_seconds, 1e-6..=10.0)?;
    let hop_seconds = melody.hop_seconds as f32;
    // The allowance keeps a length that is a whole number of hops from rounding up.
    let frames_in = |seconds: f64| (seconds / melody.hop_seconds - 1e-6).ceil().max(1.0) as usize;
    let min_frames = frames_in(settings.min_note_ms / 1000.0);

    let mut finder = PlateauFinder::new(hop_seconds, min_frames);
    let phrases: Vec<(Phrase, Vec<Plateau>)> = phrases(&melody.frames, frames_in(settings.min_rest_ms / 1000.0))
        .map(|mut phrase| {
            vibrato::flatten(&mut phrase.pitches, hop_seconds);
            let plateaus = finder.find(&phrase.pitches);
            (phrase, plateaus)
        })
        .collect();
    let all_plateaus = phrases.iter().flat_map(|(_, plateaus)| plateaus);
    let tuning_cents = settings.tuning_cents.unwrap_or_else(|| estimate_tuning(all_plateaus, hop_seconds));
    let key = |pitch: f32| (pitch - tuning_cents / 100.0).round().clamp(0.0, 127.0) as u8;

    let margin = frames_in(ATTACK_MARGIN_SECONDS).max(min_frames);
    let mut notes = Vec::new();
    for (phrase, plateaus) in &phrases {
        let mut attacks = articulation::attacks(&phrase.levels, hop_seconds).into_iter().peekable();
        for same_key in plateaus.chunk_by(|a, b| key(a.pitch) == key(b.pitch)) {
            let mut held = same_key[0].clone();
            same_key[1..].iter().for_each(|later| held.absorb(later));
            let mut add = |frames: Range<usize>| {
                let pitch = held.pitch_of_part(&phrase.pitches[frames.clone()]);
                notes.push(note(melody, phrase, frames, key(pitch), pitch));
            };
            let mut start = held.frames.start;
            while let Some(attack) = attacks.next_if(|attack| attack + margin <= held.frames.end) {
                if attack >= start + margin {
                    add(start..attack);
                    start = attack;
                }
            }
            add(start..held.frames.end);
        }
    }
    Ok(Transcription { tuning_cents, notes })
}

/// The circular mean of the plateaus' distances from equal temperament, in which 49 and -49 cents are close.
fn estimate_tuning<'a>(plateaus: impl Iterator<Item = &'a Plateau>, hop_seconds: f32) -> f32 {
    let (sine, cosine) = plateaus.fold((0.0, 0.0), |(sines, cosines): (f32, f32), plateau| {
        let weight = (plateau.support * hop_seconds).min(MAX_TUNING_WEIGHT_SECONDS);
        let (sine, cosine) = (TAU * plateau.pitch.fract()).sin_cos();
        (sines + weight * sine, cosines + weight * cosine)
    });
    100.0 * sine.atan2(cosine) / TAU
}

fn note(melody: &Melody, phrase: &Phrase, frames: Range<usize>, key: u8, performed_pitch: f32) -> Note {
    let (start, end) = (phrase.start + frames.start, phrase.start + frames.end);
    let confidence: f32 = melody.frames[start..end].iter().map(|frame| frame.confidence).sum();
    Note {
        onset_seconds: melody.seconds(start),
        offset_seconds: melody.seconds(end).min(melody.duration_seconds).max(melody.seconds(end - 1)),
        pitch: key,
        hz: midi_to_hz(performed_pitch),
        confidence: confidence / frames.len() as f32,
        level: phrase.levels[frames].iter().copied().fold(0.0, f32::max),
    }
}

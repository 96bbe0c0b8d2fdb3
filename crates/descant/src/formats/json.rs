//! The curve, the notes and the settings as one JSON document.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::notes::{Note, Transcription};
use crate::{Melody, Pitch, Result};

/// Rises when a field is removed or changes its meaning, but not when one is added.
const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a, S> {
    schema: &'static str,
    version: u32,
    duration_seconds: f64,
    hop_seconds: f64,
    settings: &'a S,
    tuning_cents: f32,
    notes: Vec<Note>,
    curve: Curve,
}

#[derive(Serialize)]
struct Curve {
    time: Vec<f64>,
    frequency: Vec<f32>,
    guess: Vec<f32>,
    confidence: Vec<f32>,
}

/// Writes the curve, the notes, the tuning and `settings`, under the schema in `docs/formats.md`.
pub fn write_json(
    out: impl Write,
    melody: &Melody,
    transcription: &Transcription,
    settings: &impl Serialize,
) -> Result<()> {
    let column = |value: fn(&Pitch) -> f32| melody.frames.iter().map(value).collect();
    let tidy = |note: &Note| Note {
        onset_seconds: to_nanosecond(note.onset_seconds),
        offset_seconds: to_nanosecond(note.offset_seconds),
        ..*note
    };
    let document = Document {
        schema: "descant-melody",
        version: SCHEMA_VERSION,
        duration_seconds: melody.duration_seconds,
        hop_seconds: melody.hop_seconds,
        settings,
        tuning_cents: transcription.tuning_cents,
        notes: transcription.notes.iter().map(tidy).collect(),
        curve: Curve {
            time: (0..melody.frames.len()).map(|frame| to_nanosecond(melody.seconds(frame))).collect(),
            frequency: column(Pitch::voiced_hz),
            guess: column(|pitch| pitch.hz),
            confidence: column(|pitch| pitch.confidence),
        },
    };
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, &document).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Keeps 35 hops of 0.01 s from being written as 0.35000000000000003.
fn to_nanosecond(seconds: f64) -> f64 {
    (seconds * 1e9).round() / 1e9
}

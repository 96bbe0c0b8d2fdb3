//! What is made from a melody: notes, MIDI and CSV.

use descant::formats::{self, MidiSettings};
use descant::notes::{self, NoteSettings};
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::extraction::Descant;
use crate::melody::Melody;
use crate::values::{export, options};

/// How a melody is split into notes, and how MIDI stores them.
#[derive(Serialize, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct NoteOptions {
    /// The shortest note. A shorter one joins a note that it touches, or is dropped.
    min_note_ms: f64,
    /// The shortest rest. A shorter gap ends no note.
    min_rest_ms: f64,
    /// How far the recording is above A4 = 440 Hz. It is estimated unless given.
    tuning_cents: Option<f32>,
    /// The tempo stored in MIDI. It sets an editor's grid: notes keep their times in seconds.
    bpm: f64,
    /// Whether MIDI pitch bends trace the curve within each note.
    pitch_bends: bool,
}

/// One written note.
#[derive(Serialize, Tsify)]
pub struct Note {
    onset_seconds: f64,
    offset_seconds: f64,
    /// Its MIDI note number, with the recording's tuning allowed for: 60 is middle C.
    pitch: u8,
    /// The centre of the pitch as it was performed.
    hz: f32,
    /// The mean confidence of its frames.
    confidence: f32,
    /// The highest level of its frames.
    level: f32,
}

/// The notes of a melody.
#[derive(Serialize, Tsify)]
pub struct Transcription {
    /// How far the recording is above A4 = 440 Hz.
    tuning_cents: f32,
    /// In order, and never overlapping.
    notes: Vec<Note>,
}

impl Default for NoteOptions {
    fn default() -> Self {
        let (NoteSettings { min_note_ms, min_rest_ms, tuning_cents }, MidiSettings { bpm, pitch_bends }) =
            Default::default();
        Self { min_note_ms, min_rest_ms, tuning_cents, bpm, pitch_bends }
    }
}

impl NoteOptions {
    fn transcribe(&self, melody: &descant::Melody) -> Result<notes::Transcription> {
        let &Self { min_note_ms, min_rest_ms, tuning_cents, .. } = self;
        Ok(notes::transcribe(melody, &NoteSettings { min_note_ms, min_rest_ms, tuning_cents })?)
    }
}

/// The options of notes and MIDI, at their defaults.
#[wasm_bindgen(js_name = defaultNoteOptions)]
pub fn default_note_options() -> Ts<NoteOptions> {
    export(&NoteOptions::default())
}

#[wasm_bindgen]
impl Descant {
    /// The notes that a musician would write down.
    pub async fn notes(&self, melody: Ts<Melody>, options: Option<Ts<NoteOptions>>) -> Result<Ts<Transcription>> {
        let notes::Transcription { tuning_cents, notes } =
            self::options(options)?.transcribe(&Melody::import(&melody)?)?;
        let note = |notes::Note { onset_seconds, offset_seconds, pitch, hz, confidence, level }| Note {
            onset_seconds,
            offset_seconds,
            pitch,
            hz,
            confidence,
            level,
        };
        Ok(export(&Transcription { tuning_cents, notes: notes.into_iter().map(note).collect() }))
    }

    /// Those notes as a Standard MIDI File.
    pub async fn midi(&self, melody: Ts<Melody>, options: Option<Ts<NoteOptions>>) -> Result<Vec<u8>> {
        let (melody, options, mut file) = (Melody::import(&melody)?, self::options(options)?, Vec::new());
        let settings = MidiSettings { bpm: options.bpm, pitch_bends: options.pitch_bends };
        formats::write_midi(&mut file, &melody, &options.transcribe(&melody)?, &settings)?;
        Ok(file)
    }

    /// Those notes as `onset,offset,pitch,confidence` rows.
    #[wasm_bindgen(js_name = notesCsv)]
    pub async fn notes_csv(&self, melody: Ts<Melody>, options: Option<Ts<NoteOptions>>) -> Result<String> {
        let mut file = Vec::new();
        formats::write_notes(&mut file, &self::options(options)?.transcribe(&Melody::import(&melody)?)?)?;
        Ok(String::from_utf8_lossy(&file).into_owned())
    }

    /// The pitch curve as `time,frequency,confidence` rows.
    pub async fn csv(&self, melody: Ts<Melody>) -> Result<String> {
        let mut file = Vec::new();
        formats::write_csv(&mut file, &Melody::import(&melody)?, false)?;
        Ok(String::from_utf8_lossy(&file).into_owned())
    }
}

//! What a caller can choose about notes.

use serde::Serialize;

use crate::{Error, Result};

/// How a pitch curve is split into notes. No setting depends on the hop.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct NoteSettings {
    /// The shortest note. A shorter one joins a note that it touches, or is dropped.
    pub min_note_ms: f64,
    /// The shortest rest. A shorter unvoiced stretch is taken for a dropout, and ends no note.
    pub min_rest_ms: f64,
    /// How far the recording is above A4 = 440 Hz, or `None` to estimate it.
    pub tuning_cents: Option<f32>,
}

impl Default for NoteSettings {
    fn default() -> Self {
        Self { min_note_ms: 80.0, min_rest_ms: 25.0, tuning_cents: None }
    }
}

impl NoteSettings {
    /// Refuses a setting that is out of range, naming it.
    pub fn check(&self) -> Result<()> {
        Error::check_range("min_note_ms", self.min_note_ms, 0.0..=10_000.0)?;
        Error::check_range("min_rest_ms", self.min_rest_ms, 0.0..=10_000.0)?;
        Error::check_range("tuning_cents", self.tuning_cents.unwrap_or(0.0), -100.0..=100.0)
    }
}

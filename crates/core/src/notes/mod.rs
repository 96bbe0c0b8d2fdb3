//! From a pitch curve to the notes that a musician would write down.

mod articulation;
mod note;
mod phrase;
mod plateaus;
mod settings;
mod swings;
mod transcribe;
mod vibrato;

pub use note::{Note, hz_to_midi, midi_to_hz, note_name};
pub use settings::NoteSettings;
pub use transcribe::{Transcription, transcribe};

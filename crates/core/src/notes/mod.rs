//! From a pitch curve to the notes that a musician would write down.

mod note;

pub use note::{Note, hz_to_midi, midi_to_hz, note_name};

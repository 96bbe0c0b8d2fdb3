//! Melodies and notes as files.
//!
//! Every writer buffers its own output and flushes it, so a bare [`File`](std::fs::File) will do.

mod curve;
mod json;
mod midi;
mod notes;
mod picture;
mod table;
mod track;
mod wav;

pub use curve::{write_csv, write_mirex};
pub use json::write_json;
pub use midi::{MidiSettings, write_midi};
pub use notes::write_notes;
pub use picture::{PNG_COLUMNS, write_png};
pub use track::read_track;
pub use wav::write_wav;

//! Melodies and notes as files.

mod track;

pub use track::read_track;

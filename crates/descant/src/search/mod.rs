//! Query by humming: an [`Index`] of songs in memory, and an [`IndexFile`] that keeps one on disk.

mod add;
mod file;
mod names;
mod survey;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use add::Summary;
pub use descant_search::{
    AlignedFrame, FORMAT_VERSION, Index, MAX_MIDI_BYTES, MAX_QUERY_SECONDS, MAX_SONG_SECONDS, MIN_QUERY_SECONDS, Match,
    SearchError, Song, Stamp, Tune, is_midi, midi_melody, tunes,
};
pub use file::{IndexFile, Removal};
pub use names::{is_missing, song_name};
pub use survey::Survey;

use crate::{Error, Melody, Result};

/// A file or folder that was left out, and why.
#[derive(Debug)]
pub struct Skipped {
    /// The file's path.
    pub path: PathBuf,
    /// The reason why the file could not be used.
    pub error: Error,
}

/// The melody of a MIDI file, as [`midi_melody`] finds it.
pub fn read_midi(path: impl AsRef<Path>) -> Result<Melody> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_MIDI_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(midi_melody(&bytes)?)
}

//! Finds the songs that an index lacks.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use descant_search::{Index, Stamp, is_midi};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::{Skipped, song_name};
use crate::audio::names::{has_audio_name, has_extension};
use crate::audio::{AudioError, Decoder};
use crate::{Error, Result};

/// A file with one of these extensions should be a song, so it is reported if it is not.
const MIDI_EXTENSIONS: [&str; 5] = ["kar", "mid", "midi", "rmi", "smf"];

/// The work that adding some files and folders would be, from [`IndexFile::survey`](super::IndexFile::survey).
#[derive(Debug, Default)]
pub struct Survey {
    pub(super) midi: Vec<SongFile>,
    pub(super) recordings: Vec<SongFile>,
    pub(super) unchanged: usize,
    pub(super) skipped: Vec<Skipped>,
}

/// A file that is new or changed. Its stamp is taken before it is read, so a later change is never missed.
#[derive(Debug)]
pub(super) struct SongFile {
    pub path: PathBuf,
    pub name: String,
    pub stamp: Stamp,
}

enum Finding {
    Midi(SongFile),
    Recording(SongFile),
    Unchanged,
    Other,
}

impl Survey {
    pub(super) fn new(index: &Index, paths: &[impl AsRef<Path>]) -> Self {
        let mut survey = Self::default();
        // Each file, and whether it must be a song.
        let mut files: Vec<(PathBuf, bool)> = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            if path.is_dir() { survey.walk(path, &mut files) } else { files.push((path.into(), true)) }
        }
        let mut named: Vec<_> = files.into_par_iter().map(|(path, must)| (song_name(&path), path, must)).collect();
        let mut seen = HashSet::new();
        named.retain(|(name, ..)| seen.insert(name.clone()));

        let findings: Vec<_> = (named.into_par_iter())
            .map(|(name, path, must_be_song)| match examine(index, name, &path, must_be_song) {
                Err(Error::Io(_)) if !must_be_song => Ok(Finding::Other),
                finding => finding.map_err(|error| Skipped { path, error }),
            })
            .collect();
        for finding in findings {
            match finding {
                Ok(Finding::Midi(file)) => survey.midi.push(file),
                Ok(Finding::Recording(file)) => survey.recordings.push(file),
                Ok(Finding::Unchanged) => survey.unchanged += 1,
                Ok(Finding::Other) => {}
                Err(skipped) => survey.skipped.push(skipped),
            }
        }
        survey
    }

    /// The number of recordings whose melody must be extracted, which is most of the work.
    pub fn recordings(&self) -> usize {
        self.recordings.len()
    }

    fn walk(&mut self, folder: &Path, files: &mut Vec<(PathBuf, bool)>) {
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    files.push((entry.path().into(), has_song_name(entry.path())))
                }
                Ok(_) => {}
                Err(error) => {
                    // A link to a parent folder leads to nothing new, and a broken link matters only if it was to a song.
                    let (Some(path), Some(cause)) = (error.path().map(Path::to_owned), error.into_io_error()) else {
                        continue;
                    };
                    if cause.kind() != ErrorKind::NotFound || has_song_name(&path) {
                        self.skipped.push(Skipped { path, error: cause.into() });
                    }
                }
            }
        }
    }
}

fn examine(index: &Index, name: String, path: &Path, must_be_song: bool) -> Result<Finding> {
    let stamp = stamp(&path.metadata()?)?;
    if index.get(&name).is_some_and(|song| song.stamp() == stamp) {
        return Ok(Finding::Unchanged);
    }
    let mut head = Vec::new();
    File::open(path)?.take(12).read_to_end(&mut head)?;
    let is_audio = || !matches!(Decoder::open(path), Err(Error::Audio(AudioError::NotAudio | AudioError::Empty)));
    let file = SongFile { path: path.into(), name, stamp };
    Ok(if is_midi(&head) || (has_extension(path, &MIDI_EXTENSIONS) && !is_audio()) {
        Finding::Midi(file)
    } else if must_be_song || is_audio() {
        Finding::Recording(file)
    } else {
        Finding::Other
    })
}

fn stamp(metadata: &Metadata) -> io::Result<Stamp> {
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let modified_nanoseconds = match metadata.modified()?.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i64,
        Err(before) => (before.duration().as_nanos() as i64).wrapping_neg(),
    };
    Ok(Stamp { bytes: metadata.len(), modified_nanoseconds })
}

fn has_song_name(path: &Path) -> bool {
    has_extension(path, &MIDI_EXTENSIONS) || has_audio_name(path)
}

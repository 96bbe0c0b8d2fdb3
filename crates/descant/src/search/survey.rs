//! Finds the songs that an index lacks.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::UNIX_EPOCH;

use descant_search::{Index, Stamp, is_midi};
use rayon::prelude::*;

use super::{Skipped, song_name};
use crate::audio::folder::{has_audio_content, has_audio_name, has_extension, walk};
use crate::{Error, Result};

/// A file with one of these extensions should be a song, so it is reported if it is not.
const MIDI_EXTENSIONS: [&str; 5] = ["kar", "mid", "midi", "rmi", "smf"];

/// The work that adding some files and folders would be, from [`IndexFile::survey`](super::IndexFile::survey).
#[derive(Debug, Default)]
pub struct Survey {
    pub(super) midi: Vec<SongFile>,
    pub(super) recordings: Vec<SongFile>,
    /// The names of the songs that need not be read.
    pub(super) unchanged: Vec<String>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) stop: Arc<AtomicBool>,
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
    Unchanged(String),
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
                Ok(Finding::Unchanged(name)) => survey.unchanged.push(name),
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

    /// Lets another thread or a signal handler end the adding early, by setting `stop`. The songs that are done are
    /// stored, and those not yet begun are skipped as interrupted.
    #[must_use]
    pub fn until(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    fn walk(&mut self, folder: &Path, files: &mut Vec<(PathBuf, bool)>) {
        for entry in walk(folder, has_song_name) {
            match entry {
                Ok(path) => files.push((path.clone(), has_song_name(&path))),
                Err((path, cause)) => self.skipped.push(Skipped { path, error: cause.into() }),
            }
        }
    }
}

fn examine(index: &Index, name: String, path: &Path, must_be_song: bool) -> Result<Finding> {
    let stamp = stamp(&path.metadata()?)?;
    if index.get(&name).is_some_and(|song| song.stamp() == stamp) {
        return Ok(Finding::Unchanged(name));
    }
    let mut head = Vec::new();
    File::open(path)?.take(12).read_to_end(&mut head)?;
    let file = SongFile { path: path.into(), name, stamp };
    Ok(if is_midi(&head) || (has_extension(path, &MIDI_EXTENSIONS) && !has_audio_content(path)) {
        Finding::Midi(file)
    } else if must_be_song || has_audio_content(path) {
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

//! An index on disk.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use descant_files::{Draft, Worth};
use descant_search::{HEADER_BYTES, Index, SearchError, check_header};

use super::song_name;
use crate::{Error, Result};

/// The path of an index. Every change replaces the file whole, so a crash, a reader or a second writer meets the old
/// content or the new. A file that is damaged, newer or no index is never written to.
#[derive(Clone, Debug)]
pub struct IndexFile {
    path: PathBuf,
}

/// What [`IndexFile::remove`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Removal {
    /// The names of the songs that it took out.
    pub songs: Vec<String>,
    /// The paths that named no song.
    pub unknown: Vec<PathBuf>,
}

impl IndexFile {
    /// Touches nothing: the first change creates the file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Reads the songs, without waiting for any writer.
    pub fn read(&self) -> Result<Index> {
        // Opening a named pipe would wait for ever.
        if !self.path.metadata()?.is_file() {
            return Err(SearchError::NotIndex.into());
        }
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        check_header(&bytes)?;
        file.read_to_end(&mut bytes)?;
        Ok(Index::from_bytes(&bytes)?)
    }

    /// Waits for other writers, applies `change` to the latest songs and stores the result.
    pub fn update<T>(&self, change: impl FnOnce(&mut Index) -> T) -> Result<T> {
        let draft = Draft::begin(&self.path, Worth::Precious)?;
        let mut index = self.read_or_empty()?;
        if self.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only").into());
        }
        let outcome = change(&mut index);
        draft.publish_bytes(&index.to_bytes())?;
        Ok(outcome)
    }

    /// Takes out the songs with these names or paths, and those below these folders. The files need not exist any more.
    pub fn remove(&self, paths: &[impl AsRef<Path>]) -> Result<Removal> {
        self.path.metadata()?;
        self.update(|index| {
            let mut removal = Removal::default();
            for path in paths.iter().map(AsRef::as_ref) {
                let songs = songs_at(index, path);
                if songs.is_empty() {
                    removal.unknown.push(path.into());
                }
                removal.songs.extend(songs);
            }
            removal.songs.retain(|name| index.remove(name).is_some());
            removal
        })
    }

    pub(super) fn read_or_empty(&self) -> Result<Index> {
        match self.read() {
            Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(Index::new()),
            result => result,
        }
    }
}

fn songs_at(index: &Index, path: &Path) -> Vec<String> {
    let name = song_name(path);
    if let Some(song) = path.to_str().and_then(|title| index.get(title)).or_else(|| index.get(&name)) {
        return vec![song.name().into()];
    }
    // Every path starts with the empty one.
    let below = index.songs().filter(|song| !name.is_empty() && Path::new(song.name()).starts_with(&name));
    below.map(|song| song.name().into()).collect()
}

//! Adds files to an index, storing them as it goes.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use descant_search::{Index, Song};
use rayon::prelude::*;

use super::names::current_name;
use super::survey::SongFile;
use super::{IndexFile, Skipped, Survey, is_missing, read_midi};
use crate::audio::Decoder;
use crate::{Error, Extractor, Melody, Result, Source};

/// The least time from one store to the next.
const MIN_PAUSE: Duration = Duration::from_millis(250);
/// A store rewrites the file, so pauses grow with it and storing stays a tenth of the time.
const PAUSE_PER_STORE: u32 = 9;

/// What adding files did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Songs that the index lacked.
    pub added: usize,
    /// Songs whose file had changed.
    pub updated: usize,
    /// Songs whose file had the same size and time of modification.
    pub unchanged: usize,
    /// Songs that the index held under a path which is gone or leads here through a link.
    /// They count under no other heading.
    pub moved: usize,
    /// What could not be read or has no melody, in order of path. An earlier version of such a song stays.
    pub skipped: Vec<Skipped>,
}

impl IndexFile {
    /// Adds the MIDI files and recordings at these paths and in these folders, if they are new or changed.
    ///
    /// A song that has moved here loses its entry under the old path.
    ///
    /// Songs are stored along the way, so a run that is interrupted keeps most of its work. An error concerns the index
    /// itself: songs that fail are in the [`Summary`].
    pub fn add(&self, paths: &[impl AsRef<Path>], extractor: &Extractor) -> Result<Summary> {
        self.add_surveyed(self.survey(paths)?, extractor, |path| Decoder::open(path))
    }

    /// The first half of [`add`](Self::add): finds what is new or changed.
    pub fn survey(&self, paths: &[impl AsRef<Path>]) -> Result<Survey> {
        Ok(Survey::new(&self.read_or_empty()?, paths))
    }

    /// The second half of [`add`](Self::add). `open` opens each recording, and may wrap it to show progress.
    pub fn add_surveyed<S: Source>(
        &self,
        survey: Survey,
        extractor: &Extractor,
        open: impl Fn(&Path) -> Result<S> + Sync,
    ) -> Result<Summary> {
        let Survey { midi, recordings, unchanged, skipped, stop } = survey;
        let outcomes = unchanged.into_iter().map(|name| (name, Outcome::Unchanged)).collect();
        let batch =
            Batch { file: self, songs: Vec::new(), outcomes, skipped, due: Instant::now() + MIN_PAUSE, failure: None };
        let (batch, has_failed) = (Mutex::new(batch), AtomicBool::new(false));
        let receive = |file: &SongFile, melody: Result<Melody>| {
            let song = melody.and_then(|melody| Ok(Song::from_melody(&file.name, &melody)?.with_stamp(file.stamp)));
            let mut batch = batch.lock().unwrap_or_else(PoisonError::into_inner);
            batch.push(song.map_err(|error| Skipped { path: file.path.clone(), error }));
            has_failed.store(batch.failure.is_some(), Ordering::Relaxed);
        };
        // Once the index cannot be written, nothing more is worth reading.
        let go_on = || match has_failed.load(Ordering::Relaxed) || stop.load(Ordering::Relaxed) {
            true => Err(Error::Io(ErrorKind::Interrupted.into())),
            false => Ok(()),
        };

        midi.par_iter().for_each(|file| receive(file, go_on().and_then(|()| read_midi(&file.path))));
        extractor.analyze_all(
            recordings.len(),
            |number| go_on().and_then(|()| open(&recordings[number].path)),
            |number, analysis| receive(&recordings[number], analysis.map(|analysis| analysis.melody)),
        );
        batch.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Added,
    Updated,
    Unchanged,
    Moved,
}

/// The songs that wait for the next store.
struct Batch<'a> {
    file: &'a IndexFile,
    songs: Vec<Song>,
    /// What became of each song that was found, by name.
    outcomes: HashMap<String, Outcome>,
    skipped: Vec<Skipped>,
    due: Instant,
    failure: Option<Error>,
}

impl Batch<'_> {
    fn push(&mut self, song: std::result::Result<Song, Skipped>) {
        match song {
            Ok(song) => self.songs.push(song),
            Err(skipped) => self.skipped.push(skipped),
        }
        if Instant::now() >= self.due {
            self.store();
        }
    }

    fn store(&mut self) {
        if self.songs.is_empty() || self.failure.is_some() {
            return;
        }
        let start = Instant::now();
        let stored = self.file.update(|index| {
            for song in self.songs.drain(..) {
                let name = song.name().into();
                self.outcomes.insert(name, index.insert(song).map_or(Outcome::Added, |_| Outcome::Updated));
            }
        });
        self.failure = stored.err();
        self.due = Instant::now() + MIN_PAUSE.max(start.elapsed() * PAUSE_PER_STORE);
    }

    /// Takes out the entries that the songs of this run left at their old paths.
    fn forget_old_paths(&mut self) -> Result<()> {
        let found: HashSet<String> = self.outcomes.keys().cloned().collect();
        let file_names: HashSet<_> = found.iter().map(|name| Path::new(name).file_name()).collect();
        // Only a song with the file name of one that was found is worth a look at the disk.
        let linked_name = |old: &Song| {
            let may_be_linked = !found.contains(old.name()) && file_names.contains(&Path::new(old.name()).file_name());
            may_be_linked.then(|| current_name(old))?.filter(|new| found.contains(new))
        };
        let moves = |index: &Index| -> Vec<[String; 2]> {
            let twins = index.twins(&found).into_iter().filter(|(old, _)| is_missing(old));
            let linked = index.songs().filter_map(|old| Some([old.name().into(), linked_name(old)?]));
            twins.map(|(old, new)| [old.name().into(), new.name().into()]).chain(linked).collect()
        };
        // An index in which nothing has moved is not written again.
        if moves(&self.file.read_or_empty()?).is_empty() {
            return Ok(());
        }
        self.file.update(|index| {
            for [old, new] in moves(index) {
                index.remove(&old);
                self.outcomes.insert(new, Outcome::Moved);
            }
        })
    }

    fn finish(mut self) -> Result<Summary> {
        self.store();
        self.failure.take().map_or_else(|| self.forget_old_paths(), Err)?;
        self.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        let count = |outcome| self.outcomes.values().filter(|&&other| other == outcome).count();
        Ok(Summary {
            added: count(Outcome::Added),
            updated: count(Outcome::Updated),
            unchanged: count(Outcome::Unchanged),
            moved: count(Outcome::Moved),
            skipped: self.skipped,
        })
    }
}

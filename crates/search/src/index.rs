//! The songs that can be searched.

use std::collections::BTreeMap;

use descant_core::melody::Melody;

use crate::error::Result;
use crate::query::Query;
use crate::{Match, Song, format, rank};

/// Songs in memory, each under its own name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Index {
    songs: BTreeMap<String, Song>,
}

impl Index {
    /// An index with no songs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Damage and later format versions are refused.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(format::decode(bytes)?.into_iter().collect())
    }

    /// The index in its versioned format. The same songs give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        format::encode(self.songs())
    }

    /// Adds a song, and returns the one of the same name that it replaces.
    pub fn insert(&mut self, song: Song) -> Option<Song> {
        self.songs.insert(song.name.clone(), song)
    }

    /// Takes a song out, if it is there.
    pub fn remove(&mut self, name: &str) -> Option<Song> {
        self.songs.remove(name)
    }

    /// The song of this name.
    pub fn get(&self, name: &str) -> Option<&Song> {
        self.songs.get(name)
    }

    /// Every song, in order of name.
    pub fn songs(&self) -> impl ExactSizeIterator<Item = &Song> + Clone {
        self.songs.values()
    }

    /// The number of songs.
    pub fn len(&self) -> usize {
        self.songs.len()
    }

    /// Whether there are no songs.
    pub fn is_empty(&self) -> bool {
        self.songs.is_empty()
    }

    /// The `top` songs that are most like `query`, best first, each at its best place.
    ///
    /// The query may be in any key, at half to double speed, and from anywhere in a song. One that is silent, too short
    /// or on one note is refused. Work runs on the current rayon pool, and the result does not depend on its size.
    pub fn search(&self, query: &Melody, top: usize) -> Result<Vec<Match>> {
        Ok(rank::best_matches(&self.songs().collect::<Vec<_>>(), &Query::new(query)?, top))
    }
}

impl FromIterator<Song> for Index {
    fn from_iter<T: IntoIterator<Item = Song>>(songs: T) -> Self {
        Self { songs: songs.into_iter().map(|song| (song.name.clone(), song)).collect() }
    }
}

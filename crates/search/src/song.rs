//! One song of an index.

use descant_core::melody::Melody;

use crate::curve::{Curve, checked_hop};
use crate::error::{Result, SearchError};

/// The longest song.
pub const MAX_SONG_SECONDS: f64 = 6.0 * 3600.0;

/// The state of a song's file when it was read, by which a later run tells whether it has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The file's size.
    pub bytes: u64,
    /// Its time of modification, from the Unix epoch.
    pub modified_nanoseconds: i64,
}

/// A named melody, reduced to what a search needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Song {
    pub(crate) name: String,
    pub(crate) stamp: Stamp,
    pub(crate) curve: Curve,
}

impl Song {
    /// A song from the voiced frames of a melody.
    pub fn from_melody(name: impl Into<String>, melody: &Melody) -> Result<Self> {
        let curve = Curve::new(&melody.frames, checked_hop(melody)?, MAX_SONG_SECONDS + 1.0);
        if curve.seconds() > MAX_SONG_SECONDS {
            return Err(SearchError::LongSong);
        }
        if curve.first_voiced() == curve.frames.len() {
            return Err(SearchError::NoMelody);
        }
        Ok(Self { name: name.into(), stamp: Stamp::default(), curve })
    }

    /// Records the state of the song's file.
    #[must_use]
    pub fn with_stamp(self, stamp: Stamp) -> Self {
        Self { stamp, ..self }
    }

    /// The path or title that identifies it in an index.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The state of its file, or the default if it came from none.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.curve.seconds()
    }

    /// The melody as it is stored, at 20 frames a second and to a quarter of a semitone: enough to draw or play.
    pub fn melody(&self) -> Melody {
        self.curve.to_melody()
    }
}

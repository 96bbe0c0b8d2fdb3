//! Why a song, a query or an index was refused.

use crate::{FORMAT_VERSION, MAX_MIDI_BYTES, MAX_SONG_SECONDS, MIN_QUERY_SECONDS};

pub(crate) type Result<T> = std::result::Result<T, SearchError>;

/// Why a song, a query or an index was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError {
    /// The query has no voiced frame.
    #[error("the query is silent or has no pitch")]
    SilentQuery,
    /// The query has too little pitched sound to tell songs apart.
    #[error("the query is too short: it has {seconds:.2} s of pitched sound, and needs {MIN_QUERY_SECONDS} s")]
    ShortQuery {
        /// How much it has.
        seconds: f64,
    },
    /// The query never changes pitch, as mains hum does not.
    #[error("the query stays on one note, so it has no tune to look for")]
    FlatQuery,
    /// A song has no notes, or only drums.
    #[error("no melody found")]
    NoMelody,
    /// A song is longer than [`MAX_SONG_SECONDS`].
    #[error("the song is longer than {} hours", MAX_SONG_SECONDS / 3600.0)]
    LongSong,
    /// A melody's `hop_seconds` is out of range.
    #[error("hop_seconds must be above 0 and at most 1, but is {0}")]
    Hop(f64),
    /// Bytes are not a MIDI file, or break its rules in the way described.
    #[error("the MIDI file is unreadable: {0}")]
    Midi(String),
    /// A MIDI file is larger than [`MAX_MIDI_BYTES`].
    #[error("the MIDI file is larger than {} MiB", MAX_MIDI_BYTES >> 20)]
    LargeMidi,
    /// Bytes do not start as an index does.
    #[error("not a Descant index")]
    NotIndex,
    /// An index has this later format version.
    #[error("the index has format version {0}, which is newer than version {FORMAT_VERSION} that this Descant reads")]
    NewerIndex(u32),
    /// An index is damaged in the way described.
    #[error("the index is damaged: {0}")]
    DamagedIndex(&'static str),
}

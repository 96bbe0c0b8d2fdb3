//! Query by humming: finds songs from a few hummed, sung or whistled seconds. It uses no files and no clock.
//!
//! ```
//! use descant_search::{Index, Song, tunes};
//!
//! let mut index = Index::new();
//! for tune in tunes() {
//!     index.insert(Song::from_melody(tune.title, &tune.melody())?);
//! }
//! let mut query = tunes().find(|tune| tune.title == "Greensleeves").unwrap().melody();
//! query.frames = query.frames[300..900].to_vec();
//! assert_eq!(index.search(&query, 3)?[0].song, "Greensleeves");
//! # Ok::<(), descant_search::SearchError>(())
//! ```

mod align;
mod curve;
mod error;
mod format;
mod index;
mod matches;
mod midi;
mod query;
mod rank;
mod scan;
mod song;
mod tunes;
mod twins;
mod voicing;

pub use error::SearchError;
pub use format::{FORMAT_VERSION, HEADER_BYTES, check_header};
pub use index::Index;
pub use matches::{AlignedFrame, Match};
pub use midi::{MAX_MIDI_BYTES, is_midi, midi_melody};
pub use query::{MAX_QUERY_SECONDS, MIN_QUERY_SECONDS};
pub use song::{MAX_SONG_SECONDS, Song, Stamp};
pub use tunes::{Tune, tunes};

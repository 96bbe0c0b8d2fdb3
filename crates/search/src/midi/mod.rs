//! The melody of a MIDI file.

mod choice;
mod events;
mod line;
mod parts;
mod role;

use descant_core::melody::Melody;

use crate::error::{Result, SearchError};

pub(crate) use self::line::{Note, to_melody};

/// The largest MIDI file.
pub const MAX_MIDI_BYTES: usize = 16 << 20;

/// Whether a file that starts with these 12 bytes or more is MIDI, bare or in a RIFF wrapper.
pub fn is_midi(head: &[u8]) -> bool {
    head.starts_with(b"MThd") || (head.starts_with(b"RIFF") && head.get(8..12) == Some(b"RMID"))
}

/// The melody of a standard MIDI file, at 100 frames a second.
///
/// Each channel of each track is a part. The melody is the top line of the part that is most like a tune, and where
/// that part rests for long, of the next most likely.
pub fn midi_melody(bytes: &[u8]) -> Result<Melody> {
    if bytes.len() > MAX_MIDI_BYTES {
        return Err(SearchError::LargeMidi);
    }
    let notes = choice::melody(&parts::read(bytes)?);
    if notes.is_empty() { Err(SearchError::NoMelody) } else { Ok(to_melody(&notes)) }
}

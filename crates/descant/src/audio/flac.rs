//! Ends a FLAC file at a trailing tag, or where another file is joined to it. Symphonia would take a tag for part of
//! the last frame and drop both, and would skip the frames of a file with another rate or layout.

use std::io::{self, Read};

use super::input::Input;
use super::signature::{MARK_BYTES, starts_joined_file};

const ID3V1_BYTES: usize = 128;
/// The bytes that show whether a tag or a file starts at some place.
const LOOK_AHEAD_BYTES: usize = ID3V1_BYTES + MARK_BYTES;

/// The bytes of one FLAC file. The input is left at the start of the next.
pub(super) struct OneFlac {
    input: Input,
    has_begun: bool,
    has_met_tag: bool,
}

impl OneFlac {
    pub fn new(input: Input) -> Self {
        Self { input, has_begun: false, has_met_tag: false }
    }
}

impl Read for OneFlac {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut input = self.input.lock();
        loop {
            let ahead = input.peek(buffer.len() + LOOK_AHEAD_BYTES)?;
            let mut marks = memchr::memmem::find_iter(ahead, b"fLaC");
            let next_file = marks.find(|&at| (at > 0 || self.has_begun) && starts_joined_file(&ahead[at..]));
            let own = &ahead[..next_file.unwrap_or(ahead.len())];
            let tag = first_tag(own);
            self.has_met_tag |= tag == Some(0);
            let end = tag.filter(|_| !self.has_met_tag).unwrap_or(own.len());
            let count = (&own[..end]).read(buffer)?;
            self.has_begun |= count > 0;
            input.skip(count as u64)?;
            if !self.has_met_tag || count == 0 {
                return Ok(count);
            }
        }
    }
}

/// Where an APE, ID3v2 or ID3v1 tag starts. The last has a short mark, so it counts only at the very end of `bytes`.
fn first_tag(bytes: &[u8]) -> Option<usize> {
    let marks = [&b"APETAGEX\xd0\x07\0\0"[..], b"ID3\x03\0\0\0", b"ID3\x04\0\0\0"];
    let id3v1 = bytes.len().checked_sub(ID3V1_BYTES).filter(|&at| bytes[at..].starts_with(b"TAG"));
    marks.iter().filter_map(|mark| memchr::memmem::find(bytes, mark)).chain(id3v1).min()
}

//! Ends a FLAC file where another is joined to it. Symphonia would skip the frames of one with another rate or layout.

use std::io::{self, Read};

use super::input::Input;
use super::signature::{MARK_BYTES, starts_joined_file};

/// The bytes of one FLAC file. The input is left at the start of the next.
pub(super) struct OneFlac {
    input: Input,
    has_begun: bool,
}

impl OneFlac {
    pub fn new(input: Input) -> Self {
        Self { input, has_begun: false }
    }
}

impl Read for OneFlac {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut input = self.input.lock();
        let ahead = input.peek(buffer.len() + MARK_BYTES)?;
        let mut marks = memchr::memmem::find_iter(ahead, b"fLaC");
        let next_file = marks.find(|&at| (at > 0 || self.has_begun) && starts_joined_file(&ahead[at..]));
        let count = (&ahead[..next_file.unwrap_or(ahead.len())]).read(buffer)?;
        self.has_begun |= count > 0;
        input.skip(count as u64)?;
        Ok(count)
    }
}

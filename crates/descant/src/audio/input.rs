//! A stream of bytes with look-ahead, which the readers of joined files take up in turn.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{InputError, Result};

/// The most that is held of a stream that cannot be read in one pass.
const MAX_HELD_BYTES: usize = 256 << 20;
const REFILL_BYTES: usize = 1 << 16;

/// Clones share one position. Symphonia owns whatever it reads from, so each of its readers gets a clone.
#[derive(Clone)]
pub(super) struct Input(Arc<Mutex<Window>>);

/// The stream, and the bytes that have been taken from it ahead of the position.
pub(super) struct Window {
    reader: Box<dyn Read + Send>,
    bytes: Vec<u8>,
    /// The position, as an index into `bytes`.
    consumed: usize,
    has_ended: bool,
    /// Whether `bytes` still begins with the stream's first byte, and should go on doing so.
    keeps_start: bool,
}

impl Input {
    pub fn new(reader: impl Read + Send + 'static) -> Self {
        let reader = Box::new(reader);
        Self(Arc::new(Mutex::new(Window {
            reader,
            bytes: Vec::new(),
            consumed: 0,
            has_ended: false,
            keeps_start: true,
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Window> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Window {
    /// The next `count` bytes, or fewer at the end of the stream. The position stays.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        let available = self.bytes.len() - self.consumed;
        if available < count && !self.has_ended {
            self.keeps_start &= self.consumed < MAX_HELD_BYTES;
            if !self.keeps_start {
                self.bytes.drain(..std::mem::take(&mut self.consumed));
            }
            let wanted = count - available + REFILL_BYTES;
            self.has_ended = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        }
        let ahead = &self.bytes[self.consumed..];
        Ok(&ahead[..count.min(ahead.len())])
    }

    /// Moves on by `count` bytes, or to the end of the stream.
    pub fn skip(&mut self, mut count: u64) -> io::Result<()> {
        while count > 0 {
            let step = self.peek(count.min(REFILL_BYTES as u64) as usize)?.len();
            if step == 0 {
                break;
            }
            self.consumed += step;
            count -= step as u64;
        }
        Ok(())
    }

    /// Lets the bytes before the position go, after which [`whole`](Self::whole) fails.
    pub fn forget_start(&mut self) {
        self.keeps_start = false;
    }

    /// Everything from the position to the end of the stream.
    pub fn rest(&mut self) -> Result<&[u8]> {
        let rest = self.peek(MAX_HELD_BYTES)?;
        if rest.len() < MAX_HELD_BYTES { Ok(rest) } else { Err(too_long()) }
    }

    /// The stream from its first byte to its last.
    pub fn whole(&mut self) -> Result<&[u8]> {
        if !self.keeps_start {
            return Err(too_long());
        }
        self.consumed = 0;
        self.rest()
    }
}

fn too_long() -> crate::Error {
    let allowed = format_args!("under {} MiB in this format", MAX_HELD_BYTES >> 20);
    InputError::parameter("a piped file", allowed, "longer, so give its path instead").into()
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.consumed == self.bytes.len() && !self.keeps_start && !self.has_ended {
            return self.reader.read(buffer);
        }
        let count = self.peek(buffer.len().min((self.bytes.len() - self.consumed).max(1)))?.read(buffer)?;
        self.consumed += count;
        Ok(count)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.lock().read(buffer)
    }
}

//! Mono audio that arrives a piece at a time.

use crate::Result;

/// Mono audio that is read from start to end, so that a long recording is never whole in memory.
pub trait Source: Send {
    /// Samples per second.
    fn sample_rate(&self) -> u32;

    /// The length in seconds, if known. It guides progress and the choice of device, and may be wrong.
    fn seconds_hint(&self) -> Option<f64>;

    /// Appends the next piece to `samples`. Returns `false`, having appended nothing, at the end.
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool>;
}

/// Mono samples in memory, as a [`Source`].
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    unread: &'a [f32],
    sample_rate: u32,
}

impl<'a> Samples<'a> {
    /// Small enough to stay in cache while it is checked and copied.
    const PIECE: usize = 1 << 14;

    /// Wraps `samples`, which have a full scale of 1.
    pub fn new(samples: &'a [f32], sample_rate: u32) -> Self {
        Self { unread: samples, sample_rate }
    }
}

impl Source for Samples<'_> {
    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    fn seconds_hint(&self) -> Option<f64> {
        Some(self.unread.len() as f64 / f64::from(self.sample_rate))
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let (piece, rest) = self.unread.split_at(self.unread.len().min(Self::PIECE));
        samples.extend_from_slice(piece);
        self.unread = rest;
        Ok(!piece.is_empty())
    }
}

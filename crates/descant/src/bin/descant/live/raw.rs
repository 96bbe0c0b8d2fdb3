//! Raw samples on standard input.

use std::io::{self, BufRead};

use descant::audio::{MARK_BYTES, has_file_mark};

use super::Feed;
use crate::report::{Failure, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Encoding {
    /// Signed 16-bit integers, little-endian
    S16le,
    /// 32-bit floats, little-endian
    F32le,
}

pub struct RawSamples {
    sample_rate: u32,
    encoding: Encoding,
    channels: usize,
    /// A pipe may cut anywhere, so the start of a frame can wait here.
    bytes: Vec<u8>,
    started: bool,
}

impl RawSamples {
    pub fn new(sample_rate: u32, encoding: Encoding, channels: usize) -> Self {
        Self { sample_rate, encoding, channels, bytes: Vec::new(), started: false }
    }
}

impl Feed for RawSamples {
    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    fn channels(&self) -> usize {
        self.channels
    }

    fn next(&mut self) -> Result<Option<Vec<f32>>> {
        let mut input = io::stdin().lock();
        let arrived = input.fill_buf().map_err(|error| Failure(format!("standard input: {error}")))?;
        let count = arrived.len();
        self.bytes.extend_from_slice(arrived);
        input.consume(count);
        if !self.started && count > 0 && self.bytes.len() < MARK_BYTES {
            return Ok(Some(Vec::new()));
        }
        if !std::mem::replace(&mut self.started, true) && has_file_mark(&self.bytes) {
            let advice = "decode it first, as with `ffmpeg -i FILE -f s16le -ac 1 -ar 16000 -`";
            return Err(Failure(format!("standard input holds an audio file, and not raw samples: {advice}")));
        }

        let (size, mut samples): (usize, Vec<f32>) = match self.encoding {
            Encoding::S16le => (
                2,
                self.bytes.as_chunks().0.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)) / 32_768.0).collect(),
            ),
            Encoding::F32le => (4, self.bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()),
        };
        samples.truncate(samples.len() / self.channels * self.channels);
        self.bytes.drain(..samples.len() * size);
        Ok((count > 0 || !samples.is_empty()).then_some(samples))
    }
}

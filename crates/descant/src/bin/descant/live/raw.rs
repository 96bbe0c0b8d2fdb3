//! Raw samples on standard input.

use std::io::{self, BufRead};

use super::{Feed, mono};
use crate::report::{Failure, Result};

/// How audio files start. The weaker marks of MPEG frames are left out, as raw samples can look like those.
const FILE_MARKS: [&[u8]; 8] =
    [b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"\x1a\x45\xdf\xa3"];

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

    fn next(&mut self) -> Result<Option<Vec<f32>>> {
        let mut input = io::stdin().lock();
        let arrived = input.fill_buf().map_err(|error| Failure(format!("standard input: {error}")))?;
        let count = arrived.len();
        self.bytes.extend_from_slice(arrived);
        input.consume(count);
        if !std::mem::replace(&mut self.started, true) && FILE_MARKS.iter().any(|mark| self.bytes.starts_with(mark)) {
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
        samples = mono(&samples, self.channels);
        self.bytes.drain(..samples.len() * self.channels * size);
        Ok((count > 0).then_some(samples))
    }
}

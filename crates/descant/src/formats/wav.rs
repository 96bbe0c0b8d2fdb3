//! The melody as sound.

use std::io::{BufWriter, Write};

use descant_core::Error;

use crate::{Melody, Result, synth};

const SAMPLE_RATE: u32 = 44_100;
const SAMPLE_BYTES: u16 = 2;
/// The sizes in a WAV header have 32 bits, which is a little more than 13 hours.
const MAX_SECONDS: f64 = 13.0 * 3600.0;

/// Writes the melody synthesised, as 16-bit mono at 44.1 kHz and as long as the recording. Rests are silent.
pub fn write_wav(out: impl Write, melody: &Melody) -> Result<()> {
    Error::check_range("the length of a WAV file in seconds", melody.duration_seconds, 0.0..=MAX_SECONDS)?;
    let samples = synth::render(melody, SAMPLE_RATE);
    let mut out = BufWriter::with_capacity(1 << 16, out);
    out.write_all(&header(samples.len() as u32 * u32::from(SAMPLE_BYTES)))?;
    for sample in samples {
        out.write_all(&((sample * f32::from(i16::MAX)) as i16).to_le_bytes())?;
    }
    Ok(out.flush()?)
}

fn header(data_bytes: u32) -> Vec<u8> {
    const PCM: u16 = 1;
    const CHANNELS: u16 = 1;
    const FORMAT_BYTES: u32 = 16;
    const BYTES_BEFORE_DATA: u32 = 36;
    let parts: [&[u8]; 12] = [
        b"RIFF",
        &(BYTES_BEFORE_DATA + data_bytes).to_le_bytes(),
        b"WAVEfmt ",
        &FORMAT_BYTES.to_le_bytes(),
        &PCM.to_le_bytes(),
        &CHANNELS.to_le_bytes(),
        &SAMPLE_RATE.to_le_bytes(),
        &(SAMPLE_RATE * u32::from(SAMPLE_BYTES)).to_le_bytes(),
        &SAMPLE_BYTES.to_le_bytes(),
        &(8 * SAMPLE_BYTES).to_le_bytes(),
        b"data",
        &data_bytes.to_le_bytes(),
    ];
    parts.concat()
}

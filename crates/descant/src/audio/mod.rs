//! Audio files as mono samples, with sample 0 at time 0 of the recording.
//!
//! WAV, AIFF, FLAC, MP3, Ogg Vorbis, AAC and the sound of MP4 and Matroska files are recognised by content.

mod codec;
mod container;
mod decoder;
mod downmix;
mod error;
mod mp3;
mod mp4;
pub(crate) mod names;
mod signature;
mod timeline;
mod wav;

use std::path::Path;

pub use decoder::Decoder;
pub use error::AudioError;
pub use names::has_audio_name;

use crate::{Result, Source};

/// The most channels that a file may have: one for each speaker position that WAV defines.
pub const MAX_CHANNELS: usize = 18;

/// Decodes a whole file into mono samples and their rate in Hz. A [`Decoder`] needs less memory.
pub fn read(path: impl AsRef<Path>) -> Result<(Vec<f32>, u32)> {
    let (mut decoder, mut samples) = (Decoder::open(path)?, Vec::new());
    while decoder.read(&mut samples)? {}
    Ok((samples, decoder.sample_rate()))
}

//! Audio files as mono samples, with sample 0 at time 0 of the recording.
//!
//! WAV, AIFF, FLAC, MP3, Vorbis, Opus, AAC and the sound of MP4 and Matroska files are recognised by content.

mod codec;
mod container;
mod decoder;
mod error;
pub(crate) mod folder;
mod matroska;
mod mp3;
mod mp4;
mod signature;
mod timeline;
mod wav;

use std::path::Path;

pub use decoder::Decoder;
pub use descant_core::downmix::Downmix;
pub use error::AudioError;
pub use folder::{has_audio_content, has_audio_name, walk};
pub use signature::{MARK_BYTES, has_file_mark};

use crate::{Result, Source};

/// The most channels that a file may have: one for each speaker position that WAV defines.
pub const MAX_CHANNELS: usize = 18;

/// Decodes a whole file into mono samples and their rate in Hz. A [`Decoder`] needs less memory.
pub fn read(path: impl AsRef<Path>) -> Result<(Vec<f32>, u32)> {
    let (mut decoder, mut samples) = (Decoder::open(path)?, Vec::new());
    while decoder.read(&mut samples)? {}
    Ok((samples, decoder.sample_rate()))
}

//! Audio files as mono samples, with sample 0 at time 0 of the recording.
//!
//! WAV, AIFF, FLAC, MP3, Vorbis, Opus, AAC and the sound of MP4 and Matroska files are recognised by content, and
//! have built-in decoders. Any other file goes to the `ffmpeg` program, if that is on the path.

mod aiff;
mod built_in;
mod codec;
mod container;
mod decoder;
mod error;
mod ffmpeg;
mod flac;
pub(crate) mod folder;
mod frame_header;
mod frames;
mod input;
mod matroska;
mod mp4;
mod signature;
mod timeline;
mod track;
mod wav;

use std::path::Path;

pub use decoder::{Decoder, Fallback};
pub use descant_core::downmix::Downmix;
pub use error::{AudioError, AudioWarning};
pub use folder::{has_audio_content, has_audio_name, recordings, walk};
pub use signature::{MARK_BYTES, has_file_mark};

use crate::{Result, Source};

/// The most channels that a file may have: one for each speaker position that WAV defines.
pub const MAX_CHANNELS: usize = 18;

/// Decodes a whole file into mono samples and their rate in Hz. A [`Decoder`] needs less memory, and tells if the
/// file is cut short.
pub fn read(path: impl AsRef<Path>) -> Result<(Vec<f32>, u32)> {
    let (mut decoder, mut samples) = (Decoder::open(path)?, Vec::new());
    while decoder.read(&mut samples)? {}
    Ok((samples, decoder.sample_rate()))
}

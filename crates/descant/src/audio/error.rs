//! Why a file could not be decoded.

use std::io::ErrorKind;

use symphonia::core::errors::Error as SymphoniaError;

use crate::Error;

/// Why a file could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AudioError {
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The content is something other than audio, or a video without sound.
    #[error("no audio found (WAV, AIFF, FLAC, MP3, Ogg, WebM and MP4 are recognised)")]
    NotAudio,
    /// The file is audio in the named codec or variant, for which there is no decoder.
    #[error("{0} is not supported; convert the file to mono or stereo FLAC")]
    Unsupported(String),
    /// The file starts as a known format, but breaks its rules in the way described.
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

pub(super) fn unsupported(what: impl Into<String>) -> Error {
    AudioError::Unsupported(what.into()).into()
}

pub(super) fn damaged(how: impl Into<String>) -> Error {
    AudioError::Damaged(how.into()).into()
}

/// Tells a file that ends too soon from one that the system cannot read.
pub(super) fn from_io(error: std::io::Error) -> Error {
    if error.kind() == ErrorKind::UnexpectedEof { damaged("it ends inside its header") } else { error.into() }
}

pub(super) fn from_symphonia(error: SymphoniaError) -> Error {
    match error {
        // Its bit readers report an overrun in this way.
        SymphoniaError::IoError(error) if error.kind() == ErrorKind::Other => damaged(error.to_string()),
        SymphoniaError::IoError(error) => from_io(error),
        SymphoniaError::Unsupported(what) => {
            unsupported(format!("this variant of the format ({})", what.trim_end_matches(" not supported")))
        }
        SymphoniaError::DecodeError("isomp4: invalid number of channels") => {
            unsupported("PCM in MOV that is not mono or stereo")
        }
        SymphoniaError::DecodeError(how) | SymphoniaError::LimitError(how) => damaged(how),
        other => damaged(other.to_string()),
    }
}

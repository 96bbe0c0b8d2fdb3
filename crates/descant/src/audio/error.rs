//! Why a file could not be decoded, or was decoded only in part.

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
    /// The content is something other than audio, or in no format that Descant knows.
    #[error("no audio found (WAV, AIFF, FLAC, MP3, Ogg, WebM and MP4 are built in, and ffmpeg reads other formats)")]
    NotAudio,
    /// The file is a video without sound.
    #[error("the video has no sound track")]
    NoSoundTrack,
    /// The file is in the named format or variant, which only ffmpeg reads, and ffmpeg is not at hand.
    #[error("no built-in decoder reads {0}; install ffmpeg, and Descant will read the file through it")]
    Unsupported(String),
    /// The file starts as a known format, but breaks its rules in the way described.
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

/// What was wrong with a file that still gave sound.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AudioWarning {
    /// The file holds less sound than its header states, as after an interrupted copy.
    #[error("the file is cut short: it holds {seconds:.1} s of the {stated_seconds:.1} s that its header states")]
    CutShort {
        /// The length that was read.
        seconds: f64,
        /// The length in the header.
        stated_seconds: f64,
    },
    /// Some of the sound could not be decoded, in the way described.
    #[error("some of the sound is lost: {0}")]
    Damaged(String),
}

impl AudioWarning {
    /// Headers count a codec's delay and padding in different ways, so a whole file may fall short by this much.
    const SLACK_SECONDS: f64 = 0.2;

    /// The warning for a file with these lengths, if it needs one.
    pub(super) fn cut_short(seconds: f64, stated_seconds: f64) -> Option<Self> {
        (stated_seconds - seconds > Self::SLACK_SECONDS).then_some(Self::CutShort { seconds, stated_seconds })
    }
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

/// Symphonia calls many valid files malformed, so its complaints about a `kind` of file do not count as damage.
pub(super) fn from_symphonia(kind: &str, error: SymphoniaError) -> Error {
    let cause = match error {
        // Its bit readers report an overrun as an error of the kind `Other`.
        SymphoniaError::IoError(error) if !matches!(error.kind(), ErrorKind::Other | ErrorKind::UnexpectedEof) => {
            return error.into();
        }
        SymphoniaError::IoError(_) => "it ends too soon".into(),
        SymphoniaError::Unsupported(cause) | SymphoniaError::DecodeError(cause) => cause.into(),
        other => other.to_string(),
    };
    unsupported(format!("this {kind} ({cause})"))
}

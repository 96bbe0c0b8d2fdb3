//! Finds the recordings in a folder. Names only guide the search: decoding goes by content alone.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{AudioError, Decoder};
use crate::Error;

const AUDIO_EXTENSIONS: [&str; 20] = [
    "aac", "ac3", "aif", "aifc", "aiff", "amr", "ape", "caf", "flac", "m4a", "m4b", "mka", "mp2", "mp3", "oga", "ogg",
    "opus", "wav", "wave", "wma",
];

/// The files in `folder` and below, in order of name, and what could not be listed with the cause.
///
/// Links are followed, but not in circles. A broken one is an error only if its name `matters`.
pub fn walk(
    folder: &Path,
    matters: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = Result<PathBuf, (PathBuf, io::Error)>> {
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            // A circle has no error of the system behind it.
            let (path, is_root, cause) = (error.path()?.to_owned(), error.depth() == 0, error.into_io_error()?);
            (is_root || cause.kind() != ErrorKind::NotFound || matters(&path)).then_some(Err((path, cause)))
        }
    })
}

/// Whether a file of this name should be audio, so that it is an error if it is not.
pub fn has_audio_name(path: &Path) -> bool {
    has_extension(path, &AUDIO_EXTENSIONS)
}

/// Whether a file starts as audio does, even if it is damaged or has no decoder.
pub fn has_audio_content(path: &Path) -> bool {
    !matches!(Decoder::open(path), Err(Error::Io(_) | Error::Audio(AudioError::NotAudio | AudioError::Empty)))
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    // On a foreign disk, macOS keeps the attributes of `x.wav` in `._x.wav`.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let extension = path.extension().unwrap_or_default();
    !is_sidecar && extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

//! What a file's name says of it, for walks of folders. Decoding goes by content alone.

use std::path::Path;

const AUDIO_EXTENSIONS: [&str; 20] = [
    "aac", "ac3", "aif", "aifc", "aiff", "amr", "ape", "caf", "flac", "m4a", "m4b", "mka", "mp2", "mp3", "oga", "ogg",
    "opus", "wav", "wave", "wma",
];

/// Whether a file of this name should be audio, so that it is an error if it is not.
pub fn has_audio_name(path: &Path) -> bool {
    has_extension(path, &AUDIO_EXTENSIONS)
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    // On a foreign disk, macOS keeps the attributes of `x.wav` in `._x.wav`.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let extension = path.extension().unwrap_or_default();
    !is_sidecar && extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

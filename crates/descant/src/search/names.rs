//! The name under which a file is stored in an index, and the way back from a song to its file.

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use descant_search::{Song, Stamp};

/// The absolute path of a file or folder, so that it has one name from any working directory.
///
/// Links to folders are resolved, but a link to a file keeps its own name. The path need not exist. A byte that is not
/// UTF-8 is written as `\xFF`.
pub fn song_name(path: impl AsRef<Path>) -> String {
    let path = path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
    let folders = path.ancestors().filter(|folder| folder.is_dir());
    let mut resolved =
        folders.filter_map(|folder| Some((folder.canonicalize().ok()?, path.strip_prefix(folder).ok()?)));
    let path: PathBuf = resolved.next().map_or(path.clone(), |(folder, rest)| folder.iter().chain(rest).collect());

    let mut name = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        name.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(name, "\\x{byte:02X}"));
    }
    name
}

/// Whether a song came from a file that is no longer at its path. A song that only has a title is never missing.
pub fn is_missing(song: &Song) -> bool {
    let is_gone = |path: &Path| {
        path.metadata().is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    };
    song.stamp() != Stamp::default() && is_gone(song.name().as_ref()) && is_gone(&unescaped(song.name()))
}

/// The name that a song's file has today. It differs from the stored one if a folder in that has become a link.
pub(super) fn current_name(song: &Song) -> Option<String> {
    (song.stamp() != Stamp::default()).then(|| song_name(unescaped(song.name())))
}

/// The path whose bytes [`song_name`] escaped.
#[cfg(unix)]
fn unescaped(name: &str) -> PathBuf {
    use std::os::unix::ffi::OsStringExt;
    let mut pieces = name.split("\\x");
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte @ 0x80..) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            _ => bytes.extend("\\x".bytes().chain(piece.bytes())),
        }
    }
    std::ffi::OsString::from_vec(bytes).into()
}

/// Other systems have Unicode names.
#[cfg(not(unix))]
fn unescaped(name: &str) -> PathBuf {
    name.into()
}

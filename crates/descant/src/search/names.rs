//! The name under which a file is stored in an index.

use std::fmt::Write;
use std::path::{self, Path, PathBuf};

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

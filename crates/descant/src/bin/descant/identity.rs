//! Tells when two paths lead to one file.

use std::path::Path;

/// Equal for every name of a file: through links, `..`, or letters of another case.
#[derive(PartialEq, Eq, Hash, serde::Serialize)]
pub struct Identity(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl Identity {
    /// `None` unless `path` leads to a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let key = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let key = path.canonicalize().ok()?;
        metadata.is_file().then_some(Self(key))
    }
}

//! Replaces a file whole, one writer at a time.
//!
//! All writers of a file use the same draft beside it, and the lock is on that draft. Readers then need no lock, no
//! lock file stays behind, and a draft that a killed writer left is taken over by the next.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

/// The sole right to replace a file. Dropping it leaves the file as it was.
pub(super) struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
    is_published: bool,
}

impl Draft {
    /// Waits for other writers of `target`.
    pub fn lock(target: &Path) -> io::Result<Self> {
        // A rename would replace a link itself rather than the file it leads to.
        let target = if target.is_symlink() { target.canonicalize()? } else { std::path::absolute(target)? };
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        fs::create_dir_all(folder)?;
        let path = folder.join(OsString::from_iter([".".as_ref(), name, ".descant-draft".as_ref()]));
        loop {
            if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
                return Err(io::Error::other(format!("{} is in the way of the draft", path.display())));
            }
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.lock()?;
            // The writer that held the lock has renamed or removed its draft, unless it was killed.
            match Handle::from_path(&path) {
                Ok(current) if current == Handle::from_file(file.try_clone()?)? => {
                    return Ok(Self { file, path, target, is_published: false });
                }
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// Makes `bytes` the file's content. They are on the disk before the old content goes.
    pub fn publish(mut self, bytes: &[u8]) -> io::Result<()> {
        if let Ok(old) = self.target.metadata() {
            if old.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
            }
            self.file.set_permissions(old.permissions())?;
        }
        self.file.set_len(0)?;
        self.file.write_all(bytes)?;
        self.file.sync_all()?;
        fs::rename(&self.path, &self.target)?;
        self.is_published = true;
        #[cfg(unix)]
        if let Some(folder) = self.target.parent() {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_published {
            let _ = fs::remove_file(&self.path);
        }
    }
}

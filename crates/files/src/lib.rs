//! Replaces a file whole, one writer at a time.
//!
//! New content goes to a hidden draft beside the file, which is then renamed over it. All writers of a file use the
//! same name for the draft, and lock the draft itself. So readers need no lock, no lock file stays behind, and the next
//! writer removes a draft that a killed one left.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use same_file::Handle;

/// File systems allow 255 bytes in a name, and some of those are needed for a prefix and a suffix.
const MAX_KEPT_NAME_BYTES: usize = 230;
/// Linux follows as many links in a row.
const MAX_LINKS: usize = 40;

/// What it would cost to lose a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worth {
    /// The file can be made again. It is not flushed to the disk, and a file system without locks will do.
    Reproducible,
    /// The new content is on the disk before the old content goes, and writers must be able to lock.
    Precious,
}

/// The sole right to replace a file. Dropping it leaves the file as it was.
#[derive(Debug)]
pub struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
    worth: Worth,
    is_published: bool,
}

impl Draft {
    /// Makes any missing folders, waits for other writers of `target`, and starts an empty draft.
    ///
    /// If `target` is a link, the file that it leads to is replaced. That file keeps its permissions, and its owner and
    /// group as far as the system allows.
    pub fn begin(target: &Path, worth: Worth) -> io::Result<Self> {
        fs::create_dir_all(folder_of(&path::absolute(target)?)?)?;
        let target = follow_links(target)?;
        let path = draft_path(&target)?;
        let draft = Self { file: create_locked(&path, worth)?, path, target, worth, is_published: false };
        if let Ok(old) = draft.target.metadata()
            && old.is_file()
        {
            copy_access(&old, &draft.file)?;
        }
        Ok(draft)
    }

    /// Whether a writer of `target` is at work, or was killed.
    pub fn exists(target: &Path) -> bool {
        follow_links(target).and_then(|target| draft_path(&target)).is_ok_and(|draft| draft.exists())
    }

    /// The draft, open for reading and writing.
    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Puts the draft in the place of the file.
    pub fn publish(mut self) -> io::Result<()> {
        if self.worth == Worth::Precious {
            self.file.sync_all()?;
        }
        fs::rename(&self.path, &self.target)?;
        self.is_published = true;
        if self.worth == Worth::Precious && cfg!(unix) {
            File::open(folder_of(&self.target)?)?.sync_all()?;
        }
        Ok(())
    }

    /// Writes `bytes` to the draft and publishes it.
    pub fn publish_bytes(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.publish()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_published {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Makes `path` appear whole or not at all. A device or a named pipe is written to directly.
pub fn replace<E: From<io::Error>>(path: &Path, write: impl FnOnce(&mut File) -> Result<(), E>) -> Result<(), E> {
    // `/dev/stdout` may lead to a file that has no name, and so no place for a draft.
    if path.exists() && !follow_links(path)?.is_file() {
        return write(&mut File::create(path)?);
    }
    let mut draft = Draft::begin(path, Worth::Reproducible)?;
    write(draft.file())?;
    Ok(draft.publish()?)
}

/// The name for a file that belongs to the file `name`. A checksum stands in for a name that would not fit.
pub fn companion_name(prefix: &str, name: &OsStr, suffix: &str) -> OsString {
    if name.len() > MAX_KEPT_NAME_BYTES {
        return format!("{prefix}{:08x}{suffix}", crc32fast::hash(name.as_encoded_bytes())).into();
    }
    OsString::from_iter([prefix.as_ref(), name, suffix.as_ref()])
}

fn draft_path(target: &Path) -> io::Result<PathBuf> {
    let name = target.file_name().ok_or(ErrorKind::IsADirectory)?;
    Ok(target.with_file_name(companion_name(".", name, ".descant-draft")))
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    Ok(path.parent().ok_or(ErrorKind::IsADirectory)?)
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path = folder_of(&path)?.join(next);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Creates the draft at `path` once no other writer has one there.
fn create_locked(path: &Path, worth: Worth) -> io::Result<File> {
    loop {
        let (file, is_new) = match File::create_new(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => match open_existing(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => (opened?, false),
            },
            created => (created?, true),
        };
        if let Err(error) = file.lock()
            && worth == Worth::Precious
        {
            return Err(error);
        }
        // A writer that held the lock has renamed or removed its draft by now, unless it was killed.
        match (is_at(&file, path)?, is_new) {
            (true, true) => return Ok(file),
            (true, false) => fs::remove_file(path)?,
            (false, _) => {}
        }
    }
}

/// Opens another writer's draft, only to wait for its lock.
fn open_existing(path: &Path) -> io::Result<File> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other(format!("{} is in the way of the draft", path.display())));
    }
    // NFS locks only a file that is open for writing, but the draft of a read-only file is read-only too.
    File::options().write(true).open(path).or_else(|_| File::open(path))
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        current => Ok(current? == Handle::from_file(file.try_clone()?)?),
    }
}

fn copy_access(old: &Metadata, draft: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, but any member of a group may give a file to that group.
        let _ = fchown(draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(draft, None, Some(old.gid())));
    }
    // A file system without permissions, such as FAT, may refuse to set any.
    if draft.metadata()?.permissions() != old.permissions() {
        draft.set_permissions(old.permissions())?;
    }
    Ok(())
}

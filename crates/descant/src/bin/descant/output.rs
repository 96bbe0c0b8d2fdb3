//! Writing to files and to standard output.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::report::{Failure, Result};

/// A reader that has seen enough, such as `head`, is no failure.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> descant::Result<()>) -> Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(descant::Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| Failure(format!("standard output: {error}"))),
    }
}

/// Makes `path` appear whole or not at all, with any folders that it needs.
pub fn to_file(path: &Path, write: impl FnOnce(&mut File) -> descant::Result<()>) -> Result<()> {
    let written = || match fs::metadata(path) {
        // A rename would replace a link itself rather than the file it leads to.
        Ok(existing) if existing.is_file() => replace(&fs::canonicalize(path)?, write),
        // It would also replace a device or a named pipe.
        Ok(_) => write(&mut File::create(path)?),
        Err(_) => replace(path, write),
    };
    written().map_err(|error| Failure::at(path, error))
}

fn replace(path: &Path, write: impl FnOnce(&mut File) -> descant::Result<()>) -> descant::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // Opened as any new file is, so that it does not get the private permissions of a temporary one.
    let mut draft = tempfile::Builder::new().prefix(".descant-").make_in(folder, |path| File::create_new(path))?;
    write(draft.as_file_mut())?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

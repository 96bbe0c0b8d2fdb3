//! Writing to files and to standard output.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::interrupt;
use crate::naming::fingerprint;
use crate::report::{Failure, Result};

const DRAFT: &str = ".descant-";

/// Returns whether anybody still reads. A reader that has seen enough, such as `head`, is no failure.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> descant::Result<()>) -> Result<bool> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(descant::Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).map_err(|error| Failure(format!("standard output: {error}"))),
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
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    interrupt::defer(|| {
        // Opened as any new file is, so that it does not get the private permissions of a temporary one.
        let mut draft =
            tempfile::Builder::new().prefix(&draft_prefix(path)).make_in(folder, |path| File::create_new(path))?;
        write(draft.as_file_mut())?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// A draft's name says whose it is, in a length that always fits. Random letters follow.
fn draft_prefix(path: &Path) -> String {
    format!("{DRAFT}{:016x}-", fingerprint(Path::new(path.file_name().unwrap_or_default())))
}

pub fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(DRAFT.as_bytes()))
}

/// Removes the drafts of `outputs` that a killed run left. Others may belong to a shard that is running now.
pub fn remove_drafts<'a>(outputs: impl Iterator<Item = &'a Path>) {
    let prefixes: HashSet<(&Path, String)> = outputs.map(|path| (folder_of(path), draft_prefix(path))).collect();
    for folder in prefixes.iter().map(|&(folder, _)| folder).collect::<HashSet<_>>() {
        let is_ours = |draft: &PathBuf| {
            let name = draft.file_name().unwrap_or_default().to_string_lossy();
            name.rfind('-').is_some_and(|end| prefixes.contains(&(folder, name[..=end].into())))
        };
        // A folder that cannot be read or changed is reported when a result is written to it.
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(is_ours).for_each(|draft| _ = fs::remove_file(draft));
    }
}

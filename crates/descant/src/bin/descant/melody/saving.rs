//! Puts a result in its file, unless that would lose what is there.

use std::fs::File;
use std::io::{self, ErrorKind, Seek};
use std::path::Path;

use descant_files::{Draft, Worth};

use crate::digest::Digest;
use crate::interrupt;
use crate::record::{Origin, Record};
use crate::report::{Failure, Result};

/// How a run treats its output files.
#[derive(Clone, Copy)]
pub struct Saving {
    /// Whether any file may be replaced, because the user has named it or given `--force`.
    pub replaces_any: bool,
    pub keeps_records: bool,
}

impl Saving {
    /// Makes `path` appear whole or not at all. `origin` is called only if the result gets a record.
    pub fn save(
        self,
        path: &Path,
        origin: impl FnOnce() -> Option<Origin>,
        write: impl FnOnce(&mut File) -> descant::Result<()>,
    ) -> Result<()> {
        // A device or a named pipe holds nothing that could be lost or resumed.
        let saved = if !self.keeps_records || path.metadata().is_ok_and(|existing| !existing.is_file()) {
            interrupt::defer(|| descant_files::replace(path, write))
        } else {
            let origin = origin();
            interrupt::defer(|| self.save_with_record(path, origin, write))
        };
        saved.map_err(|error| Failure::at(path, error))
    }

    fn save_with_record(
        self,
        path: &Path,
        origin: Option<Origin>,
        write: impl FnOnce(&mut File) -> descant::Result<()>,
    ) -> descant::Result<()> {
        let mut draft = Draft::begin(path, Worth::Reproducible)?;
        write(draft.file())?;
        draft.file().rewind()?;
        let content = Digest::of_reader(draft.file())?;
        // The file is examined last, under the draft's lock, since a user or another run may have just written it.
        let replaced = match Occupant::of(path) {
            Occupant::Nothing => None,
            Occupant::EarlierResult(earlier) => Some(earlier),
            Occupant::Protected(_) if self.replaces_any => None,
            // The file holds the new result already, so it only lacks a record.
            Occupant::Protected(_) if Digest::of_file(path).is_ok_and(|existing| existing == content) => {
                return Ok(Record::new(content, None, origin).store(path)?);
            }
            Occupant::Protected(cause) => {
                let message = format!("not replaced, since {cause} (--force replaces it)");
                return Err(io::Error::new(ErrorKind::AlreadyExists, message).into());
            }
        };
        Record::new(content, replaced, origin).store(path)?;
        Ok(draft.publish()?)
    }
}

/// What is in the place of a new result.
enum Occupant {
    /// There is no file, or a result that a power cut left empty.
    Nothing,
    EarlierResult(Digest),
    /// The file is the user's, for this reason.
    Protected(&'static str),
}

impl Occupant {
    fn of(path: &Path) -> Self {
        let (metadata, content) = match path.metadata().and_then(|file| Ok((file, Digest::of_file(path)?))) {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::NotFound => return Self::Nothing,
            Err(_) => return Self::Protected("it cannot be read"),
        };
        match Record::of(path) {
            _ if metadata.permissions().readonly() => Self::Protected("it is read-only"),
            _ if metadata.len() == 0 && Record::exists(path) => Self::Nothing,
            Some(record) if record.accounts_for(content) => Self::EarlierResult(content),
            Some(_) => Self::Protected("it has changed since Descant wrote it"),
            None => Self::Protected("Descant has no record of writing it"),
        }
    }
}

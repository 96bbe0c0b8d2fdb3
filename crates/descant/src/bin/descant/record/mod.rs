//! The record that is kept of each result: what was written, and from what.
//!
//! It tells a later run whether the file is still Descant's to replace, and whether `--resume` may keep it.

mod origin;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use descant_files::{Draft, companion_name};
use serde::{Deserialize, Serialize};

pub use self::origin::{Origin, Recipe, Status};
use crate::digest::Digest;

/// The hidden folder, beside the results, that holds their records.
const FOLDER: &str = ".descant";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    content: Digest,
    /// The earlier result. A record is stored before its result, so a run that is killed between them leaves this one.
    replaced: Option<Digest>,
    /// There is none for an input that cannot be read twice, such as a pipe.
    origin: Option<Origin>,
}

impl Record {
    pub fn new(content: Digest, replaced: Option<Digest>, origin: Option<Origin>) -> Self {
        Self { version: VERSION, content, replaced, origin }
    }

    /// A record that is unreadable or of another version counts as absent, which protects its result.
    pub fn of(output: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&fs::read(path_for(output)).ok()?).ok()?;
        (record.version == VERSION).then_some(record)
    }

    /// Whether `output` has a record, readable or not.
    pub fn exists(output: &Path) -> bool {
        path_for(output).is_file()
    }

    /// The caller holds the draft of `output`, so that two runs cannot mix up their results and records.
    pub fn store(&self, output: &Path) -> io::Result<()> {
        let (path, bytes) = (path_for(output), serde_json::to_vec(self)?);
        descant_files::replace(&path, |file| file.write_all(&bytes))
            .map_err(|error| io::Error::new(error.kind(), format!("its record cannot be stored in {FOLDER}: {error}")))
    }

    /// Whether Descant wrote this content.
    pub fn accounts_for(&self, content: Digest) -> bool {
        self.content == content || self.replaced == Some(content)
    }
}

/// Whether `output` holds what `recipe` made of `input` as it is now.
pub fn is_done(input: &Path, output: &Path, recipe: Recipe) -> bool {
    // Writing the result again also removes the draft that a killed run left.
    let is_settled = output.is_file() && !Draft::exists(output);
    is_settled
        && Record::of(output).is_some_and(|record| {
            record.origin.is_some_and(|origin| origin.matches(input, recipe))
                && Digest::of_file(output).is_ok_and(|content| content == record.content)
        })
}

/// Whether the folder of `output` has records already.
pub fn is_kept_beside(output: &Path) -> bool {
    output.with_file_name(FOLDER).is_dir()
}

/// Whether a file is a record or a draft, and so no input.
pub fn is_bookkeeping(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with('.') && name.contains(".descant-"))
        || path.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

fn path_for(output: &Path) -> PathBuf {
    output.with_file_name(FOLDER).join(companion_name("", output.file_name().unwrap_or_default(), ".record"))
}

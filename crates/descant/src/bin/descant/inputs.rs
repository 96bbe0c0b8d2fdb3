//! Finds the recordings that the arguments name.

use std::io;
use std::path::{Path, PathBuf};

use descant::audio::{self, Decoder};

use crate::identity::Identity;
use crate::report::Failure;
use crate::{record, stamp};

/// One recording.
pub struct Input {
    /// `None` is standard input.
    path: Option<PathBuf>,
    /// Its path below the folder in which it was found, or else its file name.
    pub relative: PathBuf,
}

impl Input {
    /// The file that an argument names; `-` is standard input.
    pub fn named(path: &Path) -> Self {
        if path == Path::new("-") {
            return Self { path: None, relative: "stdin".into() };
        }
        Self { path: Some(path.into()), relative: path.file_name().unwrap_or_default().into() }
    }

    /// `None` is standard input.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("standard input"))
    }

    pub fn identity(&self) -> Option<Identity> {
        // The shell may have opened a file as standard input.
        Identity::of(self.path.as_deref().unwrap_or(Path::new("/dev/stdin")))
    }

    pub fn open(&self) -> descant::Result<Decoder> {
        match &self.path {
            Some(path) => Decoder::open(path),
            None => Decoder::from_reader(io::stdin()),
        }
    }
}

/// The recordings in `folder` and below, in order of name, without the melodies that an earlier run wrote to
/// `output_folder`. What cannot be listed is added to `failures`.
pub fn walk(folder: &Path, output_folder: &Path, failures: &mut Vec<Failure>) -> Vec<Input> {
    let output_folder = output_folder.canonicalize().ok();
    let is_earlier_output = |path: &Path| {
        output_folder.as_ref().is_some_and(|output_folder| {
            stamp::is_on(path) && path.canonicalize().is_ok_and(|path| path.starts_with(output_folder))
        })
    };
    let (mut inputs, earlier_failures) = (Vec::new(), failures.len());
    for entry in audio::recordings(folder) {
        match entry {
            Ok(path) if !record::is_bookkeeping(&path) && !is_earlier_output(&path) => {
                let relative = path.strip_prefix(folder).unwrap_or(&path).into();
                inputs.push(Input { path: Some(path), relative });
            }
            Ok(_) => {}
            Err((path, cause)) => failures.push(Failure::at(&path, cause)),
        }
    }
    if inputs.is_empty() && failures.len() == earlier_failures {
        failures.push(Failure::at(folder, "the folder holds no audio files"));
    }
    inputs
}

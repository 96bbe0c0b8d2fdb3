//! Messages for the user, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// A result whose error is ready to print.
pub type Result<T> = std::result::Result<T, Failure>;

/// What went wrong, in words.
pub struct Failure(pub String);

impl Failure {
    /// A failure that names its file.
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

pub fn error(failure: &Failure) {
    note(format_args!("error: {}", failure.0));
}

/// Tells of a recording that gave a result from less than all of its sound.
pub fn warning(recording: &Path, cause: impl Display) {
    note(format_args!("warning: {}: {cause}", recording.display()));
}

/// Says so if `--device auto` has given up its GPU. That is no failure, since the CPU has done the work.
pub fn gpu_fault(extractor: &descant::Extractor) {
    if let Some(fault) = extractor.take_gpu_fault() {
        note(format_args!("warning: the CPU took over, because {}", fault.to_string().replace('\n', " ")));
    }
}

/// Unlike `eprintln!`, this does not panic once nobody is reading.
pub fn note(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

//! Writing to standard output.

use std::io::{self, ErrorKind, Write};

use crate::report::{Failure, Result};

/// Returns whether anybody still reads. A reader that has seen enough, such as `head`, is no failure.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> descant::Result<()>) -> Result<bool> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(descant::Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).map_err(|error| Failure(format!("standard output: {error}"))),
    }
}

//! Descant's errors as Python exceptions.

use std::io;
use std::path::Path;

use descant::gpu::GpuError;
use descant::{Error, InputError};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Exception>;

/// A `PyErr` that `?` can make from Descant's errors too.
pub struct Exception(PyErr);

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<InputError> for Exception {
    fn from(error: InputError) -> Self {
        Error::from(error).into()
    }
}

impl From<GpuError> for Exception {
    fn from(error: GpuError) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self::described(error, message)
    }
}

impl Exception {
    /// The exception for `error`, which names its file.
    pub fn at(path: &Path, error: Error) -> Self {
        let message = format!("{}: {error}", path.display());
        match error {
            Error::Io(error) => PyErr::from(io::Error::new(error.kind(), message)).into(),
            other => Self::described(other, message),
        }
    }

    /// The kind of exception that suits `error`, with other words.
    fn described(error: Error, message: String) -> Self {
        Self(match error {
            Error::Input(InputError::OutOfMemory { .. }) | Error::Gpu(GpuError::OutOfMemory) => {
                PyMemoryError::new_err(message)
            }
            Error::Gpu(GpuError::Input(error)) => return Self::described(error.into(), message),
            Error::Gpu(_) => PyRuntimeError::new_err(message),
            Error::Io(error) => error.into(),
            _ => PyValueError::new_err(message),
        })
    }
}

/// A `ValueError` in the words of Descant's own.
pub fn refused(name: &'static str, allowed: impl std::fmt::Display, given: impl std::fmt::Display) -> Exception {
    InputError::parameter(name, allowed, given).into()
}

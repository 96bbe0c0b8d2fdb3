//! Recordings as Python gives them: a path, the bytes of a file, or samples with their rate.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use descant::audio::{self, Decoder};
use descant::{Error, Samples, Source};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::arguments::unsigned;
use crate::arrays::Input;
use crate::error::{Exception, Result};
use crate::interrupt::{self, Stop, Stoppable};

/// It holds an `Input` while the GIL is held, and a slice of that while it is not.
pub enum Recording<S> {
    File(PathBuf),
    Encoded(Arc<[u8]>),
    Samples(S, u32),
}

impl<'py> FromPyObject<'_, 'py> for Recording<Input<'py>> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyTuple>() {
            let (samples, sample_rate) = object.extract()?;
            return Ok(Self::Samples(samples, unsigned("sample_rate", sample_rate)?));
        }
        Ok(match object.cast::<PyBytes>() {
            Ok(bytes) => Self::Encoded(bytes.as_bytes().into()),
            Err(_) => Self::File(object.extract()?),
        })
    }
}

impl Recording<Input<'_>> {
    pub fn borrowed(&self) -> Recording<&[f32]> {
        match self {
            Self::File(path) => Recording::File(path.clone()),
            Self::Encoded(bytes) => Recording::Encoded(bytes.clone()),
            Self::Samples(samples, sample_rate) => Recording::Samples(samples.values(), *sample_rate),
        }
    }
}

impl Recording<&[f32]> {
    pub fn open<'a>(&'a self, stop: &'a Stop) -> descant::Result<Stoppable<'a>> {
        stop.check()?;
        let source: Box<dyn Source> = match self {
            Self::File(path) => return open_file(path, stop),
            Self::Encoded(bytes) => {
                let decoder = Decoder::from_reader(Cursor::new(bytes.clone()))?;
                Box::new(decoder.on_warning(|warning| stop.warn(warning.to_string())))
            }
            Self::Samples(samples, sample_rate) => Box::new(Samples::new(samples, *sample_rate)),
        };
        Ok(Stoppable { source, stop })
    }

    /// The exception for `error`, which names the file if there is one.
    pub fn blame(&self, error: Error) -> Exception {
        if let Self::File(path) = self { Exception::at(path, error) } else { error.into() }
    }
}

/// A file whose warnings go to Python under its name.
pub fn open_file<'a>(path: &Path, stop: &'a Stop) -> descant::Result<Stoppable<'a>> {
    let name = path.display().to_string();
    let source = Decoder::open(path)?.on_warning(move |warning| stop.warn(format!("{name}: {warning}")));
    Ok(Stoppable { source: Box::new(source), stop })
}

#[pyfunction]
pub fn find_audio(py: Python<'_>, folder: PathBuf) -> Result<Vec<PathBuf>> {
    let found = interrupt::run(py, |stop| {
        folder.read_dir()?;
        let entries = audio::recordings(&folder);
        entries
            .map(|entry| stop.check().map(|()| entry.unwrap_or_else(|(unlisted, _)| unlisted)))
            .collect::<descant::Result<_>>()
    })?;
    found.map_err(|error| Exception::at(&folder, error))
}

#[pyfunction]
pub fn read_audio<'py>(py: Python<'py>, file: Recording<Input<'py>>) -> Result<(Bound<'py, PyArray1<f32>>, u32)> {
    let file = file.borrowed();
    let read = interrupt::run(py, |stop| {
        let (mut source, mut samples) = (file.open(stop)?, Vec::new());
        while source.read(&mut samples)? {}
        samples.shrink_to_fit();
        Ok((samples, source.sample_rate()))
    })?;
    let (samples, sample_rate) = read.map_err(|error| file.blame(error))?;
    Ok((PyArray1::from_vec(py, samples), sample_rate))
}

//! A melody as one array, with a row for each frame, and the notes in it.

use std::path::PathBuf;

use descant::{Melody, Pitch};
use numpy::ndarray::Array2;
use numpy::{PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::Input;
use crate::error::{Exception, Result};
use crate::settings::AllSettings;
use crate::threads;

/// The rows of pitch, voicing, confidence and level; the hop; and the duration.
pub type Curve<'py> = (Bound<'py, PyArray2<f32>>, f64, f64);

pub fn to_python<'py>(py: Python<'py>, melody: &Melody) -> Curve<'py> {
    let row = |pitch: &Pitch| [pitch.hz, f32::from(pitch.voiced), pitch.confidence, pitch.level];
    let rows = Array2::from(melody.frames.iter().map(row).collect::<Vec<_>>());
    (PyArray2::from_owned_array(py, rows), melody.hop_seconds, melody.duration_seconds)
}

/// A [`Curve`] as Python hands it back.
pub type GivenCurve<'py> = (Input<'py>, f64, f64);

pub fn from_python((rows, hop_seconds, duration_seconds): GivenCurve<'_>) -> Melody {
    let pitch = |&[hz, voiced, confidence, level]: &[f32; 4]| Pitch { hz, voiced: voiced != 0.0, confidence, level };
    Melody { hop_seconds, duration_seconds, frames: rows.values().as_chunks().0.iter().map(pitch).collect() }
}

/// The rows of onset, offset, frequency, MIDI note number and confidence; and the tuning in cents.
#[pyfunction]
pub fn transcribe<'py>(
    py: Python<'py>,
    curve: GivenCurve<'py>,
    settings: &str,
) -> Result<(Bound<'py, PyArray2<f64>>, f32)> {
    let (melody, settings) = (from_python(curve), AllSettings::from_json(settings)?.notes);
    let found = threads::run(py, || Ok(descant::notes::transcribe(&melody, &settings)?))?;
    let notes = found.notes.iter().map(|note| {
        [note.onset_seconds, note.offset_seconds, note.hz.into(), note.pitch.into(), note.confidence.into()]
    });
    Ok((Array2::from(notes.collect::<Vec<_>>()).to_pyarray(py), found.tuning_cents))
}

/// The times and the pitches of a label file.
#[pyfunction]
pub fn read_track(py: Python<'_>, file: PathBuf) -> Result<[Bound<'_, PyArray1<f64>>; 2]> {
    let track = descant::formats::read_track(&file).map_err(|error| Exception::at(&file, error))?;
    Ok([track.seconds, track.hz].map(|column| PyArray1::from_vec(py, column)))
}

//! Query by humming.

use std::path::PathBuf;

use descant::InputError;
use descant::search::{AlignedFrame, IndexFile, Match, is_missing};
use numpy::PyArray2;
use numpy::ndarray::Array2;
use pyo3::prelude::*;

use crate::audio::open_file;
use crate::curve::{self, GivenCurve};
use crate::error::{Exception, Result};
use crate::extractor::Extractor;
use crate::interrupt;
use crate::threads;

/// The content of an index file at the time that it was read.
#[pyclass(frozen, module = "descant._native")]
pub struct Index(descant::search::Index);

/// The song, the score, the start, the end, the transposition, the tempo ratio, the rows of the alignment, and whether
/// the song's file is missing.
type Found<'py> = (String, f32, f64, f64, f32, f32, Bound<'py, PyArray2<f64>>, bool);

#[pymethods]
impl Index {
    #[new]
    fn read(py: Python<'_>, file: PathBuf) -> Result<Self> {
        py.detach(|| IndexFile::new(&file).read()).map(Self).map_err(|error| Exception::at(&file, error))
    }

    fn songs(&self) -> Vec<(&str, f64)> {
        self.0.songs().map(|song| (song.name(), song.seconds())).collect()
    }

    fn search<'py>(&self, py: Python<'py>, query: GivenCurve<'py>, top: i64) -> Result<Vec<Found<'py>>> {
        InputError::check_range("top", top, 1..=i64::from(u32::MAX))?;
        let (query, top) = (curve::from_python(query), top as usize);
        let row = |frame: &AlignedFrame| {
            let [query, song] = [frame.query_pitch, frame.song_pitch].map(|pitch| pitch.map_or(f64::NAN, f64::from));
            [frame.query_seconds, frame.song_seconds, query, song]
        };
        let found = |found: Match| {
            let rows =
                PyArray2::from_owned_array(py, Array2::from(found.alignment.iter().map(row).collect::<Vec<_>>()));
            let Match { song, score, start_seconds, end_seconds, transposition_semitones, tempo_ratio, .. } = found;
            let missing = self.0.get(&song).is_some_and(is_missing);
            (song, score, start_seconds, end_seconds, transposition_semitones, tempo_ratio, rows, missing)
        };
        Ok(threads::run(py, || Ok(self.0.search(&query, top)?))?.into_iter().map(found).collect())
    }
}

/// The songs added, updated or moved, and unchanged, and each file that was skipped with the cause.
type Summary = (usize, usize, usize, Vec<(PathBuf, String)>);

#[pyfunction]
pub fn add_songs(py: Python<'_>, file: PathBuf, paths: Vec<PathBuf>, extractor: &Extractor) -> Result<Summary> {
    let (index, extractor) = (IndexFile::new(&file), extractor.built(py)?);
    let summary = interrupt::run(py, |stop| {
        index.add_surveyed(index.survey(&paths)?, &extractor, |path| {
            stop.check()?;
            open_file(path, stop)
        })
    })?;
    crate::device::log_fault(py, &extractor)?;
    let summary = summary.map_err(|error| Exception::at(&file, error))?;
    let skipped = summary.skipped.into_iter().map(|skipped| (skipped.path, skipped.error.to_string())).collect();
    Ok((summary.added, summary.updated + summary.moved, summary.unchanged, skipped))
}

/// The songs that were removed, and the paths that named none.
#[pyfunction]
pub fn remove_songs(py: Python<'_>, file: PathBuf, paths: Vec<PathBuf>) -> Result<(Vec<String>, Vec<PathBuf>)> {
    let removal = py.detach(|| IndexFile::new(&file).remove(&paths)).map_err(|error| Exception::at(&file, error))?;
    Ok((removal.songs, removal.unknown))
}

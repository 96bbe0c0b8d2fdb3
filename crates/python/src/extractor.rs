//! Melody extraction.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use descant::{Analysis, Candidates, DenseSalience, Melody};
use numpy::PyArray2;
use numpy::ndarray::Array2;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::choice;
use crate::arrays::Input;
use crate::audio::Recording;
use crate::error::Result;
use crate::peaks::Peaks;
use crate::settings::AllSettings;
use crate::threads::{self, Unforked};
use crate::{curve, device, interrupt};

#[pyclass(frozen, module = "descant._native")]
pub struct Extractor {
    settings: Arc<AllSettings>,
    device: String,
    salience_columns: Option<usize>,
    /// It may hold a GPU, so a forked process builds its own.
    built: Mutex<Option<Unforked<Arc<descant::Extractor>>>>,
}

/// The part of an analysis that the caller wants. The rest is dropped at once, as a batch may be large.
enum Part {
    Melody(Melody),
    Peaks(Candidates),
    Salience(DenseSalience),
}

type Keep = fn(Analysis) -> Option<Part>;

const PARTS: [(&str, Keep); 3] = [
    ("melody", |analysis| Some(Part::Melody(analysis.melody))),
    ("peaks", |analysis| Some(Part::Peaks(analysis.candidates))),
    ("salience", |analysis| analysis.salience.map(Part::Salience)),
];

#[pymethods]
impl Extractor {
    #[new]
    fn new(py: Python<'_>, settings: &str, device: String, salience_columns: Option<usize>) -> Result<Self> {
        let settings = Arc::new(AllSettings::from_json(settings)?);
        let extractor = Self { settings, device, salience_columns, built: Mutex::default() };
        extractor.built(py)?;
        Ok(extractor)
    }

    fn device_used(&self, py: Python<'_>) -> Result<String> {
        Ok(self.built(py)?.device_used())
    }

    /// The `part` of each recording's analysis. A failure stops the rest, or with `return_exceptions` is its result.
    fn analyze<'py>(
        &self,
        py: Python<'py>,
        recordings: Vec<Recording<Input<'py>>>,
        part: &str,
        return_exceptions: bool,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (extractor, keep) = (self.built(py)?, choice("part", part, &PARTS)?);
        let recordings: Vec<_> = recordings.iter().map(Recording::borrowed).collect();
        let results: Vec<_> = recordings.iter().map(|_| OnceLock::new()).collect();
        let first_failure = OnceLock::new();
        interrupt::run(py, |stop| {
            let done = |index: usize, analysis: descant::Result<Analysis>| match analysis {
                Err(error) if !return_exceptions => {
                    first_failure.get_or_init(|| (index, error));
                    stop.request();
                }
                analysis => _ = results[index].set(analysis.map(keep)),
            };
            extractor.analyze_all(recordings.len(), |index| recordings[index].open(stop), done);
        })?;
        device::log_fault(py, &extractor)?;
        if let Some((index, error)) = first_failure.into_inner() {
            return Err(recordings[index].blame(error));
        }
        let results = results.into_iter().map(|result| result.into_inner().expect("every recording is reported"));
        let objects = results.zip(&recordings).map(|(result, recording)| match result {
            Ok(part) => self.to_python(py, part),
            Err(error) => PyErr::from(recording.blame(error)).into_bound_py_any(py),
        });
        Ok(objects.collect::<PyResult<_>>()?)
    }
}

impl Extractor {
    pub fn built(&self, py: Python<'_>) -> Result<Arc<descant::Extractor>> {
        let slot = || self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(extractor) = slot().as_ref().and_then(Unforked::get) {
            return Ok(extractor.clone());
        }
        let (settings, device) = (self.settings.with_model()?, device::named(py, &self.device)?);
        let extractor = threads::run(py, || descant::Extractor::new(settings, device))?;
        let extractor = Arc::new(match self.salience_columns {
            Some(columns) => extractor.keep_salience(columns),
            None => extractor,
        });
        *slot() = Some(Unforked::new(extractor.clone()));
        Ok(extractor)
    }

    fn to_python<'py>(&self, py: Python<'py>, part: Option<Part>) -> PyResult<Bound<'py, PyAny>> {
        match part {
            Some(Part::Melody(melody)) => curve::to_python(py, &melody).into_bound_py_any(py),
            Some(Part::Peaks(candidates)) => {
                Peaks { candidates, settings: self.settings.clone() }.into_bound_py_any(py)
            }
            Some(Part::Salience(dense)) => {
                let shape = (dense.values.len() / dense.bins, dense.bins);
                let values = Array2::from_shape_vec(shape, dense.values).expect("columns are whole");
                let column_seconds = dense.hop_seconds * dense.frames_per_column as f64;
                (PyArray2::from_owned_array(py, values), column_seconds, dense.lowest_hz, dense.cents_per_bin)
                    .into_bound_py_any(py)
            }
            None => Ok(py.None().into_bound(py)),
        }
    }
}

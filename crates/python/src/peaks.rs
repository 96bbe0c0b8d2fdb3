//! A recording's salience peaks, kept so that tracking can be run again.

use std::sync::Arc;

use descant::{Candidates, Settings};
use descant_core::salience::hz_from_cents;
use numpy::ndarray::Array3;
use numpy::{PyArray1, PyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::Input;
use crate::curve::{self, Curve};
use crate::error::{Result, refused};
use crate::interrupt;
use crate::settings::AllSettings;

#[pyclass(frozen, module = "descant._native")]
pub struct Peaks {
    pub candidates: Candidates,
    /// Those that they were found with.
    pub settings: Arc<AllSettings>,
}

/// A version, the settings, the duration and the rows, which are what `Peaks` is pickled as.
type Stored<'py> = (u32, String, f64, Bound<'py, PyArray1<f32>>);

impl Peaks {
    const VERSION: u32 = 1;
}

#[pymethods]
impl Peaks {
    #[new]
    fn restore(version: u32, settings: &str, duration_seconds: f64, rows: Input<'_>) -> Result<Self> {
        if version != Self::VERSION {
            return Err(refused("the version of stored peaks", Self::VERSION, version));
        }
        let settings = AllSettings::from_json(settings)?;
        let candidates = Candidates::restore(&settings.analysis, rows.values().as_chunks().0, duration_seconds)?;
        Ok(Self { candidates, settings: Arc::new(settings) })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Stored<'py> {
        let rows = PyArray1::from_slice(py, self.candidates.rows().as_flattened());
        (Self::VERSION, self.settings.to_json(), self.candidates.duration_seconds, rows)
    }

    /// The hop in seconds, and `[2, frames, slots]`: frequencies then saliences, with zeros in empty slots.
    fn table<'py>(&self, py: Python<'py>) -> (f64, Bound<'py, PyArray3<f32>>) {
        let table = Array3::from_shape_fn(
            (2, self.candidates.frames(), self.candidates.slots_in_frame()),
            |(column, frame, slot)| {
                let found = self.candidates.in_frame(frame).get(slot);
                found.map_or(0.0, |peak| if column == 0 { hz_from_cents(peak.cents) } else { peak.salience })
            },
        );
        (self.candidates.hop_seconds(), PyArray3::from_owned_array(py, table))
    }
}

fn for_tracking(original: &AllSettings, changes: &str) -> Result<AllSettings> {
    let amended = original.amended(changes)?;
    let analysis = Settings { tracking: original.analysis.tracking.clone(), ..amended.analysis.clone() };
    if (&analysis, &amended.model) != (&original.analysis, &original.model) {
        Err(PyValueError::new_err("only the settings of tracking and notes can change once the peaks are found"))?;
    }
    Ok(amended)
}

/// The melody of each recording with `changes` to its settings, and those settings.
#[pyfunction]
pub fn track<'py>(py: Python<'py>, all: Vec<Bound<'py, Peaks>>, changes: &str) -> Result<Vec<(Curve<'py>, String)>> {
    let all: Vec<&Peaks> = all.iter().map(Bound::get).collect();
    let mut jobs = Vec::new();
    for alike in all.chunk_by(|first, second| first.settings == second.settings) {
        let settings = for_tracking(&alike[0].settings, changes)?;
        let shared = Arc::new((settings.to_json(), settings.analysis.tracking));
        jobs.extend(alike.iter().map(|peaks| (&peaks.candidates, shared.clone())));
    }
    let melodies = interrupt::run(py, |stop| {
        let melodies = jobs.par_iter().map(|(candidates, settings)| {
            stop.check()?;
            Ok(descant::track(candidates, &settings.1)?)
        });
        melodies.collect::<descant::Result<Vec<_>>>()
    })??;
    let results = melodies.into_iter().zip(&jobs);
    Ok(results.map(|(melody, (_, settings))| (curve::to_python(py, &melody), settings.0.clone())).collect())
}

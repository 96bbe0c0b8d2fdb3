//! Live melodies, and the network's input for training.

use std::sync::{Mutex, PoisonError};

use descant::{LivePitch, Melody};
use descant_core::neural::{INPUT_BINS, features};
use numpy::ndarray::Array3;
use numpy::{PyArray1, PyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Input;
use crate::curve::{self, Curve};
use crate::error::Result;
use crate::settings::AllSettings;

#[pyclass(frozen, module = "descant._native")]
pub struct LiveMelody {
    /// `None` once finished.
    live: Mutex<Option<descant::LiveMelody>>,
    hop_seconds: f64,
}

#[pymethods]
impl LiveMelody {
    #[classattr]
    const DELAY: f64 = descant::LiveMelody::DELAY_SECONDS;

    #[new]
    fn new(settings: &str, sample_rate: u32) -> Result<Self> {
        let settings = AllSettings::from_json(settings)?.with_model()?;
        let hop_seconds = settings.salience.hop_ms / 1000.0;
        Ok(Self { live: Mutex::new(Some(descant::LiveMelody::new(settings, sample_rate)?)), hop_seconds })
    }

    /// The pitches that `samples` complete, or with none the last ones; and the time of the first.
    fn advance<'py>(&self, py: Python<'py>, samples: Option<Input<'py>>) -> Result<(Curve<'py>, f64)> {
        let samples = samples.as_ref().map(Input::values);
        let heard = py.detach(|| {
            let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
            match samples {
                Some(samples) => live.as_mut().map(|live| live.push(samples).map(<[LivePitch]>::to_vec)),
                None => live.take().map(|live| Ok(live.finish())),
            }
        });
        let heard = heard.ok_or_else(|| PyValueError::new_err("the live melody has finished"))??;
        let (hop_seconds, frames) = (self.hop_seconds, heard.iter().map(|heard| heard.pitch).collect());
        let melody = Melody { hop_seconds, duration_seconds: heard.len() as f64 * hop_seconds, frames };
        Ok((curve::to_python(py, &melody), heard.first().map_or(0.0, |first| first.seconds)))
    }
}

type Features<'py> = (Bound<'py, PyArray3<f32>>, Bound<'py, PyArray1<f32>>);

#[pyfunction]
pub fn neural_features<'py>(py: Python<'py>, samples: Input<'py>, sample_rate: u32) -> Result<Features<'py>> {
    let samples = samples.values();
    let (values, levels) = py.detach(|| features(samples, sample_rate))?;
    let values = Array3::from_shape_vec((levels.len(), INPUT_BINS, 2), values).expect("frames are whole");
    Ok((PyArray3::from_owned_array(py, values), PyArray1::from_vec(py, levels)))
}

//! `descant._native`, the extension module under the Python package. The package converts dtypes and layouts and holds
//! the documentation; this crate borrows arrays, releases the GIL and calls `descant`.

#![cfg(feature = "extension")]

mod arguments;
mod arrays;
mod audio;
mod conv;
mod curve;
mod device;
mod error;
mod extractor;
mod interrupt;
mod neural;
mod peaks;
mod plans;
mod recipe;
mod search;
mod settings;
mod threads;
mod transform;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        audio::{find_audio, read_audio},
        conv::{conv, conv_gradients},
        curve::{read_track, transcribe},
        device::devices,
        extractor::Extractor,
        neural::{LiveMelody, neural_features},
        peaks::{Peaks, track},
        plans::clear_plans,
        recipe::{check_layer, conv_shape},
        search::{Index, add_songs, remove_songs},
        settings::settings,
        threads::{get_num_threads, set_num_threads},
        transform::{fourier, istft, lower, spectrogram, stft},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::adopt_global_pool();
        module.add("UNKNOWN_HZ", descant::evaluate::UNKNOWN_HZ)?;
        crate::device::prepare(module)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}

//! Descant without a GPU or files: checked settings, plans and tables, plain reference operations, the tuned CPU
//! path, melody tracking and notes. Most programs depend on the `descant` crate instead.

pub mod conv;
pub mod convolver;
mod disjoint;
pub mod downmix;
mod error;
pub mod evaluate;
pub mod fft;
pub mod harmonic;
pub mod melody;
pub mod neural;
pub mod notes;
pub mod recent;
pub mod resample;
pub mod salience;
mod simd;
pub mod stft;
pub mod synth;
pub mod tensor;
mod transpose;
mod winograd;
mod workers;

pub use error::{Error, Result};

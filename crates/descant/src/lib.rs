//! Descant.

#[cfg(feature = "audio")]
pub mod audio;
mod error;
#[cfg(feature = "formats")]
pub mod formats;
mod source;

pub use descant_core::melody::{Melody, Pitch};
pub use descant_core::salience::DenseSalience;
pub use descant_core::{evaluate, notes, synth};
pub use error::{Error, Result};
pub use source::{Samples, Source};

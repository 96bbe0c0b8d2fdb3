//! Melody extraction from polyphonic music, on any WebGPU device or a tuned CPU path. Start at [`Extractor`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `gpu` (default) | Running on a GPU |
//! | `audio` | Decoding audio files |
//! | `formats` | Writing CSV, JSON, MIDI, PNG and WAV, and reading labels |
//! | `cli` (default) | The `descant` command, with `audio` and `formats` |

#[cfg(feature = "audio")]
pub mod audio;
mod device;
mod error;
mod extractor;
#[cfg(feature = "formats")]
pub mod formats;
mod source;

pub use descant_core::melody::{Melody, Pitch, ProminenceWeights, Settings, TrackingSettings, track};
pub use descant_core::salience::{Candidate, Candidates, DenseSalience, SalienceSettings};
pub use descant_core::{evaluate, notes, synth};
#[cfg(feature = "gpu")]
pub use descant_gpu as gpu;
pub use device::Device;
#[cfg(feature = "gpu")]
pub use device::devices;
pub use error::{Error, Result};
pub use extractor::{Analysis, Extractor};
pub use source::{Samples, Source};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

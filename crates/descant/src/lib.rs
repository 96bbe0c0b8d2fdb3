//! Melody extraction, FFT and convolution for pitched audio, on any WebGPU device or a tuned CPU path.
//!
//! | To | Start at |
//! |---|---|
//! | Extract a melody from polyphonic music | [`Extractor`] |
//! | Follow one as it is played | [`LiveMelody`] |
//! | Turn it into notes, or score it | [`notes`], [`evaluate`] |
//! | Convolve or transform in one call | [`conv1d`], [`harmonic_conv`], [`rfft`], [`spectrogram`] |
//! | Do the same on a chosen device | [`Compute`] |
//! | Train or load a layer | [`ConvLayer`] |
//! | Plan once and run many times | [`conv`], [`harmonic`], [`mod@fft`] |
//! | Stream audio through a long filter | [`convolver`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `gpu` (default) | Running on a GPU |
//! | `audio` | Decoding audio files |
//! | `opus` (default) | Decoding Opus without ffmpeg, with `audio` |
//! | `formats` | Writing CSV, JSON, MIDI, PNG and WAV, and reading labels |
//! | `ndarray` | ndarray views as operands, and results as arrays |
//! | `safetensors` | Loading the parameters of layers |
//! | `search` | Query by humming, in the module of that name, with `audio` |
//! | `cli` (default) | The `descant` command, with `audio`, `formats` and `search` |
//! | `microphone` | Microphone input for `descant live`; on Linux it needs ALSA's headers |

#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "audio")]
pub mod audio;
mod compute;
mod device;
mod error;
mod extractor;
#[cfg(feature = "formats")]
pub mod formats;
#[cfg(feature = "gpu")]
pub mod gpu;
mod layer;
mod model_file;
mod operand;
mod plans;
#[cfg(feature = "search")]
pub mod search;
mod source;

#[cfg(feature = "ndarray")]
pub use arrays::IntoArray;
pub use compute::short::*;
pub use compute::{Compute, Gradients};
pub use descant_core::Error as InputError;
pub use descant_core::melody::{Melody, Method, Pitch, ProminenceWeights, Settings, TrackingSettings, track};
pub use descant_core::neural::{LiveMelody, LivePitch, Model};
pub use descant_core::salience::{Candidate, Candidates, DenseSalience, SalienceSettings};
pub use descant_core::tensor::{Tensor, TensorView};
pub use descant_core::{evaluate, notes, synth};
pub use device::Device;
#[cfg(feature = "gpu")]
pub use device::devices;
pub use error::{Error, Result};
pub use extractor::{Analysis, Extractor, MelodyStream};
pub use layer::ConvLayer;
pub use model_file::load_model;
pub use operand::AsTensor;
pub use plans::{conv, convolver, fft, harmonic};
pub use source::{Samples, Source};

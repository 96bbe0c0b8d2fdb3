//! The short-time Fourier transform and its inverse, as in PyTorch with a periodic Hann window, and spectrograms on a
//! linear or logarithmic frequency axis.

mod cpu;
mod filters;
mod inverse;
mod options;
pub mod reference;
mod spec;
mod spectrogram;

pub use cpu::{CpuIstft, CpuSpectrogram, CpuStft};
pub(crate) use filters::triangle;
pub use filters::{BinFilter, FrequencyAxis};
pub use inverse::IstftSpec;
pub use options::StftOptions;
pub use spec::StftSpec;
pub use spectrogram::{Power, SpectrogramOptions, SpectrogramSpec};

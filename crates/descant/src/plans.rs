//! The specs and plans of the engines, by subject.

/// Options and reusable plans for convolution, ordinary or harmonic.
pub mod conv {
    pub use descant_core::conv::{
        Activation, Algorithm, ConvOptions, ConvSpec, CpuConv, CpuFixedConv, Padding, PaddingMode, Parameters, PerAxis,
    };
    #[cfg(feature = "gpu")]
    pub use descant_gpu::conv::{GpuConv, GpuFixedConv};
}

/// Where harmonics lie, and reusable plans that gather them.
pub mod harmonic {
    pub use descant_core::harmonic::{Anchors, CpuLower, Harmonics, LowerSpec, Scale};
    #[cfg(feature = "gpu")]
    pub use descant_gpu::harmonic::GpuLower;
}

/// Options and reusable plans for Fourier transforms, short-time ones and spectrograms.
pub mod fft {
    pub use descant_core::fft::{CpuFft, FftKind, FftSpec, MAX_LENGTH};
    pub use descant_core::stft::{
        CpuIstft, CpuSpectrogram, CpuStft, FrequencyAxis, IstftSpec, Power, SpectrogramOptions, SpectrogramSpec,
        StftOptions, StftSpec,
    };
    #[cfg(feature = "gpu")]
    pub use descant_gpu::fft::{GpuFft, GpuIstft, GpuSpectrogram, GpuStft};
}

/// Streaming convolution with a long filter, such as a reverb.
pub mod convolver {
    pub use descant_core::convolver::{ConvolverSpec, CpuConvolver, MAX_TAPS};
    #[cfg(feature = "gpu")]
    pub use descant_gpu::convolver::GpuConvolver;
}

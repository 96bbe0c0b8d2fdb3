//! The checked description of a spectrogram.

use super::{BinFilter, FrequencyAxis, StftOptions, StftSpec};
use crate::Result;
use crate::tensor::element_count;

/// What is taken of each FFT bin, before any filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Power {
    /// The bin's magnitude.
    Magnitude,
    /// The square of the bin's magnitude.
    Squared,
}

/// What a spectrogram shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpectrogramOptions {
    /// How the signal is framed.
    pub stft: StftOptions,
    /// Where the bins lie.
    pub axis: FrequencyAxis,
    /// Whether the bins hold magnitudes or their squares.
    pub power: Power,
}

impl SpectrogramOptions {
    /// Squared magnitudes on the linear axis, with the defaults of [`StftOptions::new`].
    pub fn new(n_fft: usize) -> Self {
        Self { stft: StftOptions::new(n_fft), axis: FrequencyAxis::Linear, power: Power::Squared }
    }
}

/// From `[B, L]` to `[B, 1, bins, frames]`, or the same without `B`: one channel, ready for a harmonic layer.
#[derive(Clone, Debug, PartialEq)]
pub struct SpectrogramSpec {
    options: SpectrogramOptions,
    stft: StftSpec,
    filters: Vec<BinFilter>,
    output_shape: Vec<usize>,
}

impl SpectrogramSpec {
    /// Checks the options, and the signal's shape as [`StftSpec::new`] does.
    pub fn new(input_shape: &[usize], options: SpectrogramOptions) -> Result<Self> {
        let stft = StftSpec::new(input_shape, options.stft)?;
        let filters = options.axis.filters(options.stft.n_fft)?;
        let output_shape = [&input_shape[..input_shape.len() - 1], &[1, filters.len(), stft.frames()]].concat();
        element_count("output", &output_shape)?;
        Ok(Self { options, stft, filters, output_shape })
    }

    /// The spectrogram's options.
    pub fn options(&self) -> SpectrogramOptions {
        self.options
    }

    /// The transform beneath it.
    pub fn stft(&self) -> &StftSpec {
        &self.stft
    }

    /// One filter for each output bin. On the linear axis they are the identity.
    #[doc(hidden)]
    pub fn filters(&self) -> &[BinFilter] {
        &self.filters
    }

    /// The signal's shape.
    pub fn input_shape(&self) -> &[usize] {
        self.stft.input_shape()
    }

    /// The spectrogram's shape.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }
}

//! The spectrogram, reduced from each frame's spectrum while that is in the cache.

use num_complex::Complex32;

use super::analysis::Analysis;
use crate::Result;
use crate::stft::{FrequencyAxis, Power, SpectrogramSpec};
use crate::tensor::check_len;

/// Runs a [`SpectrogramSpec`] on the current rayon pool, and never stores the complex transform. The result does not
/// depend on the number of threads.
pub struct CpuSpectrogram {
    spec: SpectrogramSpec,
    analysis: Analysis,
}

impl CpuSpectrogram {
    /// Prepares the transform.
    pub fn new(spec: SpectrogramSpec) -> Result<Self> {
        Ok(Self { analysis: Analysis::new(spec.stft()), spec })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &SpectrogramSpec {
        &self.spec
    }

    /// About how much memory it holds, after its runs so far.
    pub fn held_bytes(&self) -> usize {
        self.analysis.held_bytes() + 64 * self.spec.filters().len()
    }

    /// Overwrites `output` with the spectrogram of `input`.
    pub fn run(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let (spec, options) = (&self.spec, self.spec.options());
        check_len("input", input.len(), spec.input_shape())?;
        check_len("output", output.len(), spec.output_shape())?;
        self.analysis.run(spec.stft(), input, output, |spectrum, levels, column| {
            if options.axis == FrequencyAxis::Linear {
                return measure(spectrum, options.power, column);
            }
            measure(spectrum, options.power, levels);
            for (value, filter) in column.iter_mut().zip(spec.filters()) {
                *value = filter.weights.iter().zip(&levels[filter.first..]).map(|(weight, level)| weight * level).sum();
            }
        })
    }
}

fn measure(spectrum: &[Complex32], power: Power, levels: &mut [f32]) {
    let bins = levels.iter_mut().zip(spectrum);
    match power {
        Power::Magnitude => bins.for_each(|(level, bin)| *level = bin.norm_sqr().sqrt()),
        Power::Squared => bins.for_each(|(level, bin)| *level = bin.norm_sqr()),
    }
}

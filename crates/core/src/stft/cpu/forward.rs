//! The short-time Fourier transform.

use num_complex::Complex32;

use super::analysis::Analysis;
use crate::Result;
use crate::stft::StftSpec;
use crate::tensor::check_len;

/// Runs an [`StftSpec`] on the current rayon pool. The result does not depend on the number of threads.
pub struct CpuStft {
    spec: StftSpec,
    analysis: Analysis,
}

impl CpuStft {
    /// Prepares the transform.
    pub fn new(spec: StftSpec) -> Result<Self> {
        Ok(Self { analysis: Analysis::new(&spec), spec })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &StftSpec {
        &self.spec
    }

    /// About how much memory it holds, after its runs so far.
    pub fn held_bytes(&self) -> usize {
        self.analysis.held_bytes()
    }

    /// Overwrites `output` with the spectrum of `input`.
    pub fn run(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        check_len("input", input.len(), self.spec.input_shape())?;
        check_len("output", output.len(), self.spec.output_shape())?;
        let output: &mut [Complex32] = bytemuck::cast_slice_mut(output);
        self.analysis.run(&self.spec, input, output, |spectrum, _, column| column.copy_from_slice(spectrum))
    }
}

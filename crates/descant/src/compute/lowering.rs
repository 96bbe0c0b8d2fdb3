//! `lower`, `shift` and their adjoints in one call.

use descant_core::harmonic::{CpuLower, Harmonics, LowerSpec};
use descant_core::tensor::Tensor;
#[cfg(feature = "gpu")]
use descant_gpu::{Context, GpuTensor, harmonic::GpuLower};

use super::{Compute, Operation};
use crate::operand::{Operand, wrong_shape};
use crate::{AsTensor, Result};

struct Lowering {
    spec: LowerSpec,
    adjoint: bool,
}

impl Operation for Lowering {
    fn result_shape(&self) -> &[usize] {
        if self.adjoint { &self.spec.input_shape } else { &self.spec.output_shape }
    }

    fn on_cpu(self, input: &[f32], output: &mut [f32]) -> descant_core::Result<()> {
        let lower = CpuLower::new(self.spec);
        if self.adjoint { lower.adjoint(input, None, output) } else { lower.forward(input, None, output) }
    }

    #[cfg(feature = "gpu")]
    async fn on_gpu(self, context: &Context, input: &GpuTensor, output: &GpuTensor) -> descant_gpu::Result<()> {
        let lower = GpuLower::new(context, self.spec).await?;
        let work = if self.adjoint {
            lower.adjoint(input, None, output).await
        } else {
            lower.forward(input, None, output).await
        };
        work?.submit().await
    }
}

impl Compute {
    /// Gathers the harmonics of each bin of a linear frequency axis: from `[batch, channels, bins, time]` to
    /// `[batch, channels * harmonics, bins, time]`. The batch axis may be left out.
    pub fn lower(&self, input: impl AsTensor, harmonics: usize, anchor: usize) -> Result<Tensor> {
        self.gather(&input, harmonics, Harmonics::linear(anchor))
    }

    /// [`lower`](Self::lower) for a logarithmic frequency axis.
    pub fn shift(&self, input: impl AsTensor, harmonics: usize, anchor: usize, bins_per_octave: f64) -> Result<Tensor> {
        self.gather(&input, harmonics, Harmonics::log(anchor, bins_per_octave))
    }

    /// The gradient of the input of [`lower`](Self::lower).
    pub fn lower_adjoint(&self, grad_output: impl AsTensor, harmonics: usize, anchor: usize) -> Result<Tensor> {
        self.scatter(&grad_output, harmonics, Harmonics::linear(anchor))
    }

    /// The gradient of the input of [`shift`](Self::shift).
    pub fn shift_adjoint(
        &self,
        grad_output: impl AsTensor,
        harmonics: usize,
        anchor: usize,
        bins_per_octave: f64,
    ) -> Result<Tensor> {
        self.scatter(&grad_output, harmonics, Harmonics::log(anchor, bins_per_octave))
    }

    fn gather(&self, input: &dyn AsTensor, count: usize, harmonics: Harmonics) -> Result<Tensor> {
        let input = Operand::new(input)?;
        self.wait(self.run(Lowering { spec: LowerSpec::new(&input.shape, count, harmonics)?, adjoint: false }, &input))
    }

    fn scatter(&self, grad_output: &dyn AsTensor, count: usize, harmonics: Harmonics) -> Result<Tensor> {
        descant_core::Error::check_range("harmonics", count, 1..=descant_core::tensor::MAX_ELEMENTS)?;
        let grad_output = Operand::new(grad_output)?;
        let mut shape = grad_output.shape.clone();
        match &mut shape[..] {
            [_, channels, _, _] | [channels, _, _] if channels.is_multiple_of(count) => *channels /= count,
            given => {
                let allowed = format_args!("[batch, channels * {count}, bins, time], batch optional");
                return Err(wrong_shape("grad_output", allowed, given));
            }
        }
        self.wait(self.run(Lowering { spec: LowerSpec::new(&shape, count, harmonics)?, adjoint: true }, &grad_output))
    }
}

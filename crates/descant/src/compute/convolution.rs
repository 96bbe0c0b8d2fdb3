//! Convolutions and their gradients in one call.

use descant_core::conv::{ConvOptions, Parameters};
use descant_core::harmonic::{Harmonics, Scale};
use descant_core::tensor::Tensor;

use super::plan::ConvPlan;
use super::{Compute, Gradients};
use crate::operand::{Operand, wrong_shape};
use crate::{AsTensor, Result};

impl Compute {
    /// PyTorch's `conv1d` of `[batch, in, length]` with `[out, in / groups, taps]`. The batch axis may be left out.
    pub fn conv1d(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        self.ordinary(1, &input, &weight, bias, options)
    }

    /// [`conv1d`](Self::conv1d) over two axes.
    pub fn conv2d(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        self.ordinary(2, &input, &weight, bias, options)
    }

    /// [`conv1d`](Self::conv1d) over three axes.
    pub fn conv3d(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        self.ordinary(3, &input, &weight, bias, options)
    }

    /// The harmonic convolution of `[batch, in, bins, time]`, on a linear frequency axis, with
    /// `[out, in / groups, harmonics, taps]`. The batch axis may be left out.
    pub fn harmonic_conv(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        anchor: usize,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        self.convolve(&input, operands(&weight, bias, None)?, Some(Harmonics::linear(anchor)), options)
    }

    /// [`harmonic_conv`](Self::harmonic_conv) on a logarithmic frequency axis.
    pub fn log_harmonic_conv(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        anchor: usize,
        bins_per_octave: f64,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        self.convolve(&input, operands(&weight, bias, None)?, Some(Harmonics::log(anchor, bins_per_octave)), options)
    }

    /// The sum of the harmonic convolutions for anchors 1, 2, ..., each times its value in `mix`, plus the bias.
    pub fn anchor_mix(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        mix: impl AsTensor,
        scale: Scale,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        let parameters = operands(&weight, bias, Some(&mix))?;
        let harmonics = parameters.mix.as_ref().map(|mix| Harmonics::mixed(scale, mix.values.len()));
        self.convolve(&input, parameters, harmonics, options)
    }

    /// The gradients of an ordinary convolution over as many axes as the kernel has. The bias has one if it is given.
    pub fn conv_gradients(
        &self,
        input: impl AsTensor,
        weight: impl AsTensor,
        bias: Option<&dyn AsTensor>,
        grad_output: impl AsTensor,
        options: &ConvOptions,
    ) -> Result<Gradients> {
        self.differentiate(&input, operands(&weight, bias, None)?, &grad_output, None, options)
    }

    /// The gradients of any harmonic convolution. `parameters` has a mix exactly when `harmonics` mixes anchors.
    pub fn harmonic_gradients(
        &self,
        input: impl AsTensor,
        parameters: Parameters<&dyn AsTensor>,
        grad_output: impl AsTensor,
        harmonics: Harmonics,
        options: &ConvOptions,
    ) -> Result<Gradients> {
        self.differentiate(&input, parameters.try_map(Operand::new)?, &grad_output, Some(harmonics), options)
    }

    /// Any convolution, without blocking: a harmonic one if there are `harmonics`, or else an ordinary one over as
    /// many axes as the kernel has. `parameters` has a mix exactly when `harmonics` mixes anchors.
    pub async fn convolve_async(
        &self,
        input: &dyn AsTensor,
        parameters: Parameters<&dyn AsTensor>,
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        let (input, parameters) = (Operand::new(input)?, parameters.try_map(Operand::new)?);
        let mut plan = ConvPlan::new_async(self, [&input.shape, &parameters.weight.shape], harmonics, options).await?;
        plan.forward_async(&input, parameters.as_ref()).await.map(|output| plan.retire(output))
    }

    fn ordinary(
        &self,
        dims: usize,
        input: &dyn AsTensor,
        weight: &dyn AsTensor,
        bias: Option<&dyn AsTensor>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        let parameters = operands(weight, bias, None)?;
        if parameters.weight.shape.len() != dims + 2 {
            let allowed = format_args!("[out, in / groups{}] in conv{dims}d", ", taps".repeat(dims));
            return Err(wrong_shape("weight", allowed, &parameters.weight.shape));
        }
        self.convolve(input, parameters, None, options)
    }

    fn convolve(
        &self,
        input: &dyn AsTensor,
        parameters: Parameters<Operand>,
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Tensor> {
        let input = Operand::new(input)?;
        let mut plan = ConvPlan::new(self, [&input.shape, &parameters.weight.shape], harmonics, options)?;
        plan.forward(&input, parameters.as_ref()).map(|output| plan.retire(output))
    }

    fn differentiate(
        &self,
        input: &dyn AsTensor,
        parameters: Parameters<Operand>,
        grad_output: &dyn AsTensor,
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Gradients> {
        let input = Operand::new(input)?;
        let mut plan = ConvPlan::new(self, [&input.shape, &parameters.weight.shape], harmonics, options)?;
        plan.backward(&input, parameters.as_ref(), grad_output).map(|gradients| plan.retire(gradients))
    }
}

fn operands<'a>(
    weight: &'a dyn AsTensor,
    bias: Option<&'a dyn AsTensor>,
    mix: Option<&'a dyn AsTensor>,
) -> Result<Parameters<Operand<'a>>> {
    Parameters { weight, bias, mix }.try_map(Operand::new)
}

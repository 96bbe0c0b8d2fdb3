//! A planned convolution on either device, whose operands and results are in the caller's memory.

use descant_core::conv::{ConvOptions, ConvSpec, CpuConv, Parameters};
use descant_core::harmonic::Harmonics;
use descant_core::tensor::Tensor;
#[cfg(feature = "gpu")]
use descant_gpu::{Context, GpuTensor, conv::GpuConv};
#[cfg(feature = "gpu")]
use pollster::block_on;

use super::{Compute, recent};
use crate::device::wait;
use crate::operand::{Operand, wrong_shape};
use crate::{AsTensor, Result};

/// The gradients of a convolution's operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Gradients {
    /// The gradient of the input.
    pub input: Tensor,
    /// The gradients of the weight, the bias and the mix.
    pub parameters: Parameters<Tensor>,
}

pub(crate) enum ConvPlan {
    Cpu(Box<CpuConv>),
    #[cfg(feature = "gpu")]
    Gpu(Box<GpuConv>, Context),
}

impl ConvPlan {
    /// A plan whose passes may block.
    pub(crate) fn new(
        compute: &Compute,
        shapes: [&[usize]; 2],
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Self> {
        compute.wait(Self::new_async(compute, shapes, harmonics, options))
    }

    #[cfg_attr(not(feature = "gpu"), expect(unused_variables, reason = "the CPU is the only device"))]
    pub(super) async fn new_async(
        compute: &Compute,
        [input, weight]: [&[usize]; 2],
        harmonics: Option<Harmonics>,
        options: &ConvOptions,
    ) -> Result<Self> {
        let spec = match harmonics {
            Some(harmonics) => ConvSpec::harmonic(input, weight, harmonics, options)?,
            None => ConvSpec::new(input, weight, options)?,
        };
        #[cfg(feature = "gpu")]
        if let Some(context) = &compute.gpu {
            return Ok(Self::Gpu(Box::new(GpuConv::new(context, spec).await?), context.clone()));
        }
        let kept = recent::take(|conv: &CpuConv| *conv.spec() == spec);
        Ok(Self::Cpu(kept.map_or_else(|| CpuConv::new(spec).map(Box::new), Ok)?))
    }

    /// Gives `result`, and leaves the plan for the next call of the same shapes.
    pub(super) fn retire<T>(self, result: T) -> T {
        match self {
            Self::Cpu(conv) => {
                let bytes = conv.held_bytes();
                recent::keep(conv, bytes);
            }
            #[cfg(feature = "gpu")]
            Self::Gpu(..) => {}
        }
        result
    }

    pub(crate) fn spec(&self) -> &ConvSpec {
        match self {
            Self::Cpu(conv) => conv.spec(),
            #[cfg(feature = "gpu")]
            Self::Gpu(conv, _) => conv.spec(),
        }
    }

    pub(crate) fn forward(&mut self, input: &Operand, parameters: Parameters<&Operand>) -> Result<Tensor> {
        wait(self.forward_async(input, parameters))
    }

    pub(super) async fn forward_async(
        &mut self,
        input: &Operand<'_>,
        parameters: Parameters<&Operand<'_>>,
    ) -> Result<Tensor> {
        check_vectors(parameters)?;
        match self {
            Self::Cpu(conv) => {
                let mut output = Tensor::zeros(conv.spec().output_shape())?;
                conv.forward(input.values(), parameters.map(Operand::values), output.values_mut())?;
                Ok(output)
            }
            #[cfg(feature = "gpu")]
            Self::Gpu(conv, context) => {
                let mut uploaded = Parameters::new(parameters.weight.upload(context).await?, None);
                for (target, operand) in [(&mut uploaded.bias, parameters.bias), (&mut uploaded.mix, parameters.mix)] {
                    if let Some(operand) = operand {
                        *target = Some(operand.upload(context).await?);
                    }
                }
                let input = input.upload(context).await?;
                let output = GpuTensor::empty(context, conv.spec().output_shape()).await?;
                conv.forward(&input, uploaded.as_ref(), &output).await?.submit().await?;
                Ok(output.download().await?)
            }
        }
    }

    pub(crate) fn backward(
        &mut self,
        input: &Operand,
        parameters: Parameters<&Operand>,
        grad_output: &dyn AsTensor,
    ) -> Result<Gradients> {
        check_vectors(parameters)?;
        let grad_output = Operand::shaped(grad_output, "grad_output", self.spec().output_shape())?;
        match self {
            Self::Cpu(conv) => {
                let mut grad_input = Tensor::zeros(&input.shape)?;
                let mut gradients = parameters.try_map(|each| Tensor::zeros(&each.shape))?;
                let (parameters, targets) =
                    (parameters.map(Operand::values), gradients.as_mut().map(Tensor::values_mut));
                conv.input_gradient(grad_output.values(), parameters, grad_input.values_mut())?;
                conv.parameter_gradients(input.values(), grad_output.values(), parameters, targets)?;
                Ok(Gradients { input: grad_input, parameters: gradients })
            }
            #[cfg(feature = "gpu")]
            Self::Gpu(conv, context) => {
                let (input, grad_output) = (block_on(input.upload(context))?, block_on(grad_output.upload(context))?);
                let uploaded = parameters.try_map(|each| block_on(each.upload(context)))?;
                let (parameters, like) =
                    (uploaded.as_ref(), |tensor: &GpuTensor| block_on(GpuTensor::empty(context, tensor.shape())));
                let (grad_input, gradients) = (like(&input)?, parameters.try_map(like)?);
                block_on(async {
                    conv.input_gradient(&grad_output, parameters, &grad_input).await?.submit().await?;
                    conv.parameter_gradients(&input, &grad_output, parameters, gradients.as_ref()).await?.submit().await
                })?;
                let download = |tensor: GpuTensor| block_on(tensor.download());
                Ok(Gradients { input: download(grad_input)?, parameters: gradients.try_map(download)? })
            }
        }
    }
}

/// The plan checks their lengths.
fn check_vectors(parameters: Parameters<&Operand>) -> Result<()> {
    for (name, allowed, operand) in [("bias", "[out channels]", parameters.bias), ("mix", "[anchors]", parameters.mix)]
    {
        if let Some(operand) = operand.filter(|operand| operand.shape.len() != 1) {
            return Err(wrong_shape(name, allowed, &operand.shape));
        }
    }
    Ok(())
}

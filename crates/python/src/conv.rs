//! Ordinary and harmonic convolution, forward and backward.

use descant::conv::{ConvOptions, ConvSpec, CpuConv, Parameters};
use descant::harmonic::{Anchors, Harmonics, Scale};
use descant::{AsTensor, Compute, Gradients, Tensor, TensorView};
use pyo3::prelude::*;

use crate::arrays::{Input, Output};
use crate::error::{Result, refused};
use crate::plans::{Plan, with_plan};
use crate::recipe::Recipe;
use crate::{device, threads};

impl Plan for CpuConv {
    type Key = ConvSpec;

    fn new(spec: &ConvSpec) -> descant::Result<Self> {
        Ok(Self::new(spec.clone())?)
    }

    fn bytes(&self) -> usize {
        self.held_bytes()
    }
}

#[pyfunction]
pub fn conv<'py>(
    py: Python<'py>,
    recipe: Recipe,
    input: Input<'py>,
    weight: Input<'py>,
    bias: Option<Input<'py>>,
    mix: Option<Input<'py>>,
    out: Option<Bound<'py, PyAny>>,
) -> Result<Bound<'py, PyAny>> {
    let parameters = Parameters { weight, bias, mix };
    let (input, parameters) = (input.view()?, parameters.as_ref().try_map(Input::view)?);
    let (spec, options) = recipe.spec(input.shape(), parameters.map(|each| each.shape()))?;
    let values = parameters.map(|each| each.values());
    let mut output = Output::new(py, out, spec.output_shape(), false, values.into_iter().chain([input.values()]))?;
    let target = output.values();
    match device::gpu(py, &recipe.device)? {
        Some(gpu) => threads::run(py, || {
            forward_on(&gpu, &spec, &options, input, parameters).map(|result| target.copy_from_slice(result.values()))
        }),
        None => with_plan(py, spec, |plan: &mut CpuConv| {
            threads::run(py, || Ok(plan.forward(input.values(), values, target)?))
        }),
    }?;
    Ok(output.into_array())
}

/// The gradients of the input, weight, bias and mix. `wanted` says whether the input's is, and whether the others are.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "these are the operands")]
pub fn conv_gradients<'py>(
    py: Python<'py>,
    recipe: Recipe,
    grad_output: Input<'py>,
    input: Input<'py>,
    weight: Input<'py>,
    bias: Option<Input<'py>>,
    mix: Option<Input<'py>>,
    wanted: (bool, bool),
) -> Result<[Option<Bound<'py, PyAny>>; 4]> {
    let parameters = Parameters { weight, bias, mix };
    let (grad_output, input) = (grad_output.view()?, input.view()?);
    let parameters = parameters.as_ref().try_map(Input::view)?;
    let (spec, options) = recipe.spec(input.shape(), parameters.map(|each| each.shape()))?;
    if grad_output.shape() != spec.output_shape() {
        let [allowed, given] = [spec.output_shape(), grad_output.shape()].map(|shape| format!("of shape {shape:?}"));
        return Err(refused("grad_output", allowed, given));
    }
    let like = |operand: TensorView| Output::empty(py, operand.shape());
    let mut grad_input = wanted.0.then(|| like(input)).transpose()?;
    let mut gradients = wanted.1.then(|| parameters.try_map(like)).transpose()?;
    let input_target = grad_input.as_mut().map(Output::values);
    let targets = gradients.as_mut().map(|all| all.as_mut().map(Output::values));

    match device::gpu(py, &recipe.device)? {
        Some(gpu) => threads::run(py, || {
            let results = backward_on(&gpu, &spec, &options, input, parameters, grad_output)?;
            let pairs = targets.into_iter().flatten().zip(results.parameters);
            for (target, result) in pairs.chain(input_target.zip(Some(results.input))) {
                target.copy_from_slice(result.values());
            }
            Ok(())
        }),
        None => with_plan(py, spec, |plan: &mut CpuConv| {
            let (grad_output, values) = (grad_output.values(), parameters.map(|each| each.values()));
            threads::run(py, || {
                input_target.map_or(Ok(()), |target| plan.input_gradient(grad_output, values, target))?;
                targets.map_or(Ok(()), |all| plan.parameter_gradients(input.values(), grad_output, values, all))?;
                Ok(())
            })
        }),
    }?;
    let [weight, bias, mix] = gradients.map_or([None, None, None], |all| [Some(all.weight), all.bias, all.mix]);
    Ok([grad_input, weight, bias, mix].map(|gradient| gradient.map(Output::into_array)))
}

fn forward_on(
    gpu: &Compute,
    spec: &ConvSpec,
    options: &ConvOptions,
    input: TensorView,
    parameters: Parameters<TensorView>,
) -> descant::Result<Tensor> {
    let Parameters { weight, bias, mix } = parameters.as_ref().map(|each| each as &dyn AsTensor);
    let Some(&Harmonics { scale, anchors }) = spec.harmonics() else {
        return match spec.weight_shape().len() - 2 {
            1 => gpu.conv1d(input, weight, bias, options),
            2 => gpu.conv2d(input, weight, bias, options),
            _ => gpu.conv3d(input, weight, bias, options),
        };
    };
    let (Anchors::One(anchor) | Anchors::Mixed(anchor)) = anchors;
    match (mix, scale) {
        (Some(mix), _) => gpu.anchor_mix(input, weight, bias, mix, scale, options),
        (None, Scale::Linear) => gpu.harmonic_conv(input, weight, bias, anchor, options),
        (None, Scale::Log { bins_per_octave }) => {
            gpu.log_harmonic_conv(input, weight, bias, anchor, bins_per_octave, options)
        }
    }
}

fn backward_on(
    gpu: &Compute,
    spec: &ConvSpec,
    options: &ConvOptions,
    input: TensorView,
    parameters: Parameters<TensorView>,
    grad_output: TensorView,
) -> descant::Result<Gradients> {
    let parameters = parameters.as_ref().map(|each| each as &dyn AsTensor);
    match spec.harmonics() {
        Some(&harmonics) => gpu.harmonic_gradients(input, parameters, grad_output, harmonics, options),
        None => gpu.conv_gradients(input, parameters.weight, parameters.bias, grad_output, options),
    }
}

//! Convolution straight from its formula, in `f64`. A harmonic one is an ordinary one of the lowered input.

use super::{ConvSpec, Parameters};
use crate::harmonic::{self, LowerSpec};

/// Every `(output, weight, input)` for which the output has a term `weight * input`, as indices.
fn for_each_term(spec: &ConvSpec, mut visit: impl FnMut(usize, usize, usize)) {
    let [batch, channels, plane] = spec.output_planes();
    let taps: usize = spec.axes.iter().map(|axis| axis.kernel).product();
    let [_, middle, last] = spec.axes;
    for output in 0..batch * channels * plane {
        let (item, channel) = (output / (channels * plane), output / plane % channels);
        let at = [
            output % plane / (middle.output * last.output),
            output / last.output % middle.output,
            output % last.output,
        ];
        for weight in 0..spec.in_channels * taps {
            let tap = [
                weight % taps / (middle.kernel * last.kernel),
                weight / last.kernel % middle.kernel,
                weight % last.kernel,
            ];
            let source = (item * spec.groups + channel / spec.out_channels) * spec.in_channels + weight / taps;
            let input = (0..3).try_fold(source, |index, a| {
                let axis = spec.axes[a];
                let position = (at[a] * axis.stride + tap[a] * axis.dilation) as isize - axis.before as isize;
                Some(index * axis.input + spec.padding_mode.resolve(position, axis.input)?)
            });
            if let Some(input) = input {
                visit(output, channel * spec.in_channels * taps + weight, input);
            }
        }
    }
}

fn lowering(spec: &ConvSpec) -> Option<LowerSpec> {
    spec.harmonics.map(|harmonics| {
        LowerSpec::new(spec.input_shape(), spec.axes[1].kernel, harmonics).expect("the lowered tensor is too large")
    })
}

fn rounded(values: Vec<f64>) -> Vec<f32> {
    values.into_iter().map(|value| value as f32).collect()
}

/// The output.
pub fn forward(spec: &ConvSpec, input: &[f32], parameters: Parameters<&[f32]>) -> Vec<f32> {
    let Parameters { weight, bias, mix } = parameters;
    if let Some(lower) = lowering(spec) {
        return forward(
            &spec.after_lowering(),
            &harmonic::reference::lower(&lower, input, mix),
            Parameters::new(weight, bias),
        );
    }
    let [batch, channels, plane] = spec.output_planes();
    let start = |index: usize| bias.map_or(0.0, |bias| f64::from(bias[index / plane % channels]));
    let mut output: Vec<f64> = (0..batch * channels * plane).map(start).collect();
    for_each_term(spec, |y, w, x| output[y] += f64::from(weight[w]) * f64::from(input[x]));
    rounded(output)
        .into_iter()
        .map(|value| if value < 0.0 { value * spec.activation.negative_slope() } else { value })
        .collect()
}

/// The gradients of the input and of the parameters.
pub fn backward(
    spec: &ConvSpec,
    input: &[f32],
    parameters: Parameters<&[f32]>,
    grad_output: &[f32],
) -> (Vec<f32>, Parameters<Vec<f32>>) {
    let Parameters { weight, bias, mix } = parameters;
    if let Some(lower) = lowering(spec) {
        let (plain, lowered) =
            (spec.after_lowering(), |mix: Option<&[f32]>| harmonic::reference::lower(&lower, input, mix));
        let (grad_lowered, gradients) = backward(&plain, &lowered(mix), Parameters::new(weight, bias), grad_output);
        let of_anchor = |anchor: usize, anchors: usize| {
            let alone: Vec<f32> = (0..anchors).map(|other| f32::from(other == anchor)).collect();
            lowered(Some(&alone)).iter().zip(&grad_lowered).map(|(&z, &grad)| f64::from(z) * f64::from(grad)).sum()
        };
        let grad_mix = mix.map(|mix| rounded((0..mix.len()).map(|anchor| of_anchor(anchor, mix.len())).collect()));
        return (harmonic::reference::adjoint(&lower, &grad_lowered, mix), Parameters { mix: grad_mix, ..gradients });
    }
    let [_, channels, plane] = spec.output_planes();
    let (mut grad_input, mut grad_weight, mut grad_bias) =
        (vec![0.0; input.len()], vec![0.0; weight.len()], vec![0.0; channels]);
    for_each_term(spec, |y, w, x| {
        grad_input[x] += f64::from(grad_output[y]) * f64::from(weight[w]);
        grad_weight[w] += f64::from(grad_output[y]) * f64::from(input[x]);
    });
    grad_output.iter().enumerate().for_each(|(y, &grad)| grad_bias[y / plane % channels] += f64::from(grad));
    (rounded(grad_input), Parameters::new(grad_weight, bias.map(|_| grad_bias)).map(rounded))
}

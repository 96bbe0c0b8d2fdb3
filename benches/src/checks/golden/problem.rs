//! Turns the contents of a golden file into a checked problem.

use descant_core::conv::check::Case;
use descant_core::conv::{ConvOptions, ConvSpec, Padding, PaddingMode, Parameters};
use descant_core::fft::{FftKind, FftSpec};
use descant_core::harmonic::{Harmonics, LowerSpec, Scale};
use descant_core::stft::{StftOptions, StftSpec};
use descant_core::tensor::Tensor;
use serde_json::{Value, from_value};

use super::file::{Params, Tensors};
use crate::Result;

/// An operation and all that it reads.
pub enum Problem {
    Conv(Box<Case>),
    Lower { spec: LowerSpec, input: Tensor, grad_output: Tensor },
    Fft(FftSpec, Tensor),
    Stft(StftSpec, Tensor),
}

impl Problem {
    /// Refuses an unknown operator, and any parameter or input that the operator does not use.
    pub fn new(op: &str, mut params: Params, inputs: &mut Tensors) -> Result<Self> {
        let input = take(inputs, "input")?;
        let problem = match op {
            "conv1d" | "conv2d" | "conv3d" | "harmonic_conv" | "log_harmonic_conv" | "anchor_mix" => {
                Self::Conv(Box::new(convolution(op, &mut params, input, inputs)?))
            }
            "lower" | "shift" => {
                let harmonics = one_anchor(op == "shift", &mut params)?;
                let spec = LowerSpec::new(input.shape(), params.take("harmonics")?, harmonics)?;
                Self::Lower { spec, input, grad_output: take(inputs, "grad_output")? }
            }
            "fft" | "ifft" | "rfft" | "irfft" => {
                let kind = match op {
                    "fft" => FftKind::Fft,
                    "ifft" => FftKind::Ifft,
                    "rfft" => FftKind::Rfft,
                    _ => FftKind::Irfft { len: params.take("n")? },
                };
                Self::Fft(FftSpec::new(kind, input.shape(), params.take("ndim")?)?, input)
            }
            "stft" => {
                let options = StftOptions {
                    n_fft: params.take("n_fft")?,
                    hop_length: params.take("hop_length")?,
                    win_length: params.take("win_length")?,
                    center: params.take("center")?,
                };
                Self::Stft(StftSpec::new(input.shape(), options)?, input)
            }
            _ => return Err(format!("the op {op} is unknown").into()),
        };
        match params.left_over().or(inputs.keys().next()) {
            Some(name) => Err(format!("{name} is unknown to {op}").into()),
            None => Ok(problem),
        }
    }

    /// The file's names for its results, in the order in which a device returns them.
    pub fn result_names(&self) -> impl Iterator<Item = String> {
        let mut names = vec!["output"];
        if matches!(self, Self::Conv(_) | Self::Lower { .. }) {
            names.push("grad_input");
        }
        if let Self::Conv(case) = self {
            let Parameters { bias, mix, .. } = case.parameters.as_ref();
            names.extend(Parameters {
                weight: "grad_weight",
                bias: bias.map(|_| "grad_bias"),
                mix: mix.map(|_| "grad_mix"),
            });
        }
        names.into_iter().map(|name| format!("want_{name}"))
    }
}

fn take(inputs: &mut Tensors, name: &str) -> Result<Tensor> {
    Ok(inputs.remove(name).ok_or_else(|| format!("the tensor {name} is missing"))?)
}

fn one_anchor(log: bool, params: &mut Params) -> Result<Harmonics> {
    let anchor = params.take("anchor")?;
    Ok(if log { Harmonics::log(anchor, params.take("bins_per_octave")?) } else { Harmonics::linear(anchor) })
}

fn scale(params: &mut Params) -> Result<Scale> {
    match (params.take::<String>("scale")?.as_str(), params.take("bins_per_octave")?) {
        ("linear", None) => Ok(Scale::Linear),
        ("log", Some(bins_per_octave)) => Ok(Scale::Log { bins_per_octave }),
        (scale, bins) => Err(format!("the scale {scale} with bins_per_octave {bins:?} is unknown").into()),
    }
}

fn padding_mode(params: &mut Params) -> Result<PaddingMode> {
    match params.take::<String>("padding_mode")?.as_str() {
        "zeros" => Ok(PaddingMode::Zeros),
        "reflect" => Ok(PaddingMode::Reflect),
        "replicate" => Ok(PaddingMode::Replicate),
        "circular" => Ok(PaddingMode::Circular),
        mode => Err(format!("the padding_mode {mode} is unknown").into()),
    }
}

fn per_axis(value: Value) -> Result<Vec<usize>> {
    Ok(if value.is_array() { from_value(value)? } else { vec![from_value(value)?] })
}

fn convolution(op: &str, params: &mut Params, input: Tensor, inputs: &mut Tensors) -> Result<Case> {
    let (weight, bias) = (take(inputs, "weight")?, inputs.remove("bias"));
    let padding = match params.take::<Value>("padding")? {
        name if name == "same" => Padding::Same,
        name if name == "valid" => Padding::Valid,
        numbers => per_axis(numbers)?.into(),
    };
    let options = ConvOptions::new()
        .stride(per_axis(params.take("stride")?)?)
        .dilation(per_axis(params.take("dilation")?)?)
        .groups(params.take("groups")?)
        .padding(padding);
    let mix = (op == "anchor_mix").then(|| take(inputs, "mix")).transpose()?;
    let spec = if op.starts_with("conv") {
        if op != format!("conv{}d", weight.shape().len().saturating_sub(2)) {
            return Err(format!("a weight of shape {:?} does not suit {op}", weight.shape()).into());
        }
        ConvSpec::new(input.shape(), weight.shape(), &options.padding_mode(padding_mode(params)?))?
    } else {
        let harmonics = match &mix {
            Some(mix) => Harmonics::mixed(scale(params)?, mix.values().len()),
            None => one_anchor(op == "log_harmonic_conv", params)?,
        };
        ConvSpec::harmonic(input.shape(), weight.shape(), harmonics, &options)?
    };
    Ok(Case { spec, input, parameters: Parameters { weight, bias, mix }, grad_output: take(inputs, "grad_output")? })
}

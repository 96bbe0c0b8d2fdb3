//! Plain values that say how each pass of a convolution is done. They need no device, and both devices run them.

mod gather;
mod spectral;
mod tiling;

pub use gather::{Gather, RowMap, TimeMap};
pub use spectral::{Block, Blocks, Index, Operand, Spectral, TileMap};
pub use tiling::SpectralCosts;

use super::{Algorithm, Axis, ConvSpec, PaddingMode};
use crate::harmonic::LowerSpec;
use crate::tensor::element_count;
use crate::{Error, Result};

/// One of the three products in a convolution. Each has two sources and a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// From the input and the weight to the output.
    Forward,
    /// From the output's gradient and the weight to the input's gradient.
    InputGradient,
    /// From the input and the output's gradient to the weight's gradient.
    WeightGradient,
}

/// What planning needs to know of a device. Costs may be in any one unit.
pub trait Target {
    /// The cost of a pass by these products, with or without Winograd's transform, or `None` if the device cannot.
    fn direct_cost(&self, spec: &ConvSpec, pass: Pass, gathers: &[Gather], winograd: bool) -> Option<f64>;
    /// The prices of FFT convolution.
    fn spectral_costs(&self) -> &dyn SpectralCosts;
}

/// How one pass is done.
#[derive(Clone, Debug)]
pub enum Route {
    /// By tiled products. A weight gradient reduces over the forward pass's one [`Gather`].
    Direct {
        /// Together they write each target value once.
        gathers: Vec<Gather>,
        /// Whether time is transformed first.
        winograd: bool,
    },
    /// By products of spectra.
    Spectral(Box<Spectral>, Blocks),
    /// By another convolution, whose input is held in scratch memory for a few batch items at a time.
    Staged(Box<Staged>),
}

/// A pass that goes through a stored form of the input.
#[derive(Clone, Debug)]
pub struct Staged {
    /// How the stored form and the true input are related.
    pub form: Form,
    /// The convolution of one chunk in its stored form.
    pub spec: ConvSpec,
    /// The route of that convolution.
    pub route: Route,
    /// The number of equal chunks in the batch.
    pub chunks: usize,
}

/// A stored form of one chunk of the input.
#[derive(Clone, Debug)]
pub enum Form {
    /// Lowered.
    Lowered(LowerSpec),
    /// Padded along these axes. Only the input gradient needs it, to fold what lands in the padding onto its source.
    Padded([Axis; 3], PaddingMode),
}

impl Route {
    /// Plans `pass`. With `fixed_weights`, the forward pass transforms its weights only once.
    pub fn new(spec: &ConvSpec, pass: Pass, fixed_weights: bool, target: &dyn Target) -> Result<Self> {
        let padded =
            spec.padding_mode != PaddingMode::Zeros && spec.axes.iter().any(|axis| axis.before + axis.after > 0);
        match (spec.algorithm, spec.harmonics) {
            (Algorithm::Lowered, None) => Err(Error::parameter(
                "algorithm",
                "Auto, Direct, Winograd or Fft in an ordinary convolution",
                "Lowered",
            )),
            (Algorithm::Lowered | Algorithm::Fft, Some(harmonics)) => {
                let algorithm = if spec.algorithm == Algorithm::Fft { Algorithm::Fft } else { Algorithm::Auto };
                Self::staged(spec.after_lowering().with_algorithm(algorithm), pass, fixed_weights, target, |batch| {
                    let shape = [batch, spec.groups * spec.in_channels, spec.axes[1].input, spec.axes[2].input];
                    Ok(Form::Lowered(LowerSpec::new(&shape, spec.axes[1].kernel, harmonics)?))
                })
            }
            _ if padded && pass == Pass::InputGradient => {
                Self::staged(spec.after_padding(), pass, fixed_weights, target, |_| {
                    Ok(Form::Padded(spec.axes, spec.padding_mode))
                })
            }
            _ => Self::cheapest(spec, pass, fixed_weights, target),
        }
    }

    /// The algorithm that this route amounts to.
    pub fn algorithm(&self) -> Algorithm {
        match self {
            Self::Direct { winograd: false, .. } => Algorithm::Direct,
            Self::Direct { winograd: true, .. } => Algorithm::Winograd,
            Self::Spectral(..) => Algorithm::Fft,
            Self::Staged(staged)
                if matches!(staged.form, Form::Lowered(_)) && staged.spec.algorithm != Algorithm::Fft =>
            {
                Algorithm::Lowered
            }
            Self::Staged(staged) => staged.route.algorithm(),
        }
    }

    fn cheapest(spec: &ConvSpec, pass: Pass, fixed_weights: bool, target: &dyn Target) -> Result<Self> {
        let allowed = |algorithm| spec.algorithm == algorithm || spec.algorithm == Algorithm::Auto;
        let gathers =
            if pass == Pass::InputGradient { Gather::input_gradient(spec) } else { vec![Gather::forward(spec)] };
        let time = spec.merged_axes()[2];
        let transformable = (2..=7).contains(&time.kernel) && time.stride == 1 && time.dilation == 1;
        let direct = [(false, allowed(Algorithm::Direct)), (true, allowed(Algorithm::Winograd) && transformable)]
            .into_iter()
            .filter(|(_, usable)| *usable)
            .filter_map(|(winograd, _)| Some((target.direct_cost(spec, pass, &gathers, winograd)?, winograd)))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        if allowed(Algorithm::Fft) && spec.harmonics.is_none() {
            match tiling::cheapest(spec, pass, fixed_weights, target.spectral_costs()) {
                Ok((cost, plan, blocks)) if direct.is_none_or(|(least, _)| cost < least) => {
                    return Ok(Self::Spectral(Box::new(plan), blocks));
                }
                Err(error) if direct.is_none() => return Err(error),
                _ => {}
            }
        }
        let needs = "one that suits: Winograd needs 2 to 7 taps along the last axis at stride and dilation 1";
        let (_, winograd) = direct.ok_or_else(|| Error::parameter("algorithm", needs, "Winograd"))?;
        Ok(Self::Direct { gathers, winograd })
    }

    /// Gives the stored input up to half the budget if one batch item fits that, and the inner pass the rest.
    fn staged(
        whole: ConvSpec,
        pass: Pass,
        fixed_weights: bool,
        target: &dyn Target,
        form: impl Fn(usize) -> Result<Form>,
    ) -> Result<Self> {
        let (batch, budget) = (whole.batch, whole.scratch_bytes);
        let item_bytes =
            element_count("one padded or lowered batch item", &whole.input_shape()[1..])?.saturating_mul(4);
        if item_bytes > budget {
            return Err(too_little_scratch(item_bytes as u64, budget));
        }
        let fitting = (budget.min(1 << 31) / 2 / item_bytes).clamp(1, batch);
        let items = (1..=fitting).rfind(|items| batch % items == 0).unwrap_or(1);
        let mut spec = whole.with_batch(items);
        spec.scratch_bytes -= items * item_bytes;
        let route = Self::new(&spec, pass, fixed_weights, target)?;
        Ok(Self::Staged(Box::new(Staged { form: form(items)?, spec, route, chunks: batch / items })))
    }
}

/// The error for work that cannot be split to fit `budget`.
pub fn too_little_scratch(needed: u64, budget: usize) -> Error {
    Error::parameter(
        "scratch_bytes",
        "enough for the smallest piece of each pass",
        format_args!("at least {} bytes short", needed.saturating_sub(budget as u64)),
    )
}

//! The options of a convolution, as Python gives them.

use descant::conv::{Algorithm, ConvOptions, ConvSpec, Padding, PaddingMode, Parameters, PerAxis};
use descant::harmonic::{Anchors, Harmonics, Scale};
use pyo3::prelude::*;

use crate::arguments::{choice, unsigned};
use crate::device;
use crate::error::{Result, refused};

const PADDINGS: [(&str, Padding); 3] =
    [("valid", Padding::Valid), ("same", Padding::Same), ("causal", Padding::Causal)];
const PADDING_MODES: [(&str, PaddingMode); 5] = [
    ("zeros", PaddingMode::Zeros),
    ("constant", PaddingMode::Zeros),
    ("reflect", PaddingMode::Reflect),
    ("replicate", PaddingMode::Replicate),
    ("circular", PaddingMode::Circular),
];
const ALGORITHMS: [(&str, Algorithm); 5] = [
    ("auto", Algorithm::Auto),
    ("direct", Algorithm::Direct),
    ("winograd", Algorithm::Winograd),
    ("fft", Algorithm::Fft),
    ("lowered", Algorithm::Lowered),
];

/// The package's `Recipe`: everything about a convolution but its operands.
#[derive(FromPyObject)]
pub struct Recipe {
    stride: Vec<i64>,
    padding_rule: Option<String>,
    padding_ends: Vec<i64>,
    padding_mode: String,
    dilation: Vec<i64>,
    groups: i64,
    anchor: Option<i64>,
    bins_per_octave: Option<f64>,
    algorithm: String,
    scratch_bytes: Option<i64>,
    pub device: String,
}

impl Recipe {
    fn options(&self) -> Result<ConvOptions> {
        let per_axis =
            |name, values: &[i64]| values.iter().map(|&value| unsigned(name, value)).collect::<Result<Vec<usize>>>();
        let padding = match &self.padding_rule {
            Some(rule) => choice("padding", rule, &PADDINGS)?,
            None => {
                let ends = per_axis("padding", &self.padding_ends)?;
                Padding::Ends(PerAxis(ends.as_chunks().0.iter().map(|&[before, after]| (before, after)).collect()))
            }
        };
        let options = ConvOptions::new()
            .stride(per_axis("stride", &self.stride)?)
            .padding(padding)
            .padding_mode(choice("padding_mode", &self.padding_mode, &PADDING_MODES)?)
            .dilation(per_axis("dilation", &self.dilation)?)
            .groups(unsigned("groups", self.groups)?)
            .algorithm(choice("algorithm", &self.algorithm, &ALGORITHMS)?);
        Ok(match self.scratch_bytes {
            Some(bytes) => options.scratch_bytes(unsigned("scratch_bytes", bytes)?),
            None => options,
        })
    }

    /// The spec for operands of these shapes, and its options.
    pub fn spec(&self, input: &[usize], parameters: Parameters<&[usize]>) -> Result<(ConvSpec, ConvOptions)> {
        for (name, shape) in [("bias", parameters.bias), ("mix", parameters.mix)] {
            if let Some(shape) = shape.filter(|shape| shape.len() != 1) {
                return Err(refused(name, "a vector", format_args!("of shape {shape:?}")));
            }
        }
        let options = self.options()?;
        Ok((self.spec_with(&options, input, parameters.weight, parameters.mix.map(|shape| shape[0]))?, options))
    }

    fn spec_with(
        &self,
        options: &ConvOptions,
        input: &[usize],
        weight: &[usize],
        mixed: Option<usize>,
    ) -> Result<ConvSpec> {
        let Some(anchor) = self.anchor else {
            return Ok(ConvSpec::new(input, weight, options)?);
        };
        let anchors = match mixed {
            Some(_) if anchor != 1 => return Err(refused("anchor", "1 when anchors are mixed", anchor)),
            Some(count) => Anchors::Mixed(count),
            None => Anchors::One(unsigned("anchor", anchor)?),
        };
        Ok(ConvSpec::harmonic(input, weight, Harmonics { scale: scale(self.bins_per_octave), anchors }, options)?)
    }
}

pub fn scale(bins_per_octave: Option<f64>) -> Scale {
    bins_per_octave.map_or(Scale::Linear, |bins_per_octave| Scale::Log { bins_per_octave })
}

/// The shape of the output. It refuses what the convolution would.
#[pyfunction]
pub fn conv_shape(recipe: Recipe, input: Vec<usize>, weight: Vec<usize>) -> Result<Vec<usize>> {
    Ok(recipe.spec(&input, Parameters::new(&weight, None))?.0.output_shape().to_vec())
}

/// Refuses the options of a layer that no input could suit. `mixed` counts its anchors, if it mixes them.
#[pyfunction]
pub fn check_layer(recipe: Recipe, axes: usize, mixed: Option<usize>) -> Result<()> {
    device::Name::parse("run_on", &recipe.device)?;
    // One sample and one tap stand in for the operands. Other padding modes and algorithms would need more.
    let options = recipe.options()?.padding_mode(PaddingMode::Zeros).algorithm(Algorithm::Auto);
    let (groups, ones) = (unsigned("groups", recipe.groups)?, vec![1; axes]);
    let [input, weight] = [[1, groups], [groups, 1]].map(|channels| [&channels[..], &ones].concat());
    recipe.spec_with(&options, &input, &weight, mixed).map(drop)
}

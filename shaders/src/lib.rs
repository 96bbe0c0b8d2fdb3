//! Descant's WGSL. A kernel is a template in `wgsl/`, so that register tiles and butterflies can be written out in the
//! source; a [`Kernel`] names one specialisation of it, and renders it.
//!
//! askama compiles the templates into this crate. It expands a macro at every use, so what several places share is a
//! `block` with a struct of its own, which is compiled once.

mod butterflies;
mod conv;
mod direct;
mod fft;
mod fused_axis;
mod neural;
mod neural_planes;
mod plain;
mod radices;
mod salience;
mod samples;
mod variants;
mod window;
mod workgroup_fft;

use std::fmt::Display;

pub use crate::conv::Mix;
pub use crate::direct::{Product, RowTile, TimeAxis, WeightGradient, WeightLayout};
pub use crate::fft::{Access, FftPass, Middle, Neighbours};
pub use crate::fused_axis::FusedAxis;
pub use crate::neural::Neural;
pub use crate::neural_planes::{NeuralLayer, NeuralPlanes};
pub use crate::salience::{HarmonicSum, SpectralPeaks};
pub use crate::variants::{Knob, Variants};
pub use crate::workgroup_fft::WorkgroupFft;

macro_rules! templates {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../wgsl/", $name, ".wgsl")))),*] };
}

/// The name and text of every template.
pub const TEMPLATES: &[(&str, &str)] = templates![
    "shared/each",
    "shared/fft",
    "shared/launch",
    "shared/padding",
    "shared/subgroup",
    "shared/vertex",
    "shared/window",
    "ceilings/copy",
    "ceilings/multiply_add",
    "salience/spectral_peaks",
    "salience/harmonic_sum",
    "neural/shapes",
    "neural/spectra",
    "neural/compress",
    "neural/planes",
    "neural/context",
    "neural/readout",
    "neural/refine",
    "fft/pass",
    "fft/array",
    "fft/tiles",
    "fft/overlap_add",
    "fft/delay_line",
    "conv/gather",
    "conv/staging",
    "conv/pack_weights",
    "conv/product",
    "conv/weight_gradient",
    "conv/winograd",
    "conv/mix",
    "conv/fused_axis",
    "conv/fold",
    "rows/blend",
    "rows/reduce",
    "rows/add_parts",
];

/// One specialisation of one kernel. Its entry point is `main`, and its bindings are numbered from 0 in group 0. The
/// first is a uniform `struct Params` of 32-bit scalars, if it has parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// From samples to spectral peaks.
    SpectralPeaks(SpectralPeaks),
    /// From spectral peaks to salience and its peaks.
    HarmonicSum(HarmonicSum),
    /// A stage of the salience network.
    Neural(Neural),
    /// One pass of an FFT.
    FftPass(FftPass),
    /// A plain copy, to measure bandwidth.
    Copy {},
    /// Arithmetic alone, to measure its rate.
    MultiplyAdd {},
    /// From windowed frames to a signal.
    OverlapAdd {},
    /// The sum of a streaming convolver's partitions.
    DelayLine {},
    /// The weights of a direct convolution, put in the order that it reads them.
    PackWeights(WeightLayout),
    /// Direct convolution, or its input gradient.
    Product(Product),
    /// The weight gradient of a direct convolution.
    WeightGradient(WeightGradient),
    /// Channel mixing of spectra.
    Mix(Mix),
    /// Channel mixing between the transforms along one axis.
    FusedAxis(FusedAxis),
    /// From the gradient of a padded input to that of the input.
    Fold {},
    /// Weighted sums of rows.
    Blend {
        /// What is taken of each source value.
        value: BlendValue,
    },
    /// Partial sums of each channel.
    Reduce {
        /// Whether values are first multiplied by a second tensor's.
        dot: bool,
        /// Whether it uses subgroup operations.
        subgroups: bool,
    },
    /// The sum of partial results.
    AddParts {},
}

/// What [`Kernel::Blend`] takes of each source value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendValue {
    /// The value, which is real.
    Real,
    /// The magnitude of a complex value.
    Magnitude,
    /// The squared magnitude of a complex value.
    Power,
}

/// The fields of `struct Params` in a kernel's source, in order. Hosts fill them by name, so no layout is written twice.
pub fn parameter_names(source: &str) -> Vec<String> {
    let fields = source.lines().skip_while(|line| *line != "struct Params {").skip(1).take_while(|line| *line != "}");
    fields
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
        .filter_map(|line| Some(line.split_once(':')?.0.to_owned()))
        .collect()
}

impl Kernel {
    /// The template's path under `wgsl/`, without its extension.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SpectralPeaks(_) => "salience/spectral_peaks",
            Self::HarmonicSum(_) => "salience/harmonic_sum",
            Self::Neural(stage) => stage.name(),
            Self::FftPass(_) => "fft/pass",
            Self::Copy {} => "ceilings/copy",
            Self::MultiplyAdd {} => "ceilings/multiply_add",
            Self::OverlapAdd {} => "fft/overlap_add",
            Self::DelayLine {} => "fft/delay_line",
            Self::PackWeights(_) => "conv/pack_weights",
            Self::Product(_) => "conv/product",
            Self::WeightGradient(_) => "conv/weight_gradient",
            Self::Mix(_) => "conv/mix",
            Self::FusedAxis(_) => "conv/fused_axis",
            Self::Fold {} => "conv/fold",
            Self::Blend { .. } => "rows/blend",
            Self::Reduce { .. } => "rows/reduce",
            Self::AddParts {} => "rows/add_parts",
        }
    }

    /// Whether it needs wgpu's `SUBGROUP` feature. Such a kernel targets SPIR-V, MSL and HLSL from shader model 6, and
    /// has a portable twin. Every other kernel also targets shader model 5.1 and browsers.
    pub fn needs_subgroups(&self) -> bool {
        matches!(
            self,
            Self::SpectralPeaks(SpectralPeaks { subgroups: true, .. }) | Self::Reduce { subgroups: true, .. }
        )
    }

    /// The workgroup memory that a device must have. This is the only limit that a kernel may raise over WebGPU's default.
    pub fn workgroup_bytes(&self) -> usize {
        let own = match self {
            Self::Product(product) => product.workgroup_bytes(),
            Self::WeightGradient(gradient) => gradient.workgroup_bytes(),
            _ => 0,
        };
        own.max(Variants::PORTABLE_WORKGROUP_BYTES)
    }

    /// The complete WGSL module.
    pub fn source(&self) -> String {
        match *self {
            Self::SpectralPeaks(ref peaks) => text(peaks),
            Self::HarmonicSum(ref sum) => text(sum),
            Self::Neural(ref stage) => stage.render(),
            Self::FftPass(ref pass) => text(pass),
            Self::Copy {} => text(&plain::CopyMemory {}),
            Self::MultiplyAdd {} => text(&plain::MultiplyAdd {}),
            Self::OverlapAdd {} => text(&plain::OverlapAdd {}),
            Self::DelayLine {} => text(&plain::DelayLine {}),
            Self::PackWeights(layout) => text(&layout),
            Self::Product(product) => text(&product),
            Self::WeightGradient(gradient) => text(&gradient),
            Self::Mix(mix) => text(&mix),
            Self::FusedAxis(ref fused) => text(fused),
            Self::Fold {} => text(&plain::Fold {}),
            Self::Blend { value } => text(&plain::Blend { value }),
            Self::Reduce { dot, subgroups } => text(&plain::Reduce { dot, subgroups }),
            Self::AddParts {} => text(&plain::AddParts {}),
        }
    }
}

/// Renders a template, without the blank lines that its tags leave.
fn text(template: &dyn Display) -> String {
    template.to_string().split_inclusive('\n').filter(|line| !line.trim_ascii().is_empty()).collect()
}

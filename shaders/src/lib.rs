//! Descant's WGSL. A kernel is a template in `wgsl/`, so that register tiles and butterflies can be written out in the
//! source; a [`Kernel`] names one specialisation of it, and renders it.

mod conv;
mod fft;
mod salience;
mod workgroup_fft;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

pub use crate::conv::{Mix, Product, RowTile, WeightGradient};
pub use crate::fft::{Access, FftPass, Middle};
pub use crate::salience::{HarmonicSum, SpectralPeaks};
pub use crate::workgroup_fft::WorkgroupFft;

macro_rules! templates {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../wgsl/", $name, ".wgsl")))),*] };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "shared/each",
    "shared/fft",
    "shared/launch",
    "shared/padding",
    "shared/vertex",
    "shared/window",
    "salience/spectral_peaks",
    "salience/harmonic_sum",
    "fft/pass",
    "fft/array",
    "fft/tiles",
    "fft/overlap_add",
    "fft/delay_line",
    "conv/gather",
    "conv/product",
    "conv/weight_gradient",
    "conv/mix",
    "conv/fold",
    "rows/blend",
    "rows/reduce",
    "rows/add_parts",
];

/// One specialisation of one kernel. Its entry point is `main`, and its bindings are numbered from 0 in group 0. The
/// first is a uniform `struct Params` of 32-bit scalars.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Kernel {
    /// From samples to spectral peaks.
    SpectralPeaks(SpectralPeaks),
    /// From spectral peaks to salience and its peaks.
    HarmonicSum(HarmonicSum),
    /// One pass of an FFT.
    FftPass(FftPass),
    /// From windowed frames to a signal.
    OverlapAdd {},
    /// The sum of a streaming convolver's partitions.
    DelayLine {},
    /// Direct convolution, or its input gradient.
    Product(Product),
    /// Its weight gradient.
    WeightGradient(WeightGradient),
    /// Channel mixing of spectra.
    Mix(Mix),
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
    },
    /// The sum of partial results.
    AddParts {},
}

/// What [`Kernel::Blend`] takes of each source value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum BlendValue {
    /// The value, which is real.
    Real,
    /// The magnitude of a complex value.
    Magnitude,
    /// Its square.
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
            Self::FftPass(_) => "fft/pass",
            Self::OverlapAdd {} => "fft/overlap_add",
            Self::DelayLine {} => "fft/delay_line",
            Self::Product(_) => "conv/product",
            Self::WeightGradient(_) => "conv/weight_gradient",
            Self::Mix(_) => "conv/mix",
            Self::Fold {} => "conv/fold",
            Self::Blend { .. } => "rows/blend",
            Self::Reduce { .. } => "rows/reduce",
            Self::AddParts {} => "rows/add_parts",
        }
    }

    /// The complete WGSL module.
    pub fn source(&self) -> String {
        self.render().unwrap_or_else(|error| unreachable!("the built-in template {} is broken: {error:#}", self.name()))
    }

    fn render(&self) -> Result<String, minijinja::Error> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_loader(|wanted| {
            Ok(TEMPLATES.iter().find(|(name, _)| *name == wanted).map(|(_, text)| text.to_string()))
        });
        environment.get_template(self.name())?.render(Serde(self))
    }

    /// Specialisations that between them take every branch of every template, for checks that need no device.
    pub fn samples() -> Vec<Self> {
        let peaks = [(1024, 2048, 642), (2048, 8192, 930), (8192, 8192, 4095), (201, 256, 100)]
            .map(|(frame, fft, top)| Self::SpectralPeaks(SpectralPeaks::new(frame, fft, top)));
        let sums = [(800, false), (1280, true)].map(|(bins, dense)| Self::HarmonicSum(HarmonicSum::new(bins, dense)));
        // Input channels, output channels, taps, and rows in a blend.
        let shapes = [
            [16, 32, 7, 1],
            [16, 32, 5, 2],
            [16, 32, 3, 2],
            [64, 128, 3, 1],
            [64, 64, 3, 0],
            [16, 16, 33, 0],
            [64, 64, 1, 0],
            [1, 16, 3, 1],
            [1, 1, 8, 0],
            [3, 2, 4, 0],
        ];
        let direct = shapes.into_iter().flat_map(|[inputs, outputs, taps, terms]| {
            let mut tile = RowTile::new(taps, true);
            (tile.terms, tile.padded, tile.windowed) = (terms, inputs == 3, inputs == 3);
            [
                Self::Product(Product::new(tile, inputs, outputs)),
                Self::WeightGradient(WeightGradient::new(tile, inputs, outputs)),
            ]
        });
        let mixes = [(16, 16), (9, 2), (1, 1)].map(|(rows, columns)| Self::Mix(Mix::new(rows, columns)));
        let blends = [BlendValue::Real, BlendValue::Magnitude, BlendValue::Power].map(|value| Self::Blend { value });
        let rest = [
            Self::OverlapAdd {},
            Self::DelayLine {},
            Self::Fold {},
            Self::Reduce { dot: false },
            Self::Reduce { dot: true },
            Self::AddParts {},
        ];
        let passes = FftPass::samples().into_iter().map(Self::FftPass);
        peaks.into_iter().chain(sums).chain(passes).chain(direct).chain(mixes).chain(blends).chain(rest).collect()
    }
}

//! The convolution and FFT workloads, under the names and shapes of `peers/conv_peers.py --list`.

use descant_core::conv::{ConvOptions, ConvSpec};
use descant_core::fft::{FftKind, FftSpec};
use descant_core::harmonic::Harmonics;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Operation {
    pub name: String,
    op: String,
    pub input: Vec<usize>,
    weight: Option<Vec<usize>>,
    padding: Option<Vec<usize>>,
    groups: usize,
    anchor: Option<usize>,
    bins_per_octave: Option<f64>,
}

/// The Harmonic Lowering paper's settings: anchor, input channels, output channels, spectrogram side, kernel side.
const PAPER: [(&str, [usize; 5]); 12] = [
    ("S1", [1, 16, 32, 256, 7]),
    ("S2", [1, 16, 32, 256, 5]),
    ("S3", [1, 16, 32, 256, 3]),
    ("S1a", [7, 16, 32, 256, 7]),
    ("S2a", [5, 16, 32, 256, 5]),
    ("S3a", [3, 16, 32, 256, 3]),
    ("S4", [1, 1, 16, 512, 3]),
    ("S5", [1, 16, 32, 256, 3]),
    ("S6", [1, 32, 64, 128, 3]),
    ("S7", [1, 64, 128, 64, 3]),
    ("S8", [1, 128, 256, 32, 3]),
    ("S9", [1, 256, 512, 16, 3]),
];

/// The input and the weight of a harmonic convolution.
type Shapes = [[usize; 4]; 2];

/// Shapes that the paper does not have, with their anchor, and bins per octave.
const OTHER: [(&str, Shapes, usize, Option<f64>); 5] = [
    ("odd_sizes", [[5, 13, 201, 173], [27, 13, 5, 3]], 1, None),
    ("one_batch", [[1, 16, 256, 256], [32, 16, 5, 5]], 1, None),
    ("one_tap", [[8, 16, 288, 200], [16, 16, 8, 1]], 2, Some(36.0)),
    ("many_harmonics", [[4, 8, 512, 128], [16, 8, 17, 3]], 1, None),
    ("long_time", [[1, 16, 128, 12_000], [16, 16, 5, 5]], 2, Some(24.0)),
];

/// Dimensions, batch, input channels, output channels, groups and input side; then the kernel sides.
const ORDINARY: [([usize; 6], &[usize]); 11] = [
    ([1, 3, 3, 2, 1, 4096], &[33, 257, 1025]),
    ([1, 1, 1, 1, 1, 1 << 20], &[33, 257, 1025, 4097]),
    ([1, 1, 8, 8, 1, 1 << 20], &[1025]),
    ([1, 8, 16, 16, 1, 1 << 16], &[33, 257, 1025, 4097]),
    ([1, 4, 64, 64, 1, 1 << 14], &[33, 257, 1025]),
    ([1, 4, 64, 64, 64, 1 << 16], &[257, 4097]),
    ([2, 1, 1, 1, 1, 1024], &[63]),
    ([2, 4, 8, 8, 1, 256], &[15, 31]),
    ([2, 8, 64, 64, 64, 64], &[31]),
    ([3, 1, 1, 1, 1, 128], &[15]),
    ([3, 2, 4, 4, 1, 64], &[9, 17]),
];

impl Operation {
    pub fn all() -> Vec<Self> {
        let harmonic = ["harmonic", "log_harmonic"].into_iter().flat_map(|family| {
            PAPER.map(|(setting, [anchor, inputs, outputs, side, kernel])| {
                let shapes = [[16, inputs, side, side], [outputs, inputs, kernel, kernel]];
                Self::harmonic(
                    format!("{family}/{setting}"),
                    shapes,
                    anchor,
                    (family == "log_harmonic").then_some(side as f64 / 8.0),
                )
            })
        });
        let other = OTHER.map(|(setting, shapes, anchor, bins)| {
            Self::harmonic(format!("other_shapes/{setting}"), shapes, anchor, bins)
        });
        let ordinary = ORDINARY
            .into_iter()
            .flat_map(|(shape, kernels)| kernels.iter().map(move |&kernel| Self::ordinary(shape, kernel)));
        harmonic.chain(other).chain(ordinary).chain([Self::rfft("rfft/b2100_n8192", [2100, 8192])]).collect()
    }

    /// Small enough for a software adapter. Those that the peers lack are named apart.
    pub fn quick() -> Vec<Self> {
        vec![
            Self::harmonic("quick/harmonic".into(), [[1, 16, 64, 64], [32, 16, 5, 5]], 1, None),
            Self::harmonic("quick/log_harmonic".into(), [[1, 16, 64, 64], [32, 16, 3, 3]], 1, Some(8.0)),
            Self::ordinary([1, 3, 3, 2, 1, 4096], 33),
            Self::ordinary([1, 3, 3, 2, 1, 4096], 1025),
            Self::rfft("quick/rfft", [64, 8192]),
        ]
    }

    fn rfft(name: &str, input: [usize; 2]) -> Self {
        Self {
            name: name.into(),
            op: "rfft".into(),
            input: input.into(),
            weight: None,
            padding: None,
            groups: 1,
            anchor: None,
            bins_per_octave: None,
        }
    }

    fn harmonic(name: String, [input, weight]: Shapes, anchor: usize, bins_per_octave: Option<f64>) -> Self {
        Self {
            name,
            op: if bins_per_octave.is_some() { "log_harmonic_conv" } else { "harmonic_conv" }.into(),
            input: input.to_vec(),
            weight: Some(weight.to_vec()),
            padding: Some(vec![weight[3] / 2]),
            groups: 1,
            anchor: Some(anchor),
            bins_per_octave,
        }
    }

    pub fn ordinary([dims, batch, inputs, outputs, groups, side]: [usize; 6], kernel: usize) -> Self {
        let grouping = if groups > 1 { format!("_g{groups}") } else { String::new() };
        Self {
            name: format!("conv{dims}d/b{batch}_c{inputs}x{outputs}{grouping}_n{side}_k{kernel}"),
            op: format!("conv{dims}d"),
            input: [vec![batch, inputs], vec![side; dims]].concat(),
            weight: Some([vec![outputs, inputs / groups], vec![kernel; dims]].concat()),
            padding: Some(vec![kernel / 2; dims]),
            groups,
            anchor: None,
            bins_per_octave: None,
        }
    }

    pub fn fft(&self) -> descant_core::Result<FftSpec> {
        FftSpec::new(FftKind::Rfft, &self.input, 1)
    }

    /// The convolution, unless this is the FFT.
    pub fn conv(&self) -> Option<descant_core::Result<ConvSpec>> {
        let (weight, options) =
            (self.weight.as_ref()?, ConvOptions::new().padding(self.padding.clone()?).groups(self.groups));
        let harmonics = self
            .anchor
            .map(|anchor| self.bins_per_octave.map_or(Harmonics::linear(anchor), |bins| Harmonics::log(anchor, bins)));
        Some(match harmonics {
            Some(harmonics) => ConvSpec::harmonic(&self.input, weight, harmonics, &options),
            None => ConvSpec::new(&self.input, weight, &options),
        })
    }
}

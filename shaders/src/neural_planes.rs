//! Which layers of the salience network share a kernel, and that kernel's tile.

use std::ops::Range;

use askama::Template;

use crate::{Knob, Variants};

/// The shape of one layer: a convolution over frames and bins, a ReLU, and perhaps a residual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NeuralLayer {
    /// The bins of a frame of its input.
    pub input_bins: usize,
    /// The channels of its input.
    pub inputs: usize,
    /// The bins of a frame of its output.
    pub bins: usize,
    /// The channels of its output, which are a multiple of 4.
    pub outputs: usize,
    /// Whether taps read between bins.
    pub blended: bool,
    /// The steps by which the input that is added to the result lags, if there is one.
    pub residual: Option<usize>,
    /// The furthest that a tap reads into the past, in steps. A kernel's first layer may read anywhere, and has 0.
    pub reach: usize,
}

/// Neighbouring layers whose intermediate results stay in registers and workgroup memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "neural/planes.wgsl")]
pub struct NeuralPlanes {
    layers: Vec<NeuralLayer>,
    /// Whether the first layer has a further bias for each frame.
    context: bool,
    /// Whether each channel's maximum over bins goes to the frame's record.
    pub pooled: bool,
    lanes: usize,
    /// The frames that an invocation finishes in each turn.
    frames: usize,
}

impl NeuralPlanes {
    /// The most sums of an invocation in one layer. Those of the layer before are in registers at the same time.
    const MAX_SUMS: usize = 96;
    /// The workgroup memory of the exchange, which leaves room for the pooled channels.
    const EXCHANGE_BYTES: usize = Variants::PORTABLE_WORKGROUP_BYTES - 1024;

    /// A kernel of the `first` layer alone. Its workgroup is sized for a trunk of `trunk_bins`.
    pub fn new(first: NeuralLayer, context: bool, trunk_bins: usize, variants: &Variants) -> Self {
        let rounds = trunk_bins.div_ceil(variants[Knob::NeuralWorkgroup]);
        let frames = (variants[Knob::NeuralCells] / rounds).max(1);
        let layers = vec![NeuralLayer { reach: 0, residual: first.residual.map(|_| 0), ..first }];
        Self { layers, context, pooled: false, lanes: trunk_bins.div_ceil(rounds), frames }
    }

    /// Appends `layer` if the kernel can hold it, and returns whether it did. Only one of the later layers may read the
    /// past, because each such layer keeps sums in registers and lengthens the warm-up.
    pub fn push(&mut self, layer: NeuralLayer) -> bool {
        let lag = layer.residual.unwrap_or(0);
        let fits = (self.frames + layer.reach) * self.rounds(&layer) * layer.outputs <= Self::MAX_SUMS
            && 8 * self.frames * layer.input_bins <= Self::EXCHANGE_BYTES
            && lag <= layer.reach.min(1)
            && (layer.reach == 0 || self.warm_up() == 0);
        if fits {
            self.layers.push(layer);
        }
        fits
    }

    /// The layers that the kernel computes, in order.
    pub fn layers(&self) -> &[NeuralLayer] {
        &self.layers
    }

    /// Whether it binds the frames' records.
    pub fn has_records(&self) -> bool {
        self.context || self.pooled
    }

    /// The floats in a row of its table.
    pub fn row_len(&self) -> usize {
        self.layers.iter().map(|layer| layer.outputs).max().unwrap_or(0)
    }

    /// The turns of each workgroup and the number of workgroups, for so many `frames` and a `step` between a
    /// workgroup's frames. Then the frames that they compute for each that they keep.
    pub fn launch(&self, frames: usize, step: usize) -> (usize, usize, f64) {
        // A longer walk spends less on its warm-up, but leaves fewer workgroups to fill a GPU.
        let walk = if self.warm_up() == 0 {
            self.frames
        } else {
            (frames / 256).clamp(8 * self.warm_up(), 32.max(8 * self.warm_up()))
        };
        let turns = walk.div_ceil(self.frames);
        let kept = turns * self.frames - self.warm_up();
        (turns, step * frames.div_ceil(step * kept), (turns * self.frames) as f64 / kept as f64)
    }

    fn warm_up(&self) -> usize {
        self.layers.iter().map(|layer| layer.reach).sum()
    }

    /// The steps ahead whose sums each pass over a later `layer`'s input adds to. A sum must take its oldest frame's
    /// terms first wherever a turn starts, or its rounding would depend on how a recording is cut into batches.
    fn passes(&self, layer: &NeuralLayer) -> Vec<Range<usize>> {
        let at_once = if self.frames == 1 { layer.reach + 1 } else { 1 };
        (0..layer.reach + 1).step_by(at_once).rev().map(|first| first..first + at_once).collect()
    }

    /// The bins of `layer` that each invocation takes.
    fn rounds(&self, layer: &NeuralLayer) -> usize {
        layer.bins.div_ceil(self.lanes)
    }

    fn exchanged_bins(&self) -> usize {
        self.layers.iter().map(|layer| layer.bins).max().unwrap_or(0)
    }

    /// The channels that pass through workgroup memory at a time.
    fn part_width(&self) -> usize {
        if 16 * self.frames * self.exchanged_bins() <= Self::EXCHANGE_BYTES { 4 } else { 2 }
    }

    fn part_type(&self) -> String {
        format!("vec{}f", self.part_width())
    }

    /// Kernels like those of the built-in network, which between them take every branch of the template.
    pub(crate) fn samples(variants: &Variants) -> [Self; 3] {
        let stem = NeuralLayer { input_bins: 288, inputs: 2, bins: 288, outputs: 8, ..Default::default() };
        let texture = NeuralLayer { inputs: 8, residual: Some(0), reach: 2, ..stem };
        let harmonics = NeuralLayer { inputs: 8, bins: 224, outputs: 16, blended: true, ..stem };
        let octaves = NeuralLayer { input_bins: 224, inputs: 16, residual: Some(0), ..harmonics };
        let block = NeuralLayer { blended: false, residual: Some(1), reach: 2, ..octaves };
        let fused = |layers: &[NeuralLayer], context, pooled| {
            let mut kernel = Self { pooled, ..Self::new(layers[0], context, 224, variants) };
            let _ = layers[1..].iter().all(|&layer| kernel.push(layer));
            kernel
        };
        [
            fused(&[stem, texture, harmonics], false, false),
            fused(&[block, octaves, block], false, true),
            fused(&[octaves, NeuralLayer { residual: Some(0), ..block }], true, false),
        ]
    }
}

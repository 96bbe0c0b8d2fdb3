//! The tile shapes of the convolution kernels.

use askama::Template;

use crate::{Knob, Variants, gather, window, winograd};

/// How both direct kernels load source rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowTile {
    pub(crate) taps: usize,
    /// The `vec4f`s that hold the samples of a segment.
    pub(crate) vectors: usize,
    /// The rows in each blend of a table, or 0 when rows are computed.
    pub terms: usize,
    /// Whether time's padding holds anything but zeros.
    pub padded: bool,
    /// Whether an operand may reach beyond its binding.
    pub windowed: bool,
    /// The source channels, if each tap of each counts as a channel of its own, or else 0. That needs runs of one tap,
    /// and gives a few channels enough to multiply between barriers.
    pub folded: usize,
}

impl RowTile {
    /// Results in a segment.
    pub const SEGMENT: usize = 8;

    /// For a kernel of `taps`. If they are `adjacent`, and results are too, up to 8 share the samples that they load.
    pub fn new(taps: usize, adjacent: bool) -> Self {
        let taps = if adjacent { taps.div_ceil(taps.div_ceil(8).max(1)).max(1) } else { 1 };
        Self {
            taps,
            vectors: (Self::SEGMENT + taps - 1).div_ceil(4),
            terms: 0,
            padded: false,
            windowed: false,
            folded: 0,
        }
    }

    /// The taps in a run.
    pub fn taps(&self) -> usize {
        self.taps
    }
}

/// The forward pass or input gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/product.wgsl")]
pub struct Product {
    /// How it loads rows.
    pub tile: RowTile,
    /// The results in a tile of Winograd's transform, or 0.
    winograd: usize,
    /// The `vec4f`s of a segment as it is staged.
    vectors: usize,
    channels: usize,
    team: usize,
    segments: usize,
    depth: usize,
    /// What each invocation stages between barriers: single weights, or all the taps of a pair of channels.
    weight_loads: usize,
}

impl Product {
    /// For so many source and target channels in a group. `winograd` needs a tile of all of 2 to 7 taps.
    pub fn new(mut tile: RowTile, sources: usize, targets: usize, winograd: bool, variants: &Variants) -> Self {
        let (mut widest, invocations) = (variants[Knob::ProductChannels], variants[Knob::ProductWorkgroup]);
        let (mut vectors, mut results) = (tile.vectors, 0);
        if winograd {
            (tile.taps, results) = (tile.taps | 1, if variants[Knob::Winograd] == 2 { 2 } else { 4 });
            vectors = RowTile::SEGMENT / results * (results + tile.taps - 1) / 4;
            // A channel has more sums, so fewer channels fill half as many registers again.
            widest = widest.min(1 << (3 * widest / vectors).ilog2());
        }
        let channels = targets.next_power_of_two().min(widest);
        // With more taps, the weights of a wider team would not fit workgroup memory.
        let most_targets = if tile.taps <= 4 { 64 } else { 32 };
        let team = targets.div_ceil(channels).next_power_of_two().min(most_targets / channels).min(8);
        let segments = invocations / team.max(2);
        let deepest = team.max(if tile.taps <= 3 && segments <= 32 { 8 } else { 2 });
        let depth = sources.div_ceil(sources.div_ceil(deepest));
        let mut product = Self { tile, winograd: results, vectors, channels, team, segments, depth, weight_loads: 0 };
        loop {
            let taps = if winograd { 1 } else { tile.taps };
            product.weight_loads = (product.depth * taps * channels).div_ceil(product.segments);
            match product.depth {
                _ if product.workgroup_bytes() <= variants.workgroup_bytes() => return product,
                1 => product.segments /= 2,
                depth => product.depth = depth.next_power_of_two() / 2,
            }
        }
    }

    /// The values that each of `weight_loads` stages.
    fn points(&self) -> usize {
        if self.winograd > 0 { self.winograd + self.tile.taps - 1 } else { 1 }
    }

    fn matrices(&self) -> winograd::Matrices {
        winograd::Matrices::new(self.winograd, self.tile.taps)
    }

    pub(crate) fn workgroup_bytes(&self) -> usize {
        self.segments * (16 * self.depth * self.vectors + 4 * self.weight_loads * self.points() * self.team)
    }

    /// The multiplies of one segment, run of taps, source channel and target channel.
    pub fn multiplies(&self) -> usize {
        if self.winograd > 0 { 4 * self.vectors } else { RowTile::SEGMENT * self.tile.taps }
    }

    /// The target channels, segments and source channels that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.team * self.channels, self.segments, self.depth]
    }
}

/// The weight gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/weight_gradient.wgsl")]
pub struct WeightGradient {
    /// How it loads rows.
    pub tile: RowTile,
    channels: usize,
    sources: usize,
    target_members: usize,
    source_members: usize,
    teams: usize,
}

impl WeightGradient {
    /// For so many input and output channels in a group.
    pub fn new(tile: RowTile, inputs: usize, outputs: usize, variants: &Variants) -> Self {
        let invocations = variants[Knob::GradientWorkgroup];
        let channels = outputs.next_power_of_two().min(variants[Knob::GradientChannels]);
        let sources = inputs.next_power_of_two().min(1 << (14 / tile.taps).ilog2());
        let target_members = outputs.div_ceil(channels).next_power_of_two().min(8);
        let source_members = inputs.div_ceil(sources).next_power_of_two().min(16).min(invocations / target_members);
        let team = Self { tile, channels, sources, target_members, source_members, teams: 1 };
        let fitting = 1 << (Variants::PORTABLE_WORKGROUP_BYTES / 4 / team.team_cells()).ilog2();
        Self { teams: (invocations / (target_members * source_members)).min(fitting), ..team }
    }

    /// The floats that a team stages.
    fn team_cells(&self) -> usize {
        let [outputs, inputs, _] = self.block();
        RowTile::SEGMENT * (outputs + self.tile.taps.min(2) * inputs)
    }

    /// The members of a team that stage one channel between them.
    fn staging_width(&self) -> usize {
        RowTile::SEGMENT.min(self.target_members * self.source_members)
    }

    /// The output channels, input channels and pieces that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.target_members * self.channels, self.source_members * self.sources, self.teams]
    }
}

/// The channel mixing of an FFT convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/mix.wgsl")]
pub struct Mix {
    rows: usize,
    columns: usize,
    frequencies: usize,
    invocations: usize,
}

impl Mix {
    /// The neighbouring invocations that take neighbouring frequencies of one tile.
    pub const RUN: usize = 32;

    /// For a product of so many rows and columns at each of `points`.
    pub fn new(rows: usize, columns: usize, points: usize, variants: &Variants) -> Self {
        let (side, frequencies) =
            (variants[Knob::MixTile], if points.is_multiple_of(2) { variants[Knob::MixVector] / 2 } else { 1 });
        Self {
            rows: rows.next_power_of_two().min(side),
            columns: columns.next_power_of_two().min(side / frequencies),
            frequencies,
            invocations: variants[Knob::MixWorkgroup],
        }
    }

    /// The WGSL type that holds an invocation's frequencies.
    fn kind(&self) -> &'static str {
        if self.frequencies == 1 { "vec2f" } else { "vec4f" }
    }

    /// The neighbouring frequencies of an invocation.
    pub fn frequencies(&self) -> usize {
        self.frequencies
    }

    /// The invocations in a workgroup.
    pub fn invocations(&self) -> usize {
        self.invocations
    }

    /// The rows and columns of an invocation.
    pub fn tile(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }
}

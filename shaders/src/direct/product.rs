//! The tile of a direct convolution's forward pass and input gradient.

use askama::Template;

use super::staging::{self, Staging};
use super::{RowTile, WeightLayout, cell_type, gather, winograd};
use crate::{Knob, Variants, window};

/// The forward pass or input gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/product.wgsl")]
pub struct Product {
    /// The way in which the kernel loads source rows.
    pub tile: RowTile,
    /// The order in which the kernel reads its packed weights.
    pub layout: WeightLayout,
    /// The segments of a workgroup.
    segments: usize,
}

impl Product {
    /// The kernel for so many `sources` and `targets` in a group. `winograd` needs one run of 2 to 7 adjacent taps.
    pub fn new(mut tile: RowTile, sources: usize, targets: usize, winograd: bool, variants: &Variants) -> Self {
        let (mut widest, mut results) = (variants[Knob::ProductChannels], 0);
        if winograd {
            tile.taps |= 1;
            results = if variants[Knob::Winograd] == 2 { 2 } else { 4 };
            // A channel has more sums under the transform, and all the sums may fill half as many registers again.
            let sums = RowTile::SEGMENT / results * (results + tile.taps - 1);
            widest = widest.min(1 << (12 * widest / sums).ilog2());
        }
        let channels = targets.next_power_of_two().min(widest);
        // With more taps, the weights of a wider team would not fit workgroup memory.
        let most_targets = if tile.taps <= 4 { 64 } else { 32 };
        let team = targets.div_ceil(channels).next_power_of_two().min(most_targets / channels).min(8);
        let mut segments = variants[Knob::ProductWorkgroup] / team.max(2);
        // A stage has about 24 taps in all, which outweigh its barriers and keep the unrolled loop short.
        let mut deepest = (24 / tile.taps).next_power_of_two().clamp(2, 16).max(if winograd { team } else { 1 });
        loop {
            let depth = sources.div_ceil(sources.div_ceil(deepest));
            let layout =
                WeightLayout { taps: tile.taps, folded: tile.folded, winograd: results, channels, team, depth };
            // Shapes that differ only in a strip length beyond the workgroup's share one kernel.
            let tile = RowTile { strip_segments: tile.strip_segments.min(segments), ..tile };
            let product = Self { tile, layout, segments };
            match deepest {
                _ if product.workgroup_bytes() <= variants.workgroup_bytes() => return product,
                1 | 2 if segments > 8 => segments /= 2,
                _ => deepest /= 2,
            }
        }
    }

    fn invocations(&self) -> usize {
        self.layout.team * self.segments
    }

    fn staging(&self) -> Staging {
        let mut staging = Staging::source(&self.tile, self.layout.depth, self.segments, self.invocations());
        // The results leave through the same array, with a layer for each member.
        staging.least_layers = self.layout.team;
        staging
    }

    /// The sums of one segment and target channel.
    fn sums(&self) -> usize {
        RowTile::SEGMENT
            .checked_div(self.layout.winograd)
            .map_or(RowTile::SEGMENT, |tiles| tiles * self.layout.points())
    }

    /// The quads of weights that an invocation copies in each stage.
    fn weight_loads(&self) -> usize {
        self.layout.member_quads().div_ceil(self.segments)
    }

    /// The invocations of a member that copy weights side by side.
    fn weight_columns(&self) -> usize {
        self.segments.min(self.layout.member_quads())
    }

    pub(crate) fn workgroup_bytes(&self) -> usize {
        let points = if self.layout.winograd > 0 { 4 * self.sums() * self.layout.depth * self.segments } else { 0 };
        let weights = 16 * self.weight_loads() * self.layout.team * self.weight_columns();
        let destinations = (8 * self.staging().strips()).next_multiple_of(16);
        self.staging().bytes() + points + weights + destinations
    }

    /// The multiplies of one segment, run of taps, source channel and target channel.
    pub fn multiplies(&self) -> usize {
        if self.layout.winograd > 0 { self.sums() } else { RowTile::SEGMENT * self.tile.taps }
    }

    /// The target channels, segments and source channels that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.layout.team * self.layout.channels, self.segments, self.layout.depth]
    }

    /// The segments that cover a row of so many `results`, in whole strips.
    pub fn row_segments(&self, results: usize) -> usize {
        results.div_ceil(RowTile::SEGMENT).next_multiple_of(self.tile.strip_segments)
    }
}

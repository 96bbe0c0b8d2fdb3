//! The tile of a direct convolution's weight gradient.

use askama::Template;

use super::staging::{self, Staging};
use super::{RowTile, cell_type, gather};
use crate::{Knob, Variants, window};

/// The weight gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/weight_gradient.wgsl")]
pub struct WeightGradient {
    /// The way in which the kernel loads source rows.
    pub tile: RowTile,
    /// The target and source channels of an invocation.
    channels: usize,
    sources: usize,
    /// The members of a team, which share a segment, along the target and the source channels.
    target_members: usize,
    source_members: usize,
    teams: usize,
    /// The segments of a stage, which the teams share out.
    segments: usize,
}

impl WeightGradient {
    /// A stage spans at least this many segments, since shorter runs of a row waste much of each memory transaction.
    const LEAST_SEGMENTS: usize = 4;

    /// The kernel for so many `inputs` and `outputs` in a group.
    pub fn new(tile: RowTile, inputs: usize, outputs: usize, variants: &Variants) -> Self {
        let mut invocations = variants[Knob::GradientWorkgroup];
        let channels = outputs.next_power_of_two().min(variants[Knob::GradientChannels]);
        // The samples of all an invocation's source channels are in registers at once, beside its sums.
        let sources = inputs.next_power_of_two().min(1 << (14 / tile.taps).min(64 / tile.span(1)).ilog2());
        let mut target_members = outputs.div_ceil(channels).next_power_of_two().min(8);
        let mut source_members = inputs.div_ceil(sources).next_power_of_two().min(16).min(invocations / target_members);
        loop {
            let teams = invocations / (target_members * source_members);
            let fitting = [2 * teams, teams].into_iter().find_map(|segments| {
                let segments = segments.max(Self::LEAST_SEGMENTS);
                let tile = RowTile { strip_segments: tile.strip_segments.min(segments), ..tile };
                let kernel = Self { tile, channels, sources, target_members, source_members, teams, segments };
                (kernel.workgroup_bytes() <= variants.workgroup_bytes()).then_some(kernel)
            });
            match fitting {
                Some(kernel) => return kernel,
                None if teams > Self::LEAST_SEGMENTS => invocations /= 2,
                None if source_members > 1 && 2 * source_members * sources > target_members * channels => {
                    source_members /= 2;
                }
                None => target_members /= 2,
            }
        }
    }

    fn invocations(&self) -> usize {
        self.teams * self.target_members * self.source_members
    }

    fn source_staging(&self) -> Staging {
        Staging::source(&self.tile, self.block()[1], self.segments, self.invocations()).read_by(self.source_members)
    }

    fn gradient_staging(&self) -> Staging {
        let mut staging = Staging::gradient(&self.tile, self.block()[0], self.segments, self.invocations())
            .read_by(self.target_members);
        // The teams add up their sums through the same array, at least a quad of each invocation at a time.
        staging.least_layers = self.invocations().div_ceil(staging.layer_channels * staging.quads());
        staging
    }

    /// The sums of an invocation, by target channel, source channel and tap.
    fn sums(&self) -> usize {
        self.channels * self.sources * self.tile.taps
    }

    /// The quads of sums that each invocation hands over at a time.
    fn handed_quads(&self) -> usize {
        (self.gradient_staging().bytes() / 16 / self.invocations()).min(self.sums().div_ceil(4))
    }

    pub(crate) fn workgroup_bytes(&self) -> usize {
        self.source_staging().bytes() + self.gradient_staging().bytes()
    }

    /// The output channels, input channels and segments that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.target_members * self.channels, self.source_members * self.sources, self.segments]
    }

    /// The strips of a stage.
    pub fn strips(&self) -> usize {
        self.segments / self.tile.strip_segments
    }

    /// The strips that cover a row of so many `results`.
    pub fn row_strips(&self, results: usize) -> usize {
        results.div_ceil(RowTile::SEGMENT * self.tile.strip_segments)
    }
}

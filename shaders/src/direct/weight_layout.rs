//! The order in which a product reads its weights, and the kernel that puts them so.

use askama::Template;

use super::{gather, winograd};
use crate::window;

/// Weights as one block for each stage of a [`Product`](super::Product), which the product copies with whole vectors.
/// A block runs by member, source channel, point and target channel. It is padded with zeros, and already transformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/pack_weights.wgsl")]
pub struct WeightLayout {
    /// The taps in a run.
    pub(super) taps: usize,
    pub(super) folded: usize,
    /// The results in a tile of Winograd's transform, or 0.
    pub(super) winograd: usize,
    /// The target channels of an invocation.
    pub(super) channels: usize,
    /// The invocations that share a segment, each with its own target channels.
    pub(super) team: usize,
    /// The source channels of a stage.
    pub(super) depth: usize,
}

impl WeightLayout {
    /// The weights for each pair of channels: the taps of a run, or their transform.
    pub(super) fn points(&self) -> usize {
        if self.winograd > 0 { self.winograd + self.taps - 1 } else { self.taps }
    }

    /// The quads of one member in a block.
    pub(super) fn member_quads(&self) -> usize {
        (self.depth * self.points() * self.channels).div_ceil(4)
    }

    pub(super) fn matrices(&self) -> winograd::Matrices {
        winograd::Matrices::new(self.winograd, self.taps)
    }

    /// The floats in a block.
    pub fn block_len(&self) -> usize {
        4 * self.team * self.member_quads()
    }

    /// The pairs of a source and a target channel in a block. One invocation packs each pair.
    pub fn block_pairs(&self) -> usize {
        self.team * self.channels * self.depth
    }
}

//! Which kernels an FFT convolution runs, and what they leave in memory between them.
//!
//! A tile is transformed along time first, then along the middle axis, then along the outermost. An axis that is not
//! yet transformed holds only its occupied places, so known zeros are never written or read. The inverse goes the other
//! way and drops the results that overlap-save discards. The outermost axis lies innermost in memory, so that the lines
//! of the last transform are contiguous.

use std::ops::Range;

use descant_core::conv::plan::{Blocks, Operand, Spectral};
use descant_shaders::{FusedAxis, WorkgroupFft};

use crate::fft::passes::pass_sizes;

/// How the product of the spectra is formed.
#[derive(Clone)]
pub(super) enum Method {
    /// Between the transforms of a 1-D tile that fits a workgroup, where each sum has one term.
    Filter,
    /// Between the transforms along the outermost axis.
    FusedAxis(FusedAxis),
    /// By a kernel of its own, from whole spectra in memory.
    Mix,
}

/// A tile's transform along one axis: the middle one of `[outer, size, inner]`.
#[derive(Clone)]
pub(super) struct Leg {
    pub(super) outer: usize,
    pub(super) size: usize,
    pub(super) inner: usize,
    /// The places that are stored while the axis is not transformed.
    pub(super) places: Range<usize>,
}

impl Leg {
    /// The lines in a tile.
    pub(super) fn lines(&self) -> usize {
        self.outer * self.inner
    }

    /// The passes through memory.
    pub(super) fn passes(&self) -> Vec<usize> {
        pass_sizes(self.size, self.inner > 1)
    }
}

/// The outermost axis but time that has a transform.
pub(super) fn outermost_axis(plan: &Spectral) -> Option<usize> {
    (0..2).find(|&axis| plan.sizes[axis] > 1)
}

/// The places of an operand's tiles that are stored along each axis but time.
pub(super) fn occupied(plan: &Spectral, operand: &Operand) -> [Range<usize>; 2] {
    [0, 1].map(|axis| operand.maps[axis].occupied(plan.tiles[axis]))
}

/// The transforms of an operand's tile along every axis, in the order of a forward transform.
pub(super) fn all_legs(plan: &Spectral, operand: &Operand) -> Vec<Leg> {
    let (occupied, size) = (occupied(plan, operand), plan.sizes[2]);
    let along_time = |outer, inner| Leg { outer, size, inner, places: 0..plan.extents(operand)[2] };
    let Some(axis) = outermost_axis(plan) else { return vec![along_time(1, 1)] };
    let (places, inner) = (occupied[axis].clone(), occupied[axis].len());
    let outermost = Leg { outer: plan.points() / plan.sizes[axis], size: plan.sizes[axis], inner: 1, places };
    if axis == 1 || plan.sizes[1] == 1 {
        return vec![along_time(1, inner), outermost];
    }
    let middle = Leg { outer: 1, size: plan.sizes[1], inner: size * inner, places: occupied[1].clone() };
    vec![along_time(middle.places.len(), inner), middle, outermost]
}

impl Method {
    /// Whether [`Filter`](Self::Filter) can run `plan`.
    pub(super) fn filters(plan: &Spectral) -> bool {
        plan.whole().depth == 1 && outermost_axis(plan).is_none() && plan.points() <= WorkgroupFft::MAX_SIZE
    }

    /// The transforms of the first source, the second and the target that are kernels of their own.
    pub(super) fn legs(&self, plan: &Spectral) -> [Vec<Leg>; 3] {
        let mut legs = plan.operands().map(|operand| all_legs(plan, operand));
        match self {
            Self::Filter => [0, 2].into_iter().for_each(|operand| legs[operand].clear()),
            Self::FusedAxis(_) => legs.iter_mut().for_each(|legs| legs.truncate(legs.len() - 1)),
            Self::Mix => {}
        }
        legs
    }

    /// The complex values in each scratch tensor: those of the three operands, and those between passes.
    pub(super) fn scratch_points(&self, plan: &Spectral, blocks: &Blocks) -> [u64; 4] {
        let (legs, mut tiles) = (self.legs(plan), blocks.spectra());
        tiles[1] *= u64::from(!plan.keeps_second);
        let points = [0, 1, 2].map(|operand| tiles[operand].saturating_mul(stored_points(&legs[operand]) as u64));
        let between = legs.iter().zip(points).filter(|(legs, _)| trips(legs) > 1).map(|(_, points)| points).max();
        [points[0], points[1], points[2], between.unwrap_or(0)]
    }
}

/// The complex values of a tile after `legs`. No earlier leg leaves more.
pub(super) fn stored_points(legs: &[Leg]) -> usize {
    legs.last().map_or(0, |leg| leg.lines() * leg.size)
}

/// The passes through memory of `legs`.
pub(super) fn trips(legs: &[Leg]) -> usize {
    legs.iter().map(|leg| leg.passes().len()).sum()
}

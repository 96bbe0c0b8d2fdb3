//! What FFT convolution costs on a GPU, in multiply-adds.

use descant_core::conv::plan::{Blocks, Spectral, SpectralCosts};
use descant_shaders::{FusedAxis, Mix, Variants};

use super::schedule::{Leg, Method, all_legs, outermost_axis, stored_points, trips};
use crate::Context;
use crate::conv::costs::{BYTE, DISPATCH, LOAD};
use crate::fft::passes::most_table_points;
use crate::work::MAX_TURNS;

/// The cost of moving a complex value to or from memory.
const POINT: f64 = 8.0 * BYTE;
/// The cost of reading a float from workgroup memory.
const SHARED_LOAD: f64 = 2.0;
/// The most terms that a fused kernel sums. It takes them in turn, so longer sums would leave too few workgroups.
const MOST_FUSED_TERMS: usize = 32;

pub(in crate::conv) struct GpuSpectralCosts {
    binding_floats: u64,
    variants: Variants,
}

impl GpuSpectralCosts {
    pub(in crate::conv) fn new(context: &Context) -> Self {
        Self { binding_floats: context.binding_floats() as u64, variants: *context.variants() }
    }

    /// The cheapest way to form the product of `plan`.
    pub(super) fn method(&self, plan: &Spectral) -> Method {
        if Method::filters(plan) {
            return Method::Filter;
        }
        let whole = plan.whole();
        outermost_axis(plan)
            .filter(|_| whole.depth <= MOST_FUSED_TERMS)
            .and_then(|axis| FusedAxis::new(plan.sizes[axis], [whole.rows, whole.columns, whole.depth], &self.variants))
            .map(Method::FusedAxis)
            .filter(|fused| self.cost_by(fused, plan, &whole) < self.cost_by(&Method::Mix, plan, &whole))
            .unwrap_or(Method::Mix)
    }

    fn cost_by(&self, method: &Method, plan: &Spectral, blocks: &Blocks) -> f64 {
        let (whole, legs) = (plan.whole(), method.legs(plan));
        let runs = [
            whole.groups.div_ceil(blocks.groups),
            whole.rows.div_ceil(blocks.rows),
            whole.columns.div_ceil(blocks.columns),
            whole.depth.div_ceil(blocks.depth),
        ];
        let runs: f64 = runs.iter().map(|&count| count as f64).product();
        let of_operand = |operand: usize| {
            let (legs, stored) = (&legs[operand], whole.spectra()[operand] as f64);
            plan.transforms(blocks)[operand] * legs.iter().map(leg_cost).sum::<f64>()
                + stored * stored_points(legs) as f64 * POINT
                + runs * trips(legs) as f64 * DISPATCH
        };
        (0..3).map(of_operand).sum::<f64>() + self.product(method, plan, blocks) + runs * DISPATCH
    }

    /// The cost of the kernel that forms the product, apart from moving stored spectra once.
    fn product(&self, method: &Method, plan: &Spectral, blocks: &Blocks) -> f64 {
        let (whole, points) = (plan.whole(), plan.points() as f64);
        let targets = whole.spectra()[2] as f64;
        let terms = targets * whole.depth as f64 * points;
        match method {
            Method::Filter => {
                let places = [&plan.first, &plan.target].map(|operand| all_legs(plan, operand)[0].places.len() as f64);
                targets * (POINT * (places[0] + places[1]) + 2.0 * arithmetic(plan.points()))
                    + terms * (4.0 + 2.0 * LOAD)
            }
            Method::FusedAxis(fused) => {
                let size = outermost_axis(plan).map_or(1, |axis| plan.sizes[axis]);
                let lines = fused.transforms([whole.rows, whole.columns, whole.depth]) as f64 * whole.groups as f64;
                let [rows, columns] = fused.tile();
                let loads = terms * 2.0 * LOAD * (1.0 / rows as f64 + 1.0 / columns as f64);
                lines * points / size as f64 * arithmetic(size) + loads + terms * (4.0 + 4.0 * SHARED_LOAD)
            }
            Method::Mix => {
                let tile = Mix::new(blocks.rows, blocks.columns, plan.points(), &self.variants).tile();
                terms * (5.0 + 2.0 * LOAD * (1.0 / tile[0] as f64 + 1.0 / tile[1] as f64))
            }
        }
    }
}

/// The arithmetic and the exchanges of one line's transform. Odd radices leave some lanes idle.
fn arithmetic(size: usize) -> f64 {
    5.0 * size as f64 * (size as f64).log2() * if size.is_power_of_two() { 1.0 } else { 1.25 }
}

fn leg_cost(leg: &Leg) -> f64 {
    let moved = leg.places.len() + (2 * leg.passes().len() - 1) * leg.size;
    leg.lines() as f64 * (POINT * moved as f64 + arithmetic(leg.size))
}

impl SpectralCosts for GpuSpectralCosts {
    fn good_size(&self, _: usize, len: usize) -> usize {
        // Each size is a kernel to compile, so there are only eight in an octave.
        let sizes = [1, 3, 5, 7, 9, 15, 35, 135].map(|odd: usize| odd * len.div_ceil(odd).next_power_of_two());
        sizes.into_iter().fold(usize::MAX, usize::min)
    }

    fn folds_outer_axes(&self) -> bool {
        false
    }

    fn cost(&self, plan: &Spectral, blocks: &Blocks) -> f64 {
        self.cost_by(&self.method(plan), plan, blocks)
    }

    fn scratch_bytes(&self, plan: &Spectral, blocks: &Blocks) -> u64 {
        let method = self.method(plan);
        let scratch = method.scratch_points(plan, blocks);
        let kept_tiles = plan.whole().spectra()[1] * u64::from(plan.keeps_second);
        let kept = kept_tiles.saturating_mul(stored_points(&method.legs(plan)[1]) as u64);
        let legs = plan.operands().into_iter().flat_map(|operand| all_legs(plan, operand));
        let tables = legs.map(|leg| most_table_points(leg.size, leg.inner > 1) as u64);
        // A filter has no scratch to bound its block, so the block is bounded here to keep its dispatch short.
        let fits = scratch.into_iter().chain([kept]).chain(tables).all(|points| points <= self.binding_floats / 2)
            && blocks.spectra()[2].saturating_mul(plan.points() as u64) <= 1 << 26;
        if fits && blocks.depth <= MAX_TURNS { 8 * scratch.iter().sum::<u64>() } else { u64::MAX }
    }

    fn preferred_bytes(&self) -> u64 {
        128 << 20
    }
}

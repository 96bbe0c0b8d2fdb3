//! What FFT convolution costs on a GPU, in multiply-adds.

use descant_core::conv::plan::{Blocks, Spectral, SpectralCosts};
use descant_shaders::{Mix, Variants};

use super::{is_fused, scratch_spectra, trips};
use crate::Context;
use crate::conv::costs::{BYTE, DISPATCH, LOAD};
use crate::work::MAX_TURNS;

pub(in crate::conv) struct GpuSpectralCosts {
    binding_floats: u64,
    variants: Variants,
}

impl GpuSpectralCosts {
    pub(in crate::conv) fn new(context: &Context) -> Self {
        Self { binding_floats: context.binding_floats() as u64, variants: *context.variants() }
    }
}

impl SpectralCosts for GpuSpectralCosts {
    fn good_size(&self, len: usize) -> usize {
        len.next_power_of_two()
    }

    fn transform(&self, sizes: [usize; 3], _: [usize; 3]) -> f64 {
        let points = sizes.iter().product::<usize>() as f64;
        points * (16.0 * BYTE * trips(sizes) as f64 + 5.0 * points.log2())
    }

    fn product(&self, plan: &Spectral, blocks: &Blocks) -> f64 {
        let (whole, points) = (plan.whole(), plan.points() as f64);
        let [first, second, target] = whole.spectra().map(|count| count as f64 * points);
        let runs = [
            whole.groups.div_ceil(blocks.groups),
            whole.rows.div_ceil(blocks.rows),
            whole.columns.div_ceil(blocks.columns),
            whole.depth.div_ceil(blocks.depth),
        ];
        let runs: f64 = runs.iter().map(|&count| count as f64).product();
        if is_fused(plan) {
            // The transforms were priced as trips of their own, but they share one.
            return 2.0 * DISPATCH * runs - 8.0 * BYTE * (first + target);
        }
        let [rows, columns] =
            Mix::new(blocks.rows, blocks.columns, plan.points(), &self.variants).tile().map(|count| count as f64);
        let terms = target * whole.depth as f64 * (5.0 + 2.0 * LOAD * (1.0 / rows + 1.0 / columns));
        terms + 8.0 * BYTE * (first + second + target) + DISPATCH * runs * (1 + 3 * trips(plan.sizes)) as f64
    }

    fn scratch_bytes(&self, plan: &Spectral, blocks: &Blocks) -> u64 {
        let floats = |spectra: u64| spectra.saturating_mul(2 * plan.points() as u64);
        let (scratch, kept) = (
            scratch_spectra(plan, blocks).map(floats),
            if plan.keeps_second { floats(plan.whole().spectra()[1]) } else { 0 },
        );
        // A fused block has no scratch to bound it, so it is bounded here to keep its dispatch short.
        let fits = scratch.iter().chain([&kept]).all(|&len| len <= self.binding_floats)
            && floats(blocks.spectra()[2]) <= 1 << 27;
        if fits && blocks.depth <= MAX_TURNS { 4 * scratch.iter().sum::<u64>() } else { u64::MAX }
    }

    fn preferred_bytes(&self) -> u64 {
        128 << 20
    }
}

//! The cost model by which `Auto` chooses on a GPU, in multiply-adds. It counts work, and the tuner fits the
//! balance between direct and FFT convolution to a device.

use descant_core::conv::plan::{Blocks, Gather, Pass, Spectral, SpectralCosts, Target};
use descant_core::conv::{Algorithm, ConvSpec};
use descant_shaders::{Knob, Mix, Product, RowTile, Variants};

use super::direct::row_tile;
use super::spectral::{is_fused, scratch_spectra, trips};
use crate::Context;
use crate::work::MAX_TURNS;

/// The multiply-adds that a desktop GPU does while it moves a byte of its memory.
const BYTE: f64 = 8.0;
/// And while it loads a float from a cache.
const LOAD: f64 = 8.0;
/// And while it starts a dispatch and drains it.
const DISPATCH: f64 = 3e7;
/// What each of Winograd's multiplies costs over a plain one, as fewer of them share a load and staging transforms.
const WINOGRAD: f64 = 1.4;

pub(super) struct GpuCosts {
    binding_floats: u64,
    variants: Variants,
    pass: Pass,
    asks_for_winograd: bool,
}

impl GpuCosts {
    pub(super) fn new(context: &Context, spec: &ConvSpec, pass: Pass) -> Self {
        Self {
            binding_floats: context.binding_floats() as u64,
            variants: *context.variants(),
            pass,
            asks_for_winograd: *spec == spec.with_algorithm(Algorithm::Winograd),
        }
    }

    fn gather_cost(&self, gather: &Gather, winograd: bool) -> Option<f64> {
        // With few channels, too few multiplies share each transform.
        let repays = self.variants[Knob::Winograd] > 0 && gather.sources >= 8 && gather.targets >= 16;
        if winograd && !repays && !self.asks_for_winograd {
            return None;
        }
        let (time, tile) = (gather.time, row_tile(gather));
        let winograd = winograd && self.pass != Pass::WeightGradient;
        let kernel = Product::new(tile, gather.sources, gather.targets, winograd, &self.variants);
        let [targets, _, _] = kernel.block();
        let padded = |count: usize, multiple: usize| count.next_multiple_of(multiple) as f64 / count.max(1) as f64;
        let waste =
            padded(gather.targets, targets) * padded(time.count, RowTile::SEGMENT) * padded(time.taps, tile.taps());
        let plain = RowTile::SEGMENT * tile.taps();
        let arithmetic = 1.2 * kernel.multiplies() as f64 / plain as f64 * if winograd { WINOGRAD } else { 1.0 };
        let loads = (RowTile::SEGMENT + tile.taps()) as f64 / (plain * targets) as f64;
        let results = (gather.batch * gather.groups * gather.rows.rows()[1] * time.count) as f64;
        let bytes = 4.0 * results * (gather.sources + gather.targets) as f64;
        let cost = gather.multiplies() * waste * (arithmetic + 2.0 * LOAD * loads) + bytes * BYTE + DISPATCH;
        Some(cost * self.variants[Knob::DirectCost] as f64 / 100.0)
    }
}

impl Target for GpuCosts {
    fn direct_cost(&self, _: &ConvSpec, _: Pass, gathers: &[Gather], winograd: bool) -> Option<f64> {
        gathers.iter().map(|gather| self.gather_cost(gather, winograd)).sum()
    }

    fn spectral_costs(&self) -> &dyn SpectralCosts {
        self
    }
}

impl SpectralCosts for GpuCosts {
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

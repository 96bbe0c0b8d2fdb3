//! The cost model by which `Auto` chooses on a GPU, in multiply-adds. It counts work, and the tuner fits the
//! balance between direct and FFT convolution to a device.

use descant_core::conv::plan::{Gather, Pass, SpectralCosts, Target};
use descant_core::conv::{Algorithm, ConvSpec};
use descant_shaders::{Knob, RowTile, Variants};

use super::direct::product_kernel;
use super::spectral::GpuSpectralCosts;
use crate::Context;

/// The multiply-adds that a desktop GPU does while it moves a byte of its memory.
pub(super) const BYTE: f64 = 8.0;
/// And while it loads a float from a cache.
pub(super) const LOAD: f64 = 8.0;
/// And while it starts a dispatch and drains it.
pub(super) const DISPATCH: f64 = 3e7;
/// The instructions for each of Winograd's multiplies over those for a plain one, by `scripts/kernel-stats`.
const WINOGRAD: f64 = 1.5;

pub(super) struct GpuCosts {
    spectral: GpuSpectralCosts,
    variants: Variants,
    pass: Pass,
    asks_for_winograd: bool,
}

impl GpuCosts {
    pub(super) fn new(context: &Context, spec: &ConvSpec, pass: Pass) -> Self {
        Self {
            spectral: GpuSpectralCosts::new(context),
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
        let winograd = winograd && self.pass != Pass::WeightGradient;
        let kernel = product_kernel(gather, winograd, &self.variants);
        let (time, tile) = (gather.time, kernel.tile);
        let [targets, _, _] = kernel.block();
        let padded = |count: usize, multiple: usize| count.next_multiple_of(multiple) as f64 / count.max(1) as f64;
        let results = RowTile::SEGMENT * kernel.row_segments(time.count);
        let waste = padded(gather.targets, targets) * padded(time.count, results) * padded(time.taps, tile.taps());
        let plain = RowTile::SEGMENT * tile.taps();
        let arithmetic = 1.2 * kernel.multiplies() as f64 / plain as f64 * if winograd { WINOGRAD } else { 1.0 };
        let loads = (RowTile::SEGMENT + tile.taps()) as f64 / (plain * targets) as f64;
        let results = (gather.batch * gather.groups * gather.rows.rows()[1] * time.count) as f64;
        let bytes = 4.0 * results * (gather.sources + gather.targets) as f64;
        // One dispatch packs the weights or adds up the parts, and one multiplies.
        let cost = gather.multiplies() * waste * (arithmetic + 2.0 * LOAD * loads) + bytes * BYTE + 2.0 * DISPATCH;
        Some(cost * self.variants[Knob::DirectCost] as f64 / 100.0)
    }
}

impl Target for GpuCosts {
    fn direct_cost(&self, _: &ConvSpec, _: Pass, gathers: &[Gather], winograd: bool) -> Option<f64> {
        gathers.iter().map(|gather| self.gather_cost(gather, winograd)).sum()
    }

    fn spectral_costs(&self) -> &dyn SpectralCosts {
        &self.spectral
    }
}

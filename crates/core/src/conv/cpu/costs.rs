//! The cost model by which `Auto` chooses, in cycles of one core. The prices are fitted to the times of each
//! algorithm on the shapes of `descant-bench sweep` and `benches/peers/everyday.py`.

use fearless_simd::Level;

use super::across;
use super::along::{Product, register_tile};
use super::spectral::{is_fused, scratch_lens, task_shape};
use crate::conv::ConvSpec;
use crate::conv::plan::{Blocks, Gather, Pass, RowMap, Spectral, SpectralCosts, Target};

pub(super) struct CpuCosts {
    lanes: usize,
}

impl CpuCosts {
    pub(super) fn new(level: Level) -> Self {
        Self { lanes: crate::simd::lanes(level) }
    }

    /// The cost of a direct pass, and the plan if it is cheaper with lanes across channels.
    pub(super) fn direct(
        &self,
        spec: &ConvSpec,
        pass: Pass,
        gathers: &[Gather],
        winograd: bool,
    ) -> (f64, Option<across::Plan>) {
        let along = gathers.iter().map(|gather| self.gather_cost(gather, pass == Pass::WeightGradient, winograd)).sum();
        match (!winograd).then(|| across::Plan::cheapest(spec, pass, self.lanes)).flatten() {
            Some((cost, plan)) if cost < along => (cost, Some(plan)),
            _ => (along, None),
        }
    }

    fn gather_cost(&self, gather: &Gather, is_weights: bool, winograd: bool) -> f64 {
        let [tile, tile_vectors] = register_tile(gather.targets, self.lanes).map(|count| count as f64);
        let layout = Product::layout(gather.clone(), winograd, self.lanes);
        let [vectors, row_vectors] = [layout.columns, layout.row_len()].map(|floats| floats as f64 / self.lanes as f64);
        let [points, steps, entries, targets, width] =
            [layout.points(), layout.steps(), layout.entries(), gather.targets, layout.width()]
                .map(|count| count as f64);
        let (tiles, segments) = ((targets / tile).ceil(), layout.segments_per_strip());
        // Under a stride, neighbouring rows fill different slots, and a strip multiplies all that any of its rows does.
        let (density, is_regular) = (gather.rows.density(), matches!(gather.rows, RowMap::Regular { .. }));
        let filled = if is_regular { (density * segments).min(1.0) } else { density };

        // Two multiply-adds or two loads a cycle, and a shifted load counts double.
        let loads = tile + tile_vectors * if winograd { 1.0 } else { 2.2 };
        let step = (tile * tile_vectors).max(loads) / 2.0 + 0.5;
        let multiplying =
            steps * filled * points * tiles * vectors / tile_vectors * step * if is_weights { 1.25 } else { 1.07 };
        let transform = if winograd { points * vectors * if is_weights { 5.2 } else { 4.0 } } else { 0.0 };
        let one_by_one = |step: usize, most_in_vectors: usize| if step > most_in_vectors { 1.7 * width } else { 0.0 };
        // Up to 16 channels share the work of finding a row.
        let finding = 7.0 + 63.0 / gather.sources.min(16) as f64;
        let each_row = 9.0 * row_vectors
            + finding * segments
            + transform
            + one_by_one(gather.time.stride, if gather.time.count < 3 * self.lanes { 1 } else { 2 });
        let gathering = entries * filled * (targets / 256.0).ceil() * each_row;
        let storing = 17.0 * width / self.lanes as f64
            + 24.0 * segments
            + transform
            + 1.4 * one_by_one(gather.time.target_step, 1);
        // Weights are gathered one by one, which Winograd's points share until they outgrow the cache.
        let packing = if !winograd || points * steps * targets > 2e6 { 8.0 } else { 3.5 };
        let strip = multiplying + gathering + targets * storing + 550.0;
        gather.groups as f64 * (layout.strips() as f64 * strip + packing * points * steps * targets)
    }
}

impl Target for CpuCosts {
    fn direct_cost(&self, spec: &ConvSpec, pass: Pass, gathers: &[Gather], winograd: bool) -> Option<f64> {
        Some(self.direct(spec, pass, gathers, winograd).0)
    }

    fn spectral_costs(&self) -> &dyn SpectralCosts {
        self
    }
}

impl CpuCosts {
    /// The cost of loading and transforming one folded tile whose values lie within `extents`, or of the reverse.
    fn transform(&self, sizes: [usize; 3], extents: [usize; 3]) -> f64 {
        let width = 8.0 / self.lanes.min(8) as f64;
        let line = |size: usize| {
            let awkward = if size.is_power_of_two() { 1.0 } else { 1.1 };
            let uncached = 1.0 + 0.12 * (size as f64 / 2048.0).log2().max(0.0);
            size as f64 * (size as f64).log2() * 0.27 * width * awkward * uncached + 15.0
        };
        let [depth, height, length] = sizes;
        let (rows, points) = ((extents[0] * extents[1]) as f64, (depth * height * length) as f64);
        let across = |size: usize, matrices: usize, columns: usize| {
            let vectors = (matrices * columns.div_ceil(self.lanes) * size) as f64;
            let cut_short = if columns.is_multiple_of(self.lanes) { 0.0 } else { 20.0 * (matrices * size) as f64 };
            if size > 1 { vectors * (1.3 * (size as f64).log2() + 7.0) + cut_short } else { 0.0 }
        };
        let uncached = 1.0 + 0.2 * (points / 32_768.0).log2().max(0.0);
        let moving = rows * (0.35 * extents[2] as f64 + 110.0) + 0.3 * points + 200.0;
        1.48 * (rows * line(length) + across(height, extents[0], length) + across(depth, 1, height * length) + moving)
            * uncached
    }

    /// The cost of the product of the spectra, and the overhead of running it in such blocks.
    fn product(&self, plan: &Spectral, blocks: &Blocks) -> f64 {
        let (whole, [rows, columns]) = (plan.whole(), task_shape(plan, blocks));
        let terms = whole.spectra()[2] as f64 * whole.depth as f64 * plan.points() as f64;
        // A task streams its rows and columns of spectra from the last cache, or from memory.
        let [first, second, _] = scratch_lens(plan, blocks);
        let bytes_per_cycle = if first + second < 4 << 20 { 24.0 } else { 10.0 };
        let streaming = 8.0 / bytes_per_cycle * (1.0 / rows as f64 + 1.0 / columns as f64);
        // Shared spectra are scattered to another core's cache and back.
        let stored =
            whole.spectra()[1] * u64::from(!plan.keeps_second) + whole.spectra()[0] * u64::from(!is_fused(plan));
        // Tiles that are spread or flipped are moved a value at a time.
        let operands = plan.operands().into_iter().zip(whole.spectra());
        let slow = operands.filter(|(operand, _)| operand.maps[2].spread > 1 || operand.maps[2].flipped);
        let values =
            slow.map(|(operand, count)| operand.maps.iter().fold(count as f64, |all, map| all * map.extent as f64));
        terms * (3.2 / self.lanes as f64 + 1.34 * streaming)
            + 1.6 * stored as f64 * plan.points() as f64
            + 4.7 * values.sum::<f64>()
    }
}

impl SpectralCosts for CpuCosts {
    fn good_size(&self, axis: usize, len: usize) -> usize {
        // rustfft, which transforms the last axis, is fastest on a multiple of 8 with no large factor.
        let multiple = if axis == 2 { 8 } else { 4 };
        let odd_parts = [1, 3, 5, 7, 9, 27];
        let size = |odd: usize| odd * len.div_ceil(odd).next_power_of_two().max(multiple);
        if len <= 4 { len.next_power_of_two() } else { odd_parts.into_iter().map(size).min().unwrap_or(len) }
    }

    fn folds_outer_axes(&self) -> bool {
        true
    }

    fn cost(&self, plan: &Spectral, blocks: &Blocks) -> f64 {
        let each = plan.operands().map(|operand| self.transform(plan.sizes, plan.extents(operand)));
        let transforms: f64 = plan.transforms(blocks).into_iter().zip(each).map(|(count, each)| count * each).sum();
        transforms + self.product(plan, blocks)
    }

    fn scratch_bytes(&self, plan: &Spectral, blocks: &Blocks) -> u64 {
        let [first, second, each_thread] = scratch_lens(plan, blocks);
        first.saturating_add(second).saturating_add(each_thread.saturating_mul(2)).saturating_mul(4)
    }

    fn preferred_bytes(&self) -> u64 {
        4 << 20
    }
}

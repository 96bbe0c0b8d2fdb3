//! The forward pass and the input gradient of a direct convolution.

use descant_core::conv::plan::{Gather, TimeMap};
use descant_shaders::{Kernel, Product, Variants};

use super::table::Table;
use super::{LEAST_WORKGROUPS, MAX_WORKGROUP_COST, gather_params, item_lens, row_tile, weight_params};
use crate::conv::step::Call;
use crate::params::params;
use crate::rows::Finish;
use crate::tensor::{View, runs};
use crate::work::{Builder, Launch, MAX_TURNS, pieces};
use crate::{Context, GpuTensor, Result};

pub(in crate::conv) struct DirectProduct {
    phases: Vec<Phase>,
    table: Option<Table>,
    /// The parts into which the source channels are split, where whole sums would give too few workgroups.
    parts: usize,
    /// Fixed weights, already packed.
    pub(in crate::conv) kept: Option<GpuTensor>,
}

/// One product. Only the input gradient of a stride along time has several.
struct Phase {
    gather: Gather,
    kernel: Product,
    /// The runs of taps of each slot, and the stages that cover the source channels.
    runs: usize,
    stages: usize,
}

/// The kernel that multiplies `gather`.
pub(in crate::conv) fn product_kernel(gather: &Gather, winograd: bool, variants: &Variants) -> Product {
    let (tile, channels, _) = row_tile(gather);
    Product::new(tile, channels, gather.targets, winograd, variants)
}

impl Phase {
    fn new(gather: Gather, winograd: bool, variants: &Variants) -> Self {
        let (_, channels, runs) = row_tile(&gather);
        let kernel = product_kernel(&gather, winograd, variants);
        Self { stages: channels.div_ceil(kernel.block()[2]), gather, kernel, runs }
    }

    /// The tiles of target channels in all groups.
    fn tiles(&self) -> usize {
        self.gather.groups * self.gather.targets.div_ceil(self.kernel.block()[0])
    }

    /// The workgroups of each part for so many batch `items`. With `listed` rows, a workgroup keeps to one row.
    fn workgroups(&self, items: usize, listed: bool) -> usize {
        let (rows, at_once) = (self.gather.rows.rows()[1], self.kernel.block()[1]);
        let segments = items * self.kernel.row_segments(self.gather.time.count);
        self.tiles() * if listed { rows * segments.div_ceil(at_once) } else { (rows * segments).div_ceil(at_once) }
    }

    /// The multiply-adds of one workgroup in one stage.
    fn stage_cost(&self) -> usize {
        self.kernel.block().iter().product::<usize>() * self.kernel.multiplies()
    }

    fn weight_blocks(&self) -> usize {
        self.tiles() * self.gather.rows.slots() * self.runs * self.stages
    }

    /// The floats of its packed weights. A phase with no taps still binds a quad.
    fn packed_len(&self) -> usize {
        self.weight_blocks().saturating_mul(self.kernel.layout.block_len()).max(4)
    }

    fn pack_weights(&self, builder: &mut Builder, weight: View, packed: View) {
        let Gather { sources, targets, time: TimeMap { taps, first_tap, tap_step, .. }, .. } = self.gather;
        let count = self.weight_blocks() * self.kernel.layout.block_pairs();
        let shared = weight_params(&self.gather).with(params!(
            count,
            sources,
            targets,
            slots = self.gather.rows.slots(),
            taps,
            first_tap,
            tap_step
        ));
        builder.moves(&[self.gather.weight_len(), self.packed_len()]);
        for written in packed.windows(0..self.packed_len()) {
            for (index, read) in weight.windows(0..self.gather.weight_len()).into_iter().enumerate() {
                let params = shared.clone().with(read.params("weight", 1)).with(written.params("result", 1));
                let launch = Launch {
                    kernel: Kernel::PackWeights(self.kernel.layout),
                    params: params.with(params!(accumulate = index > 0)),
                    workgroups: count.div_ceil(256),
                    cost: count as f64,
                };
                builder.push(&launch, vec![read.binding, written.binding.clone()]);
            }
        }
    }
}

impl DirectProduct {
    pub(in crate::conv) fn new(
        context: &Context,
        gathers: Vec<Gather>,
        winograd: bool,
        fixed_weights: bool,
        budget: usize,
    ) -> Result<Self> {
        let phases: Vec<_> =
            gathers.into_iter().map(|gather| Phase::new(gather, winograd, context.variants())).collect();
        let first = &phases[0];
        let table = Table::of(context, &first.gather, first.kernel.block()[1], false)?;
        let fitting = (budget / 4).min(context.binding_floats()) / (first.gather.batch * item_lens(&first.gather)[1]);
        let parts = phases.iter().map(|phase| wanted_parts(phase, table.is_some())).max().unwrap_or(1);
        let kept = fixed_weights.then(|| GpuTensor::allocate(context, &[first.packed_len()])).transpose()?;
        Ok(Self { phases, table, parts: parts.min(fitting).max(1), kept })
    }

    fn result_len(&self) -> usize {
        let gather = &self.phases[0].gather;
        gather.batch * item_lens(gather)[1]
    }

    pub(in crate::conv) fn scratch_lens(&self) -> Vec<usize> {
        (self.parts > 1).then(|| self.parts * self.result_len()).into_iter().collect()
    }

    pub(in crate::conv) fn keep_weights(&self, builder: &mut Builder, weight: View) {
        if let Some(kept) = &self.kept {
            self.phases[0].pack_weights(builder, weight, kept.view());
        }
    }

    /// The floats that [`emit`](Self::emit) needs for packed weights.
    fn packed_len(&self) -> usize {
        self.phases.iter().map(Phase::packed_len).max().unwrap_or(0)
    }

    pub(in crate::conv) fn emit(
        &self,
        builder: &mut Builder,
        scratch: &[GpuTensor],
        call: Call,
        target: View,
    ) -> Result<()> {
        let packed = self.kept.clone().map_or_else(|| builder.rearranged_weights(self.packed_len()), Ok)?;
        let partial = scratch.first().map(GpuTensor::view);
        // The activation needs whole sums.
        let slope = if partial.is_some() { 1.0 } else { call.slope };
        for phase in &self.phases {
            if self.kept.is_none() {
                phase.pack_weights(builder, call.second, packed.view());
            }
            self.multiply(builder, phase, Call { second: packed.view(), slope, ..call }, partial.unwrap_or(target))?;
        }
        let Some(partial) = partial else { return Ok(()) };
        builder.add_parts(partial, [self.parts, self.result_len()], Finish::Activate(call.slope), target, false)
    }

    /// Launches one phase. The second source of `call` is its packed weights.
    fn multiply(&self, builder: &mut Builder, phase: &Phase, call: Call, target: View) -> Result<()> {
        let &Phase { ref gather, mut kernel, runs: tap_runs, stages } = phase;
        let TimeMap { target_len, target_start, target_step, .. } = gather.time;
        let [source_item, target_item] = item_lens(gather);
        let [source_width, target_width] = kernel.tile.widths();
        let result_len = self.result_len();
        builder.moves(&[gather.batch * source_item, phase.packed_len(), self.parts * result_len / target_step]);

        let mut constants = vec![builder.optional("the length of bias", call.bias)?];
        let (mut slots, mut mean_slots) = (gather.rows.slots(), gather.rows.slots() as f64);
        if let Some(table) = &self.table {
            constants.extend([(&table.buffer).into(), builder.optional("the length of mix", call.mix)?]);
            (slots, mean_slots, kernel.tile.terms) = (table.longest, table.mean_len, table.terms);
        }

        // Each dispatch adds a range of steps and of stages to the results.
        let part_stages = stages.div_ceil(self.parts);
        let most_turns = (MAX_WORKGROUP_COST / phase.stage_cost()).min(MAX_TURNS / 2);
        let turns: Vec<_> = even_pieces(slots * tap_runs, most_turns / part_stages)
            .flat_map(|steps| even_pieces(part_stages, most_turns).map(move |stages| (steps.clone(), stages)))
            .collect();
        let weights = call.second.windows(0..phase.packed_len());
        let shared = gather_params(gather, &kernel.tile)
            .with(params!(target_len, target_start, target_step, mixed = call.mix.is_some()))
            .with(params!(parts = self.parts, part_stages, part_cells = result_len / target_width));

        for items in runs(gather.batch, &[(call.first, source_item), (target, target_item)]) {
            let reads = call.first.windows(items.start * source_item..items.end * source_item);
            kernel.tile.windowed = reads.len() * weights.len() > 1;
            let workgroups = self.parts * phase.workgroups(items.len(), self.table.is_some());
            let terms: Vec<_> = reads
                .iter()
                .flat_map(|read| weights.iter().map(move |weight| (read, weight)))
                .flat_map(|windows| turns.iter().map(move |turns| (windows, turns)))
                .collect();
            for written in target.windows(items.start * target_item..items.end * target_item) {
                for (index, ((read, weight), (steps, own_stages))) in terms.iter().enumerate() {
                    let last = index + 1 == terms.len();
                    let params = shared
                        .clone()
                        .with(read.params("source", source_width))
                        .with(weight.params("weight", 4))
                        .with(written.params("result", target_width))
                        .with(params!(
                            first_item = items.start,
                            items = items.len(),
                            first_step = steps.start,
                            end_step = steps.end,
                            first_stage = own_stages.start,
                            end_stage = own_stages.end,
                            accumulate = index > 0,
                            biased = last && call.bias.is_some(),
                            slope = if last { call.slope } else { 1.0 },
                        ));
                    // Lists differ in length, and the last part may have fewer stages than the others.
                    let busy = mean_slots / slots.max(1) as f64 * stages as f64 / (self.parts * part_stages) as f64;
                    let cost = (phase.stage_cost() * steps.len() * own_stages.len()) as f64 * busy;
                    let windows = [read, weight, &&written].map(|window| window.binding.clone());
                    let launch = Launch { kernel: Kernel::Product(kernel), params, workgroups, cost };
                    builder.push_in_pieces(launch, &[&windows[..], &constants].concat());
                }
            }
        }
        Ok(())
    }
}

/// The parts that would give `phase` enough workgroups, as far as each is worth storing and adding up.
fn wanted_parts(phase: &Phase, listed: bool) -> usize {
    /// The multiply-adds of a part for each of its results, below which adding the parts up would take a large share.
    const LEAST_TERMS: usize = 128;
    let [targets, segments, _] = phase.kernel.block();
    let stage_terms = phase.stage_cost() * phase.gather.rows.slots() * phase.runs / (targets * segments * 8);
    let filling = LEAST_WORKGROUPS.div_ceil(phase.workgroups(phase.gather.batch, listed));
    let part_stages = (phase.stages / filling).max(LEAST_TERMS.div_ceil(stage_terms.max(1)));
    phase.stages.div_ceil(part_stages)
}

/// `0..count` in ranges of about the same length, and of at most `most`.
fn even_pieces(count: usize, most: usize) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
    pieces(count, count.div_ceil(count.div_ceil(most.max(1)).max(1)))
}

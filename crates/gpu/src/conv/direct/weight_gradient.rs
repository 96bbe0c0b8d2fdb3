//! The weight gradient of a direct convolution.

use descant_core::conv::plan::Gather;
use descant_shaders::{Kernel, RowTile, WeightGradient};

use super::table::Table;
use super::{LEAST_WORKGROUPS, MAX_WORKGROUP_COST, gather_params, item_lens, row_tile, weight_params};
use crate::conv::step::Call;
use crate::params::params;
use crate::rows::Finish;
use crate::tensor::{View, runs};
use crate::work::{Builder, Launch, MAX_TURNS, pieces};
use crate::{Context, GpuTensor, Result};

pub(in crate::conv) struct DirectGradient {
    gather: Gather,
    kernel: WeightGradient,
    table: Option<Table>,
    /// The workgroups that share each part.
    tiles: usize,
    /// The partial results, each of which sums some of the batch.
    parts: usize,
}

impl DirectGradient {
    pub(in crate::conv) fn new(context: &Context, gather: Gather, budget: usize) -> Result<Self> {
        let (tile, channels, tap_runs) = row_tile(&gather);
        let mut kernel = WeightGradient::new(tile, channels, gather.targets, context.variants());
        let [outputs, inputs, segments] = kernel.block();
        let table = Table::of(context, &gather, segments, true)?;
        kernel.tile.terms = table.as_ref().map_or(0, |table| table.terms);

        let channel_tiles = gather.targets.div_ceil(outputs) * channels.div_ceil(inputs);
        let tiles = gather.groups * channel_tiles * gather.rows.slots() * tap_runs;
        let strips = gather.batch * gather.rows.rows()[1] * kernel.row_strips(gather.time.count);
        let fitting = (budget / 4).min(context.binding_floats()).min(1 << 23) / gather.weight_len();
        // Writing a part's sums costs about as much as a stage, so each part has several.
        let worthwhile = strips.div_ceil(4 * kernel.strips());
        let parts = LEAST_WORKGROUPS.div_ceil(tiles).min(fitting).min(worthwhile).max(1);
        Ok(Self { gather, kernel, table, tiles, parts })
    }

    pub(in crate::conv) fn scratch_lens(&self) -> Vec<usize> {
        (self.parts > 1).then(|| self.parts * self.gather.weight_len()).into_iter().collect()
    }

    pub(in crate::conv) fn emit(
        &self,
        builder: &mut Builder,
        scratch: &[GpuTensor],
        call: Call,
        target: View,
    ) -> Result<()> {
        let Some(partial) = scratch.first() else {
            self.sum_parts(builder, call, target);
            return Ok(());
        };
        self.sum_parts(builder, Call { accumulate: false, ..call }, partial.view());
        builder.add_parts(
            partial.view(),
            [self.parts, self.gather.weight_len()],
            Finish::Plain,
            target,
            call.accumulate,
        )
    }

    /// The batch items and the strips of a row that one walk covers. Walks are long, so that few must be located, but
    /// each part has several, so that parts finish together.
    fn walk(&self, items: usize, rows: usize) -> [usize; 2] {
        let row_strips = self.kernel.row_strips(self.gather.time.count);
        let part_stages = (items * rows * row_strips).div_ceil(self.parts * self.kernel.strips());
        let longest = part_stages.div_ceil(4).clamp(1, 16);
        let through_items = (1..=longest).rfind(|len| items.is_multiple_of(*len)).unwrap_or(1);
        // A walk along a row may run past its end, which is allowed while it wastes little.
        let along_row =
            (1..=longest).rfind(|&len| 16 * row_strips.next_multiple_of(len) <= 17 * row_strips).unwrap_or(1);
        if 2 * through_items >= along_row { [through_items, 1] } else { [1, along_row] }
    }

    fn sum_parts(&self, builder: &mut Builder, call: Call, target: View) {
        let &Self { ref gather, mut kernel, parts, .. } = self;
        let ([source_item, gradient_item], weights) = (item_lens(gather), gather.weight_len());
        let [source_width, gradient_width] = kernel.tile.widths();
        let all_rows = gather.rows.rows()[1];
        let (rows, mean_rows) =
            self.table.as_ref().map_or((all_rows, all_rows as f64), |table| (table.longest, table.mean_len));
        let table: Vec<_> = self.table.iter().map(|table| (&table.buffer).into()).collect();
        let stage_cost = kernel.block().iter().product::<usize>() * kernel.tile.taps() * RowTile::SEGMENT;
        let shared =
            gather_params(gather, &kernel.tile).with(weight_params(gather)).with(params!(parts, part_cells = weights));
        builder.moves(&[gather.batch * source_item, gather.batch * gradient_item, parts * weights]);

        for written in target.windows(0..parts * weights) {
            let mut accumulate = call.accumulate;
            for items in runs(gather.batch, &[(call.first, source_item), (call.second, gradient_item)]) {
                let reads = call.first.windows(items.start * source_item..items.end * source_item);
                let gradients = call.second.windows(items.start * gradient_item..items.end * gradient_item);
                kernel.tile.windowed = reads.len() * gradients.len() > 1;
                let [walk_items, walk_strips] = self.walk(items.len(), rows);
                let walk_stages = walk_items * walk_strips;
                let walks =
                    items.len() / walk_items * rows * kernel.row_strips(gather.time.count).div_ceil(walk_strips);
                let part_rounds = walks.div_ceil(kernel.strips()) as f64 / parts as f64;
                let all_rounds = part_rounds.ceil() as usize;
                let most_rounds = (MAX_WORKGROUP_COST / stage_cost).min(MAX_TURNS / 2) / walk_stages;
                // Lists differ in length, and the last round may leave some parts idle.
                let busy = mean_rows / rows.max(1) as f64 * part_rounds / all_rounds.max(1) as f64;
                for (read, gradient) in
                    reads.iter().flat_map(|read| gradients.iter().map(move |gradient| (read, gradient)))
                {
                    for rounds in pieces(all_rounds, most_rounds) {
                        let params = shared
                            .clone()
                            .with(read.params("source", source_width))
                            .with(gradient.params("gradient", gradient_width))
                            .with(written.params("result", 1))
                            .with(params!(first_item = items.start, items = items.len(), walk_items, walk_strips))
                            .with(params!(first_round = rounds.start, end_round = rounds.end, accumulate));
                        accumulate = true;
                        let cost = (stage_cost * walk_stages * rounds.len()) as f64 * busy;
                        let windows = [read, gradient, &written].map(|window| window.binding.clone());
                        let workgroups = parts * self.tiles;
                        let launch = Launch { kernel: Kernel::WeightGradient(kernel), params, workgroups, cost };
                        builder.push_in_pieces(launch, &[&windows[..], &table].concat());
                    }
                }
            }
        }
    }
}

//! Launches the two direct kernels, which serve ordinary and harmonic convolution alike.

use descant_core::conv::PaddingMode;
use descant_core::conv::plan::{Gather, Pass, RowMap, TimeMap};
use descant_shaders::{Kernel, Product, RowTile, WeightGradient};

use super::step::Call;
use crate::params::{Params, params};
use crate::tensor::{Binding, View, runs};
use crate::work::{Builder, Launch, MAX_TURNS, SUBMIT_COST, pieces};
use crate::{Context, GpuTensor, Result};

pub(super) struct Direct {
    gathers: Vec<Gather>,
    /// A weight gradient takes no notice of it.
    winograd: bool,
    table: Option<Table>,
    /// The number of partial results, in a weight gradient.
    parts: Option<usize>,
}

/// Lists of blends: one for each target row in a product, and one for each slot in a weight gradient.
struct Table {
    buffer: wgpu::Buffer,
    /// The most rows in a blend.
    terms: usize,
    longest: usize,
    mean_len: f64,
}

impl Table {
    fn new(context: &Context, map: &RowMap, by_slot: bool) -> Result<Self> {
        let (rows, slots) = (map.rows()[1], map.slots());
        let (mut lists, mut terms, mut spare) = (vec![Vec::new(); if by_slot { slots } else { rows }], 1, None);
        for (row, slot) in (0..rows).flat_map(|row| (0..slots).map(move |slot| (row, slot))) {
            let (list, key) = if by_slot { (slot, row) } else { (row, slot) };
            let anchors = map.terms(row, slot, &mut spare).chunk_by(|a, b| a.anchor == b.anchor);
            for blend in anchors.flat_map(|terms| terms.chunks(2)) {
                let (first, second) = (blend[0], blend.get(1));
                let (other_row, other_weight) = second.map_or((first.row, 0.0), |term| (term.row, term.weight));
                lists[list].push([
                    key as u32,
                    first.row,
                    other_row,
                    first.weight.to_bits(),
                    f32::to_bits(other_weight),
                    first.anchor,
                ]);
                terms = terms.max(blend.len());
            }
        }
        let (longest, total) =
            (lists.iter().map(Vec::len).max().unwrap_or(0), lists.iter().map(Vec::len).sum::<usize>());
        Ok(Self { buffer: context.lists(&lists)?, terms, longest, mean_len: total as f64 / lists.len() as f64 })
    }
}

pub(super) fn row_tile(gather: &Gather) -> RowTile {
    let time = &gather.time;
    let mut tile = RowTile::new(time.taps, time.stride == 1 && time.dilation == 1);
    tile.padded = time.mode != PaddingMode::Zeros;
    // With few targets, loads set the pace however they are grouped.
    if tile.taps() == 1 && time.taps > 1 && gather.sources < 8 && gather.targets >= 8 {
        tile.folded = gather.sources;
    }
    tile
}

/// The source channels as the kernels count them, and the runs of taps of each.
fn channels_and_runs(gather: &Gather) -> (usize, usize) {
    let (tile, taps) = (row_tile(gather), gather.time.taps);
    if tile.folded > 0 { (gather.sources * taps, 1) } else { (gather.sources, taps.div_ceil(tile.taps())) }
}

/// The fields of `conv/gather.wgsl` that follow from the plan.
fn gather_params(gather: &Gather) -> Params {
    let Gather { groups, sources, targets, weight_strides: [source_stride, target_stride], .. } = *gather;
    let TimeMap {
        source_len,
        mode,
        start,
        stride,
        dilation,
        count,
        taps,
        first_tap,
        tap_step,
        kernel,
        target_len,
        target_start,
        target_step,
    } = gather.time;
    let [source_rows, target_rows] = gather.rows.rows();
    let mut params = params!(
        groups,
        sources,
        targets,
        source_rows,
        target_rows,
        slots = gather.rows.slots(),
        source_stride,
        target_stride,
        mode
    );
    if let RowMap::Regular { axes, transposed, .. } = gather.rows {
        params.set("transposed", transposed);
        for (index, axis) in axes.iter().enumerate() {
            let (sources, targets) = if transposed { (axis.output, axis.input) } else { (axis.input, axis.output) };
            params.nest(
                "",
                params!(
                    sources,
                    targets,
                    kernel = axis.kernel,
                    stride = axis.stride,
                    dilation = axis.dilation,
                    before = axis.before
                ),
                index,
            );
        }
    }
    params.with(params!(
        line_len = source_len,
        start,
        stride,
        dilation,
        count,
        taps,
        kernel,
        first_tap,
        tap_step,
        target_len,
        target_start,
        target_step
    ))
}

/// The floats in one batch item of the source and of the target.
fn item_lens(gather: &Gather) -> [usize; 2] {
    let [source_rows, target_rows] = gather.rows.rows();
    [gather.sources * source_rows * gather.time.source_len, gather.targets * target_rows * gather.time.target_len]
        .map(|len| gather.groups * len)
}

/// The workgroups that share each part of a weight gradient.
fn gradient_tiles(gather: &Gather, kernel: &WeightGradient) -> usize {
    let [outputs, inputs, _] = kernel.block();
    let (channels, tap_runs) = channels_and_runs(gather);
    gather.groups * gather.targets.div_ceil(outputs) * channels.div_ceil(inputs) * gather.rows.slots() * tap_runs
}

/// The segments in a piece, and the pieces in a row. Pieces are short where long ones would leave teams without any.
fn row_pieces(gather: &Gather, kernel: &WeightGradient) -> (usize, usize) {
    let segments = gather.time.count.div_ceil(RowTile::SEGMENT);
    let to_fill = kernel.block()[2] / (gather.batch * gather.rows.rows()[1]).max(1);
    let piece = segments.div_ceil(segments.div_ceil(16).max(to_fill));
    (piece, segments.div_ceil(piece))
}

/// Whether regular rows should be listed. In the input gradient of a stride before time, most slots of a row read
/// nothing. A list skips those, but keeps each workgroup to one row, which a short row leaves partly idle.
fn repays_listing(context: &Context, gather: &Gather, winograd: bool) -> bool {
    const MAX_ENTRIES: usize = 1 << 18;
    let kernel =
        Product::new(row_tile(gather), channels_and_runs(gather).0, gather.targets, winograd, context.variants());
    let segments = gather.batch * gather.time.count.div_ceil(RowTile::SEGMENT);
    let listed = gather.rows.density() * segments.next_multiple_of(kernel.block()[1]) as f64;
    let entries = gather.rows.rows()[1].saturating_mul(gather.rows.slots());
    listed < 0.8 * segments as f64 && entries <= MAX_ENTRIES.min(context.binding_floats() / 8)
}

impl Direct {
    pub(super) fn new(
        context: &Context,
        gathers: Vec<Gather>,
        winograd: bool,
        pass: Pass,
        budget: usize,
    ) -> Result<Self> {
        const WORKGROUPS_TO_FILL_A_GPU: usize = 1024;
        let (gather, by_slot) = (&gathers[0], pass == Pass::WeightGradient);
        let listed = matches!(gather.rows, RowMap::Table(_)) || repays_listing(context, gather, winograd);
        let table = listed.then(|| Table::new(context, &gather.rows, by_slot)).transpose()?;
        let parts = by_slot.then(|| {
            let kernel =
                WeightGradient::new(row_tile(gather), channels_and_runs(gather).0, gather.targets, context.variants());
            let rounds =
                (gather.batch * gather.rows.rows()[1] * row_pieces(gather, &kernel).1).div_ceil(kernel.block()[2]);
            let fitting = (budget / 4).min(context.binding_floats()).min(1 << 20) / gather.weight_len();
            let most = WORKGROUPS_TO_FILL_A_GPU.div_ceil(gradient_tiles(gather, &kernel)).min(fitting).max(1);
            // Parts beyond these would only pad the last round.
            rounds.div_ceil(rounds.div_ceil(most).max(1)).max(1)
        });
        Ok(Self { gathers, winograd, table, parts })
    }

    pub(super) fn scratch_lens(&self) -> Vec<usize> {
        self.parts.filter(|&parts| parts > 1).map(|parts| parts * self.gathers[0].weight_len()).into_iter().collect()
    }

    pub(super) fn emit(&self, builder: &mut Builder, scratch: &[GpuTensor], call: Call, target: View) -> Result<()> {
        match (self.parts, scratch) {
            (None, _) => return self.gathers.iter().try_for_each(|gather| self.product(builder, gather, call, target)),
            (Some(parts), []) => self.weight_gradient(builder, parts, call, target),
            (Some(parts), [partial, ..]) => {
                self.weight_gradient(builder, parts, Call { accumulate: false, ..call }, partial.view());
                builder.add_parts(
                    partial.view(),
                    [parts, self.gathers[0].weight_len()],
                    None,
                    target,
                    call.accumulate,
                )?;
            }
        }
        Ok(())
    }

    fn tile(&self, gather: &Gather, windowed: bool) -> RowTile {
        let mut tile = row_tile(gather);
        (tile.terms, tile.windowed) = (self.table.as_ref().map_or(0, |table| table.terms), windowed);
        tile
    }

    fn product(&self, builder: &mut Builder, gather: &Gather, call: Call, target: View) -> Result<()> {
        let ([source_len, target_len], weights, rows) =
            (item_lens(gather), call.second.windows(0..gather.weight_len()), gather.rows.rows()[1]);
        builder.moves(&[
            gather.batch * source_len,
            gather.weight_len(),
            gather.batch * target_len / gather.time.target_step,
        ]);
        let mut constants = vec![builder.optional("the length of bias", call.bias)?];
        if let Some(table) = &self.table {
            constants.extend([(&table.buffer).into(), builder.optional("the length of mix", call.mix)?]);
        }
        let (channels, tap_runs) = channels_and_runs(gather);
        for items in runs(gather.batch, &[(call.first, source_len), (target, target_len)]) {
            let reads = call.first.windows(items.start * source_len..items.end * source_len);
            let kernel = Product::new(
                self.tile(gather, reads.len() * weights.len() > 1),
                channels,
                gather.targets,
                self.winograd,
                builder.context.variants(),
            );
            let [targets, segments, depth] = kernel.block();
            let row_segments = items.len() * gather.time.count.div_ceil(RowTile::SEGMENT);
            let (columns, slots, mean_slots) = match &self.table {
                Some(table) => (rows * row_segments.div_ceil(segments), table.longest, table.mean_len),
                None => ((rows * row_segments).div_ceil(segments), gather.rows.slots(), gather.rows.slots() as f64),
            };
            let workgroups = gather.targets.div_ceil(targets) * gather.groups * columns;

            let at_once = channels.min(depth * MAX_TURNS / 2);
            let steps = pieces(slots * tap_runs, MAX_TURNS / (at_once.div_ceil(depth) + 1));
            let turns: Vec<_> = steps
                .flat_map(|steps| pieces(channels, at_once).map(move |sources| (steps.clone(), sources)))
                .collect();
            let terms: Vec<_> = reads
                .iter()
                .flat_map(|read| weights.iter().map(move |weight| (read, weight)))
                .flat_map(|windows| turns.iter().map(move |turns| (windows, turns)))
                .collect();
            let shared = gather_params(gather).with(params!(
                first_item = items.start,
                items = items.len(),
                mixed = call.mix.is_some()
            ));
            for written in target.windows(items.start * target_len..items.end * target_len) {
                for (index, ((read, weight), (steps, sources))) in terms.iter().enumerate() {
                    let last = index + 1 == terms.len();
                    let params = shared
                        .clone()
                        .with(read.params("source", 1))
                        .with(weight.params("weight", 1))
                        .with(written.params("result", 1))
                        .with(params!(
                            first_step = steps.start,
                            end_step = steps.end,
                            first_source = sources.start,
                            end_source = sources.end,
                            accumulate = index > 0,
                            biased = last && call.bias.is_some(),
                            slope = if last { call.slope } else { 1.0 },
                        ));
                    let each = targets * segments * kernel.multiplies() * sources.len().next_multiple_of(depth);
                    let cost = each as f64 * steps.len() as f64 * mean_slots / slots.max(1) as f64;
                    let bindings: Vec<_> = [read, weight, &&written]
                        .iter()
                        .map(|window| window.binding.clone())
                        .chain(constants.iter().cloned())
                        .collect();
                    builder.push_in_pieces(
                        Launch { kernel: Kernel::Product(kernel), params, workgroups, cost },
                        &bindings,
                    );
                }
            }
        }
        Ok(())
    }

    fn weight_gradient(&self, builder: &mut Builder, parts: usize, call: Call, target: View) {
        let gather = &self.gathers[0];
        let ([source_len, gradient_len], weights) = (item_lens(gather), gather.weight_len());
        let (rows, mean_rows) = self
            .table
            .as_ref()
            .map_or((gather.rows.rows()[1], gather.rows.rows()[1] as f64), |table| (table.longest, table.mean_len));
        builder.moves(&[gather.batch * source_len, gather.batch * gradient_len, parts * weights]);
        for written in target.windows(0..parts * weights) {
            let mut accumulate = call.accumulate;
            for items in runs(gather.batch, &[(call.first, source_len), (call.second, gradient_len)]) {
                let reads = call.first.windows(items.start * source_len..items.end * source_len);
                let gradients = call.second.windows(items.start * gradient_len..items.end * gradient_len);
                let kernel = WeightGradient::new(
                    self.tile(gather, reads.len() * gradients.len() > 1),
                    channels_and_runs(gather).0,
                    gather.targets,
                    builder.context.variants(),
                );
                let (piece, row_pieces) = row_pieces(gather, &kernel);
                let rounds = pieces(
                    (items.len() * rows * row_pieces).div_ceil(parts * kernel.block()[2]),
                    MAX_TURNS / (piece + 1),
                );
                let shared = gather_params(gather)
                    .with(params!(first_item = items.start, items = items.len(), parts, weights, piece))
                    .with(written.params("result", 1));
                for (read, gradient) in
                    reads.iter().flat_map(|read| gradients.iter().map(move |gradient| (read, gradient)))
                {
                    for rounds in rounds.clone() {
                        let own = params!(
                            first_round = rounds.start,
                            end_round = rounds.end,
                            accumulate = std::mem::replace(&mut accumulate, true)
                        );
                        let params = shared
                            .clone()
                            .with(own)
                            .with(read.params("source", 1))
                            .with(gradient.params("gradient", 1));
                        let each =
                            kernel.block().iter().product::<usize>() * kernel.tile.taps() * RowTile::SEGMENT * piece;
                        let cost = each as f64 * rounds.len() as f64 * mean_rows / rows.max(1) as f64;
                        let windows = [read, gradient, &written].map(|window| window.binding.clone());
                        let bindings: Vec<_> = windows
                            .into_iter()
                            .chain(self.table.as_ref().map(|table| (&table.buffer).into()))
                            .collect();
                        let workgroups = parts * gradient_tiles(gather, &kernel);
                        builder.push_in_pieces(
                            Launch { kernel: Kernel::WeightGradient(kernel), params, workgroups, cost },
                            &bindings,
                        );
                    }
                }
            }
        }
    }
}

impl Builder {
    /// Pushes `launch`, whose cost is that of one workgroup, as dispatches that each fit a submission.
    fn push_in_pieces(&mut self, launch: Launch, bindings: &[Binding]) {
        // Fewer workgroups would leave a large GPU idle.
        const LEAST: usize = 1024;
        let count = launch.workgroups.div_ceil(((SUBMIT_COST / launch.cost) as usize).max(LEAST));
        for piece in pieces(launch.workgroups, launch.workgroups.div_ceil(count)) {
            let params = launch.params.clone().with(params!(first_workgroup = piece.start, workgroups = piece.len()));
            self.push(
                &Launch {
                    kernel: launch.kernel.clone(),
                    params,
                    workgroups: piece.len(),
                    cost: launch.cost * piece.len() as f64,
                },
                bindings.to_vec(),
            );
        }
    }
}

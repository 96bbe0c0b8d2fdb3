//! Launches the two direct kernels, which serve ordinary and harmonic convolution alike.

mod product;
mod table;
#[cfg(test)]
mod tests;
mod weight_gradient;

use descant_core::conv::PaddingMode;
use descant_core::conv::plan::{Gather, RowMap, TimeMap};
use descant_shaders::{RowTile, TimeAxis};

pub(super) use self::product::{DirectProduct, product_kernel};
pub(super) use self::weight_gradient::DirectGradient;
use crate::params::{Params, params};
use crate::tensor::Binding;
use crate::work::{Builder, Launch, SUBMIT_COST, pieces};

/// A dispatch with fewer workgroups leaves a large GPU partly idle.
const WORKGROUPS_TO_FILL_A_GPU: usize = 1024;
/// Sums are split into parts until there are this many workgroups. More parts would cost more to store and add up.
const LEAST_WORKGROUPS: usize = WORKGROUPS_TO_FILL_A_GPU / 2;
/// The most multiply-adds of one workgroup in one dispatch. Longer sums go on in later dispatches, so that one which
/// fills a large GPU takes a small GPU well under the 2 s after which Windows resets it.
const MAX_WORKGROUP_COST: usize = (4.0 * SUBMIT_COST / WORKGROUPS_TO_FILL_A_GPU as f64) as usize;

/// The tile of `gather`, with the channels that its kernels sum over and the runs of taps of each.
fn row_tile(gather: &Gather) -> (RowTile, usize, usize) {
    let TimeMap { taps, stride, dilation, start, source_len, count, target_len, target_step, mode, .. } = gather.time;
    let dense_results = target_step == 1 && count == target_len;
    let padded = mode != PaddingMode::Zeros;
    let time = TimeAxis { taps, stride, dilation, start, source_len, results: count, dense_results, padded };
    let tile = RowTile::new(time, gather.sources, gather.targets);
    let (channels, runs) = tile.channels_and_runs(gather.sources, taps);
    (tile, channels, runs)
}

/// The fields of `conv/gather.wgsl` that follow from the plan.
fn gather_params(gather: &Gather, tile: &RowTile) -> Params {
    let Gather { groups, sources, targets, .. } = *gather;
    let TimeMap { source_len, mode, start, stride, dilation, count, taps, .. } = gather.time;
    let [source_rows, target_rows] = gather.rows.rows();
    let line_cells = source_len / tile.widths()[0];
    let mut params = params!(groups, sources, targets, target_rows, slots = gather.rows.slots(), mode).with(params!(
        line_cells,
        plane_cells = source_rows * line_cells,
        start,
        stride,
        dilation,
        count,
        taps
    ));
    if let RowMap::Regular { axes, transposed, .. } = gather.rows {
        params.set("transposed", transposed);
        for (index, axis) in axes.iter().enumerate() {
            let (sources, targets) = if transposed { (axis.output, axis.input) } else { (axis.input, axis.output) };
            let fields = params!(sources, targets, kernel = axis.kernel, stride = axis.stride);
            params.nest("", fields.with(params!(dilation = axis.dilation, before = axis.before)), index);
        }
    }
    params
}

/// The fields that say where a weight lies.
fn weight_params(gather: &Gather) -> Params {
    let [source_stride, target_stride] = gather.weight_strides;
    params!(source_stride, target_stride, kernel = gather.time.kernel)
}

/// The floats in one batch item of the source and of the target.
fn item_lens(gather: &Gather) -> [usize; 2] {
    let [source_rows, target_rows] = gather.rows.rows();
    [gather.sources * source_rows * gather.time.source_len, gather.targets * target_rows * gather.time.target_len]
        .map(|len| gather.groups * len)
}

impl Builder {
    /// Pushes `launch`, whose cost is that of one workgroup, as dispatches that each fit a submission or fill a GPU.
    fn push_in_pieces(&mut self, launch: Launch, bindings: &[Binding]) {
        let count = launch.workgroups.div_ceil(((SUBMIT_COST / launch.cost) as usize).max(WORKGROUPS_TO_FILL_A_GPU));
        for piece in pieces(launch.workgroups, launch.workgroups.div_ceil(count)) {
            let params = launch.params.clone().with(params!(first_workgroup = piece.start, workgroups = piece.len()));
            let cost = launch.cost * piece.len() as f64;
            self.push(
                &Launch { kernel: launch.kernel.clone(), params, workgroups: piece.len(), cost },
                bindings.to_vec(),
            );
        }
    }
}

//! FFT convolution on the CPU. The spectra of a block's two sources are stored, and each task then multiplies out a
//! few of its targets, inverts them and stores them, so no product of batch, channels and length is ever held.

mod mix;
mod tiles;
mod transform;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use self::mix::{Mix, RUN};
use self::tiles::Tiles;
use self::transform::Transform;
use super::line::Finish;
use super::step::{Call, Needs};
use crate::Result;
use crate::conv::plan::{Block, Blocks, Operand, Spectral};
use crate::disjoint::Disjoint;
use crate::tensor::zeros;
use crate::workers::share_runs;

pub(super) struct CpuSpectral {
    plan: Spectral,
    blocks: Blocks,
    transform: Transform,
    level: Level,
    /// All the spectra of fixed weights.
    kept: Vec<f32>,
    kept_ready: bool,
}

/// The floats in a spectrum, with at least a run of slack. An odd number of runs spreads spectra over cache sets.
fn spectrum_len(plan: &Spectral) -> usize {
    2 * RUN * ((plan.points().div_ceil(RUN) + 1) | 1)
}

/// Whether a task takes every column of its rows, and so can transform those rows itself and keep them in its cache.
pub(super) fn is_fused(plan: &Spectral) -> bool {
    fused_rows(plan) > 0
}

/// The rows of such a task, or 0. With many channels it needs several, or it would only wait for the weights.
fn fused_rows(plan: &Spectral) -> usize {
    let whole = plan.whole();
    let fitting = (3 << 16) / (whole.depth + whole.columns).saturating_mul(spectrum_len(plan));
    let (least, most) = match whole.depth.saturating_mul(whole.columns) {
        ..=8 => (1, 1),
        9..=64 => (1, 2),
        _ => (2, 4),
    };
    Some(fitting.min(most).min(whole.groups * whole.rows / 8)).filter(|&rows| rows >= least).unwrap_or(0)
}

/// The rows and columns of a task. More of them reuse each loaded spectrum more, if their sums stay in cache.
pub(super) fn task_shape(plan: &Spectral, blocks: &Blocks) -> [usize; 2] {
    let [rows, columns] = match ((1 << 17) / spectrum_len(plan), blocks.depth) {
        _ if is_fused(plan) => [fused_rows(plan), blocks.columns],
        (_, 1) => [1, 1],
        (64.., _) => [8, 8],
        (32.., _) => [4, 8],
        (12.., _) => [4, 4],
        (1.., _) => [2, 4],
        _ => [2, 2],
    };
    [rows.min(blocks.rows), columns.min(blocks.columns)]
}

/// The scratch floats for the first source's spectra and the second's, and those that each thread needs.
pub(super) fn scratch_lens(plan: &Spectral, blocks: &Blocks) -> [u64; 3] {
    let ([first, second, _], [rows, columns]) = (blocks.spectra(), task_shape(plan, blocks));
    let (first, own_first) = if is_fused(plan) { (0, rows * blocks.depth) } else { (first, 0) };
    let spectra = [first, if plan.keeps_second { 0 } else { second }, (rows * columns + own_first) as u64];
    let [first, second, own] = spectra.map(|count| count.saturating_mul(spectrum_len(plan) as u64));
    [first, second, own.saturating_add(Tiles::scratch_len(plan) as u64)]
}

/// What the tasks of a block read and write.
struct Operands<'a> {
    call: Call<'a>,
    block: &'a Block,
    first: &'a [f32],
    second: &'a [f32],
    /// The columns in each group of `second`.
    second_columns: usize,
    target: &'a Disjoint<'a>,
}

impl CpuSpectral {
    pub(super) fn new(plan: Spectral, blocks: Blocks, level: Level) -> Result<Self> {
        let kept_len =
            if plan.keeps_second { plan.whole().spectra()[1].saturating_mul(spectrum_len(&plan) as u64) } else { 0 };
        let kept = zeros(usize::try_from(kept_len).unwrap_or(usize::MAX))?;
        Ok(Self { transform: Transform::new(&plan), plan, blocks, level, kept, kept_ready: false })
    }

    pub(super) fn needs(&self) -> Needs {
        let [first, second, each_thread] = scratch_lens(&self.plan, &self.blocks).map(|len| len as usize);
        Needs { shared: first + second, each_thread }
    }

    pub(super) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) {
        let (mut kept, whole, len) = (std::mem::take(&mut self.kept), self.plan.whole(), spectrum_len(&self.plan));
        let (shared, scratch) = scratch.split_at_mut(self.needs().shared);
        let (first, second) = shared.split_at_mut(scratch_lens(&self.plan, &self.blocks)[0] as usize);
        let (plan, target) = (&self.plan, &Disjoint::new(target));
        if plan.keeps_second && !self.kept_ready {
            let all = [0..whole.groups, 0..whole.columns, 0..whole.depth];
            self.all_spectra(&plan.second, call.second, all.each_ref(), &mut kept, scratch);
        }
        for block in plan.blocks(self.blocks) {
            let Block { groups, rows, columns, depth, .. } = &block;
            if block.fresh_first && !is_fused(plan) {
                self.all_spectra(&plan.first, call.first, [groups, rows, depth], first, scratch);
            }
            if block.fresh_second && !plan.keeps_second {
                self.all_spectra(&plan.second, call.second, [groups, columns, depth], second, scratch);
            }
            let (second, second_columns) = match plan.keeps_second {
                true => (&kept[(groups.start * whole.columns + columns.start) * whole.depth * len..], whole.columns),
                false => (&*second, columns.len()),
            };
            self.all_targets(&Operands { call, block: &block, first, second, second_columns, target }, scratch);
        }
        (self.kept, self.kept_ready) = (kept, true);
    }

    /// Fills `spectra` for some groups, rows and terms, on all threads.
    fn all_spectra(
        &self,
        operand: &Operand,
        source: &[f32],
        area: [&Range<usize>; 3],
        spectra: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (spectra, count) = (Disjoint::new(spectra), area.iter().map(|range| range.len()).product());
        share_runs(scratch, self.needs().each_thread, count, |numbers, scratch| {
            let mut tiles = Tiles::new(&self.plan, &self.transform, &mut scratch[..Tiles::scratch_len(&self.plan)]);
            self.spectra(&mut tiles, operand, source, area, numbers, &spectra);
        });
    }

    /// Fills some of an area's spectra. They lie by group, row, run of frequencies and term, as the mix reads them.
    fn spectra(
        &self,
        tiles: &mut Tiles,
        operand: &Operand,
        source: &[f32],
        [groups, rows, depth]: [&Range<usize>; 3],
        numbers: Range<usize>,
        spectra: &Disjoint,
    ) {
        let line_len = depth.len() * spectrum_len(&self.plan);
        for number in numbers {
            let (line, term) = (number / depth.len(), number % depth.len());
            let (group, row) = (groups.start + line / rows.len(), rows.start + line % rows.len());
            dispatch!(self.level, simd => {
                let spectrum = tiles.load(simd, operand, source, group, [row, depth.start + term]);
                for (run, points) in spectrum.chunks_exact(2 * RUN).enumerate() {
                    let start = line * line_len + (run * depth.len() + term) * 2 * RUN;
                    #[expect(unsafe_code, reason = "the spectra of a row interleave")]
                    // SAFETY: each run of each spectrum has a place of its own, and each spectrum one task.
                    let place = unsafe { spectra.part(start, 2 * RUN) };
                    mix::split(simd, points, place);
                }
            });
        }
    }

    /// Multiplies, inverts and stores a block, on all threads.
    fn all_targets(&self, operands: &Operands, scratch: &mut [f32]) {
        let (block, [rows, columns]) = (operands.block, task_shape(&self.plan, &self.blocks));
        let (row_tasks, column_tasks) = (block.rows.len().div_ceil(rows), block.columns.len().div_ceil(columns));
        share_runs(
            scratch,
            self.needs().each_thread,
            block.groups.len() * row_tasks * column_tasks,
            |tasks, scratch| {
                for task in tasks {
                    let (line, column) = (task / column_tasks, task % column_tasks * columns);
                    let row = line % row_tasks * rows;
                    let shape = [rows.min(block.rows.len() - row), columns.min(block.columns.len() - column)];
                    self.targets(operands, [line / row_tasks, row, column], shape, scratch);
                }
            },
        );
    }

    /// Does some rows and columns, from a corner that is counted within the block.
    fn targets(
        &self,
        operands: &Operands,
        [group, row, column]: [usize; 3],
        [rows, columns]: [usize; 2],
        scratch: &mut [f32],
    ) {
        let (Operands { call, block, .. }, plan, len) = (operands, &self.plan, spectrum_len(&self.plan));
        let (buffers, rest) = scratch.split_at_mut(Tiles::scratch_len(plan));
        let (sums, own_first) = rest.split_at_mut(rows * columns * len);
        let (mut tiles, depth) = (Tiles::new(plan, &self.transform, buffers), block.depth.len());
        let corner = [block.groups.start + group, block.rows.start + row, block.columns.start + column];
        let first = if is_fused(plan) {
            let area = [&(corner[0]..corner[0] + 1), &(corner[1]..corner[1] + rows), &block.depth];
            self.spectra(&mut tiles, &plan.first, call.first, area, 0..rows * depth, &Disjoint::new(own_first));
            &*own_first
        } else {
            &operands.first[(group * block.rows.len() + row) * depth * len..]
        };
        let second = &operands.second[(group * operands.second_columns + column) * depth * len..];
        dispatch!(self.level, simd => Mix { first, second, rows, columns, depth, len }.run(simd, sums));

        let (channels, biases) = (plan.target.indices[1], call.bias.filter(|_| block.finishes).unwrap_or_default());
        for (index, sum) in sums.chunks_exact_mut(len).enumerate() {
            let at = [corner[1] + index / columns, corner[2] + index % columns];
            let finish = Finish {
                scale: plan.scale(),
                bias: biases.get(corner[0] * channels.count + at[1]).copied().unwrap_or(0.0),
                slope: if block.finishes { call.slope } else { 1.0 },
                accumulate: call.accumulate || block.depth.start > 0,
            };
            dispatch!(self.level, simd => tiles.store(simd, sum, operands.target, corner[0], at, finish));
        }
    }
}

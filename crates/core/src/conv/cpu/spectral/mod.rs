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
use super::disjoint::Disjoint;
use super::line::Finish;
use super::step::{Call, Needs};
use crate::Result;
use crate::conv::plan::{Block, Blocks, Operand, Spectral};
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

/// The rows and columns of a task. More of them reuse each loaded spectrum more, if their sums stay in cache.
pub(super) fn task_shape(plan: &Spectral, blocks: &Blocks) -> [usize; 2] {
    let [rows, columns] = match ((1 << 17) / spectrum_len(plan), blocks.depth) {
        (_, 1) => [1, 1],
        (64.., _) => [8, 8],
        (32.., _) => [4, 8],
        (12.., _) => [4, 4],
        (1.., _) => [2, 4],
        _ => [2, 2],
    };
    [rows.min(blocks.rows), columns.min(blocks.columns)]
}

/// The scratch floats that all threads share, and that each needs.
pub(super) fn scratch_lens(plan: &Spectral, blocks: &Blocks) -> [u64; 2] {
    let ([first, second, _], [rows, columns]) = (blocks.spectra(), task_shape(plan, blocks));
    let spectra = [first + if plan.keeps_second { 0 } else { second }, (rows * columns + Tiles::BUFFERS) as u64];
    spectra.map(|count| count.saturating_mul(spectrum_len(plan) as u64))
}

impl CpuSpectral {
    pub(super) fn new(plan: Spectral, blocks: Blocks, level: Level) -> Result<Self> {
        let kept_len =
            if plan.keeps_second { plan.whole().spectra()[1].saturating_mul(spectrum_len(&plan) as u64) } else { 0 };
        let kept = zeros(usize::try_from(kept_len).unwrap_or(usize::MAX))?;
        Ok(Self { transform: Transform::new(plan.sizes), plan, blocks, level, kept, kept_ready: false })
    }

    pub(super) fn needs(&self) -> Needs {
        let [shared, each_thread] = scratch_lens(&self.plan, &self.blocks).map(|len| len as usize);
        let points = self.plan.whole().spectra().iter().sum::<u64>() * self.plan.points() as u64;
        Needs { shared, each_thread, parallel: points > 1 << 15 }
    }

    pub(super) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) {
        let (mut kept, whole, len) = (std::mem::take(&mut self.kept), self.plan.whole(), spectrum_len(&self.plan));
        let (shared, scratch) = scratch.split_at_mut(self.needs().shared);
        let (first, second) = shared.split_at_mut(self.blocks.spectra()[0] as usize * len);
        let (plan, target) = (&self.plan, Disjoint::new(target));
        if plan.keeps_second && !self.kept_ready {
            self.spectra(
                &plan.second,
                call.second,
                [0..whole.groups, 0..whole.columns, 0..whole.depth],
                &mut kept,
                scratch,
            );
        }
        for block in plan.blocks(self.blocks) {
            if block.fresh_first {
                self.spectra(
                    &plan.first,
                    call.first,
                    [&block.groups, &block.rows, &block.depth].map(Range::clone),
                    first,
                    scratch,
                );
            }
            let columns = if plan.keeps_second {
                (&kept[(block.groups.start * whole.columns + block.columns.start) * whole.depth * len..], whole.columns)
            } else {
                if block.fresh_second {
                    self.spectra(
                        &plan.second,
                        call.second,
                        [&block.groups, &block.columns, &block.depth].map(Range::clone),
                        second,
                        scratch,
                    );
                }
                (&*second, block.columns.len())
            };
            self.targets(&call, &block, first, columns, &target, scratch);
        }
        (self.kept, self.kept_ready) = (kept, true);
    }

    /// Fills `spectra`, which lie by group, row, run of frequencies and depth: the order in which the mix reads them.
    fn spectra(
        &self,
        operand: &Operand,
        source: &[f32],
        [groups, rows, depth]: [Range<usize>; 3],
        spectra: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (spectra, len) = (Disjoint::new(spectra), spectrum_len(&self.plan));
        share_runs(scratch, self.needs().each_thread, groups.len() * rows.len() * depth.len(), |tasks, scratch| {
            let mut tiles = Tiles::new(&self.plan, &self.transform, &mut scratch[..Tiles::BUFFERS * len]);
            for task in tasks {
                let (line, term) = (task / depth.len(), task % depth.len());
                let (group, row) = (groups.start + line / rows.len(), rows.start + line % rows.len());
                dispatch!(self.level, simd => {
                    let spectrum = tiles.load(simd, operand, source, group, [row, depth.start + term]);
                    for (run, points) in spectrum.chunks_exact(2 * RUN).enumerate() {
                        #[expect(unsafe_code, reason = "the spectra of a row interleave")]
                        // SAFETY: each run of each row and term has a place of its own, and one task.
                        let place = unsafe { spectra.part(line * depth.len() * len + (run * depth.len() + term) * 2 * RUN, 2 * RUN) };
                        mix::split(simd, points, place);
                    }
                });
            }
        });
    }

    /// Multiplies, inverts and stores a block. `second` comes with the number of columns in each of its groups.
    fn targets(
        &self,
        call: &Call,
        block: &Block,
        first: &[f32],
        second: (&[f32], usize),
        target: &Disjoint,
        scratch: &mut [f32],
    ) {
        let (plan, len, [rows, columns]) = (&self.plan, spectrum_len(&self.plan), task_shape(&self.plan, &self.blocks));
        let (row_tasks, column_tasks) = (block.rows.len().div_ceil(rows), block.columns.len().div_ceil(columns));
        let (line_len, channels) = (block.depth.len() * len, plan.target.indices[1]);
        share_runs(
            scratch,
            self.needs().each_thread,
            block.groups.len() * row_tasks * column_tasks,
            |tasks, scratch| {
                let (buffers, sums) = scratch.split_at_mut(Tiles::BUFFERS * len);
                let mut tiles = Tiles::new(plan, &self.transform, buffers);
                for task in tasks {
                    let (group, row, column) = (
                        task / column_tasks / row_tasks,
                        task / column_tasks % row_tasks * rows,
                        task % column_tasks * columns,
                    );
                    let mix = Mix {
                        first: &first[(group * block.rows.len() + row) * line_len..],
                        second: &second.0[(group * second.1 + column) * line_len..],
                        rows: rows.min(block.rows.len() - row),
                        columns: columns.min(block.columns.len() - column),
                        depth: block.depth.len(),
                        len,
                    };
                    dispatch!(self.level, simd => mix.run(simd, sums));
                    let group = block.groups.start + group;
                    for (index, sum) in sums.chunks_exact_mut(len).take(mix.rows * mix.columns).enumerate() {
                        let at = [
                            block.rows.start + row + index / mix.columns,
                            block.columns.start + column + index % mix.columns,
                        ];
                        let finishes = [0, 1].map(|part| {
                            let bias = call
                                .bias
                                .filter(|_| block.finishes)
                                .and_then(|bias| bias.get(group * channels.count + channels.tile(at[1], part)));
                            Finish {
                                scale: plan.scales()[part],
                                bias: bias.copied().unwrap_or(0.0),
                                slope: if block.finishes { call.slope } else { 1.0 },
                                accumulate: call.accumulate || block.depth.start > 0,
                            }
                        });
                        dispatch!(self.level, simd => tiles.store(simd, sum, target, group, at, finishes));
                    }
                }
            },
        );
    }
}

//! The pass along a strided axis. The tensor is a stack of slabs, and each column of a slab is one transform.

use std::sync::Arc;

use num_complex::Complex32;
use rustfft::Fft;

use crate::Result;
use crate::tensor::zeros;
use crate::transpose::{BLOCK, transpose};
use crate::workers::{Workers, lines_per_task, threads_for};

pub(super) struct OuterAxis {
    fft: Arc<dyn Fft<f32>>,
    columns: usize,
}

impl OuterAxis {
    pub(super) fn new(fft: Arc<dyn Fft<f32>>, columns: usize) -> Self {
        Self { fft, columns }
    }

    pub(super) fn run(
        &self,
        workers: &mut Workers,
        values: &mut [Complex32],
        staging: &mut Vec<Complex32>,
    ) -> Result<()> {
        if values.len() / self.slab_len() >= threads_for(2 * values.len()) {
            return self.share_slabs(workers, values);
        }
        if staging.len() < values.len() {
            *staging = zeros(values.len())?;
        }
        self.share_columns(workers, values, &mut staging[..values.len()])
    }

    fn slab_len(&self) -> usize {
        self.fft.len() * self.columns
    }

    /// Each thread takes whole slabs, and puts a block of columns back while it is in the cache.
    fn share_slabs(&self, workers: &mut Workers, values: &mut [Complex32]) -> Result<()> {
        let (rows, floats) = (self.fft.len(), 2 * values.len());
        let block_len = rows * BLOCK.min(self.columns);
        let tasks = values.chunks_mut(lines_per_task(2 * self.slab_len()) * self.slab_len());
        workers.run(floats, block_len + self.fft.get_inplace_scratch_len(), tasks, |slabs, scratch| {
            let (block, scratch) = scratch.split_at_mut(block_len);
            for slab in slabs.chunks_mut(self.slab_len()) {
                for first in (0..self.columns).step_by(BLOCK) {
                    let count = BLOCK.min(self.columns - first);
                    self.transform_columns(&slab[first..], &mut block[..count * rows], scratch);
                    transpose((block, rows), (&mut slab[first..], self.columns), [count, rows]);
                }
            }
        })
    }

    /// With too few slabs to go round, threads transform columns into `staging`, then share the rows to write back.
    fn share_columns(&self, workers: &mut Workers, values: &mut [Complex32], staging: &mut [Complex32]) -> Result<()> {
        let (rows, slab_len, floats) = (self.fft.len(), self.slab_len(), 2 * values.len());
        let gathers = staging.chunks_mut(slab_len).zip(values.chunks(slab_len)).flat_map(|(staged, slab)| {
            staged.chunks_mut(BLOCK.min(self.columns) * rows).zip((0..).step_by(BLOCK).map(|first| &slab[first..]))
        });
        workers.run(floats, self.fft.get_inplace_scratch_len(), gathers, |(block, columns), scratch| {
            self.transform_columns(columns, block, scratch);
        })?;
        let scatters = values.chunks_mut(slab_len).zip(staging.chunks(slab_len)).flat_map(|(slab, staged)| {
            slab.chunks_mut(BLOCK.min(rows) * self.columns).zip((0..).step_by(BLOCK).map(|first| &staged[first..]))
        });
        workers.run(floats, 0, scatters, |(block, staged), _| {
            let count = block.len() / self.columns;
            transpose((staged, rows), (block, self.columns), [self.columns, count]);
        })
    }

    /// Fills `block` with the transforms of the columns that start `source`.
    fn transform_columns(&self, source: &[Complex32], block: &mut [Complex32], scratch: &mut [Complex32]) {
        let rows = self.fft.len();
        let count = block.len() / rows;
        transpose((source, self.columns), (block, rows), [rows, count]);
        self.fft.process_with_scratch(block, scratch);
    }
}

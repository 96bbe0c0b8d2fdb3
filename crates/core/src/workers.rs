//! Sharing tasks between threads that each keep their scratch from run to run.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use num_complex::Complex32;
use rayon::prelude::*;

use crate::Result;
use crate::tensor::zeros;

/// Work on fewer values than this ends before another thread has woken.
const SERIAL_VALUES: usize = 1 << 15;

/// How many lines of `len` values make a task that is worth taking from the queue.
pub(crate) fn lines_per_task(len: usize) -> usize {
    (SERIAL_VALUES / 2).div_ceil(len)
}

/// How many threads of the current rayon pool should share work on this many values.
pub(crate) fn threads_for(values: usize) -> usize {
    if values < SERIAL_VALUES { 1 } else { rayon::current_num_threads() }
}

/// Scratch memory that starts on a cache line, and grows when first needed.
#[derive(Default)]
pub(crate) struct Workers {
    memory: Vec<f32>,
}

/// Floats in a cache line.
pub(crate) const CACHE_LINE: usize = 16;

impl Workers {
    /// `len` floats with any contents.
    pub(crate) fn scratch(&mut self, len: usize) -> Result<&mut [f32]> {
        if self.memory.len() < len + CACHE_LINE {
            self.memory = Vec::new();
            self.memory = zeros(len + CACHE_LINE)?;
        }
        let aligned = self.memory.as_ptr().align_offset(4 * CACHE_LINE).min(CACHE_LINE);
        Ok(&mut self.memory[aligned..][..len])
    }

    /// The bytes held.
    pub(crate) fn bytes(&self) -> usize {
        4 * self.memory.len().saturating_sub(CACHE_LINE)
    }

    /// Calls `work` with each task and `scratch_len` values of scratch. The tasks cover `values` values in all.
    pub(crate) fn run<T>(
        &mut self,
        values: usize,
        scratch_len: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T, &mut [Complex32]) + Sync,
    ) -> Result<()> {
        let threads = threads_for(values).min(tasks.size_hint().1.unwrap_or(usize::MAX)).max(1);
        let each = (2 * scratch_len).max(1).next_multiple_of(CACHE_LINE);
        share(self.scratch(threads * each)?, each, tasks, |task, scratch| {
            work(task, &mut bytemuck::cast_slice_mut(scratch)[..scratch_len])
        });
        Ok(())
    }
}

/// Runs `tasks` on as many threads as `scratch` has parts of `each` floats.
pub(crate) fn share<T>(
    scratch: &mut [f32],
    each: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T, &mut [f32]) + Sync,
) {
    let queue = Mutex::new(tasks);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = |scratch: &mut [f32]| {
        while let Some(task) = next() {
            work(task, scratch);
        }
    };
    if scratch.len() < 2 * each {
        drain(&mut scratch[..each])
    } else {
        scratch.par_chunks_exact_mut(each).for_each(drain)
    }
}

/// [`share`] for the numbers below `count`, in runs. Threads work far apart, or they would queue for the same fresh pages.
pub(crate) fn share_runs(
    scratch: &mut [f32],
    each: usize,
    count: usize,
    work: impl Fn(Range<usize>, &mut [f32]) + Sync,
) {
    const RUNS_PER_THREAD: usize = 32;
    let threads = (scratch.len() / each).clamp(1, count.max(1));
    let rounds = if threads > 1 { RUNS_PER_THREAD.min(count.div_ceil(threads)) } else { 1 };
    let edge = |run: usize| (run as u64 * count as u64 / (threads * rounds) as u64) as usize;
    let runs =
        (0..threads * rounds).map(|turn| turn % threads * rounds + turn / threads).map(|run| edge(run)..edge(run + 1));
    share(&mut scratch[..threads * each], each, runs, work);
}

//! Sharing tasks between threads that each keep their scratch from run to run.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use bytemuck::{Pod, cast_slice_mut};
use num_complex::Complex32;
use rayon::prelude::*;

use crate::Result;
use crate::disjoint::Disjoint;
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

    /// Cuts `target` into `items` of equal length, and each of those into parts of `part_len`. Calls `work` with the
    /// numbers and the values of each part, and `scratch_len` values of scratch. The work covers `values` values in all.
    pub(crate) fn run<T: Pod>(
        &mut self,
        values: usize,
        scratch_len: usize,
        (target, items, part_len): (&mut [T], usize, usize),
        work: impl Fn([usize; 2], &mut [T], &mut [Complex32]) + Sync,
    ) -> Result<()> {
        let (floats, item_len) = (size_of::<T>() / 4, target.len() / items);
        let (parts, each) = (item_len.div_ceil(part_len), (2 * scratch_len).max(1).next_multiple_of(CACHE_LINE));
        let (scratch, target) =
            (self.scratch(each * threads_for(values).min(items * parts))?, Disjoint::new(cast_slice_mut(target)));
        share_runs(scratch, each, items * parts, |tasks, scratch| {
            for [item, part] in tasks.map(|task| [task / parts, task % parts]) {
                let (start, len) = (item * item_len + part * part_len, part_len.min(item_len - part * part_len));
                #[expect(unsafe_code, reason = "a thread may take any part")]
                // SAFETY: the parts do not overlap, and each is one task.
                let values = unsafe { target.part(floats * start, floats * len) };
                work([item, part], cast_slice_mut(values), &mut cast_slice_mut(scratch)[..scratch_len]);
            }
        });
        Ok(())
    }
}

/// Runs the numbers below `count`, in runs, on as many threads as `scratch` has parts of `each` floats.
///
/// Each thread starts on a stretch of its own with scratch of its own, and then helps the others. The next pass or call
/// so finds its data in that core's cache, and threads do not queue for the same fresh pages.
pub(crate) fn share_runs(
    scratch: &mut [f32],
    each: usize,
    count: usize,
    work: impl Fn(Range<usize>, &mut [f32]) + Sync,
) {
    const RUNS_PER_THREAD: usize = 32;
    const MOST_THREADS: usize = 256;
    let threads = (scratch.len() / each).min(count).min(MOST_THREADS);
    if threads < 2 {
        return work(0..count, &mut scratch[..each]);
    }
    let rounds = RUNS_PER_THREAD.min(count.div_ceil(threads));
    let edge = |run: usize| (run as u64 * count as u64 / (threads * rounds) as u64) as usize;
    let (is_taken, runs_taken) =
        ([const { AtomicBool::new(false) }; MOST_THREADS], [const { AtomicU32::new(0) }; MOST_THREADS]);
    let (scratch, from) =
        (Disjoint::new(scratch), |first: usize| (first..first + threads).map(|place| place % threads));
    (0..threads).into_par_iter().with_max_len(1).for_each(|_| {
        let mut places = from(rayon::current_thread_index().unwrap_or(0));
        let own = places.find(|&place| !is_taken[place].swap(true, Relaxed)).expect("each job takes one place");
        #[expect(unsafe_code, reason = "a job chooses its part")]
        // SAFETY: no other job has taken this place.
        let scratch = unsafe { scratch.part(own * each, each) };
        for stretch in from(own) {
            while let Some(round) =
                Some(runs_taken[stretch].fetch_add(1, Relaxed) as usize).filter(|&round| round < rounds)
            {
                work(edge(stretch * rounds + round)..edge(stretch * rounds + round + 1), scratch);
            }
        }
    });
}

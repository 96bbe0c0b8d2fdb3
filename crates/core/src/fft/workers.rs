//! Sharing tasks between threads that each keep their scratch from run to run.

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

/// A scratch buffer for each thread, allocated when first needed.
#[derive(Default)]
pub(crate) struct Workers {
    buffers: Vec<Vec<Complex32>>,
}

impl Workers {
    /// Calls `work` with each task and `scratch_len` values of scratch. The tasks cover `values` values in all.
    pub(crate) fn run<T>(
        &mut self,
        values: usize,
        scratch_len: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T, &mut [Complex32]) + Sync,
    ) -> Result<()> {
        const CACHE_LINE: usize = 64;
        const SLACK: usize = CACHE_LINE / size_of::<Complex32>();
        let threads = threads_for(values).min(tasks.size_hint().1.unwrap_or(usize::MAX));
        self.buffers.resize_with(threads.max(self.buffers.len()), Vec::new);
        let buffers = &mut self.buffers[..threads];
        for buffer in buffers.iter_mut().filter(|buffer| buffer.len() < scratch_len + SLACK) {
            *buffer = zeros(scratch_len + SLACK)?;
        }
        let queue = Mutex::new(tasks);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |buffer: &mut Vec<Complex32>| {
            let aligned = buffer.as_ptr().align_offset(CACHE_LINE).min(SLACK);
            while let Some(task) = next() {
                work(task, &mut buffer[aligned..][..scratch_len]);
            }
        };
        match buffers {
            [only] => drain(only),
            _ => buffers.par_iter_mut().for_each(drain),
        }
        Ok(())
    }
}

//! A weight gradient's long sum, cut into parts for threads. The cuts depend on the shapes alone and the parts are added
//! in order, so runs repeat.

use std::ops::Range;

use crate::disjoint::Disjoint;
use crate::workers::CACHE_LINE;

#[derive(Clone, Copy)]
pub(super) struct Parts {
    count: usize,
    pieces: usize,
    weights: usize,
}

/// A gradient of the weight for each part.
pub(super) struct Results<'a> {
    first: Disjoint<'a>,
    later: Disjoint<'a>,
    weights: usize,
}

impl Parts {
    /// Tasks to aim at.
    const TASKS: usize = 32;

    /// For a sum over `pieces`, where each part gives `tasks` tasks.
    pub(super) fn new(weights: usize, tasks: usize, pieces: usize, budget: usize) -> Self {
        let count = (Self::TASKS / tasks).min((1 << 19).min(budget / 4) / weights).min(pieces / 2).max(1);
        // A power of two shares evenly between threads.
        Self { count: 1 << count.ilog2(), pieces, weights }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The pieces of one part.
    pub(super) fn share(&self, part: usize) -> Range<usize> {
        let edge = |part: usize| (part as u64 * self.pieces as u64 / self.count as u64) as usize;
        edge(part)..edge(part + 1)
    }

    pub(super) fn scratch_len(&self) -> usize {
        ((self.count - 1) * self.weights).next_multiple_of(CACHE_LINE)
    }

    /// Lets `work` fill every part, with the rest of `scratch`. The first part is `target`, to which the others are added.
    pub(super) fn add_up(&self, target: &mut [f32], scratch: &mut [f32], work: impl FnOnce(&Results, &mut [f32])) {
        let (later, scratch) = scratch.split_at_mut(self.scratch_len());
        work(&Results { first: Disjoint::new(target), later: Disjoint::new(later), weights: self.weights }, scratch);
        for part in later.chunks_exact(self.weights).take(self.count - 1) {
            target.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
        }
    }
}

impl Results<'_> {
    /// `len` values of a part from `start`.
    ///
    /// # Safety
    /// As for [`Disjoint::part`].
    #[expect(unsafe_code, clippy::mut_from_ref, reason = "it stands for two of `Disjoint`")]
    #[inline(always)]
    pub(super) unsafe fn part(&self, part: usize, start: usize, len: usize) -> &mut [f32] {
        let (whole, skipped) = if part == 0 { (&self.first, 0) } else { (&self.later, (part - 1) * self.weights) };
        // SAFETY: the caller vouches for it.
        unsafe { whole.part(skipped + start, len) }
    }
}

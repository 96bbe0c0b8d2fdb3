//! The first taps of a filter, applied directly so that no output waits for a block to fill.

use fearless_simd::prelude::*;

use crate::simd::{MAX_LANES, load, splat, store};

/// The taps in the head, and the samples between two steps of the stages.
pub(super) const TICK: usize = 64;

/// One channel's head.
pub(super) struct Head {
    taps: [f32; TICK],
    /// The last tick's input, then this one's.
    samples: [f32; 2 * TICK + MAX_LANES],
    /// What the later taps add to this tick's output.
    later: [f32; TICK + MAX_LANES],
}

impl Head {
    pub(super) fn new(filter: &[f32]) -> Self {
        let taps = std::array::from_fn(|tap| filter.get(tap).copied().unwrap_or(0.0));
        Self { taps, samples: [0.0; _], later: [0.0; _] }
    }

    pub(super) fn reset(&mut self) {
        *self = Self::new(&self.taps);
    }

    /// Takes samples that start at `offset` in this tick, and end within it.
    #[inline(always)]
    pub(super) fn process<S: Simd>(&mut self, simd: S, offset: usize, input: &[f32], output: &mut [f32]) {
        self.samples[TICK + offset..][..input.len()].copy_from_slice(input);
        let mut results = [0.0; TICK];
        for at in (0..input.len()).step_by(S::f32s::LEN) {
            let recent = &self.samples[offset + at..][..TICK + S::f32s::LEN];
            // Four sums hide the latency of a multiply-add.
            let mut sums = [load(simd, &self.later, offset + at), splat(simd, 0.0), splat(simd, 0.0), splat(simd, 0.0)];
            for first in (0..TICK).step_by(sums.len()) {
                for (sum, tap) in sums.iter_mut().zip(first..) {
                    *sum = load(simd, recent, TICK - tap).mul_add(self.taps[tap], *sum);
                }
            }
            store::<S>((sums[0] + sums[1]) + (sums[2] + sums[3]), &mut results, at);
        }
        output.copy_from_slice(&results[..input.len()]);
    }

    /// Ends a full tick. Gives its input, and zeros to which the stages add the next tick's output.
    pub(super) fn end_tick(&mut self) -> (&[f32], &mut [f32]) {
        self.samples.copy_within(TICK..2 * TICK, 0);
        self.later.fill(0.0);
        (&self.samples[..TICK], &mut self.later[..TICK])
    }
}

//! Salience as shifted copies of a log-frequency axis, whose cost does not grow with the number of peaks.

use fearless_simd::prelude::*;

use crate::salience::{SaliencePlan, Tap};
use crate::simd::{MAX_LANES, load, splat, store};

/// Independent sums that hide the latency of a multiply-add.
const VECTORS: usize = 8;

pub(super) struct HarmonicSum {
    axis: Vec<f32>,
    sums: Vec<f32>,
    /// With a guard bin at each end, then slack.
    pub(super) salience: Vec<f32>,
}

impl HarmonicSum {
    pub(super) fn new(plan: &SaliencePlan) -> Self {
        let zeros = |bins: usize| vec![0.0; bins + 2 * VECTORS * MAX_LANES];
        Self { axis: zeros(plan.axis_bins), sums: zeros(plan.sum_bins()), salience: zeros(plan.bins) }
    }

    /// Computes the salience of these partials, and returns their summed strength.
    #[inline(always)]
    pub(super) fn of<S: Simd>(&mut self, simd: S, plan: &SaliencePlan, positions: &[f32], strengths: &[f32]) -> f32 {
        self.axis[..plan.axis_bins].fill(0.0);
        let mut total = 0.0;
        for (&position, &strength) in positions.iter().zip(strengths) {
            total += strength;
            if position >= 0.0 {
                let bin = position as i32;
                let above = strength * (position - bin as f32);
                self.axis[bin as usize] += strength - above;
                self.axis[bin as usize + 1] += above;
            }
        }
        let top = positions.last().map_or(0, |position| *position as usize + 2);
        shifted_sum(simd, (&self.axis, top), &plan.harmonic_taps, f32::MIN, (&mut self.sums, plan.sum_bins()));
        shifted_sum(
            simd,
            (&self.sums, plan.sum_bins()),
            &plan.smoothing_taps,
            0.0,
            (&mut self.salience, plan.bins + 2),
        );
        total
    }
}

/// Applies `taps`, which are in rising order, to a source that is zero from `top` on. Writes at least `bins` outputs.
#[inline(always)]
fn shifted_sum<S: Simd>(
    simd: S,
    (source, top): (&[f32], usize),
    taps: &[Tap],
    floor: f32,
    (output, bins): (&mut [f32], usize),
) {
    let lanes = S::f32s::LEN;
    for first in (0..bins).step_by(VECTORS * lanes) {
        let mut sums = [splat(simd, 0.0); VECTORS];
        for tap in taps {
            if first + tap.offset >= top {
                break;
            }
            let shifted = &source[first + tap.offset..][..VECTORS * lanes];
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, shifted, index * lanes).mul_add(tap.weight, *sum);
            }
        }
        for (index, sum) in sums.into_iter().enumerate() {
            store::<S>(sum.max(floor), output, first + index * lanes);
        }
    }
}

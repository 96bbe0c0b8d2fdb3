//! Winograd's F(4, r), for r = 3, 5 and 7: four results from r + 3 multiplies.
//!
//! Its points are 0, pairs of opposite numbers, and infinity, in that order. A column of a strip is one tile of four
//! results. The transform commutes with gathering rows, so harmonic convolution gains as much as an ordinary one.

use fearless_simd::prelude::*;

use crate::simd::{load, splat, store};

const MAX_PAIRS: usize = 4;
const MAX_POINTS: usize = 2 * MAX_PAIRS + 2;

pub(crate) struct Winograd {
    /// The positive point of each pair.
    pairs: &'static [f32],
    /// The polynomial in x squared that vanishes at every pair, without its leading 1.
    all: [f32; MAX_PAIRS],
    /// The same at every pair but one.
    others: [[f32; MAX_PAIRS]; MAX_PAIRS],
    /// Each tap's factor at each point.
    pub(crate) tap_factors: [[f32; MAX_POINTS]; 7],
}

/// Which samples in each column's window belong to the column's own row. The rest count as zeros, so that rows can lie
/// end to end with no padding between them, and no result takes rounding or NaN from another row.
#[derive(Clone, Copy)]
pub(crate) struct OwnSamples<'a> {
    /// For each column, the first sample that belongs to its row.
    pub(crate) starts: &'a [f32],
    /// For each column, the first sample that belongs to the next row.
    pub(crate) ends: &'a [f32],
}

impl Winograd {
    pub(crate) const RESULTS: usize = 4;
    /// The places that the transform loads past a strip's end.
    pub(crate) const HALO: usize = 8;

    /// For 2 to 7 taps.
    pub(crate) fn new(taps: usize) -> Self {
        // The short binary fractions with the least rounding error: 6e-7, 1.3e-6 and 3e-6 of the largest result.
        let pairs: &[f32] = match taps {
            ..=3 => &[0.625, 1.5],
            4..=5 => &[0.625, 1.0, 1.625],
            _ => &[0.375, 0.875, 1.125, 2.5],
        };
        let vanishing = |skipped: Option<usize>| {
            let mut polynomial = [1.0, 0.0, 0.0, 0.0, 0.0];
            for (_, &point) in pairs.iter().enumerate().filter(|(pair, _)| Some(*pair) != skipped) {
                let square = f64::from(point).powi(2);
                polynomial = std::array::from_fn(|i| {
                    i.checked_sub(1).map_or(0.0, |below| polynomial[below]) - square * polynomial[i]
                });
            }
            std::array::from_fn(|power| polynomial[power] as f32)
        };
        let finite: Vec<f64> =
            [0.0].into_iter().chain(pairs.iter().flat_map(|&point| [f64::from(point), -f64::from(point)])).collect();
        let factor = |tap: usize, index: usize| match finite.get(index) {
            Some(&point) => {
                point.powi(tap as i32)
                    / finite.iter().filter(|&&other| other != point).map(|other| point - other).product::<f64>()
            }
            None => f64::from(index == finite.len() && tap == finite.len() - 3),
        };
        Self {
            pairs,
            all: vanishing(None),
            others: std::array::from_fn(|pair| vanishing(Some(pair))),
            tap_factors: std::array::from_fn(|tap| std::array::from_fn(|index| factor(tap, index) as f32)),
        }
    }

    pub(crate) fn points(&self) -> usize {
        2 * self.pairs.len() + 2
    }

    /// Transforms a gathered `row` into a value for each column at each point, `stride` apart in `points`.
    #[inline(always)]
    pub(crate) fn transform_source<S: Simd>(
        &self,
        simd: S,
        row: &[f32],
        own: OwnSamples,
        points: &mut [f32],
        stride: usize,
    ) {
        match self.pairs.len() {
            2 => self.source_with::<S, 2>(simd, row, own, points, stride),
            3 => self.source_with::<S, 3>(simd, row, own, points, stride),
            _ => self.source_with::<S, 4>(simd, row, own, points, stride),
        }
    }

    #[inline(always)]
    fn source_with<S: Simd, const PAIRS: usize>(
        &self,
        simd: S,
        row: &[f32],
        own: OwnSamples,
        points: &mut [f32],
        stride: usize,
    ) {
        for column in (0..own.starts.len()).step_by(S::f32s::LEN) {
            let near = &row[4 * column..][..4 * S::f32s::LEN + Self::HALO];
            let window = [quarters(simd, near), quarters(simd, &near[4..]), quarters(simd, &near[8..])];
            let ends = [load(simd, own.starts, column), load(simd, own.ends, column)];
            let samples = [
                own_samples::<S, PAIRS, 0>(simd, window[0], ends),
                own_samples::<S, PAIRS, 4>(simd, window[1], ends),
                own_samples::<S, PAIRS, 8>(simd, window[2], ends),
            ];
            self.spread::<S, _, PAIRS>(
                samples.as_flattened(),
                #[inline(always)]
                |point, value| store::<S>(value, points, point * stride + column),
            );
        }
    }

    /// Gives `put` the value of neighbouring `samples` at each point.
    #[inline(always)]
    pub(crate) fn spread<S: Simd, V: SimdFloat<S, Element = f32>, const PAIRS: usize>(
        &self,
        samples: &[V],
        mut put: impl FnMut(usize, V),
    ) {
        put(0, evaluate(&self.all[..PAIRS], samples));
        for (pair, &point) in self.pairs[..PAIRS].iter().enumerate() {
            let others = &self.others[pair][..PAIRS - 1];
            let (even, odd) = (evaluate(others, &samples[2..]), evaluate(others, &samples[1..]));
            put(2 * pair + 1, odd.mul_add(point, even));
            put(2 * pair + 2, odd.mul_add(-point, even));
        }
        put(2 * PAIRS + 1, evaluate(&self.all[..PAIRS], &samples[1..]));
    }

    /// The four results, from the sum at each point.
    #[inline(always)]
    pub(crate) fn combine<S: Simd, V: SimdFloat<S, Element = f32>, const PAIRS: usize>(
        &self,
        sum: impl Fn(usize) -> V,
    ) -> [V; 4] {
        let mut results = [sum(0), sum(0), sum(0), sum(2 * PAIRS + 1)];
        for (pair, &point) in self.pairs[..PAIRS].iter().enumerate() {
            let (plus, minus, square) = (sum(2 * pair + 1), sum(2 * pair + 2), point * point);
            let (even, odd) = (plus + minus, (plus - minus) * point);
            let middle =
                if pair == 0 { (odd, even * square) } else { (results[1] + odd, even.mul_add(square, results[2])) };
            results = [results[0] + even, middle.0, middle.1, odd.mul_add(square, results[3])];
        }
        results
    }

    /// Turns the sums at each point into a `row` of results.
    #[inline(always)]
    pub(crate) fn results<S: Simd>(&self, simd: S, points: &[f32], stride: usize, row: &mut [f32]) {
        match self.pairs.len() {
            2 => self.results_with::<S, 2>(simd, points, stride, row),
            3 => self.results_with::<S, 3>(simd, points, stride, row),
            _ => self.results_with::<S, 4>(simd, points, stride, row),
        }
    }

    #[inline(always)]
    fn results_with<S: Simd, const PAIRS: usize>(&self, simd: S, points: &[f32], stride: usize, row: &mut [f32]) {
        let lanes = S::f32s::LEN;
        for (column, row) in (0..).step_by(lanes).zip(row.chunks_exact_mut(4 * lanes)) {
            let results = self.combine::<S, _, PAIRS>(
                #[inline(always)]
                |point| load(simd, points, point * stride + column),
            );
            let (evens, odds) = (results[0].interleave(results[2]), results[1].interleave(results[3]));
            let (low, high) = (evens.0.interleave(odds.0), evens.1.interleave(odds.1));
            for (index, vector) in [low.0, low.1, high.0, high.1].into_iter().enumerate() {
                store::<S>(vector, row, index * lanes);
            }
        }
    }

    /// Turns the gradients at each point, `stride` apart, into those of each tap, in place.
    #[inline(always)]
    pub(crate) fn points_to_taps<S: Simd>(&self, simd: S, gradients: &mut [f32], stride: usize, taps: usize) {
        for at in (0..stride).step_by(S::f32s::LEN) {
            let mut sums = [splat(simd, 0.0); 7];
            for point in 0..self.points() {
                let gradient = load(simd, gradients, point * stride + at);
                for (sum, factors) in sums.iter_mut().zip(&self.tap_factors) {
                    *sum = gradient.mul_add(factors[point], *sum);
                }
            }
            for (tap, &sum) in sums.iter().enumerate().take(taps) {
                store::<S>(sum, gradients, tap * stride + at);
            }
        }
    }

    /// The adjoint of [`results`](Self::results).
    #[inline(always)]
    pub(crate) fn transform_gradient<S: Simd>(&self, simd: S, row: &[f32], points: &mut [f32], stride: usize) {
        for (column, row) in (0..).step_by(S::f32s::LEN).zip(row.chunks_exact(4 * S::f32s::LEN)) {
            let [first, second, third, last] = quarters(simd, row);
            store::<S>(first, points, column);
            for (pair, &point) in self.pairs.iter().enumerate() {
                let (even, odd) = (third.mul_add(point * point, first), last.mul_add(point * point, second));
                store::<S>(odd.mul_add(point, even), points, (2 * pair + 1) * stride + column);
                store::<S>(odd.mul_add(-point, even), points, (2 * pair + 2) * stride + column);
            }
            store::<S>(last, points, (self.points() - 1) * stride + column);
        }
    }
}

/// Four samples of each column's window, from `FIRST` on, with zeros for those before its `start` or from its `end` on.
#[inline(always)]
fn own_samples<S: Simd, const PAIRS: usize, const FIRST: usize>(
    simd: S,
    samples: [S::f32s; 4],
    [start, end]: [S::f32s; 2],
) -> [S::f32s; 4] {
    let zero = splat(simd, 0.0);
    let mut own = samples;
    for (offset, sample) in own.iter_mut().enumerate() {
        // A row starts within the window's halo at the latest, and lasts for one tile of results at least.
        if FIRST + offset < 2 * PAIRS - 2 {
            *sample = start.simd_gt((FIRST + offset) as f32).select(zero, *sample);
        }
        if FIRST >= Winograd::RESULTS {
            *sample = end.simd_gt((FIRST + offset) as f32).select(*sample, zero);
        }
    }
    own
}

/// Every fourth value, from each of the first four.
#[inline(always)]
fn quarters<S: Simd>(simd: S, values: &[f32]) -> [S::f32s; 4] {
    let lanes = S::f32s::LEN;
    let low = load(simd, values, 0).deinterleave(load(simd, values, lanes));
    let high = load(simd, values, 2 * lanes).deinterleave(load(simd, values, 3 * lanes));
    let (evens, odds) = (low.0.deinterleave(high.0), low.1.deinterleave(high.1));
    [evens.0, odds.0, evens.1, odds.1]
}

/// The sum of every other sample, weighted by `coefficients` and then 1.
#[inline(always)]
fn evaluate<S: Simd, V: SimdFloat<S, Element = f32>>(coefficients: &[f32], samples: &[V]) -> V {
    let mut sum = samples[2 * coefficients.len()];
    for (power, &coefficient) in coefficients.iter().enumerate() {
        sum = samples[2 * power].mul_add(coefficient, sum);
    }
    sum
}

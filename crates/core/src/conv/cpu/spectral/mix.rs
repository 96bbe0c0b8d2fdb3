//! Channel mixing: a complex matrix product at each frequency, with frequencies in the vector lanes.

use fearless_simd::prelude::*;

use crate::simd::{has_many_registers, load, splat, store};

/// Frequencies that are stored together: their real parts, then their imaginary parts.
pub(super) const RUN: usize = 16;

/// Turns a run of complex values into its stored form.
#[inline(always)]
pub(super) fn split<S: Simd>(simd: S, points: &[f32], run: &mut [f32]) {
    for at in (0..RUN).step_by(S::f32s::LEN) {
        let (re, im) = load(simd, points, 2 * at).deinterleave(load(simd, points, 2 * at + S::f32s::LEN));
        store::<S>(re, run, at);
        store::<S>(im, run, RUN + at);
    }
}

/// Some rows and columns of the product. Each row or column holds `depth` spectra of `len` floats, run by run.
pub(super) struct Mix<'a> {
    pub(super) first: &'a [f32],
    pub(super) second: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) depth: usize,
    pub(super) len: usize,
}

impl Mix<'_> {
    /// Writes a complex spectrum to `sums` for each row and column.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&self, simd: S, sums: &mut [f32]) {
        let runs = self.len / (2 * RUN);
        // The sources of this many runs stay in the first cache while every register tile reads them.
        let batch = (256 / (self.depth * (self.rows + self.columns))).max(1);
        for first in (0..runs).step_by(batch) {
            let runs = first..runs.min(first + batch);
            for row in (0..self.rows).step_by(2) {
                let mut column = 0;
                while column < self.columns {
                    let (at, runs) = ([row, column], runs.clone());
                    column += match (self.rows - row, self.columns - column) {
                        (2.., 4..) if has_many_registers(S::f32s::LEN) => self.tile::<S, 2, 4>(simd, at, runs, sums),
                        (2.., 2..) => self.tile::<S, 2, 2>(simd, at, runs, sums),
                        (2.., _) => self.tile::<S, 2, 1>(simd, at, runs, sums),
                        (_, 4..) => self.tile::<S, 1, 4>(simd, at, runs, sums),
                        _ => self.tile::<S, 1, 1>(simd, at, runs, sums),
                    };
                }
            }
        }
    }

    /// Returns the columns done.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const COLUMNS: usize>(
        &self,
        simd: S,
        [row, column]: [usize; 2],
        runs: std::ops::Range<usize>,
        sums: &mut [f32],
    ) -> usize {
        let (lanes, zero, depth) = (S::f32s::LEN, splat(simd, 0.0), self.depth);
        let (first, second) = (self.first.as_chunks::<{ 2 * RUN }>().0, self.second.as_chunks::<{ 2 * RUN }>().0);
        let line = self.len / (2 * RUN) * depth;
        for run in runs {
            let rows: [_; ROWS] = std::array::from_fn(|index| &first[(row + index) * line + run * depth..][..depth]);
            let columns: [_; COLUMNS] =
                std::array::from_fn(|index| &second[(column + index) * line + run * depth..][..depth]);
            for at in (0..RUN).step_by(lanes) {
                let mut totals = [[[zero; 2]; COLUMNS]; ROWS];
                for term in 0..depth {
                    let mut values = [[zero; 2]; ROWS];
                    for (value, row) in values.iter_mut().zip(rows) {
                        *value = [load(simd, &row[term], at), load(simd, &row[term], RUN + at)];
                    }
                    for (index, column) in columns.iter().enumerate() {
                        let (cos, sin) = (load(simd, &column[term], at), load(simd, &column[term], RUN + at));
                        for (totals, [re, im]) in totals.iter_mut().zip(values) {
                            let [sum_re, sum_im] = totals[index];
                            totals[index] =
                                [im.mul_add(sin, re.mul_add(cos, sum_re)), (-re).mul_add(sin, im.mul_add(cos, sum_im))];
                        }
                    }
                }
                for (row, totals) in (row..).zip(&totals) {
                    for (column, [re, im]) in (column..).zip(totals) {
                        let (low, high) = re.interleave(*im);
                        let points =
                            &mut sums[(row * self.columns + column) * self.len + 2 * (run * RUN + at)..][..2 * lanes];
                        store::<S>(low, points, 0);
                        store::<S>(high, points, lanes);
                    }
                }
            }
        }
        COLUMNS
    }
}

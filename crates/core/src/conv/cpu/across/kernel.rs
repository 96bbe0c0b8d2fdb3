//! The matrix product whose left operand is a box, read through two tables of offsets.

use fearless_simd::prelude::*;

use crate::simd::{has_many_registers, load, splat, store};

/// The most rows of any register tile. Tables of rows and arrays of sums carry this much slack.
pub(super) const MOST_ROWS: usize = 10;

/// The rows of a register tile of 1 to 3 vectors.
pub(super) fn tile_rows(vectors: usize, lanes: usize) -> usize {
    match (vectors, has_many_registers(lanes)) {
        (1, _) => MOST_ROWS,
        (_, true) => 8,
        (2, false) => 6,
        _ => 4,
    }
}

/// `sums[row][column] = sum over step of staged[rows[row] + steps[step]] * factors[step][column]`.
#[derive(Clone, Copy)]
pub(super) struct Tiles<'a> {
    pub(super) staged: &'a [f32],
    /// Whether a place of `staged` is a vector, and not one value for all lanes.
    pub(super) grouped: bool,
    /// With slack after the first `count`.
    pub(super) rows: &'a [u32],
    pub(super) count: usize,
    /// In rising order.
    pub(super) steps: &'a [u32],
    /// By vector, step and lane.
    pub(super) factors: &'a [f32],
    pub(super) vectors: usize,
    pub(super) factor_stride: usize,
    /// The distance between rows of the sums.
    pub(super) width: usize,
    /// Whether the sums are added to.
    pub(super) add: bool,
}

impl Tiles<'_> {
    pub(super) fn run<S: Simd>(&self, simd: S, sums: &mut [f32]) {
        if self.grouped { self.run_as::<S, true>(simd, sums) } else { self.run_as::<S, false>(simd, sums) }
    }

    fn run_as<S: Simd, const GROUPED: bool>(&self, simd: S, sums: &mut [f32]) {
        match (self.vectors, has_many_registers(S::f32s::LEN)) {
            (1, _) => self.run_with::<S, GROUPED, MOST_ROWS, 1>(simd, sums),
            (2, true) => self.run_with::<S, GROUPED, 8, 2>(simd, sums),
            (_, true) => self.run_with::<S, GROUPED, 8, 3>(simd, sums),
            (2, false) => self.run_with::<S, GROUPED, 6, 2>(simd, sums),
            (_, false) => self.run_with::<S, GROUPED, 4, 3>(simd, sums),
        }
    }

    fn run_with<S: Simd, const GROUPED: bool, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [f32],
    ) {
        debug_assert_eq!(ROWS, tile_rows(VECTORS, S::f32s::LEN));
        simd.vectorize(
            #[inline(always)]
            || {
                let (lanes, zero, Self { staged, steps, width, add, .. }) = (S::f32s::LEN, splat(simd, 0.0), *self);
                // Slices of one length share one check of bounds.
                let reach = steps.last().map_or(0, |&last| last as usize + if GROUPED { lanes } else { 1 });
                let mut factors = [&[][..]; VECTORS];
                for (vector, factors) in factors.iter_mut().enumerate() {
                    *factors = &self.factors[vector * self.factor_stride..][..steps.len() * lanes];
                }
                for (tile, rows) in self.rows.as_chunks::<ROWS>().0[..self.count.div_ceil(ROWS)].iter().enumerate() {
                    let mut lines = [&[][..]; ROWS];
                    for (line, &row) in lines.iter_mut().zip(rows) {
                        *line = &staged[row as usize..][..reach];
                    }
                    let mut totals = [[zero; VECTORS]; ROWS];
                    for (step, &offset) in steps.iter().enumerate() {
                        let (offset, mut vectors) = (offset as usize, [zero; VECTORS]);
                        for (vector, factors) in vectors.iter_mut().zip(factors) {
                            *vector = load(simd, factors, step * lanes);
                        }
                        for (totals, line) in totals.iter_mut().zip(lines) {
                            let value = if GROUPED { load(simd, line, offset) } else { splat(simd, line[offset]) };
                            for (total, vector) in totals.iter_mut().zip(vectors) {
                                *total = vector.mul_add(value, *total);
                            }
                        }
                    }
                    for (row, totals) in totals.iter().enumerate() {
                        let sums = &mut sums[(tile * ROWS + row) * width..][..VECTORS * lanes];
                        for (vector, &total) in totals.iter().enumerate() {
                            let at = vector * lanes;
                            store::<S>(if add { total + load(simd, sums, at) } else { total }, sums, at);
                        }
                    }
                }
            },
        );
    }
}

//! Turning strided columns into contiguous lines, and back.

use fearless_simd::prelude::*;

use crate::simd::{MAX_LANES, load, splat, store};

/// How many lines to move together: enough to use whole cache lines on the strided side.
pub(crate) const BLOCK: usize = 16;

/// Copies a matrix of `[rows, columns]` so that its columns become rows. Each side has its own distance between rows.
pub(crate) fn transpose<T: Copy>(
    (source, source_stride): (&[T], usize),
    (target, target_stride): (&mut [T], usize),
    [rows, columns]: [usize; 2],
) {
    // Eight rows at a stride of a power of two still fit one set of the cache.
    const TILE: usize = 8;
    let tiled = rows / TILE * TILE;
    for first in (0..tiled).step_by(TILE) {
        let tile: [&[T]; TILE] = std::array::from_fn(|row| &source[(first + row) * source_stride..][..columns]);
        for column in 0..columns {
            target[column * target_stride + first..][..TILE].copy_from_slice(&tile.map(|row| row[column]));
        }
    }
    for row in tiled..rows {
        for (column, &value) in source[row * source_stride..][..columns].iter().enumerate() {
            target[column * target_stride + row] = value;
        }
    }
}

/// The same place in each of several rows of a slice.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) first: usize,
    pub(crate) stride: usize,
}

impl Rows {
    #[inline(always)]
    pub(crate) fn at(self, row: usize) -> usize {
        self.first + row * self.stride
    }
}

/// Transposes as many vectors as they have lanes.
#[inline(always)]
fn turn<S: Simd, V: SimdBase<S>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for index in 0..V::LEN / 2 {
            (square[2 * index], square[2 * index + 1]) = before[index].interleave(before[index + V::LEN / 2]);
        }
    }
    square
}

/// Fills `vectors` with a vector for each column of `count` rows. Surplus lanes repeat the last row.
pub(crate) fn rows_to_vectors<S: Simd>(simd: S, (source, rows): (&[f32], Rows), count: usize, vectors: &mut [f32]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let lanes = S::f32s::LEN;
            let row = |lane: usize| rows.at(lane.min(count - 1));
            for (column, vectors) in (0..).step_by(lanes).zip(vectors.chunks_mut(lanes * lanes)) {
                if row(lanes) + column + lanes > source.len() {
                    for (index, value) in vectors.iter_mut().enumerate() {
                        *value = source[row(index % lanes) + column + index / lanes];
                    }
                    continue;
                }
                let mut square = [splat(simd, 0.0); MAX_LANES];
                for (lane, vector) in square[..lanes].iter_mut().enumerate() {
                    *vector = load(simd, source, row(lane) + column);
                }
                for (index, &vector) in turn(square)[..lanes].iter().enumerate() {
                    if (index + 1) * lanes <= vectors.len() {
                        store::<S>(vector, vectors, index * lanes);
                    }
                }
            }
        },
    );
}

/// A row for each lane of some vectors.
pub(crate) struct Turned<'a>(&'a [f32]);

impl<'a> Turned<'a> {
    /// The most vectors.
    pub(crate) const MOST: usize = 17 * MAX_LANES;
    /// The floats of scratch.
    pub(crate) const LEN: usize = MAX_LANES * Self::MOST;

    /// Of the vectors at `offsets` in `source`.
    pub(crate) fn new<S: Simd>(simd: S, source: &[f32], offsets: &[u32], scratch: &'a mut [f32]) -> Self {
        let (lanes, rows) = (S::f32s::LEN, &mut scratch[..Self::LEN]);
        simd.vectorize(
            #[inline(always)]
            || {
                for (column, offsets) in (0..Self::MOST).step_by(lanes).zip(offsets.chunks(lanes)) {
                    let mut square = [splat(simd, 0.0); MAX_LANES];
                    for (index, vector) in square[..lanes].iter_mut().enumerate() {
                        *vector = load(simd, source, offsets.get(index).map_or(0, |&offset| offset as usize));
                    }
                    for (lane, &vector) in turn(square)[..lanes].iter().enumerate() {
                        store::<S>(vector, rows, lane * Self::MOST + column);
                    }
                }
            },
        );
        Self(rows)
    }

    #[inline(always)]
    pub(crate) fn row(&self, lane: usize) -> &[f32] {
        &self.0[lane * Self::MOST..][..Self::MOST]
    }
}

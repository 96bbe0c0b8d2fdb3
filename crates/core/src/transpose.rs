//! Turning strided columns into contiguous lines, and back.

use fearless_simd::prelude::*;

use crate::simd::{MAX_LANES, load, splat, store};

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

/// The transpose of as many vectors as they have lanes. Those that start too late are the last vector of `source`.
#[inline(always)]
fn square<S: Simd>(simd: S, source: &[f32], start: impl Fn(usize) -> usize) -> [S::f32s; MAX_LANES] {
    let (lanes, mut square) = (S::f32s::LEN, [splat(simd, 0.0); MAX_LANES]);
    let last = source.len().checked_sub(lanes).expect("the source holds a vector");
    for (index, vector) in square[..lanes].iter_mut().enumerate() {
        #[expect(unsafe_code, reason = "checking each load takes longer than the transposition")]
        // SAFETY: a whole vector lies in `source` from `last` on.
        let values = unsafe { source.get_unchecked(start(index).min(last)..).get_unchecked(..lanes) };
        *vector = load(simd, values, 0);
    }
    for _ in 0..lanes.ilog2() {
        let before = square;
        for index in 0..lanes / 2 {
            (square[2 * index], square[2 * index + 1]) = before[index].interleave(before[index + lanes / 2]);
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
            let height = (count - 1) * rows.stride;
            for (first, vectors) in (rows.first..).step_by(lanes).zip(vectors.chunks_mut(lanes * lanes)) {
                let Some(values) = source.get(first..first + height + lanes) else {
                    for (index, value) in vectors.iter_mut().enumerate() {
                        *value = source[first + height.min(index % lanes * rows.stride) + index / lanes];
                    }
                    continue;
                };
                let square = square(simd, values, |lane| lane * rows.stride);
                if vectors.len() == lanes * lanes {
                    (0..lanes).for_each(
                        #[inline(always)]
                        |index| store::<S>(square[index], vectors, index * lanes),
                    );
                    continue;
                }
                for (index, &vector) in square[..lanes - 1].iter().enumerate() {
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
                    let square = match offsets.len() == lanes {
                        true => square(simd, source, |index| offsets[index] as usize),
                        false => square(simd, source, |index| offsets[index.min(offsets.len() - 1)] as usize),
                    };
                    for (lane, &vector) in square[..lanes].iter().enumerate() {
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

/// Fills `rows`, up to one for each lane, from the vectors at `offsets` in `source`. `scratch` is that of [`Turned`].
#[inline(always)]
pub(crate) fn vectors_to_rows<S: Simd>(
    simd: S,
    source: &[f32],
    offsets: &[u32],
    rows: &mut [f32],
    scratch: &mut [f32],
) {
    for (start, part) in (0..).step_by(Turned::MOST).zip(offsets.chunks(Turned::MOST)) {
        let turned = Turned::new(simd, source, part, scratch);
        for (lane, row) in rows.chunks_exact_mut(offsets.len()).enumerate() {
            row[start..][..part.len()].copy_from_slice(&turned.row(lane)[..part.len()]);
        }
    }
}

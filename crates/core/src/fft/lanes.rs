//! Many transforms at once, one in each vector lane.
//!
//! rustfft fills its vectors from one line, so it needs that line contiguous, and short lines leave it shuffling. Here no
//! butterfly shuffles, and the columns of a matrix are transformed as they lie.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;

use crate::simd::{MAX_LANES, load, splat, store};

/// The real and imaginary parts of one point of every transform.
pub(crate) type Point<S> = (<S as Simd>::f32s, <S as Simd>::f32s);

/// Decimation in frequency, in place in a *block* of points.
pub(crate) struct LaneFft {
    passes: Vec<Pass>,
    /// The point at which each bin ends up.
    order: Vec<u32>,
}

struct Pass {
    radix: usize,
    /// The points of each transform that it splits.
    len: usize,
    /// The roots of unity that the butterfly uses.
    roots: Vec<[f32; 2]>,
    /// By butterfly and result.
    twiddles: Vec<[f32; 2]>,
}

pub(crate) fn root(turns: usize, len: usize) -> [f32; 2] {
    let (sin, cos) = (-TAU * turns as f64 / len as f64).sin_cos();
    [cos as f32, sin as f32]
}

impl LaneFft {
    /// This many points stay in the first cache through all their passes.
    const NEAR: usize = 128;

    /// Nothing if `len` has a prime factor above 7.
    pub(crate) fn new(len: usize) -> Option<Self> {
        let (mut passes, mut rest) = (Vec::new(), len);
        while rest > 1 {
            // The last pass has no twiddles, so an odd radix gains the most there.
            let radix = [4, 2, 3, 5, 7].into_iter().find(|radix| rest % radix == 0)?;
            let turns = (0..rest / radix).flat_map(|butterfly| (0..radix).map(move |result| butterfly * result));
            let (roots, twiddles) = ((0..radix).map(|turn| root(turn, radix)), turns.map(|turns| root(turns, rest)));
            passes.push(Pass { radix, len: rest, roots: roots.collect(), twiddles: twiddles.collect() });
            rest /= radix;
        }
        let place = |bin: usize| {
            let digit =
                |(place, rest), pass: &Pass| (place + rest % pass.radix * (pass.len / pass.radix), rest / pass.radix);
            passes.iter().fold((0, bin), digit).0 as u32
        };
        Some(Self { order: (0..len).map(place).collect(), passes })
    }

    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    /// The floats of a block, on any instruction set.
    pub(crate) const fn block_len(points: usize) -> usize {
        points.saturating_mul(2 * MAX_LANES)
    }

    /// The point of a transformed block that holds result `index`. The unscaled inverse is the same, read backwards.
    #[inline(always)]
    pub(crate) fn place(&self, index: usize, inverse: bool) -> usize {
        self.order[if inverse && index > 0 { self.len() - index } else { index }] as usize
    }

    pub(crate) fn run<S: Simd>(&self, simd: S, block: &mut [f32]) {
        split(simd, &self.passes, &mut block[..2 * S::f32s::LEN * self.len()]);
    }
}

fn split<S: Simd>(simd: S, passes: &[Pass], block: &mut [f32]) {
    for (index, pass) in passes.iter().enumerate() {
        match pass.radix {
            2 => pass.run::<S, 2>(simd, block),
            3 => pass.run::<S, 3>(simd, block),
            4 => pass.run::<S, 4>(simd, block),
            5 => pass.run::<S, 5>(simd, block),
            _ => pass.run::<S, 7>(simd, block),
        }
        if pass.len > LaneFft::NEAR {
            let parts = block.chunks_exact_mut(2 * S::f32s::LEN * pass.len / pass.radix);
            return parts.for_each(|part| split(simd, &passes[index + 1..], part));
        }
    }
}

impl Pass {
    fn run<S: Simd, const RADIX: usize>(&self, simd: S, block: &mut [f32]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (size, gap) = (2 * S::f32s::LEN, self.len / RADIX);
                let (roots, twiddles) = (self.roots.as_chunks::<RADIX>().0[0], self.twiddles.as_chunks::<RADIX>().0);
                if gap == 1 {
                    for points in block.chunks_exact_mut(RADIX * size) {
                        for (index, result) in butterfly(simd, points, 0, 1, &roots).into_iter().enumerate() {
                            put::<S>(result, points, index);
                        }
                    }
                    return;
                }
                for points in block.chunks_exact_mut(self.len * size) {
                    for (first, twiddles) in twiddles.iter().enumerate() {
                        let results = butterfly(simd, points, first, gap, &roots);
                        put::<S>(results[0], points, first);
                        for index in 1..RADIX {
                            put::<S>(rotate::<S>(results[index], twiddles[index]), points, first + index * gap);
                        }
                    }
                }
            },
        );
    }
}

/// The transform of the points `gap` apart from `first` on.
#[inline(always)]
fn butterfly<S: Simd, const RADIX: usize>(
    simd: S,
    points: &[f32],
    first: usize,
    gap: usize,
    roots: &[[f32; 2]; RADIX],
) -> [Point<S>; RADIX] {
    let zero = (splat(simd, 0.0), splat(simd, 0.0));
    let mut terms = [zero; RADIX];
    for (index, term) in terms.iter_mut().enumerate() {
        *term = get(simd, points, first + index * gap);
    }
    let mut results = terms;
    match RADIX {
        2 => (results[0], results[1]) = sum_and_difference::<S>(terms[0], terms[1]),
        4 => {
            let (evens, odds) =
                (sum_and_difference::<S>(terms[0], terms[2]), sum_and_difference::<S>(terms[1], terms[3]));
            (results[0], results[2]) = sum_and_difference::<S>(evens.0, odds.0);
            (results[3], results[1]) = plus_and_minus_i::<S>(evens.1, odds.1);
        }
        _ => {
            // Opposite terms share their cosines, and opposite results their sums.
            for index in 1..=RADIX / 2 {
                (terms[index], terms[RADIX - index]) = sum_and_difference::<S>(terms[index], terms[RADIX - index]);
                results[0] = (results[0].0 + terms[index].0, results[0].1 + terms[index].1);
            }
            for result in 1..=RADIX / 2 {
                let (mut even, mut odd) = (terms[0], zero);
                for index in 1..=RADIX / 2 {
                    let ([cos, sin], sum, difference) =
                        (roots[result * index % RADIX], terms[index], terms[RADIX - index]);
                    even = (sum.0.mul_add(cos, even.0), sum.1.mul_add(cos, even.1));
                    odd = (difference.0.mul_add(sin, odd.0), difference.1.mul_add(sin, odd.1));
                }
                (results[result], results[RADIX - result]) = plus_and_minus_i::<S>(even, odd);
            }
        }
    }
    results
}

#[inline(always)]
pub(crate) fn sum_and_difference<S: Simd>(a: Point<S>, b: Point<S>) -> (Point<S>, Point<S>) {
    ((a.0 + b.0, a.1 + b.1), (a.0 - b.0, a.1 - b.1))
}

/// `a + i b` and `a - i b`.
#[inline(always)]
fn plus_and_minus_i<S: Simd>(a: Point<S>, b: Point<S>) -> (Point<S>, Point<S>) {
    ((a.0 - b.1, a.1 + b.0), (a.0 + b.1, a.1 - b.0))
}

#[inline(always)]
pub(crate) fn rotate<S: Simd>((re, im): Point<S>, [cos, sin]: [f32; 2]) -> Point<S> {
    (re.mul_sub(cos, im * sin), im.mul_add(cos, re * sin))
}

#[inline(always)]
pub(crate) fn get<S: Simd>(simd: S, block: &[f32], point: usize) -> Point<S> {
    let values = &block[2 * S::f32s::LEN * point..][..2 * S::f32s::LEN];
    (load(simd, values, 0), load(simd, values, S::f32s::LEN))
}

#[inline(always)]
pub(crate) fn put<S: Simd>((re, im): Point<S>, block: &mut [f32], point: usize) {
    let values = &mut block[2 * S::f32s::LEN * point..][..2 * S::f32s::LEN];
    store::<S>(re, values, 0);
    store::<S>(im, values, S::f32s::LEN);
}

/// The point whose first lanes are the first complex numbers of `values`.
#[inline(always)]
pub(crate) fn from_interleaved<S: Simd>(simd: S, values: &[f32]) -> Point<S> {
    let (lanes, mut padded) = (S::f32s::LEN, [0.0; 2 * MAX_LANES]);
    let mut whole = values;
    if values.len() < 2 * lanes {
        padded[..values.len()].copy_from_slice(values);
        whole = &padded;
    }
    load(simd, whole, 0).deinterleave(load(simd, whole, lanes))
}

/// Fills `values` with the first lanes of a point.
#[inline(always)]
pub(crate) fn to_interleaved<S: Simd>((re, im): Point<S>, values: &mut [f32]) {
    if values.len() == 2 * S::f32s::LEN {
        return put::<S>(re.interleave(im), values, 0);
    }
    let mut padded = [0.0; 2 * MAX_LANES];
    put::<S>(re.interleave(im), &mut padded, 0);
    values.copy_from_slice(&padded[..values.len()]);
}

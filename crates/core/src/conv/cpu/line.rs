//! Moves lines of time between tensors and tiles.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::conv::PaddingMode;
use crate::simd::{lane_numbers, load, splat, store};
use crate::transpose::Rows;

/// Which samples of a padded line a run of places reads: place `i` reads `start + i * step`.
#[derive(Clone)]
pub(super) struct Reading {
    places: usize,
    source_len: usize,
    start: isize,
    step: usize,
    mode: PaddingMode,
    /// The places that read the line itself.
    pub(super) inside: Range<usize>,
}

impl Reading {
    #[inline(always)]
    pub(super) fn new(places: usize, start: isize, step: usize, source_len: usize, mode: PaddingMode) -> Self {
        let reaching = |position: isize| {
            let distance = (position - start).max(0) as usize;
            places.min(if step == 1 { distance } else { distance.div_ceil(step) })
        };
        Self { places, source_len, start, step, mode, inside: reaching(0)..reaching(source_len as isize) }
    }

    /// [`read`](Self::read) for `count` rows. Short rows take no longer to copy than to set up, so that is done once.
    #[inline(always)]
    pub(super) fn read_rows<S: Simd, const ADD: bool>(
        &self,
        simd: S,
        count: usize,
        (source, from): (&[f32], Rows),
        weight: f32,
        (places, to): (&mut [f32], Rows),
    ) {
        let (lanes, len) = (S::f32s::LEN, self.inside.len());
        if self.step > 1 || self.mode != PaddingMode::Zeros || !(lanes..=2 * lanes).contains(&len) {
            for row in 0..count {
                self.read::<S, ADD>(
                    simd,
                    &source[from.at(row)..][..self.source_len],
                    weight,
                    &mut places[to.at(row)..][..self.places],
                );
            }
            return;
        }
        let skipped = self.inside.start.wrapping_add_signed(self.start);
        for row in 0..count {
            let (source, places) =
                (&source[from.at(row) + skipped..][..len], &mut places[to.at(row) + self.inside.start..][..len]);
            let (mut head, mut tail) = (load(simd, source, 0) * weight, load(simd, source, len - lanes) * weight);
            if ADD {
                (head, tail) = (head + load(simd, places, 0), tail + load(simd, places, len - lanes));
            }
            store::<S>(head, places, 0);
            if len > lanes {
                store::<S>(tail, places, len - lanes);
            }
        }
    }

    /// Sets `places` to `weight` times what they read, or with `ADD` adds that. Zero padding is left as it is.
    #[inline(always)]
    pub(super) fn read<S: Simd, const ADD: bool>(&self, simd: S, source: &[f32], weight: f32, places: &mut [f32]) {
        let put = |place: &mut f32, sample: f32| *place = if ADD { *place + weight * sample } else { weight * sample };
        let position = |place: usize| self.start + (place * self.step) as isize;
        if self.mode != PaddingMode::Zeros {
            for place in (0..self.inside.start).chain(self.inside.end..places.len()) {
                put(
                    &mut places[place],
                    self.mode.resolve(position(place), source.len()).map_or(0.0, |index| source[index]),
                );
            }
        }
        if self.inside.is_empty() {
            return;
        }
        let (places, source) = (&mut places[self.inside.clone()], &source[position(self.inside.start) as usize..]);
        if self.step == 1 && places.len() >= S::f32s::LEN {
            combine(
                simd,
                places,
                source,
                #[inline(always)]
                |old, new| if ADD { new.mul_add(weight, old) } else { new * weight },
            );
            return;
        }
        let (lanes, mut done) = (S::f32s::LEN, 0);
        while self.step == 2 && !ADD && done + lanes <= places.len() && 2 * (done + lanes) <= source.len() {
            let evens = load(simd, source, 2 * done).unzip_low(load(simd, source, 2 * done + lanes));
            store::<S>(evens * weight, places, done);
            done += lanes;
        }
        for (index, place) in places.iter_mut().enumerate().skip(done) {
            put(place, source[index * self.step]);
        }
    }
}

/// Copies `len` values, and may write zeros in up to a vector's places after them.
#[inline(always)]
pub(super) fn copy_with_spill<S: Simd>(simd: S, source: &[f32], places: &mut [f32], len: usize) {
    if len >= S::f32s::LEN {
        combine(
            simd,
            &mut places[..len],
            source,
            #[inline(always)]
            |_, new| new,
        );
    } else if source.len() >= S::f32s::LEN {
        store::<S>(lane_numbers(simd).simd_lt(len as f32).select(load(simd, source, 0), splat(simd, 0.0)), places, 0);
    } else {
        places[..len].copy_from_slice(&source[..len]);
    }
}

/// What happens to a sum on its way to the target.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub(super) scale: f32,
    pub(super) bias: f32,
    /// The factor on negative results.
    pub(super) slope: f32,
    /// Whether the target's value is added.
    pub(super) accumulate: bool,
}

impl Finish {
    pub(super) const PLAIN: Self = Self { scale: 1.0, bias: 0.0, slope: 1.0, accumulate: false };

    #[inline(always)]
    pub(super) fn put(&self, target: &mut f32, sum: f32) {
        let value = sum * self.scale + self.bias + if self.accumulate { *target } else { 0.0 };
        *target = if value < 0.0 { value * self.slope } else { value };
    }

    /// Fills `target` from the start of `sums`.
    #[inline(always)]
    pub(super) fn write<S: Simd>(&self, simd: S, sums: &[f32], target: &mut [f32]) {
        if target.len() < S::f32s::LEN {
            return target.iter_mut().zip(sums).for_each(|(target, &sum)| self.put(target, sum));
        }
        let (bias, slope, scale) = (splat(simd, self.bias), self.slope, self.scale);
        // Unless it accumulates, the target is never read: a read of a fresh page would fault it in twice.
        if self.accumulate {
            combine(
                simd,
                target,
                sums,
                #[inline(always)]
                |old, sum| activate::<S>(sum.mul_add(scale, bias + old), slope),
            );
        } else {
            combine(
                simd,
                target,
                sums,
                #[inline(always)]
                |_, sum| activate::<S>(sum.mul_add(scale, bias), slope),
            );
        }
    }
}

#[inline(always)]
fn activate<S: Simd>(value: S::f32s, slope: f32) -> S::f32s {
    value.simd_lt(0.0).select(value * slope, value)
}

/// Replaces `target`, of at least one vector, by `merge` of it and `source`. The last vector overlaps the others.
#[inline(always)]
fn combine<S: Simd>(simd: S, target: &mut [f32], source: &[f32], merge: impl Fn(S::f32s, S::f32s) -> S::f32s) {
    let (lanes, last) = (S::f32s::LEN, target.len() - S::f32s::LEN);
    let tail = merge(load(simd, target, last), load(simd, source, last));
    for (old, new) in target.chunks_exact_mut(lanes).zip(source.chunks_exact(lanes)) {
        store::<S>(merge(load(simd, old, 0), load(simd, new, 0)), old, 0);
    }
    store::<S>(tail, target, last);
}

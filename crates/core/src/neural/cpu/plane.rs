//! One frame of a [`Plane`], tap by tap.
//!
//! The tiled convolution of `conv` runs along time, so it cannot step by one frame, and with one tap in time it spends
//! most of its work on gathering.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};

use super::ring::Ring;
use super::series::State;
use super::tile::accumulate;
use crate::neural::{Plane, Tap};
use crate::simd::has_many_registers;

/// The most taps of any plane.
const MAX_TAPS: usize = 24;

/// Writes the newest frame of output. `context` is added to the bias.
#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, plane: &Plane, input: &Ring, context: &State, output: &mut [f32]) {
    macro_rules! tiled {
        ($narrow:literal, $wide:literal) => {
            match (plane.input[1], plane.output[1]) {
                (2, 8) => tiles::<S, f32x8<S>, 2, 8, $narrow>(simd, plane, input, context, output),
                (8, 16) => tiles::<S, f32x16<S>, 8, 16, $wide>(simd, plane, input, context, output),
                (16, 16) => tiles::<S, f32x16<S>, 16, 16, $wide>(simd, plane, input, context, output),
                channels => unreachable!("no plane has {channels:?} channels"),
            }
        };
    }
    // The sums of a tile take half of the registers.
    match (S::f32s::LEN, has_many_registers(S::f32s::LEN)) {
        (16, _) => tiled!(16, 16),
        (8, _) | (_, true) => tiled!(8, 4),
        _ => tiled!(4, 2),
    }
}

#[inline(always)]
fn tiles<S: Simd, V, const INPUTS: usize, const OUTPUTS: usize, const BINS: usize>(
    simd: S,
    plane: &Plane,
    input: &Ring,
    context: &State,
    output: &mut [f32],
) where
    V: SimdFloat<S, Element = f32>,
{
    // Each tap's source from its first bin on, with its weights. Taps from before the recording are left out.
    let (mut taps, mut count) = ([(&[][..], &plane.taps[0], &[[0.0; OUTPUTS]; INPUTS]); MAX_TAPS], 0);
    for (tap, weights) in plane.taps.iter().zip(plane.weights.as_chunks().0.as_chunks().0) {
        if let Some(source) = input.past(tap.lag, tap.shift * INPUTS as isize) {
            taps[count] = (source.as_chunks::<INPUTS>().0, tap, weights);
            count += 1;
        }
    }
    let kept = plane.residual.and_then(|lag| input.past(lag, 0)).map(|frame| frame.as_chunks::<OUTPUTS>().0);
    let (bias, context) = (plane.bias.as_chunks::<OUTPUTS>().0, V::from_slice(simd, &context[..OUTPUTS]));

    for (index, tile) in output.as_chunks_mut::<OUTPUTS>().0.as_chunks_mut::<BINS>().0.iter_mut().enumerate() {
        let first = index * BINS;
        let mut sums = [V::from_slice(simd, &bias[0]) + context; BINS];
        if bias.len() > 1 {
            for (sum, bias) in sums.iter_mut().zip(&bias[first..first + BINS]) {
                *sum = V::from_slice(simd, bias) + context;
            }
        }
        let mut blended = [[0.0; INPUTS]; BINS];
        for &(source, &Tap { shift, share, .. }, weights) in &taps[..count] {
            if !(-(BINS as isize)..plane.input[0] as isize).contains(&(first as isize + shift)) {
                continue;
            }
            let mut cells = source[first..].first_chunk::<BINS>().expect("the margins cover every tap");
            if share != 0.0 {
                let around = cells.as_flattened().iter().zip(source[first + 1..][..BINS].as_flattened());
                for (blend, (below, above)) in blended.as_flattened_mut().iter_mut().zip(around) {
                    *blend = below + share * (above - below);
                }
                cells = &blended;
            }
            accumulate(simd, cells, weights, &mut sums);
        }
        for sum in &mut sums {
            *sum = sum.max(V::splat(simd, 0.0));
        }
        if let Some(kept) = kept {
            for (sum, kept) in sums.iter_mut().zip(&kept[first..first + BINS]) {
                *sum += V::from_slice(simd, kept);
            }
        }
        for (sum, cell) in sums.iter().zip(tile) {
            sum.store_slice(cell);
        }
    }
}

//! The register tile of every [`Plane`](crate::neural::Plane). Channels are the contiguous axis: a bin's outputs fill a
//! vector, and inputs are broadcast.

use fearless_simd::prelude::*;

/// Adds one tap's products to the sums of neighbouring bins.
#[inline(always)]
pub(super) fn accumulate<S: Simd, V, const INPUTS: usize, const OUTPUTS: usize, const BINS: usize>(
    simd: S,
    cells: &[[f32; INPUTS]; BINS],
    weights: &[[f32; OUTPUTS]; INPUTS],
    sums: &mut [V; BINS],
) where
    V: SimdFloat<S, Element = f32>,
{
    for (channel, weights) in weights.iter().enumerate() {
        let weights = V::from_slice(simd, weights);
        for (sum, cell) in sums.iter_mut().zip(cells) {
            *sum = weights.mul_add(V::splat(simd, cell[channel]), *sum);
        }
    }
}

//! One frame of a [`Series`].

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::neural::{STATE, Series};

pub(in crate::neural) type State = [f32; STATE];

#[inline(always)]
pub(in crate::neural) fn relu(state: State) -> State {
    state.map(|value| value.max(0.0))
}

impl Series {
    /// `read` gives the input at a lag, or nothing beyond the recording.
    #[inline(always)]
    pub(in crate::neural) fn apply<'a, S: Simd>(&self, simd: S, read: impl Fn(isize) -> Option<&'a [f32]>) -> State {
        // Even and odd inputs are summed apart, or each multiply would wait for the one before.
        let mut sums = [[f32x16::splat(simd, 0.0); 2]; 2];
        for (&lag, weights) in self.lags.iter().zip(self.weights.chunks_exact(self.inputs)) {
            let Some(input) = read(lag) else { continue };
            let ((pairs, last), weight_pairs) = (input[..self.inputs].as_chunks::<2>(), weights.as_chunks::<2>());
            for (values, weights) in pairs.iter().zip(weight_pairs.0) {
                add(simd, &mut sums[0], values[0], &weights[0]);
                add(simd, &mut sums[1], values[1], &weights[1]);
            }
            for (&value, weights) in last.iter().zip(weight_pairs.1) {
                add(simd, &mut sums[0], value, weights);
            }
        }
        let mut output = self.bias;
        for (half, output) in output.chunks_exact_mut(16).enumerate() {
            (sums[0][half] + sums[1][half] + f32x16::from_slice(simd, output)).store_slice(output);
        }
        output
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, sums: &mut [f32x16<S>; 2], value: f32, weights: &State) {
    for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(16)) {
        *sum = f32x16::from_slice(simd, weights).mul_add(value, *sum);
    }
}

//! What the tuned CPU paths share. Every function is inlined into a `dispatch!`, which picks the instruction set.

use fearless_simd::prelude::*;

/// The widest vector of any instruction set. Buffers carry this much slack, so that loops need no scalar tail.
pub(crate) const MAX_LANES: usize = 16;

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[at..at + S::f32s::LEN])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(vector: S::f32s, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + S::f32s::LEN]);
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> S::f32s {
    S::f32s::splat(simd, value)
}

/// 0, 1, 2 and so on.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> S::f32s {
    S::f32s::from_fn(simd, |lane| lane as f32)
}

#[inline(always)]
pub(crate) fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let pairs = values.chunks_exact(2 * S::f32s::LEN);
    let rest: f32 = pairs.remainder().iter().sum();
    let mut total = splat(simd, 0.0);
    for pair in pairs {
        total += load(simd, pair, 0) + load(simd, pair, S::f32s::LEN);
    }
    total.reduce_sum() + rest
}

/// Asks for `values` to be brought near, where the processor has a stable way to ask.
#[inline(always)]
pub(crate) fn prefetch(values: *const f32, len: usize) {
    #[cfg(target_arch = "x86_64")]
    for at in (0..len).step_by(MAX_LANES) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        #[expect(unsafe_code, reason = "the intrinsic has no safe wrapper")]
        // SAFETY: every x86-64 processor has the instruction, and it neither faults nor reads for the program.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(values.wrapping_add(at).cast())
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, len);
}

/// The floats in a vector of an instruction set.
pub(crate) fn lanes(level: fearless_simd::Level) -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    fearless_simd::dispatch!(level, simd => of(simd))
}

/// Whether an instruction set with vectors of `lanes` has 32 vector registers, and not 16.
pub(crate) const fn has_many_registers(lanes: usize) -> bool {
    lanes == 16 || cfg!(target_arch = "aarch64")
}

/// The base-2 logarithm of positive normal numbers, within 2e-6.
#[inline(always)]
pub(crate) fn log2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Splitting at sqrt(1/2) centres the mantissa on 1, where the series of atanh converges fastest.
    let bits: S::i32s = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: S::f32s = (bits - (exponent << 23)).bitcast();
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    let mut series = splat(simd, 1.0 / 7.0);
    for term in [1.0 / 5.0, 1.0 / 3.0, 1.0] {
        series = series.mul_add(square, term);
    }
    (series * z).mul_add(2.0 * std::f32::consts::LOG2_E, exponent.to_float::<S::f32s>())
}

/// 2 to the power of `x` for `|x| < 126`, within 4e-6 of the result.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let whole = x.round_ties_even();
    let rest = (x - whole) * std::f32::consts::LN_2;
    let mut series = splat(simd, 1.0 / 120.0);
    for term in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, term);
    }
    series * ((whole.to_int::<S::i32s>() + 127) << 23).bitcast::<S::f32s>()
}

/// Every instruction set that this processor runs, so that tests cover the narrower ones too.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let middle = best.as_avx2().map(Level::Avx2);
    #[cfg(not(target_arch = "x86_64"))]
    let middle = None;
    [Some(Level::baseline()), middle, Some(best)].into_iter().flatten().collect()
}

//! Real samples are transformed in pairs, as complex numbers, at half the length. This is the step between the
//! spectrum of those pairs and the spectrum of the samples.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;
use num_complex::{Complex32, Complex64};
use rustfft::FftDirection;

use crate::simd::{MAX_LANES, load, store};

/// The real and imaginary parts of neighbouring bins.
type Bins<S> = (<S as Simd>::f32s, <S as Simd>::f32s);

/// The twiddles for one even length. Every spectrum here has `len / 2 + 1` bins: that of the pairs repeats its first.
pub(crate) struct Untangler {
    cosines: Vec<f32>,
    sines: Vec<f32>,
}

impl Untangler {
    /// The shortest length at which whole vectors reach the middle bin without passing the last.
    pub(crate) const MIN_LEN: usize = 4 * MAX_LANES;

    pub(crate) fn new(len: usize, direction: FftDirection) -> Self {
        // The inverse step is the same butterfly with its cosines negated.
        let sign = if direction == FftDirection::Forward { 1.0 } else { -1.0 };
        // Products of two short tables are exact enough, and far quicker than a sine for each bin.
        let (turn, run) = (|bin: usize| Complex64::cis(TAU * bin as f64 / len as f64), len.isqrt());
        let (fine, mut cosines, mut sines) = (Vec::from_iter((0..run).map(turn)), Vec::new(), Vec::new());
        for coarse in (0..len / 2).step_by(run).map(turn) {
            cosines.extend(fine.iter().map(|fine| (sign * (coarse * fine).re) as f32));
            sines.extend(fine.iter().map(|fine| (coarse * fine).im as f32));
        }
        Self { cosines, sines }
    }

    /// Twice the vector of bins that starts at `bin`, and twice the vector that ends at `len / 2 - bin`. Since this is
    /// inlined, a caller that drops the second pays nothing for it.
    #[inline(always)]
    pub(crate) fn doubled_bins<S: Simd>(&self, simd: S, source: &[Complex32], bin: usize) -> [Bins<S>; 2] {
        let (lanes, values) = (S::f32s::LEN, bytemuck::cast_slice(source));
        let (re, im) = load(simd, values, 2 * bin).deinterleave(load(simd, values, 2 * bin + lanes));
        let mirror = 2 * (source.len() - bin - lanes);
        let (mirror_re, mirror_im) = load(simd, values, mirror).deinterleave(load(simd, values, mirror + lanes));
        let (mirror_re, mirror_im) = (mirror_re.reverse(), mirror_im.reverse());
        let (even_re, even_im) = (re + mirror_re, im - mirror_im);
        let (odd_re, odd_im) = (im + mirror_im, mirror_re - re);
        let (cos, sin) = (load(simd, &self.cosines, bin), load(simd, &self.sines, bin));
        let low_re = odd_re.mul_add(cos, odd_im.mul_add(sin, even_re));
        let low_im = odd_im.mul_add(cos, (-odd_re).mul_add(sin, even_im));
        [(low_re, low_im), (even_re.mul_sub(2.0, low_re).reverse(), even_im.mul_add(-2.0, low_im).reverse())]
    }

    /// [`run`](Self::run) from the bins of samples. Imaginary parts that a real signal cannot have are ignored.
    #[inline(always)]
    pub(crate) fn run_inverse<S: Simd>(&self, simd: S, bins: &[Complex32], scale: f32, pairs: &mut [Complex32]) {
        self.run(simd, bins, scale, pairs);
        let (first, last) = (bins[0].re, bins[bins.len() - 1].re);
        pairs[0] = Complex32::new(first + last, first - last) * scale;
    }

    /// Writes every doubled bin, times `scale`.
    #[inline(always)]
    pub(crate) fn run<S: Simd>(&self, simd: S, source: &[Complex32], scale: f32, target: &mut [Complex32]) {
        let (lanes, target) = (S::f32s::LEN, bytemuck::cast_slice_mut(target));
        for bin in (0..source.len().div_ceil(2)).step_by(lanes) {
            let [low, high] = self.doubled_bins(simd, source, bin);
            for (at, (re, im)) in [(bin, low), (source.len() - bin - lanes, high)] {
                let (first, second) = (re * scale).interleave(im * scale);
                store::<S>(first, target, 2 * at);
                store::<S>(second, target, 2 * at + lanes);
            }
        }
    }
}

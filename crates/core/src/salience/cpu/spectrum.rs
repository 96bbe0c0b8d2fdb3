//! A frame's magnitude spectrum. Real samples are transformed in pairs as complex numbers; separating the pairs again
//! is fused with taking magnitudes, and stops at the last bin that is needed.

use std::sync::Arc;

use fearless_simd::prelude::*;
use num_complex::Complex32;
use rustfft::{Fft, FftDirection, FftPlanner};

use crate::fft::untangle::Untangler;

use crate::simd::{MAX_LANES, store, sum};

/// What all threads share.
pub(crate) struct Transform {
    fft: Arc<dyn Fft<f32>>,
    untangler: Untangler,
}

impl Transform {
    pub(crate) fn new(fft_size: usize) -> Self {
        let untangler = Untangler::new(fft_size, FftDirection::Forward);
        Self { fft: FftPlanner::new().plan_fft_forward(fft_size / 2), untangler }
    }
}

pub(crate) struct Spectrum {
    padded: Vec<Complex32>,
    paired: Vec<Complex32>,
    scratch: Vec<Complex32>,
    magnitudes: Vec<f32>,
}

impl Spectrum {
    pub(crate) fn new(transform: &Transform) -> Self {
        let half = transform.fft.len();
        Self {
            padded: vec![Complex32::ZERO; half],
            paired: vec![Complex32::ZERO; half + 1],
            scratch: vec![Complex32::ZERO; transform.fft.get_immutable_scratch_len()],
            magnitudes: vec![0.0; half + 2 * MAX_LANES],
        }
    }

    #[inline(always)]
    pub(crate) fn of<S: Simd>(
        &mut self,
        simd: S,
        transform: &Transform,
        window: &[f32],
        last_bin: usize,
        frame: &[f32],
    ) -> &[f32] {
        let (lanes, half) = (S::f32s::LEN, self.padded.len());
        let mean = sum(simd, frame) / frame.len() as f32;
        let padded: &mut [f32] = bytemuck::cast_slice_mut(&mut self.padded);
        for ((windowed, sample), weight) in padded.iter_mut().zip(frame).zip(window) {
            *windowed = (sample - mean) * weight;
        }
        transform.fft.process_immutable_with_scratch(&self.padded, &mut self.paired[..half], &mut self.scratch);
        self.paired[half] = self.paired[0];

        for bin in (0..=last_bin).step_by(lanes) {
            let [(re, im), _] = transform.untangler.doubled_bins(simd, &self.paired, bin);
            store::<S>(re.mul_add(re, im * im).sqrt() * 0.5, &mut self.magnitudes, bin);
        }
        &self.magnitudes
    }
}

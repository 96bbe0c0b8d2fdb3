//! The transform of one real line, and its inverse. Neither allocates, nor changes its input.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftDirection, FftPlanner};

use super::untangle::Untangler;

/// The parts of a transform that takes samples in pairs.
pub(crate) struct Paired {
    fft: Arc<dyn Fft<f32>>,
    untangler: Untangler,
    level: Level,
}

impl Paired {
    fn new(len: usize, direction: FftDirection, level: Level) -> Option<Self> {
        (len.is_multiple_of(2) && len >= Untangler::MIN_LEN).then(|| Self {
            fft: FftPlanner::new().plan_fft(len / 2, direction),
            untangler: Untangler::new(len, direction),
            level,
        })
    }
}

/// From `len` samples to `len / 2 + 1` bins.
pub(crate) enum RealForward {
    Paired(Paired),
    OddOrShort(Arc<dyn RealToComplex<f32>>),
}

impl RealForward {
    pub(crate) fn new(len: usize, level: Level) -> Self {
        Paired::new(len, FftDirection::Forward, level)
            .map_or_else(|| Self::OddOrShort(RealFftPlanner::new().plan_fft_forward(len)), Self::Paired)
    }

    pub(crate) fn scratch_len(&self) -> usize {
        match self {
            Self::Paired(Paired { fft, .. }) => fft.len() + 1 + fft.get_immutable_scratch_len(),
            Self::OddOrShort(fft) => fft.complex_len() + fft.get_scratch_len(),
        }
    }

    pub(crate) fn run(&self, samples: &[f32], bins: &mut [Complex32], scratch: &mut [Complex32]) {
        // The line comes last, so that the transform's own scratch keeps the buffer's alignment.
        let (scratch, line) = scratch.split_at_mut(scratch.len() - bins.len());
        match self {
            Self::Paired(Paired { fft, untangler, level }) => {
                fft.process_immutable_with_scratch(bytemuck::cast_slice(samples), &mut line[..fft.len()], scratch);
                line[fft.len()] = line[0];
                dispatch!(*level, simd => untangler.run(simd, line, 0.5, bins));
            }
            Self::OddOrShort(fft) => {
                let copy = &mut bytemuck::cast_slice_mut(line)[..samples.len()];
                copy.copy_from_slice(samples);
                fft.process_with_scratch(copy, bins, scratch).expect("the buffers were sized for this transform");
            }
        }
    }
}

/// From `len / 2 + 1` bins to `len` samples.
pub(crate) enum RealInverse {
    Paired(Paired),
    OddOrShort(Arc<dyn ComplexToReal<f32>>),
}

impl RealInverse {
    pub(crate) fn new(len: usize, level: Level) -> Self {
        Paired::new(len, FftDirection::Inverse, level)
            .map_or_else(|| Self::OddOrShort(RealFftPlanner::new().plan_fft_inverse(len)), Self::Paired)
    }

    pub(crate) fn scratch_len(&self) -> usize {
        match self {
            Self::Paired(Paired { fft, .. }) => fft.len() + 1 + fft.get_outofplace_scratch_len(),
            Self::OddOrShort(fft) => fft.complex_len() + fft.get_scratch_len(),
        }
    }

    /// A `scale` of `1 / len` undoes [`RealForward`]. Imaginary parts that a real signal cannot have are ignored.
    pub(crate) fn run(&self, bins: &[Complex32], scale: f32, samples: &mut [f32], scratch: &mut [Complex32]) {
        let (scratch, line) = scratch.split_at_mut(scratch.len() - bins.len());
        let last = bins.len() - 1;
        match self {
            Self::Paired(Paired { fft, untangler, level }) => {
                dispatch!(*level, simd => untangler.run_inverse(simd, bins, scale, line));
                fft.process_outofplace_with_scratch(&mut line[..last], bytemuck::cast_slice_mut(samples), scratch);
            }
            Self::OddOrShort(fft) => {
                line.iter_mut().zip(bins).for_each(|(copy, bin)| *copy = bin * scale);
                line[0].im = 0.0;
                if samples.len().is_multiple_of(2) {
                    line[last].im = 0.0;
                }
                fft.process_with_scratch(line, samples, scratch).expect("the buffers were sized for this transform");
            }
        }
    }
}

//! One frame of the [`FrontEnd`].

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::ring::Ring;
use crate::neural::{FrontEnd, INPUT_BINS, LOOK_AHEAD, Row};
use crate::salience::{Spectrum, Transform};
use crate::simd::{load, log2, store, sum};

static TRANSFORM: LazyLock<Transform> = LazyLock::new(|| Transform::new(FrontEnd::FFT_SIZE));

pub(super) struct Spectra {
    spectrum: Spectrum,
    /// The long and the short magnitude of each bin.
    magnitudes: Ring,
    levels: Ring,
}

impl Spectra {
    pub(super) fn new() -> Self {
        Self {
            spectrum: Spectrum::new(&TRANSFORM),
            magnitudes: Ring::new(2 * INPUT_BINS, 2 * Row::HARMONICS[Row::HARMONICS.len() - 1], LOOK_AHEAD),
            levels: Ring::new(1, 0, FrontEnd::LEVEL_FRAMES - 1),
        }
    }

    pub(super) fn reset(&mut self) {
        self.magnitudes.reset();
        self.levels.reset();
    }

    /// Writes the network's input for the frame that `samples` starts with.
    #[inline(always)]
    pub(super) fn step<S: Simd>(&mut self, simd: S, front_end: &FrontEnd, samples: &[f32], features: &mut [f32]) {
        let (frame, magnitudes) = (&samples[..FrontEnd::FRAME_SIZE], self.magnitudes.next());
        for (channel, window) in front_end.windows.iter().enumerate() {
            let bins = self.spectrum.of(simd, &TRANSFORM, window, FrontEnd::FFT_SIZE / 2 - 1, frame);
            for (filter, both) in front_end.filters.iter().zip(magnitudes.as_chunks_mut::<2>().0) {
                both[channel] =
                    filter.weights.iter().zip(&bins[filter.first..]).map(|(weight, bin)| weight * bin).sum();
            }
        }
        let power: f32 = magnitudes.iter().step_by(2).map(|magnitude| magnitude * magnitude).sum();
        let mean = sum(simd, frame) / frame.len() as f32;
        self.levels.next()[0] = (power / INPUT_BINS as f32).sqrt() + FrontEnd::OFFSET_SHARE * mean.abs();

        let recent = (0..FrontEnd::LEVEL_FRAMES).map_while(|lag| self.levels.past(lag, 0));
        let (total, count) = recent.fold((0.0, 0.0), |(total, count), level| (total + level[0], count + 1.0));
        let gain = 1.0 / (total / count + FrontEnd::SILENCE);
        for at in (0..2 * INPUT_BINS).step_by(S::f32s::LEN) {
            let octaves = log2(simd, load(simd, magnitudes, at).mul_add(gain, FrontEnd::FLOOR));
            store::<S>(octaves.mul_add(0.5 * std::f32::consts::LN_2, 0.5), features, at);
        }
    }

    /// The level `lag` frames ago, or 0 before the recording.
    pub(super) fn level(&self, lag: usize) -> f32 {
        self.levels.past(lag, 0).map_or(0.0, |level| level[0])
    }

    /// The strength of `bin` in the frame that the newest row describes.
    pub(super) fn strength(&self, bin: usize) -> f32 {
        let sum = |magnitudes: &[f32]| Row::HARMONICS.iter().map(|up| magnitudes[2 * (bin + up) + 1]).sum();
        self.magnitudes.past(LOOK_AHEAD, 0).map_or(0.0, sum)
    }
}

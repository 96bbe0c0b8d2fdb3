//! The tables and constants that turn a frame of samples into the network's input.

use std::f64::consts::PI;

use super::{BINS_PER_OCTAVE, INPUT_BINS, LOWEST_HZ};
use crate::stft::{BinFilter, triangle};

/// A frame's mean is removed, and it is transformed under a long window for pitch and a short one for timing. Each
/// spectrum is filtered onto log bins, divided by the recent level, and compressed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrontEnd {
    /// Hann windows of a whole frame and of its middle half, scaled so that a sinusoid's peak is its amplitude.
    pub windows: [Vec<f32>; 2],
    /// One for each log bin. Their gain rises by 3 dB an octave, so that bass does not set the level.
    pub filters: Vec<BinFilter>,
}

impl FrontEnd {
    /// The rate of the analysis.
    pub const SAMPLE_RATE: u32 = 16_000;
    /// Samples in a frame.
    pub const FRAME_SIZE: usize = 1024;
    /// The size to which a frame is padded.
    pub const FFT_SIZE: usize = 2048;
    /// A frame's level is the RMS of its long spectrum. The recent level is the mean over this many frames.
    pub const LEVEL_FRAMES: usize = 32;
    /// This share of a frame's mean is added to its level, or the rounding that a constant leaves would count as sound.
    pub const OFFSET_SHARE: f32 = 1e-4;
    /// Added to the recent level, so that silence divides.
    pub const SILENCE: f32 = 1e-9;
    /// Added to a divided magnitude before its logarithm.
    pub const FLOOR: f32 = 0.03;
    /// The frequency at which the filters' gain is 1.
    pub const TILT_HZ: f64 = 500.0;

    pub(super) fn new() -> Self {
        let window = |size: usize| {
            let margin = (Self::FRAME_SIZE - size) / 2;
            let hann = (0..size).map(|at| (4.0 / size as f64 * (PI * at as f64 / size as f64).sin().powi(2)) as f32);
            [vec![0.0; margin], hann.collect(), vec![0.0; margin]].concat()
        };
        let (bin_hz, half) = (f64::from(Self::SAMPLE_RATE) / Self::FFT_SIZE as f64, Self::FFT_SIZE / 2);
        let filter = |bin: f64| {
            let corners = [bin - 1.0, bin, bin + 1.0].map(|bin| bin_hz_of(bin) / bin_hz);
            if corners[1] >= half as f64 {
                return BinFilter { first: 0, weights: Vec::new() };
            }
            let mut filter = triangle(corners, half - 1);
            filter.weights.iter_mut().for_each(|weight| *weight *= tilt(bin));
            filter
        };
        Self {
            windows: [window(Self::FRAME_SIZE), window(Self::FRAME_SIZE / 2)],
            filters: (0..INPUT_BINS).map(|bin| filter(bin as f64)).collect(),
        }
    }
}

fn bin_hz_of(bin: f64) -> f64 {
    LOWEST_HZ * (bin / BINS_PER_OCTAVE as f64).exp2()
}

/// The gain of a bin's filter.
pub(super) fn tilt(bin: f64) -> f32 {
    (bin_hz_of(bin) / FrontEnd::TILT_HZ).sqrt() as f32
}

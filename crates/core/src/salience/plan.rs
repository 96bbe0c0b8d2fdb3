//! The tables and sizes that follow from the settings, shared by the CPU and the GPU.

use std::f64::consts::PI;
use std::ops::Range;

use serde::Serialize;

use super::{DenseSalience, Framing, SalienceSettings, cents_from_hz};
use crate::{Error, Result};

/// One term of a weighted sum of shifted copies: `out[i] += weight * source[i + offset]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tap {
    /// The shift in bins.
    pub offset: usize,
    /// The factor.
    pub weight: f32,
}

/// Checked [`SalienceSettings`] with their tables.
///
/// Spectral peaks are placed on a log-frequency *axis*. The harmonic taps turn it into a *sum* for each pitch, and the
/// smoothing taps turn those into salience. Salience has a guard bin at each end, so that the first and last pitch
/// can be peaks, and the axis starts lower again by the radius of the smoothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SaliencePlan {
    /// The settings from which the plan was built.
    pub settings: SalienceSettings,
    /// The Hann window, scaled so that a sinusoid's peak is its amplitude.
    pub window: Vec<f32>,
    /// The FFT bins that can be peaks. Both neighbours of each exist, and neither is the Nyquist bin.
    pub peak_bins: Range<usize>,
    /// The loudness weight of each FFT bin below the Nyquist frequency; 0 outside `peak_bins`.
    pub loudness: Vec<f32>,
    /// The first filter level, as a ratio of magnitudes.
    pub peak_floor: f32,
    /// Axis bins per octave.
    pub bins_per_octave: f32,
    /// The axis position of FFT bin `k` is `log2(k) * bins_per_octave + axis_shift`.
    pub axis_shift: f32,
    /// Axis bins that a peak can reach.
    pub axis_bins: usize,
    /// From the axis to the sums.
    pub harmonic_taps: Vec<Tap>,
    /// From the sums to the salience with its guard bins.
    pub smoothing_taps: Vec<Tap>,
    /// Salience bins, without the guards.
    pub bins: usize,
}

impl SaliencePlan {
    /// Weighted magnitudes below this (-140 dB of full scale) are rounding noise.
    pub const SILENCE: f32 = 1e-7;
    /// Three arrays of this length fit WebGPU's default workgroup memory.
    const MAX_AXIS_BINS: usize = 1280;

    /// Checks `settings` and builds the tables.
    pub fn new(settings: SalienceSettings) -> Result<Self> {
        settings.check()?;
        let bin_hz = f64::from(settings.sample_rate) / settings.fft_size as f64;
        let bins_per_octave = 1200.0 / f64::from(settings.cents_per_bin);
        let (min_hz, max_hz) = (f64::from(settings.min_hz), f64::from(settings.max_hz));
        let bins = ((max_hz / min_hz).log2() * bins_per_octave - 1e-3).ceil() as usize + 1;

        let smoothing_taps = smoothing_taps(&settings);
        let margin = 1 + smoothing_taps.len() / 2;
        let axis_shift = (bin_hz / min_hz).log2() * bins_per_octave + margin as f64;
        let axis_start_hz = min_hz * (-(margin as f64) / bins_per_octave).exp2();
        let top_hz = f64::from(settings.highest_partial_hz).max(max_hz * min_hz / axis_start_hz);
        let half = settings.fft_size / 2;
        let peak_bins = ((axis_start_hz / bin_hz) as usize).max(2)..((top_hz / bin_hz) as usize + 2).min(half - 1);
        let axis_bins =
            (((peak_bins.end as f64).log2() * bins_per_octave + axis_shift) as usize + 2).max(bins + 2 * margin);
        if axis_bins > Self::MAX_AXIS_BINS {
            let allowed =
                format!("wide enough that at most {} bins span min_hz to highest_partial_hz", Self::MAX_AXIS_BINS);
            return Err(Error::parameter("cents_per_bin", allowed, settings.cents_per_bin));
        }
        let weight = |bin: usize| if peak_bins.contains(&bin) { loudness(&settings, bin as f64 * bin_hz) } else { 0.0 };
        let size = settings.frame_size as f64;
        Ok(Self {
            window: (0..settings.frame_size)
                .map(|j| (4.0 / size * (PI * j as f64 / size).sin().powi(2)) as f32)
                .collect(),
            loudness: (0..half).map(weight).collect(),
            peak_bins,
            peak_floor: 10f32.powf(-settings.peak_range_db / 20.0),
            bins_per_octave: bins_per_octave as f32,
            axis_shift: axis_shift as f32,
            axis_bins,
            harmonic_taps: harmonic_taps(&settings, axis_bins),
            smoothing_taps,
            bins,
            settings,
        })
    }

    /// How recordings are cut into frames for it.
    pub fn framing(&self) -> Framing {
        let SalienceSettings { sample_rate, frame_size, hop_ms, .. } = self.settings;
        Framing { sample_rate, frame_size, hop_ms, history: 0, look_ahead: 0 }
    }

    /// The number of harmonic sums that the smoothing reads.
    pub fn sum_bins(&self) -> usize {
        self.bins + 1 + self.smoothing_taps.len()
    }

    /// The pitch of salience bin 0, as [`cents_from_hz`] gives it.
    pub fn lowest_cents(&self) -> f32 {
        cents_from_hz(self.settings.min_hz)
    }

    /// The pairs of floats that a frame yields: its summary, then its candidates.
    pub fn row_len(&self) -> usize {
        1 + self.settings.max_candidates
    }

    /// Dense salience of this plan's shape, with no frames yet.
    pub fn empty_salience(&self) -> DenseSalience {
        DenseSalience {
            lowest_hz: self.settings.min_hz,
            cents_per_bin: self.settings.cents_per_bin,
            bins: self.bins,
            hop_seconds: self.settings.hop_ms / 1000.0,
            frames_per_column: 1,
            frames: 0,
            values: Vec::new(),
        }
    }
}

/// A second-order high-pass and a first-order low-pass: the outline of an equal-loudness curve.
fn loudness(settings: &SalienceSettings, hz: f64) -> f32 {
    let (low, high) = (f64::from(settings.low_cut_hz) / hz, hz / f64::from(settings.high_cut_hz));
    (1.0 / (1.0 + low * low) / (1.0 + high * high).sqrt()) as f32
}

/// Each harmonic, and the gap above it, at the nearest whole bin. Taps that would read only zeros are left out.
fn harmonic_taps(settings: &SalienceSettings, axis_bins: usize) -> Vec<Tap> {
    let tap = |halves: usize| {
        let harmonic = halves as f32 / 2.0;
        let sign = if halves.is_multiple_of(2) { 1.0 } else { -settings.midway_penalty };
        Tap {
            offset: (harmonic.log2() * 1200.0 / settings.cents_per_bin).round() as usize,
            weight: sign * settings.harmonic_decay.powf(harmonic - 1.0),
        }
    };
    (2..=2 * settings.harmonics).map(tap).filter(|tap| tap.weight != 0.0 && tap.offset < axis_bins).collect()
}

/// A squared cosine that reaches 0 at the tolerance.
fn smoothing_taps(settings: &SalienceSettings) -> Vec<Tap> {
    let reach = f64::from(settings.tolerance_cents / settings.cents_per_bin);
    let radius = reach.ceil() as usize - 1;
    let weight = |offset: usize| (PI / 2.0 * (offset as f64 - radius as f64) / reach).cos().powi(2) as f32;
    (0..=2 * radius).map(|offset| Tap { offset, weight: weight(offset) }).collect()
}

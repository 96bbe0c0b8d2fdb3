//! The parameters of the analysis.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How samples become pitch candidates. The neural method reads only `hop_ms`, `min_hz` and `max_hz`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SalienceSettings {
    /// The rate in Hz to which audio is converted before analysis: 4,000 to 96,000.
    pub sample_rate: u32,
    /// Samples under each Hann window: 128 to `fft_size`.
    pub frame_size: usize,
    /// The size to which a frame is padded with zeros: a power of two from 256 to 8,192.
    pub fft_size: usize,
    /// The time between frames in ms: 1 to 50. It need not be a whole number of samples.
    pub hop_ms: f64,
    /// The lowest pitch in Hz: from 33 for the neural method. In the classic one, a frame must hold 2.5 of its periods.
    pub min_hz: f32,
    /// The highest pitch in Hz: above `min_hz`, and at most 2,300 (neural) or 0.45 of `sample_rate` (classic).
    pub max_hz: f32,
    /// The spacing of salience bins in cents: 5 to 50.
    pub cents_per_bin: f32,
    /// Partials above this frequency in Hz are ignored, unless they are within the pitch range.
    pub highest_partial_hz: f32,
    /// The loudness curve falls by 12 dB an octave below this frequency in Hz. 0 keeps the bass.
    pub low_cut_hz: f32,
    /// The loudness curve falls by 6 dB an octave above this frequency in Hz.
    pub high_cut_hz: f32,
    /// First filter level: spectral peaks this many dB under the frame's largest are dropped.
    pub peak_range_db: f32,
    /// Second filter level: the most spectral peaks that a frame keeps, 1 to 256.
    pub max_peaks: usize,
    /// The power to which peak magnitudes are raised: 0.1 to 2. Under 1, weak harmonics count for more.
    pub compression: f32,
    /// Harmonics summed for each pitch: 1 to 32.
    pub harmonics: usize,
    /// The weight of each harmonic relative to the one below: 0.1 to 1.
    pub harmonic_decay: f32,
    /// How much a partial midway between two harmonics counts against a pitch: 0 to 1. It curbs octave errors.
    pub midway_penalty: f32,
    /// How far in cents a partial may be from a harmonic and still count: 50 to 200.
    pub tolerance_cents: f32,
    /// Salience peaks under this share of the frame's largest are dropped: 0 to 1.
    pub candidate_floor: f32,
    /// The most salience peaks that a frame keeps: 1 to 32.
    pub max_candidates: usize,
}

impl Default for SalienceSettings {
    fn default() -> Self {
        Self {
            sample_rate: 16_000,
            frame_size: 1024,
            fft_size: 2048,
            hop_ms: 10.0,
            min_hz: 40.0,
            max_hz: 2100.0,
            cents_per_bin: 10.0,
            highest_partial_hz: 5200.0,
            low_cut_hz: 140.0,
            high_cut_hz: 7300.0,
            peak_range_db: 40.0,
            max_peaks: 80,
            compression: 1.09,
            harmonics: 12,
            harmonic_decay: 0.83,
            midway_penalty: 0.77,
            tolerance_cents: 80.0,
            candidate_floor: 0.3,
            max_candidates: 8,
        }
    }
}

impl SalienceSettings {
    /// The analysis of the GPU melody extraction paper: 44.1 kHz, frames of 2,048 samples every 441, an FFT of 8,192
    /// and 480 bins from 55 Hz.
    pub fn paper() -> Self {
        Self { sample_rate: 44_100, frame_size: 2048, fft_size: 8192, min_hz: 55.0, max_hz: 874.9, ..Self::default() }
    }

    pub(crate) fn check_for_network(&self) -> Result<()> {
        let &Self { hop_ms, min_hz, max_hz, .. } = self;
        if *self != (Self { hop_ms, min_hz, max_hz, ..Self::default() }) {
            let allowed = "classic to change any salience setting but hop_ms, min_hz and max_hz";
            return Err(Error::parameter("method", allowed, "neural"));
        }
        self.check_curve(33.0..=2300.0)
    }

    fn check_curve(&self, hz: RangeInclusive<f32>) -> Result<()> {
        Error::check_range("hop_ms", self.hop_ms, 1.0..=50.0)?;
        Error::check_range("min_hz", self.min_hz, hz.clone())?;
        Error::check_range("max_hz", self.max_hz, hz)?;
        check_order(self.min_hz, self.max_hz)
    }

    pub(crate) fn check(&self) -> Result<()> {
        Error::check_range("sample_rate", self.sample_rate, 4000..=96_000)?;
        if !self.fft_size.is_power_of_two() || !(256..=8192).contains(&self.fft_size) {
            return Err(Error::parameter("fft_size", "a power of two from 256 to 8192", self.fft_size));
        }
        Error::check_range("frame_size", self.frame_size, 128..=self.fft_size)?;
        let rate = self.sample_rate as f32;
        // Any lower, and neighbouring harmonics merge under the window.
        let (lowest, highest) = ((2.5 * rate / self.frame_size as f32).ceil(), (0.45 * rate).round());
        self.check_curve(lowest..=highest)?;

        Error::check_range("cents_per_bin", self.cents_per_bin, 5.0..=50.0)?;
        Error::check_range("highest_partial_hz", self.highest_partial_hz, 100.0..=48_000.0)?;
        Error::check_range("low_cut_hz", self.low_cut_hz, 0.0..=2000.0)?;
        Error::check_range("high_cut_hz", self.high_cut_hz, 100.0..=100_000.0)?;
        Error::check_range("peak_range_db", self.peak_range_db, 1.0..=120.0)?;
        Error::check_range("max_peaks", self.max_peaks, 1..=256)?;
        Error::check_range("compression", self.compression, 0.1..=2.0)?;
        Error::check_range("harmonics", self.harmonics, 1..=32)?;
        Error::check_range("harmonic_decay", self.harmonic_decay, 0.1..=1.0)?;
        Error::check_range("midway_penalty", self.midway_penalty, 0.0..=1.0)?;
        Error::check_range("tolerance_cents", self.tolerance_cents, 50.0..=200.0)?;
        Error::check_range("candidate_floor", self.candidate_floor, 0.0..=1.0)?;
        Error::check_range("max_candidates", self.max_candidates, 1..=32)
    }
}

pub(super) fn check_order(min_hz: f32, max_hz: f32) -> Result<()> {
    if max_hz > min_hz {
        return Ok(());
    }
    Err(Error::parameter("max_hz", format_args!("above min_hz ({min_hz})"), max_hz))
}

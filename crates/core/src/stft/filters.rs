//! A spectrogram's frequency axis, as weights on FFT bins.

use crate::{Error, Result};

/// Where a spectrogram's bins lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrequencyAxis {
    /// The FFT's own bins, from 0 Hz.
    Linear,
    /// Bin `k` is centred on `min_hz * 2^(k / bins_per_octave)`, and is the mean under a triangle that reaches its
    /// neighbours' centres. Each side spans at least one FFT bin, so a narrow filter is linear interpolation.
    Log {
        /// The centre of bin 0: above zero.
        min_hz: f64,
        /// Above zero, and not necessarily whole.
        bins_per_octave: f64,
        /// 1 to 65,536, with the last centre at most half the sample rate.
        bins: usize,
        /// The signal's samples per second.
        sample_rate: u32,
    },
}

/// One output bin: a weighted sum of neighbouring FFT bins.
#[derive(Clone, Debug, PartialEq)]
pub struct BinFilter {
    /// The FFT bin of the first weight.
    pub first: usize,
    /// Positive weights that add up to 1.
    pub weights: Vec<f32>,
}

impl FrequencyAxis {
    pub(super) fn filters(self, n_fft: usize) -> Result<Vec<BinFilter>> {
        let Self::Log { min_hz, bins_per_octave, bins, sample_rate } = self else {
            return Ok((0..=n_fft / 2).map(|first| BinFilter { first, weights: vec![1.0] }).collect());
        };
        Error::check_range("sample_rate", sample_rate, 1..=u32::MAX)?;
        let nyquist = f64::from(sample_rate) / 2.0;
        if !(min_hz > 0.0 && min_hz <= nyquist) {
            return Err(Error::parameter("min_hz", format_args!("above 0 and at most {nyquist}"), min_hz));
        }
        if !(bins_per_octave > 0.0 && bins_per_octave.is_finite()) {
            return Err(Error::parameter("bins_per_octave", "finite and above 0", bins_per_octave));
        }
        let below_nyquist = ((nyquist / min_hz).log2() * bins_per_octave + 1.0).min(65_536.0) as usize;
        Error::check_range("bins", bins, 1..=below_nyquist)?;
        let bin_hz = f64::from(sample_rate) / n_fft as f64;
        let centre = |bin: f64| (min_hz.log2() + bin / bins_per_octave).exp2() / bin_hz;
        let filter = |bin: f64| triangle([bin - 1.0, bin, bin + 1.0].map(centre), n_fft / 2);
        Ok((0..bins).map(|bin| filter(bin as f64)).collect())
    }
}

/// The corners are in FFT bins.
pub(crate) fn triangle([below, centre, above]: [f64; 3], last_bin: usize) -> BinFilter {
    let (rise, fall) = ((centre - below).max(1.0), (above - centre).max(1.0));
    let height = |bin: usize| 1.0 - ((centre - bin as f64) / rise).max((bin as f64 - centre) / fall);
    let under = ((centre - rise) as usize..=last_bin).skip_while(|&bin| height(bin) <= 0.0);
    let first = under.clone().next().unwrap_or(last_bin);
    let heights: Vec<f64> = under.map(height).take_while(|&height| height > 0.0).collect();
    let total: f64 = heights.iter().sum();
    BinFilter { first, weights: heights.iter().map(|height| (height / total) as f32).collect() }
}

//! The checked description of an inverse short-time Fourier transform.

use std::ops::Range;

use super::StftOptions;
use crate::tensor::{MAX_ELEMENTS, element_count, zeros};
use crate::{Error, Result};

/// From complex `[B, n_fft / 2 + 1, frames, 2]` to real `[B, L]`, or the same without `B`, as `torch.istft` does:
/// frames are inverted, windowed and added, and the sum is divided by the sum of the squared windows.
#[derive(Clone, Debug, PartialEq)]
pub struct IstftSpec {
    options: StftOptions,
    input_shape: Vec<usize>,
    output_shape: Vec<usize>,
    window: Vec<f32>,
    reciprocal_envelope: Vec<f32>,
    frames: usize,
}

impl IstftSpec {
    /// PyTorch's least sum of squared windows.
    const MIN_ENVELOPE: f64 = 1e-11;

    /// `length` trims the signal or extends it, with zeros after the last frame. Windows that leave a sample without
    /// weight are refused. A Hann window starts at zero, so that includes all frames that are not centred.
    pub fn new(spectrum_shape: &[usize], options: StftOptions, length: Option<usize>) -> Result<Self> {
        options.check()?;
        Error::check_range("hop_length", options.hop_length, 1..=options.win_length)?;
        let frames = match *spectrum_shape {
            [bins, frames, 2] | [_, bins, frames, 2] if bins == options.bins() && !spectrum_shape.contains(&0) => {
                frames
            }
            _ => {
                let allowed = format!("[batch, {0}, frames, 2] or [{0}, frames, 2], and not empty", options.bins());
                return Err(Error::parameter("input", allowed, format_args!("of shape {spectrum_shape:?}")));
            }
        };
        element_count("input", spectrum_shape)?;
        let span = element_count("output", &[frames - 1, options.hop_length])? + options.n_fft;
        let len = length.unwrap_or(span - 2 * options.padding());
        Error::check_range("length", len, 1..=MAX_ELEMENTS)?;
        let output_shape = [&spectrum_shape[..spectrum_shape.len() - 3], &[len]].concat();
        element_count("output", &output_shape)?;

        let (input_shape, window) = (spectrum_shape.to_vec(), options.window()?);
        let mut spec = Self { options, input_shape, output_shape, window, reciprocal_envelope: zeros(len)?, frames };
        for sample in 0..len.min(span - options.padding()) {
            let at = sample + options.padding();
            // Away from the first and last frames, it repeats with every hop.
            if (options.n_fft + options.hop_length..frames * options.hop_length).contains(&at) {
                spec.reciprocal_envelope[sample] = spec.reciprocal_envelope[sample - options.hop_length];
                continue;
            }
            let squared = |frame: usize| f64::from(spec.window[at - frame * options.hop_length]).powi(2);
            let envelope: f64 = spec.frames_over(at..at + 1).map(squared).sum();
            if envelope < Self::MIN_ENVELOPE {
                let allowed = "above zero at every sample, which needs center and a hop_length well below win_length";
                return Err(Error::parameter("the overlap of the windows", allowed, format_args!("zero at {sample}")));
            }
            spec.reciprocal_envelope[sample] = envelope.recip() as f32;
        }
        Ok(spec)
    }

    /// How the signal was framed.
    pub fn options(&self) -> StftOptions {
        self.options
    }

    /// The spectrum's shape, with its complex axis.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The signal's shape.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }

    /// The window, padded with zeros to `n_fft`.
    #[doc(hidden)]
    pub fn window(&self) -> &[f32] {
        &self.window
    }

    /// For each output sample, 1 over the sum of the squared windows there; 0 after the last frame.
    #[doc(hidden)]
    pub fn reciprocal_envelope(&self) -> &[f32] {
        &self.reciprocal_envelope
    }

    /// Frames in each signal.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The number of signals.
    pub fn batch(&self) -> usize {
        self.output_shape.iter().rev().skip(1).product()
    }

    /// Samples in each output signal.
    pub fn signal_len(&self) -> usize {
        self.reciprocal_envelope.len()
    }

    /// The frames that reach into these samples of the padded signal.
    pub(super) fn frames_over(&self, samples: Range<usize>) -> Range<usize> {
        let StftOptions { n_fft, hop_length, .. } = self.options;
        (samples.start + 1).saturating_sub(n_fft).div_ceil(hop_length)
            ..samples.end.div_ceil(hop_length).min(self.frames)
    }
}

//! The checked description of a short-time Fourier transform.

use super::StftOptions;
use crate::tensor::element_count;
use crate::{Error, Result};

/// From real `[B, L]` to complex `[B, n_fft / 2 + 1, frames, 2]`, or the same without `B`. A frame's phase refers to
/// its first sample.
#[derive(Clone, Debug, PartialEq)]
pub struct StftSpec {
    options: StftOptions,
    input_shape: Vec<usize>,
    output_shape: Vec<usize>,
    window: Vec<f32>,
    frames: usize,
}

impl StftSpec {
    /// The signal must fill a frame or, with `center`, be longer than the `n_fft / 2` samples that are reflected.
    pub fn new(input_shape: &[usize], options: StftOptions) -> Result<Self> {
        options.check()?;
        let shortest = if options.center { options.padding() + 1 } else { options.n_fft };
        let len = match *input_shape {
            [len] | [1..=usize::MAX, len] if len >= shortest => len,
            _ => {
                let allowed = format!("[batch, samples] or [samples], not empty, with at least {shortest} samples");
                return Err(Error::parameter("input", allowed, format_args!("of shape {input_shape:?}")));
            }
        };
        element_count("input", input_shape)?;
        let frames = 1 + (len + 2 * options.padding() - options.n_fft) / options.hop_length;
        let output_shape = [&input_shape[..input_shape.len() - 1], &[options.bins(), frames, 2]].concat();
        element_count("output", &output_shape)?;
        Ok(Self { options, input_shape: input_shape.to_vec(), output_shape, window: options.window()?, frames })
    }

    /// How the signal is framed.
    pub fn options(&self) -> StftOptions {
        self.options
    }

    /// The signal's shape.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The spectrum's shape, with its complex axis.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }

    /// The window, padded with zeros to `n_fft`.
    pub fn window(&self) -> &[f32] {
        &self.window
    }

    /// Frames in each signal.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The number of signals.
    pub fn batch(&self) -> usize {
        self.input_shape.iter().rev().skip(1).product()
    }

    /// Samples in each signal, before padding.
    pub fn signal_len(&self) -> usize {
        self.input_shape[self.input_shape.len() - 1]
    }

    /// The sample of the signal that lies at `offset` in `frame`, once its ends are reflected.
    pub(super) fn source(&self, frame: usize, offset: usize) -> usize {
        let at = (frame * self.options.hop_length + offset).abs_diff(self.options.padding());
        let last = self.signal_len() - 1;
        last - at.abs_diff(last)
    }
}

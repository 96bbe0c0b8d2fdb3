//! How a signal is cut into frames.

use std::f64::consts::TAU;

use crate::fft::MAX_LENGTH;
use crate::tensor::{MAX_ELEMENTS, zeros};
use crate::{Error, Result};

/// The arguments of `torch.stft`, for a one-sided transform that is not normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StftOptions {
    /// Samples in a frame: 2 to [`MAX_LENGTH`].
    pub n_fft: usize,
    /// Samples from one frame to the next: at least 1.
    pub hop_length: usize,
    /// The length of the periodic Hann window in the middle of each frame: 2 to `n_fft`.
    pub win_length: usize,
    /// Whether to reflect `n_fft / 2` samples at both ends, so that frame `m` is centred on sample `m * hop_length`.
    pub center: bool,
}

impl StftOptions {
    /// PyTorch's defaults: centred frames, a window as long as the frame, and a hop of a quarter of it.
    pub fn new(n_fft: usize) -> Self {
        Self { n_fft, hop_length: (n_fft / 4).max(1), win_length: n_fft, center: true }
    }

    /// Bins in a frame's spectrum.
    pub fn bins(&self) -> usize {
        self.n_fft / 2 + 1
    }

    /// Samples reflected at each end of the signal.
    pub fn padding(&self) -> usize {
        if self.center { self.n_fft / 2 } else { 0 }
    }

    pub(super) fn check(&self) -> Result<()> {
        Error::check_range("n_fft", self.n_fft, 2..=MAX_LENGTH)?;
        Error::check_range("hop_length", self.hop_length, 1..=MAX_ELEMENTS)?;
        Error::check_range("win_length", self.win_length, 2..=self.n_fft)
    }

    /// The window of checked options, padded to `n_fft`.
    pub(super) fn window(&self) -> Result<Vec<f32>> {
        let mut window = zeros(self.n_fft)?;
        let hann = &mut window[(self.n_fft - self.win_length) / 2..][..self.win_length];
        for (at, weight) in hann.iter_mut().enumerate() {
            *weight = (0.5 - 0.5 * (TAU * at as f64 / self.win_length as f64).cos()) as f32;
        }
        Ok(window)
    }
}

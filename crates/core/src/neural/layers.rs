//! The two kinds of layer, with their weights in the order that kernels read them.

use super::{BINS_PER_OCTAVE, STATE, WIDTH};

/// Where one slice of a [`Plane`]'s weights reads. Beyond the axis and before the recording, it reads zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tap {
    /// Frames into the past.
    pub lag: usize,
    /// Bins up.
    pub shift: isize,
    /// The share that is taken from one bin higher still.
    pub share: f32,
}

impl Tap {
    /// Three frames by `bins`, in the order of a PyTorch kernel.
    pub(super) fn grid(bins: isize, [frames_apart, bins_apart]: [usize; 2]) -> Vec<Self> {
        let row = |lag: usize| {
            (-(bins / 2)..=bins / 2).map(move |step| Self { lag, shift: step * bins_apart as isize, share: 0.0 })
        };
        [2 * frames_apart, frames_apart, 0].into_iter().flat_map(row).collect()
    }

    /// The taps of a log-harmonic convolution with anchor 2.
    pub(super) fn harmonics(count: usize) -> Vec<Self> {
        let tap = |harmonic: usize| {
            let shift = BINS_PER_OCTAVE as f64 * (harmonic as f64 / 2.0).log2();
            Self { lag: 0, shift: shift.floor() as isize, share: (shift - shift.floor()) as f32 }
        };
        (1..=count).map(tap).collect()
    }
}

/// A convolution over frames and bins, then a ReLU.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plane {
    /// The bins and channels of a frame of its input.
    pub input: [usize; 2],
    /// The bins and channels of a frame of the layer's output.
    pub output: [usize; 2],
    /// The frame and the bin that each slice of the weights reads.
    pub taps: Vec<Tap>,
    /// By tap, input channel and output channel.
    pub weights: Vec<f32>,
    /// By output channel; or by bin and output channel, where the layer knows each bin's frequency.
    pub bias: Vec<f32>,
    /// If set, the input of this many frames ago is added after the ReLU.
    pub residual: Option<usize>,
    /// A further bias, from the whole spectrum.
    pub context: Option<Context>,
}

impl Plane {
    /// The multiply-adds of one frame.
    pub fn multiplies(&self) -> usize {
        self.output[0] * self.weights.len()
    }

    /// The furthest that it reads into the past, without its context.
    pub fn reach(&self) -> usize {
        self.taps.iter().map(|tap| tap.lag).max().unwrap_or(0)
    }
}

/// A summary of the recent spectrum. Its input is the maximum over bins of its plane's input, then the state of the
/// context before it, if there is one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Context {
    /// From the input to the state, with a ReLU.
    pub update: Series,
    /// From the state to a bias for [`WIDTH`] channels.
    pub bias: Series,
}

impl Context {
    /// The most channels of its input.
    pub const INPUTS: usize = WIDTH + STATE;
}

/// A convolution over frames alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// Input channels.
    pub inputs: usize,
    /// Frames into the past, or into the future if negative.
    pub lags: Vec<isize>,
    /// By lag and input channel. Outputs that the layer lacks are zeros.
    pub weights: Vec<[f32; STATE]>,
    /// By output channel.
    pub bias: [f32; STATE],
}

impl Series {
    /// The furthest that it reads.
    pub fn reach(&self) -> usize {
        self.lags.iter().map(|lag| lag.unsigned_abs()).max().unwrap_or(0)
    }
}

//! The kernels of the salience network.

use askama::Template;

use crate::workgroup_fft::{Mirrors, Transform};
use crate::{Knob, Variants, WorkgroupFft, text};

/// A stage of the salience network. One workgroup takes one frame, except in a [`NeuralPlane`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Neural {
    /// From samples to log spectra.
    Spectra {
        /// The transform of a padded frame.
        fft: WorkgroupFft,
    },
    /// From those to the network's input.
    Compress {},
    /// A layer of the trunk.
    Plane(NeuralPlane),
    /// Each channel's maximum over bins.
    Pool {},
    /// From those to a state and a bias.
    Context {},
    /// From the last layer to candidates and an embedding.
    Readout {},
}

/// A convolution over frames and bins, with all that follows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "neural/plane.wgsl")]
pub struct NeuralPlane {
    input_bins: usize,
    inputs: usize,
    bins: usize,
    outputs: usize,
    /// Whether taps read between bins.
    pub blended: bool,
    /// Whether the input is added to the result.
    pub residual: bool,
    /// Whether each frame has a bias of its own.
    pub context: bool,
    lanes: usize,
    cells: usize,
}

impl NeuralPlane {
    /// The rest of the last invocation's frames, and those of two more rounds of bins in the widest workgroup.
    pub const SPARE_FRAMES: usize = 11;

    /// Between frames of these bins and channels.
    pub fn new([input_bins, inputs]: [usize; 2], [bins, outputs]: [usize; 2], variants: &Variants) -> Self {
        let (lanes, cells) = (variants[Knob::NeuralWorkgroup], variants[Knob::NeuralCells]);
        Self { input_bins, inputs, bins, outputs, blended: false, residual: false, context: false, lanes, cells }
    }

    /// The workgroups that write `frames`. They may run on for up to [`SPARE_FRAMES`](Self::SPARE_FRAMES) more.
    pub fn workgroups(&self, frames: usize) -> usize {
        (frames.div_ceil(self.cells) * self.bins).div_ceil(self.lanes)
    }
}

impl Neural {
    /// The transform of [`Neural::Spectra`].
    pub fn fft() -> WorkgroupFft {
        WorkgroupFft::new(2048, 16)
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Spectra { .. } => "neural/spectra",
            Self::Compress {} => "neural/compress",
            Self::Plane(_) => "neural/plane",
            Self::Pool {} => "neural/pool",
            Self::Context {} => "neural/context",
            Self::Readout {} => "neural/readout",
        }
    }

    pub(crate) fn render(&self) -> String {
        match self {
            Self::Spectra { fft } => text(&Spectra { fft }),
            Self::Compress {} => text(&Compress {}),
            Self::Plane(plane) => text(plane),
            Self::Pool {} => text(&Pool {}),
            Self::Context {} => text(&Context {}),
            Self::Readout {} => text(&Readout {}),
        }
    }

    pub(crate) fn samples(variants: &Variants) -> [Self; 8] {
        [
            Self::Spectra { fft: Self::fft() },
            Self::Compress {},
            Self::Plane(NeuralPlane::new([288, 2], [288, 8], variants)),
            Self::Plane(NeuralPlane { blended: true, ..NeuralPlane::new([288, 8], [224, 16], variants) }),
            Self::Plane(NeuralPlane {
                residual: true,
                context: true,
                ..NeuralPlane::new([224, 16], [224, 16], variants)
            }),
            Self::Pool {},
            Self::Context {},
            Self::Readout {},
        ]
    }
}

#[derive(Template)]
#[template(path = "neural/spectra.wgsl")]
struct Spectra<'a> {
    fft: &'a WorkgroupFft,
}

#[derive(Template)]
#[template(path = "neural/compress.wgsl")]
struct Compress {}

#[derive(Template)]
#[template(path = "neural/pool.wgsl")]
struct Pool {}

#[derive(Template)]
#[template(path = "neural/context.wgsl")]
struct Context {}

#[derive(Template)]
#[template(path = "neural/readout.wgsl")]
struct Readout {}

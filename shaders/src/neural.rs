//! The kernels of the salience network.

use askama::Template;

use crate::workgroup_fft::{Mirrors, Transform};
use crate::{NeuralPlanes, Variants, WorkgroupFft, text};

/// A stage of the salience network. One workgroup takes one frame, except in [`NeuralPlanes`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Neural {
    /// From samples to log spectra.
    Spectra {
        /// The transform of a padded frame.
        fft: WorkgroupFft,
    },
    /// From those to the network's input.
    Compress {},
    /// Some layers of the trunk.
    Planes(NeuralPlanes),
    /// From each channel's maximum over bins to a state and a bias.
    Context {},
    /// From the last layer to candidates and an embedding.
    Readout {},
    /// From the samples to a more exact pitch of the likeliest candidate.
    Refine {},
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
            Self::Planes(_) => "neural/planes",
            Self::Context {} => "neural/context",
            Self::Readout {} => "neural/readout",
            Self::Refine {} => "neural/refine",
        }
    }

    pub(crate) fn render(&self) -> String {
        match self {
            Self::Spectra { fft } => text(&Spectra { fft }),
            Self::Compress {} => text(&Compress {}),
            Self::Planes(planes) => text(planes),
            Self::Context {} => text(&Context {}),
            Self::Readout {} => text(&Readout {}),
            Self::Refine {} => text(&Refine {}),
        }
    }

    pub(crate) fn samples(variants: &Variants) -> impl Iterator<Item = Self> {
        let around = [
            Self::Spectra { fft: Self::fft() },
            Self::Compress {},
            Self::Context {},
            Self::Readout {},
            Self::Refine {},
        ];
        NeuralPlanes::samples(variants).into_iter().map(Self::Planes).chain(around)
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
#[template(path = "neural/refine.wgsl")]
struct Refine {}

#[derive(Template)]
#[template(path = "neural/context.wgsl")]
struct Context {}

#[derive(Template)]
#[template(path = "neural/readout.wgsl")]
struct Readout {}

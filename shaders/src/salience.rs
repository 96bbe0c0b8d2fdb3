//! The specialisations of the melody analysis.

use askama::Template;

use crate::workgroup_fft::{Mirrors, Transform};
use crate::{Knob, Variants, WorkgroupFft};

/// Frames, windows and transforms samples, and keeps the spectral peaks. One workgroup takes one frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "salience/spectral_peaks.wgsl")]
pub struct SpectralPeaks {
    frame_size: usize,
    /// The transform of the frame's samples taken in pairs.
    pub fft: WorkgroupFft,
    /// The registers that hold samples; the rest are known zeros.
    filled: usize,
    /// The registers that hold a bin which is needed.
    needed: usize,
    /// The pairs of bins that each invocation searches.
    pairs: usize,
    pub(crate) subgroups: bool,
}

impl SpectralPeaks {
    /// For peaks in the bins below `top_bin`.
    pub fn new(frame_size: usize, fft_size: usize, top_bin: usize, variants: &Variants) -> Self {
        let fft = WorkgroupFft::new(fft_size / 2, variants[Knob::PeaksRadix]);
        let lanes = fft.lanes();
        let (filled, needed, pairs) =
            (frame_size.div_ceil(2 * lanes), top_bin / lanes + 1, top_bin.div_ceil(2 * lanes));
        Self { frame_size, fft, filled, needed, pairs, subgroups: variants[Knob::Subgroups] > 0 }
    }
}

/// Sums harmonics into salience, and keeps its peaks. One workgroup takes one frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "salience/harmonic_sum.wgsl")]
pub struct HarmonicSum {
    room: usize,
    dense: bool,
}

impl HarmonicSum {
    /// For an axis of up to `axis_bins`. With `dense`, the salience is written out too.
    pub fn new(axis_bins: usize, dense: bool) -> Self {
        Self { room: axis_bins.next_multiple_of(128), dense }
    }
}

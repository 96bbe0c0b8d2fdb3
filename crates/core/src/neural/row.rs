//! What the trunk says of one frame.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::front_end::tilt;
use super::{BINS, BINS_PER_OCTAVE, FRAME_SECONDS, FrontEnd, LOWEST_HZ, STATE, WIDTH};
use crate::salience::{BatchOutput, Candidate, DenseSalience, SalienceSettings, cents_from_hz};

/// The result of a frame on either device. A bin's *share* is the softmax of the logits.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The state of the last context.
    pub state: [f32; STATE],
    /// Each channel's maximum over bins.
    pub pooled: [f32; WIDTH],
    /// Each channel's mean over bins, weighted by their shares.
    pub attended: [f32; WIDTH],
    /// Four times the largest share.
    pub certainty: f32,
    /// The bin that has it.
    pub top_bin: f32,
    /// The level of the frame described.
    pub level: f32,
    /// The sum of its short spectrum at the [`HARMONICS`](Self::HARMONICS) of the top bin.
    pub strength: f32,
    /// The likeliest peaks of the shares, then zeros. Pitch is in bins here, and salience is a probability.
    pub candidates: [Candidate; Row::CANDIDATES],
}

impl Row {
    /// The most candidates.
    pub const CANDIDATES: usize = 6;
    /// A candidate is the centroid and the sum of the shares this near to its peak.
    pub const PEAK_RADIUS: usize = 2;
    /// Less likely candidates are dropped.
    pub const LEAST_PROBABILITY: f32 = 2e-3;
    /// Bins above a pitch.
    pub const HARMONICS: [usize; 4] = [0, 36, 57, 72];
    /// The harmonics of the likeliest candidate whose frequencies are measured in the samples, to sharpen its pitch.
    pub const MEASURED_HARMONICS: usize = 8;
    /// Trust in that measure grows from nothing to all between these shares of the frame's power.
    pub const CLEAN_SHARES: [f32; 2] = [0.65, 0.85];
    /// The leading values, which the heads read.
    pub(super) const EMBEDDING: usize = STATE + 2 * WIDTH + 1;

    /// The rows of a batch that a network ran.
    pub fn all(output: &BatchOutput) -> &[Self] {
        bytemuck::cast_slice(&output.rows)
    }

    pub(super) fn embedding(&self) -> &[f32] {
        &bytemuck::cast_slice(std::slice::from_ref(self))[..Self::EMBEDDING]
    }

    /// The strength without the filters' gain, so that it does not rise with pitch.
    pub(super) fn amplitude(&self) -> f32 {
        self.strength / tilt(f64::from(self.top_bin))
    }

    /// 0 in digital silence, where the softmax still has peaks, and otherwise 1.
    pub(super) fn presence(&self) -> f32 {
        f32::from(self.level > FrontEnd::SILENCE)
    }

    /// The candidates with their pitch in cents.
    pub(super) fn in_cents(&self) -> [Candidate; Self::CANDIDATES] {
        let lowest = cents_from_hz(LOWEST_HZ as f32);
        self.candidates.map(|found| Candidate {
            cents: lowest + found.cents * CENTS_PER_BIN,
            salience: found.salience * self.presence(),
        })
    }
}

const CENTS_PER_BIN: f32 = 1200.0 / BINS_PER_OCTAVE as f32;

/// The bins that cover the pitch range of `settings`.
pub(super) fn shown_bins(settings: &SalienceSettings) -> Range<usize> {
    let bin = |hz: f32| (cents_from_hz(hz) - cents_from_hz(LOWEST_HZ as f32)) / CENTS_PER_BIN;
    bin(settings.min_hz) as usize..BINS.min(bin(settings.max_hz).ceil() as usize + 1)
}

/// Dense salience of the network's shape, with no frames yet.
pub fn empty_salience(settings: &SalienceSettings) -> DenseSalience {
    let bins = shown_bins(settings);
    DenseSalience {
        lowest_hz: (LOWEST_HZ * (bins.start as f64 / BINS_PER_OCTAVE as f64).exp2()) as f32,
        cents_per_bin: CENTS_PER_BIN,
        bins: bins.len(),
        hop_seconds: FRAME_SECONDS,
        frames_per_column: 1,
        frames: 0,
        values: Vec::new(),
    }
}

//! What the analysis hands to tracking.

use bytemuck::{Pod, Zeroable};

use super::SaliencePlan;

const ZERO_CENTS_HZ: f32 = 55.0;

/// Cents above 55 Hz, the unit of [`Candidate::cents`].
pub fn cents_from_hz(hz: f32) -> f32 {
    1200.0 * (hz / ZERO_CENTS_HZ).log2()
}

/// The inverse of [`cents_from_hz`].
pub fn hz_from_cents(cents: f32) -> f32 {
    ZERO_CENTS_HZ * (cents / 1200.0).exp2()
}

/// A peak of one frame's salience.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The pitch in cents above 55 Hz.
    pub cents: f32,
    /// The height of the peak.
    pub salience: f32,
}

/// What a frame's spectrum is like as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FrameSummary {
    /// The summed strength of its spectral peaks, in the unit of salience.
    pub total: f32,
    /// Its summed valleys over its summed peaks: near 0 for clean tones, and about 0.4 for noise of any colour.
    pub noisiness: f32,
}

/// What one [`Batch`](super::Batch) of frames yields on either device.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BatchOutput {
    /// For each frame a [`FrameSummary`], then its [`Candidate`]s, strongest first, then zeros to fill the row.
    pub rows: Vec<[f32; 2]>,
    /// Each frame's salience, when asked for.
    pub dense: Vec<f32>,
}

/// The pitch candidates of a recording. Keep them to track again with other settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidates {
    /// The length of the recording.
    pub duration_seconds: f64,
    pub(crate) hop_seconds: f64,
    pub(crate) compression: f32,
    pub(crate) hz_range: (f32, f32),
    row_len: usize,
    rows: Vec<[f32; 2]>,
}

impl Candidates {
    /// No frames yet.
    pub fn new(plan: &SaliencePlan) -> Self {
        Self {
            duration_seconds: 0.0,
            hop_seconds: plan.settings.hop_ms / 1000.0,
            compression: plan.settings.compression,
            hz_range: (plan.settings.min_hz, plan.settings.max_hz),
            row_len: plan.row_len(),
            rows: Vec::new(),
        }
    }

    /// Appends whole rows of a [`BatchOutput`].
    pub fn extend(&mut self, rows: &[[f32; 2]]) {
        self.rows.extend_from_slice(rows);
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.rows.len() / self.row_len
    }

    /// The summary of a frame.
    pub fn summary(&self, frame: usize) -> FrameSummary {
        bytemuck::cast(self.rows[frame * self.row_len])
    }

    /// The candidates of a frame, strongest first.
    pub fn in_frame(&self, frame: usize) -> &[Candidate] {
        let slots = self.slots(frame);
        &slots[..slots.iter().filter(|slot| slot.salience > 0.0).count()]
    }

    /// The candidates of a frame, followed by empty slots.
    pub(crate) fn slots(&self, frame: usize) -> &[Candidate] {
        bytemuck::cast_slice(&self.rows[frame * self.row_len..][1..self.row_len])
    }
}

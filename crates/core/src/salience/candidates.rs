//! What the analysis hands to tracking.

use bytemuck::{Pod, Zeroable};

use super::settings::check_order;
use super::{SaliencePlan, SalienceSettings};
use crate::melody::{Method, Settings};
use crate::neural::{FRAME_SECONDS, Row};
use crate::{Error, Result};

const ZERO_CENTS_HZ: f32 = 55.0;

/// Cents above 55 Hz, the unit of [`Candidate::cents`].
pub fn cents_from_hz(hz: f32) -> f32 {
    1200.0 * (hz / ZERO_CENTS_HZ).log2()
}

/// The inverse of [`cents_from_hz`].
pub fn hz_from_cents(cents: f32) -> f32 {
    ZERO_CENTS_HZ * (cents / 1200.0).exp2()
}

/// The filled slots whose pitch is within a range, which allows for the error of an estimate at its very edge.
pub(crate) fn in_range(found: &[Candidate], (min_hz, max_hz): (f32, f32)) -> impl Iterator<Item = Candidate> {
    let range = cents_from_hz(min_hz) - 20.0..=cents_from_hz(max_hz) + 20.0;
    found.iter().copied().filter(move |found| found.salience > 0.0 && range.contains(&found.cents))
}

/// A peak of one frame's salience.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The pitch in cents above 55 Hz.
    pub cents: f32,
    /// The height of the peak. In the neural method, the probability that a melody is there, if one sounds.
    pub salience: f32,
}

/// What a frame's spectrum is like as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FrameSummary {
    /// The summed strength of its spectral peaks, in the unit of salience. Neural: of its likeliest pitch's harmonics.
    pub total: f32,
    /// Its summed valleys over its summed peaks: near 0 for clean tones, and about 0.4 for noise of any colour.
    /// Neural: the probability that no melody sounds.
    pub noisiness: f32,
}

/// What one [`Batch`](super::Batch) of frames yields on either device.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BatchOutput {
    /// For each frame a [`FrameSummary`], then its [`Candidate`]s, strongest first, then zeros to fill the row. From a
    /// network, a [`Row`].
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
    /// The hop of the melody, which a network's frames do not follow.
    pub(crate) melody_hop_seconds: f64,
    pub(crate) method: Method,
    pub(crate) compression: f32,
    pub(crate) hz_range: (f32, f32),
    row_len: usize,
    rows: Vec<[f32; 2]>,
}

impl Candidates {
    /// No frames yet.
    #[doc(hidden)]
    pub fn new(plan: &SaliencePlan) -> Self {
        Self {
            duration_seconds: 0.0,
            hop_seconds: plan.settings.hop_ms / 1000.0,
            melody_hop_seconds: plan.settings.hop_ms / 1000.0,
            method: Method::Classic,
            compression: plan.settings.compression,
            hz_range: (plan.settings.min_hz, plan.settings.max_hz),
            row_len: plan.row_len(),
            rows: Vec::new(),
        }
    }

    pub(crate) fn for_network(settings: &SalienceSettings) -> Self {
        Self {
            duration_seconds: 0.0,
            hop_seconds: FRAME_SECONDS,
            melody_hop_seconds: settings.hop_ms / 1000.0,
            method: Method::Neural,
            compression: 1.0,
            hz_range: (settings.min_hz, settings.max_hz),
            row_len: 1 + Row::CANDIDATES,
            rows: Vec::new(),
        }
    }

    /// Appends a frame, with those of the `found` candidates that lie in the pitch range.
    pub(crate) fn push_in_range(&mut self, summary: FrameSummary, found: &[Candidate]) {
        let end = self.rows.len() + self.row_len;
        self.rows.push(bytemuck::cast(summary));
        self.rows.extend(in_range(found, self.hz_range).map(|found| [found.cents, found.salience]));
        self.rows.resize(end, [0.0; 2]);
    }

    /// Those that lie from `min_hz` to `max_hz`, to track again. For the neural method this equals an analysis of that
    /// range. A classic analysis would also find peaks that louder ones outside it hid.
    pub fn narrow(&self, min_hz: f32, max_hz: f32) -> Result<Self> {
        Error::check_range("min_hz", min_hz, 0.0..=f32::INFINITY)?;
        check_order(min_hz, max_hz)?;
        let hz_range = (min_hz.max(self.hz_range.0), max_hz.min(self.hz_range.1));
        let mut narrowed = Self { hz_range, rows: Vec::new(), ..*self };
        (0..self.frames()).for_each(|frame| narrowed.push_in_range(self.summary(frame), self.in_frame(frame)));
        // Tracking clamps to this range, so it must not be inverted.
        Ok(Self { hz_range: self.hz_range, ..narrowed })
    }

    /// The time from one frame to the next.
    pub fn hop_seconds(&self) -> f64 {
        self.hop_seconds
    }

    /// The most candidates that a frame holds.
    #[doc(hidden)]
    pub fn slots_in_frame(&self) -> usize {
        self.row_len - 1
    }

    /// For each frame its summary and then its slots. With the settings and the duration, they are all that
    /// [`restore`](Self::restore) needs.
    #[doc(hidden)]
    pub fn rows(&self) -> &[[f32; 2]] {
        &self.rows
    }

    /// The candidates that had these [`rows`](Self::rows).
    #[doc(hidden)]
    pub fn restore(settings: &Settings, rows: &[[f32; 2]], duration_seconds: f64) -> Result<Self> {
        settings.check()?;
        let empty = match settings.method {
            Method::Neural => Self::for_network(&settings.salience),
            Method::Classic => Self::new(&SaliencePlan::new(settings.salience.clone())?),
        };
        let seconds = (rows.len() / empty.row_len) as f64 * empty.hop_seconds;
        Error::check_range("the duration", duration_seconds, 0.0..=seconds + empty.hop_seconds)?;
        if !rows.len().is_multiple_of(empty.row_len) || !rows.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(Error::parameter("the rows", format_args!("finite, {} to a frame", empty.row_len), "not"));
        }
        Ok(Self { duration_seconds, rows: rows.to_vec(), ..empty })
    }

    pub(crate) fn set_voicing(&mut self, frame: usize, probability: f32) {
        self.rows[frame * self.row_len][1] = 1.0 - probability;
    }

    /// Appends whole rows of a [`BatchOutput`].
    #[doc(hidden)]
    pub fn extend(&mut self, rows: &[[f32; 2]]) {
        self.rows.extend_from_slice(rows);
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.rows.len() / self.row_len
    }

    /// The summary of a frame.
    #[doc(hidden)]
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

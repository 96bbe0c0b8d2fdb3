//! The parameters of tracking.

use serde::{Deserialize, Serialize};

use crate::salience::SalienceSettings;
use crate::{Error, Result};

/// Every parameter of melody extraction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// From samples to pitch candidates.
    pub salience: SalienceSettings,
    /// From pitch candidates to the melody.
    pub tracking: TrackingSettings,
}

impl Settings {
    /// The defaults, with [the paper's analysis](SalienceSettings::paper).
    pub fn paper() -> Self {
        Self { salience: SalienceSettings::paper(), ..Self::default() }
    }
}

/// How pitch candidates become a melody.
///
/// Margins and costs are in units of *prominence*: the natural logarithm of salience, plus the terms of
/// [`ProminenceWeights`]. Times are in ms, and keep their meaning at any hop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrackingSettings {
    /// A candidate is strong from this share of its frame's largest. Contours start and end on strong ones.
    pub strong_share: f32,
    /// The fastest change of pitch within a contour.
    pub max_glide_cents_per_ms: f32,
    /// The longest run of weak candidates within a contour.
    pub max_weak_ms: f32,
    /// The shortest contour.
    pub min_contour_ms: f32,
    /// The least clarity of a contour. It is absolute, so noise has no melody however long it lasts. Clarity is the
    /// logarithm of the contour's share of the spectral peaks, less a term for the noisiness of its frames.
    pub min_clarity: f32,
    /// What makes a contour prominent.
    pub weights: ProminenceWeights,
    /// The span over which the usual prominence of the melody is measured.
    pub voicing_window_ms: f32,
    /// How far the melody may fall under its usual prominence. Raise it to call more frames voiced.
    pub voicing_margin: f32,
    /// How much that margin grows as the melody takes more of the spectrum, as it does in a solo.
    pub solo_margin: f32,
    /// How far a whole contour may lie under the voicing threshold and still be considered.
    pub contour_margin: f32,
    /// Rounds of pitch mean, octave removal and outlier removal.
    pub rounds: usize,
    /// The span of the pitch mean.
    pub pitch_mean_window_ms: f32,
    /// Contours further than this from the pitch mean are outliers.
    pub outlier_cents: f32,
    /// An outlier this far above the voicing threshold is a leap of the melody, and stays.
    pub leap_margin: f32,
    /// The cost of lying an octave from the pitch mean. It grows with the square of the distance.
    pub distance_cost: f32,
    /// The cost of moving from one contour to another, in prominence times ms.
    pub switch_cost: f32,
    /// The further cost of such a move for each octave that it spans.
    pub jump_cost: f32,
    /// The cost of starting or ending a voiced stretch, in prominence times ms.
    pub voicing_cost: f32,
}

/// What each characteristic of a contour adds to its prominence. Characteristics are scaled to run from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProminenceWeights {
    /// The standard deviation of its pitch.
    pub pitch_deviation: f32,
    /// The depth of its pitch's swing at 5 to 8 Hz.
    pub vibrato: f32,
    /// The roughness of its pitch from frame to frame.
    pub jitter: f32,
    /// Its length.
    pub length: f32,
    /// The standard deviation of its salience, relative to the mean.
    pub salience_deviation: f32,
    /// Its salience as a share of each frame's largest.
    pub dominance: f32,
    /// Its salience as a share of each frame's spectral peaks.
    pub harmonicity: f32,
    /// The noisiness of its frames.
    pub noisiness: f32,
    /// Each octave that it lies under 165 Hz, where bass lines are.
    pub bass: f32,
    /// Its height in octaves.
    pub height: f32,
    /// In each frame: the logarithm of the salience there over the contour's mean.
    pub local_salience: f32,
    /// In each frame: the vibrato around it, less the contour's. It parts a voice from a chord that it runs into.
    pub local_vibrato: f32,
}

impl Default for TrackingSettings {
    fn default() -> Self {
        Self {
            strong_share: 0.7,
            max_glide_cents_per_ms: 8.0,
            max_weak_ms: 100.0,
            min_contour_ms: 50.0,
            min_clarity: -4.2,
            weights: ProminenceWeights::default(),
            voicing_window_ms: 16_000.0,
            voicing_margin: 0.7,
            solo_margin: 0.3,
            contour_margin: 0.3,
            rounds: 3,
            pitch_mean_window_ms: 5000.0,
            outlier_cents: 1200.0,
            leap_margin: 0.5,
            distance_cost: 0.3,
            switch_cost: 5.0,
            jump_cost: 10.0,
            voicing_cost: 8.0,
        }
    }
}

impl Default for ProminenceWeights {
    fn default() -> Self {
        Self {
            pitch_deviation: 0.4,
            vibrato: 0.4,
            jitter: -0.3,
            length: 0.3,
            salience_deviation: 0.0,
            dominance: 0.3,
            harmonicity: 0.3,
            noisiness: 0.0,
            bass: -0.3,
            height: 0.0,
            local_salience: 0.8,
            local_vibrato: 0.3,
        }
    }
}

impl TrackingSettings {
    /// Refuses a setting outside its range, naming it and the range.
    pub fn check(&self) -> Result<()> {
        let weights = &self.weights;
        for (name, value, range) in [
            ("strong_share", self.strong_share, 0.0..=1.0),
            ("max_glide_cents_per_ms", self.max_glide_cents_per_ms, 0.1..=100.0),
            ("max_weak_ms", self.max_weak_ms, 0.0..=10_000.0),
            ("min_contour_ms", self.min_contour_ms, 0.0..=10_000.0),
            ("min_clarity", self.min_clarity, -100.0..=0.0),
            ("voicing_window_ms", self.voicing_window_ms, 100.0..=3_600_000.0),
            ("voicing_margin", self.voicing_margin, -10.0..=10.0),
            ("solo_margin", self.solo_margin, 0.0..=10.0),
            ("contour_margin", self.contour_margin, -10.0..=10.0),
            ("pitch_mean_window_ms", self.pitch_mean_window_ms, 100.0..=3_600_000.0),
            ("outlier_cents", self.outlier_cents, 100.0..=12_000.0),
            ("leap_margin", self.leap_margin, -10.0..=10.0),
            ("distance_cost", self.distance_cost, 0.0..=10.0),
            ("switch_cost", self.switch_cost, 0.0..=1000.0),
            ("jump_cost", self.jump_cost, 0.0..=1000.0),
            ("voicing_cost", self.voicing_cost, 0.0..=1000.0),
        ] {
            Error::check_range(name, value, range)?;
        }
        for (name, weight) in [
            ("weights.pitch_deviation", weights.pitch_deviation),
            ("weights.vibrato", weights.vibrato),
            ("weights.jitter", weights.jitter),
            ("weights.length", weights.length),
            ("weights.salience_deviation", weights.salience_deviation),
            ("weights.dominance", weights.dominance),
            ("weights.harmonicity", weights.harmonicity),
            ("weights.noisiness", weights.noisiness),
            ("weights.bass", weights.bass),
            ("weights.height", weights.height),
            ("weights.local_salience", weights.local_salience),
            ("weights.local_vibrato", weights.local_vibrato),
        ] {
            Error::check_range(name, weight, -5.0..=5.0)?;
        }
        Error::check_range("rounds", self.rounds, 0..=10)
    }
}

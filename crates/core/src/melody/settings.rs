//! The parameters of tracking.

use serde::{Deserialize, Serialize};

use crate::neural::Model;
use crate::salience::SalienceSettings;
use crate::{Error, Result};

/// How the melody is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// A small network of log-harmonic convolutions. It is by far the more accurate.
    #[default]
    Neural,
    /// Harmonic summation and pitch contours. It is several times as fast.
    Classic,
}

/// Every parameter of melody extraction. A change to one that the method does not read is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How the melody is found.
    pub method: Method,
    /// The network of the neural method, in place of the built-in one.
    #[serde(skip)]
    pub model: Option<Model>,
    /// From samples to pitch candidates.
    pub salience: SalienceSettings,
    /// From pitch candidates to the melody.
    pub tracking: TrackingSettings,
}

impl Settings {
    /// The defaults of the classic method.
    pub fn classic() -> Self {
        Self { method: Method::Classic, ..Self::default() }
    }

    /// The classic method, with [the paper's analysis](SalienceSettings::paper).
    pub fn paper() -> Self {
        Self { salience: SalienceSettings::paper(), ..Self::classic() }
    }

    /// Refuses a setting outside its range, naming it and the range.
    pub fn check(&self) -> Result<()> {
        match self.method {
            Method::Neural => self.salience.check_for_network()?,
            Method::Classic if self.model.is_some() => {
                return Err(Error::parameter("method", "neural when a model is given", "classic"));
            }
            Method::Classic => self.salience.check()?,
        }
        self.tracking.check(self.method)
    }
}

/// How pitch candidates become a melody. The neural method reads the first two settings, and the classic one the rest.
///
/// Its margins and costs are in units of *prominence*: the natural logarithm of salience, plus the terms of
/// [`ProminenceWeights`]. Times are in ms, and keep their meaning at any hop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrackingSettings {
    /// The least probability of a melody at which a frame is voiced: 0 to 1. Lower it to call more frames voiced.
    pub voicing_threshold: f32,
    /// The cost of a leap of a fifth or more between frames, as a natural logarithm of probability: 0 to 100.
    pub leap_cost: f32,
    /// A candidate is strong from this share of its frame's largest. Contours start and end on strong ones.
    pub strong_share: f32,
    /// The fastest change of pitch within a contour.
    pub max_glide_cents_per_ms: f32,
    /// The longest run of weak candidates within a contour.
    pub max_weak_ms: f32,
    /// The shortest contour.
    pub min_contour_ms: f32,
    /// The least clarity of a contour. It is absolute, so noise has no melody however long it lasts. Clarity is the
    /// logarithm of the contour's share of the spectral peaks, less the two costs below.
    pub min_clarity: f32,
    /// What the noisiness of its frames costs a contour in clarity.
    pub noise_cost: f32,
    /// What a length of 100 ms costs a contour in clarity. It falls with the root of the length, as chance does.
    pub chance_cost: f32,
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
    /// A contour with this share of the spectral peaks sounds alone, and is never judged by the pitch mean.
    pub alone_share: f32,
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
    /// The weight of a contour's length.
    pub length: f32,
    /// The standard deviation of its salience, relative to the mean.
    pub salience_deviation: f32,
    /// The weight of a contour's salience as a share of each frame's largest.
    pub dominance: f32,
    /// The weight of a contour's salience as a share of each frame's spectral peaks.
    pub harmonicity: f32,
    /// Each octave that it lies under 165 Hz, where bass lines are.
    pub bass: f32,
    /// The weight of a contour's height in octaves.
    pub height: f32,
    /// In each frame: the logarithm of the salience there over the contour's mean.
    pub local_salience: f32,
    /// In each frame: the vibrato around it, less the contour's. It parts a voice from a chord that it runs into.
    pub local_vibrato: f32,
}

impl Default for TrackingSettings {
    fn default() -> Self {
        Self {
            voicing_threshold: 0.5,
            leap_cost: 16.0,
            strong_share: 0.4,
            max_glide_cents_per_ms: 7.3,
            max_weak_ms: 100.0,
            min_contour_ms: 50.0,
            min_clarity: -4.05,
            noise_cost: 6.0,
            chance_cost: 1.0,
            weights: ProminenceWeights::default(),
            voicing_window_ms: 16_000.0,
            voicing_margin: 0.98,
            solo_margin: 1.2,
            contour_margin: 0.87,
            rounds: 3,
            pitch_mean_window_ms: 5500.0,
            outlier_cents: 1200.0,
            leap_margin: 1.1,
            alone_share: 0.5,
            distance_cost: 0.48,
            switch_cost: 9.5,
            jump_cost: 17.0,
            voicing_cost: 8.0,
        }
    }
}

impl Default for ProminenceWeights {
    fn default() -> Self {
        Self {
            pitch_deviation: 0.68,
            vibrato: 0.93,
            length: -0.55,
            salience_deviation: 0.13,
            dominance: 2.27,
            harmonicity: -0.48,
            bass: -0.12,
            height: 0.16,
            local_salience: 0.81,
            local_vibrato: 1.08,
        }
    }
}

impl TrackingSettings {
    pub(super) fn check(&self, method: Method) -> Result<()> {
        self.check_ranges()?;
        let neural = Self { voicing_threshold: self.voicing_threshold, leap_cost: self.leap_cost, ..Self::default() };
        match method {
            Method::Neural if *self != neural => Err(Error::parameter(
                "method",
                "classic to change any tracking setting but voicing_threshold and leap_cost",
                "neural",
            )),
            Method::Classic if neural != Self::default() => {
                Err(Error::parameter("method", "neural to change voicing_threshold or leap_cost", "classic"))
            }
            _ => Ok(()),
        }
    }

    fn check_ranges(&self) -> Result<()> {
        let weights = &self.weights;
        for (name, value, range) in [
            ("voicing_threshold", self.voicing_threshold, 0.0..=1.0),
            ("leap_cost", self.leap_cost, 0.0..=100.0),
            ("strong_share", self.strong_share, 0.0..=1.0),
            ("max_glide_cents_per_ms", self.max_glide_cents_per_ms, 0.1..=100.0),
            ("max_weak_ms", self.max_weak_ms, 0.0..=10_000.0),
            ("min_contour_ms", self.min_contour_ms, 0.0..=10_000.0),
            ("min_clarity", self.min_clarity, -100.0..=0.0),
            ("noise_cost", self.noise_cost, 0.0..=100.0),
            ("chance_cost", self.chance_cost, 0.0..=100.0),
            ("voicing_window_ms", self.voicing_window_ms, 100.0..=3_600_000.0),
            ("voicing_margin", self.voicing_margin, -10.0..=10.0),
            ("solo_margin", self.solo_margin, 0.0..=10.0),
            ("contour_margin", self.contour_margin, -10.0..=10.0),
            ("pitch_mean_window_ms", self.pitch_mean_window_ms, 100.0..=3_600_000.0),
            ("outlier_cents", self.outlier_cents, 100.0..=12_000.0),
            ("leap_margin", self.leap_margin, -10.0..=10.0),
            ("alone_share", self.alone_share, 0.0..=10.0),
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
            ("weights.length", weights.length),
            ("weights.salience_deviation", weights.salience_deviation),
            ("weights.dominance", weights.dominance),
            ("weights.harmonicity", weights.harmonicity),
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

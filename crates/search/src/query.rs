//! A query, trimmed and checked.

use descant_core::melody::Melody;

use crate::curve::{Curve, FRAMES_PER_SECOND, REST, STEPS_PER_SEMITONE, checked_hop, is_voiced};
use crate::error::{Result, SearchError};
use crate::voicing::with_quiet_notes;

/// The least pitched sound that a query needs.
pub const MIN_QUERY_SECONDS: f64 = 1.0;
/// The most of a query that is used, from its first pitched sound.
pub const MAX_QUERY_SECONDS: f64 = 20.0;

/// Shorter sounds are clicks and breaths.
const MIN_SOUND_SECONDS: f64 = 0.1;

pub(crate) struct Query {
    /// It starts and ends with a pitch.
    pub curve: Curve,
    /// The time of its first frame in the recording.
    pub start_seconds: f64,
    /// For each frame, whether the extractor itself called it voiced.
    pub is_certain: Vec<bool>,
}

impl Query {
    pub fn new(melody: &Melody) -> Result<Self> {
        let hop_seconds = checked_hop(melody)?;
        let frames = with_quiet_notes(&melody.frames, hop_seconds);
        let sound = ((MIN_SOUND_SECONDS / hop_seconds) as usize).max(1);
        let first = frames.windows(sound).position(|run| run.iter().all(is_voiced)).unwrap_or(0);
        let [mut curve, certain] =
            [&frames, &melody.frames].map(|frames| Curve::new(&frames[first..], hop_seconds, MAX_QUERY_SECONDS));

        let mut pitches: Vec<u8> = curve.frames.iter().copied().filter(|&frame| frame != REST).collect();
        let seconds = pitches.len() as f64 / FRAMES_PER_SECOND;
        if pitches.is_empty() {
            return Err(SearchError::SilentQuery);
        }
        if seconds < MIN_QUERY_SECONDS {
            return Err(SearchError::ShortQuery { seconds });
        }
        pitches.sort_unstable();
        let outliers = pitches.len() / 20;
        if i32::from(pitches[pitches.len() - 1 - outliers] - pitches[outliers]) < STEPS_PER_SEMITONE * 3 / 4 {
            return Err(SearchError::FlatQuery);
        }

        while curve.frames.pop_if(|frame| *frame == REST).is_some() {}
        let rests = curve.first_voiced();
        curve.frames.drain(..rests);
        let is_certain = certain.frames[rests..].iter().map(|&frame| frame != REST).collect();
        Ok(Self { curve, is_certain, start_seconds: melody.seconds(first) + rests as f64 / FRAMES_PER_SECOND })
    }

    /// The number and the value of each frame that has a pitch.
    pub fn voiced(&self) -> impl Iterator<Item = (usize, u8)> {
        self.curve.frames.iter().copied().enumerate().filter(|&(_, value)| value != REST)
    }
}

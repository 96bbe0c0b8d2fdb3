//! The coarse pitch curve on which songs and queries are compared.

use descant_core::melody::{Melody, Pitch};
use descant_core::notes::{hz_to_midi, midi_to_hz};

use crate::error::{Result, SearchError};

pub(crate) const FRAMES_PER_SECOND: f64 = 20.0;
pub(crate) const STEPS_PER_SEMITONE: i32 = 4;
pub(crate) const OCTAVE: i32 = 12 * STEPS_PER_SEMITONE;
/// The frame that has no pitch.
pub(crate) const REST: u8 = 0;
/// The frame whose pitch is the curve's centre.
const MIDDLE: i32 = 128;

/// One byte a frame: [`REST`], or the pitch in steps around a centre.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Curve {
    /// The MIDI note nearest to the median pitch.
    pub centre: u8,
    pub frames: Vec<u8>,
}

impl Curve {
    /// The first `max_seconds` of `pitches`. A frame is the median of those that it covers, if half of them are voiced.
    pub fn new(pitches: &[Pitch], hop_seconds: f64, max_seconds: f64) -> Self {
        let seconds = (pitches.len() as f64 * hop_seconds).min(max_seconds);
        let boundary =
            |frame: usize| ((frame as f64 / FRAMES_PER_SECOND / hop_seconds + 1e-6) as usize).min(pitches.len());
        let mut voiced = Vec::new();
        let notes: Vec<Option<f32>> = (0..(seconds * FRAMES_PER_SECOND).round() as usize)
            .map(|frame| {
                let first = boundary(frame).min(pitches.len() - 1);
                let covered = &pitches[first..boundary(frame + 1).max(first + 1)];
                voiced.clear();
                voiced.extend(covered.iter().filter(|pitch| is_voiced(pitch)).map(|pitch| pitch.hz));
                median(&mut voiced).filter(|_| 2 * voiced.len() >= covered.len()).map(hz_to_midi)
            })
            .collect();
        let centre =
            median(&mut notes.iter().flatten().copied().collect::<Vec<_>>()).map_or(0, |note| note.round() as u8);
        let quantise = |note: f32| {
            let step = MIDDLE + ((note - f32::from(centre)) * STEPS_PER_SEMITONE as f32).round() as i32;
            // Notes beyond the byte's five octaves move into it by whole octaves.
            match step {
                ..=0 => 1 + (step - 1).rem_euclid(OCTAVE),
                256.. => 255 - (255 - step).rem_euclid(OCTAVE),
                _ => step,
            }
        };
        Self { centre, frames: notes.iter().map(|note| note.map_or(REST, |note| quantise(note) as u8)).collect() }
    }

    /// The number of the first frame that has a pitch.
    pub fn first_voiced(&self) -> usize {
        self.frames.iter().take_while(|&&frame| frame == REST).count()
    }

    pub fn seconds(&self) -> f64 {
        self.frames.len() as f64 / FRAMES_PER_SECOND
    }

    /// The MIDI pitch of a frame's value, with a fraction.
    pub fn note(&self, value: u8) -> Option<f32> {
        let semitones = (i32::from(value) - MIDDLE) as f32 / STEPS_PER_SEMITONE as f32;
        (value != REST).then_some(f32::from(self.centre) + semitones)
    }

    pub fn to_melody(&self) -> Melody {
        let frames = self.frames.iter().map(|&value| self.note(value).map_or_else(Pitch::default, sounding)).collect();
        Melody { hop_seconds: 1.0 / FRAMES_PER_SECOND, duration_seconds: self.seconds(), frames }
    }
}

/// The hop that [`Curve::new`] needs.
pub(crate) fn checked_hop(melody: &Melody) -> Result<f64> {
    let hop = melody.hop_seconds;
    if hop > 0.0 && hop <= 1.0 { Ok(hop) } else { Err(SearchError::Hop(hop)) }
}

pub(crate) fn is_voiced(pitch: &Pitch) -> bool {
    pitch.voiced && pitch.hz > 0.0 && pitch.hz.is_finite()
}

/// A frame in which a MIDI pitch sounds for certain.
pub(crate) fn sounding(note: f32) -> Pitch {
    Pitch { hz: midi_to_hz(note), voiced: true, confidence: 1.0, level: 1.0 }
}

/// Reorders `values`.
pub(crate) fn median(values: &mut [f32]) -> Option<f32> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1)
}

//! A whole song with its labels.

use fastrand::Rng;

use super::score::Score;
use super::{backing, lead, render};
use crate::melody::Melody;
use crate::notes::Note;

const LEAD_GAIN: f32 = 0.8;
/// About -55 dBFS, which fills the spectrum with small peaks as a recording's noise does.
const NOISE_FLOOR: f32 = 0.003;

/// Polyphonic music and the truth about its lead.
#[derive(Clone, Debug, PartialEq)]
pub struct Song {
    /// The mono mix, within full scale.
    pub samples: Vec<f32>,
    /// The lead's exact pitch, every 10 ms.
    pub melody: Melody,
    /// The lead's notes.
    pub notes: Vec<Note>,
}

/// Composes and plays a song: a lead with slides, vibrato and rests, over chords, bass, drums and a noise floor.
///
/// The seed picks the key, tempo, chords and tune, which are the same at every sample rate.
pub fn song(seed: u64, seconds: f64, sample_rate: u32) -> Song {
    let mut rng = Rng::with_seed(seed);
    let score = Score::new(&mut rng);
    let notes = score.tune(seconds, &mut rng.fork());
    let melody = lead::perform(&notes, seconds);
    let mut samples: Vec<f32> = render(&melody, sample_rate).collect();
    let backing = backing::phrase(&score, samples.len(), sample_rate, &mut rng);
    for phrase in samples.chunks_mut(backing.len().max(1)) {
        for (sample, band) in phrase.iter_mut().zip(&backing) {
            *sample = LEAD_GAIN * *sample + band + NOISE_FLOOR * backing::noise(&mut rng);
        }
    }
    Song { samples, melody, notes }
}

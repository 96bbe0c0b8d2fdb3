//! A seeded composition: key, tempo, chords and a tune over them.

use fastrand::Rng;

use crate::notes::{Note, midi_to_hz};

pub(super) const EIGHTHS_PER_BAR: usize = 8;
pub(super) const BARS_PER_PHRASE: usize = 4;

const MAJOR_SCALE: [i32; 7] = [0, 2, 4, 5, 7, 9, 11];
/// The root of each bar's chord, as a scale degree from 0.
const PROGRESSIONS: [[i32; BARS_PER_PHRASE]; 4] = [[0, 5, 3, 4], [0, 4, 5, 3], [0, 3, 4, 0], [5, 3, 4, 0]];
/// The lengths of a bar's notes, in eighths. What is left of the bar is a rest.
const RHYTHMS: [&[usize]; 5] = [&[2, 1, 1, 2, 2], &[3, 1, 2, 2], &[2, 2, 3], &[1, 1, 2, 3], &[2, 2, 1, 1, 2]];
/// Rhythms that end a phrase on a long note and a breath.
const CADENCES: [&[usize]; 2] = [&[5], &[1, 1, 4]];
/// The tune keeps within these scale degrees.
const LOWEST_DEGREE: i32 = 0;
const HIGHEST_DEGREE: i32 = 8;
const MIDDLE_DEGREE: i32 = (LOWEST_DEGREE + HIGHEST_DEGREE) / 2;
/// The silence that sets a note apart from a repeat of it.
const REPEAT_GAP_SECONDS: f64 = 0.07;

/// What the tune and its backing agree on.
pub(super) struct Score {
    pub(super) eighth_seconds: f64,
    pub(super) chord_roots: [i32; BARS_PER_PHRASE],
    tonic: i32,
}

impl Score {
    pub(super) fn new(rng: &mut Rng) -> Self {
        Self {
            eighth_seconds: 30.0 / f64::from(rng.u32(96..=120)),
            chord_roots: PROGRESSIONS[pick(rng, PROGRESSIONS.len())],
            tonic: rng.i32(60..=65),
        }
    }

    /// The MIDI note number of a scale degree. Seven degrees make an octave.
    pub(super) fn pitch(&self, degree: i32) -> u8 {
        (self.tonic + 12 * degree.div_euclid(7) + MAJOR_SCALE[degree.rem_euclid(7) as usize]) as u8
    }

    /// A tune that starts each bar on a chord tone and moves on mostly by step.
    pub(super) fn tune(&self, seconds: f64, rng: &mut Rng) -> Vec<Note> {
        let bars = (seconds / self.eighth_seconds / EIGHTHS_PER_BAR as f64).ceil() as usize;
        let motif = RHYTHMS[pick(rng, RHYTHMS.len())];
        let mut notes: Vec<Note> = Vec::new();
        let mut degree = MIDDLE_DEGREE;
        for bar in 0..bars {
            let rhythm = match bar % BARS_PER_PHRASE {
                0 | 2 => motif,
                1 => RHYTHMS[pick(rng, RHYTHMS.len())],
                _ => CADENCES[pick(rng, CADENCES.len())],
            };
            let mut eighth = bar * EIGHTHS_PER_BAR;
            for (index, &length) in rhythm.iter().enumerate() {
                let step = [-2, -1, -1, -1, 1, 1, 1, 2][pick(rng, 8)];
                degree += if (LOWEST_DEGREE..=HIGHEST_DEGREE).contains(&(degree + step)) { step } else { -step };
                if index == 0 || length > 2 {
                    degree = nearest_chord_tone(degree, self.chord_roots[bar % BARS_PER_PHRASE]);
                }
                let (pitch, onset_seconds) = (self.pitch(degree), eighth as f64 * self.eighth_seconds);
                if let Some(previous) = notes.last_mut().filter(|previous| previous.pitch == pitch) {
                    previous.offset_seconds = previous.offset_seconds.min(onset_seconds - REPEAT_GAP_SECONDS);
                }
                eighth += length;
                notes.push(Note {
                    onset_seconds,
                    offset_seconds: (eighth as f64 * self.eighth_seconds).min(seconds),
                    pitch,
                    hz: midi_to_hz(pitch.into()),
                    confidence: 1.0,
                    level: if index == 0 { 1.0 } else { 0.85 + 0.1 * rng.f32() },
                });
            }
        }
        notes.retain(|note| note.onset_seconds < seconds);
        notes
    }
}

/// A random index. Drawing a `usize` would give another tune on 32-bit targets.
fn pick(rng: &mut Rng, choices: usize) -> usize {
    rng.u32(..choices as u32) as usize
}

fn nearest_chord_tone(degree: i32, root: i32) -> i32 {
    let chord_tones = (LOWEST_DEGREE..=HIGHEST_DEGREE).filter(|tone| matches!((tone - root).rem_euclid(7), 0 | 2 | 4));
    chord_tones.min_by_key(|tone| ((tone - degree).abs(), (tone - MIDDLE_DEGREE).abs())).unwrap_or(degree)
}

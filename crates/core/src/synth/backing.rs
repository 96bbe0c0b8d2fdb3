//! The band behind the tune: chords, bass and drums.

use fastrand::Rng;

use super::oscillator::{MAX_HARMONICS, Oscillator};
use super::sample_count;
use super::score::{BARS_PER_PHRASE, EIGHTHS_PER_BAR, Score};
use crate::notes::midi_to_hz;

const ATTACK_SECONDS: f32 = 0.004;
const RELEASE_SECONDS: f32 = 0.02;

/// One phrase, to be looped, or its first `max_samples` if that is less.
pub(super) fn phrase(score: &Score, max_samples: usize, sample_rate: u32, rng: &mut Rng) -> Vec<f32> {
    let eighths = BARS_PER_PHRASE * EIGHTHS_PER_BAR;
    let samples = vec![0.0; sample_count(eighths as f64 * score.eighth_seconds, sample_rate).min(max_samples)];
    let mut band = Band { samples, sample_rate, eighth_seconds: score.eighth_seconds };
    for eighth in 0..eighths {
        let root = score.chord_roots[eighth / EIGHTHS_PER_BAR];
        if eighth % 4 == 0 {
            // Inversions keep every chord in the octave under the tune.
            for interval in [0, 2, 4] {
                band.pluck(eighth, 4, score.pitch((root + interval) % 7 - 7), MAX_HARMONICS, 0.06);
            }
            band.kick(eighth);
        }
        match eighth % EIGHTHS_PER_BAR {
            0 | 4 => band.pluck(eighth, 3, score.pitch(root - 14), 4, 0.13),
            3 | 7 => band.pluck(eighth, 1, score.pitch((root + 4) % 7 - 14), 4, 0.1),
            2 | 6 => band.snare(eighth, rng),
            _ => {}
        }
        band.hi_hat(eighth, rng);
    }
    band.samples
}

/// White noise from -1 to 1.
pub(super) fn noise(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

struct Band {
    samples: Vec<f32>,
    sample_rate: u32,
    eighth_seconds: f64,
}

impl Band {
    fn pluck(&mut self, eighth: usize, length: usize, pitch: u8, harmonics: usize, gain: f32) {
        let cycles_per_sample = midi_to_hz(pitch.into()) / self.sample_rate as f32;
        let mut oscillator = Oscillator::new(harmonics);
        self.strike(eighth, length, gain, 0.8, |_| oscillator.next(cycles_per_sample));
    }

    fn kick(&mut self, eighth: usize) {
        let (mut oscillator, rate) = (Oscillator::new(1), self.sample_rate as f32);
        self.strike(eighth, 1, 0.25, 0.06, |decay| oscillator.next((45.0 + 70.0 * decay) / rate));
    }

    fn snare(&mut self, eighth: usize, rng: &mut Rng) {
        self.strike(eighth, 1, 0.12, 0.05, |_| noise(rng));
    }

    fn hi_hat(&mut self, eighth: usize, rng: &mut Rng) {
        let mut previous = 0.0;
        // The difference of white noise is bright.
        self.strike(eighth, 1, 0.025, 0.02, |_| {
            let current = noise(rng);
            current - std::mem::replace(&mut previous, current)
        });
    }

    /// Adds a sound that dies away, for `length` eighths. `wave` is told how far it has decayed, from 1 to 0.
    fn strike(
        &mut self,
        eighth: usize,
        length: usize,
        gain: f32,
        decay_seconds: f32,
        mut wave: impl FnMut(f32) -> f32,
    ) {
        let [start, end] =
            [eighth, eighth + length].map(|at| sample_count(at as f64 * self.eighth_seconds, self.sample_rate));
        let [attack, release, fall] =
            [ATTACK_SECONDS, RELEASE_SECONDS, decay_seconds].map(|seconds| 1.0 / (seconds * self.sample_rate as f32));
        let (mut decay, kept) = (1.0, (-fall).exp());
        for (age, sample) in self.samples.iter_mut().take(end).skip(start).enumerate() {
            let fade = (age as f32 * attack).min((end - start - age) as f32 * release).min(1.0);
            *sample += gain * fade * decay * wave(decay);
            decay *= kept;
        }
    }
}

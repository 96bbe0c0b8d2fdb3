//! A pitch curve played as sound.

use super::oscillator::{MAX_HARMONICS, Oscillator};
use super::sample_count;
use crate::melody::{Melody, Pitch};

const PEAK: f32 = 0.5;
/// The shortest time from silence to the peak, which keeps tiny hops from clicking.
const FADE_SECONDS: f32 = 0.005;

/// Plays the voiced frames of `melody` for the length of its recording, a sample at a time.
///
/// Loudness follows [`Pitch::level`], up to a peak of 0.5. A melody without levels plays evenly.
pub fn render(melody: &Melody, sample_rate: u32) -> Rendering<'_> {
    let voiced = melody.frames.iter().filter(|pitch| pitch.voiced);
    Rendering {
        frames: &melody.frames,
        loudest: voiced.fold(0.0, |loudest, pitch| pitch.level.max(loudest)),
        sample_rate: sample_rate as f32,
        samples_per_hop: (melody.hop_seconds * f64::from(sample_rate)).max(f64::MIN_POSITIVE),
        position: 0,
        end: sample_count(melody.duration_seconds, sample_rate),
        hop_end: 0,
        cycles_per_sample: Ramp::default(),
        gain: Ramp::default(),
        oscillator: Oscillator::new(MAX_HARMONICS),
    }
}

/// The samples of a melody, from [`render`].
#[derive(Clone, Debug)]
pub struct Rendering<'a> {
    frames: &'a [Pitch],
    loudest: f32,
    sample_rate: f32,
    samples_per_hop: f64,
    position: usize,
    end: usize,
    hop_end: usize,
    cycles_per_sample: Ramp,
    gain: Ramp,
    oscillator: Oscillator,
}

impl Rendering<'_> {
    /// Aims pitch and gain at the next frame.
    fn start_hop(&mut self) {
        let frame = ((self.position as f64 + 0.5) / self.samples_per_hop + 1.0) as usize;
        self.hop_end = ((frame as f64 * self.samples_per_hop).round() as usize).max(self.position + 1);
        let samples = (self.hop_end - self.position) as f32;
        let target = self.frames.get(frame).filter(|pitch| pitch.voiced && pitch.hz.is_finite());

        // Rounding leaves a trace after a fade, and rests must be true silence.
        if self.gain.value < 1e-4 {
            self.gain.value = 0.0;
        }
        let loudness = target.map_or(0.0, |pitch| if self.loudest > 0.0 { pitch.level / self.loudest } else { 1.0 });
        let steepest = PEAK / (FADE_SECONDS * self.sample_rate);
        self.gain.step = ((PEAK * loudness - self.gain.value) / samples).max(-steepest).min(steepest);

        let cycles = target.map_or(self.cycles_per_sample.value, |pitch| pitch.hz / self.sample_rate);
        if self.gain.value == 0.0 {
            self.cycles_per_sample.value = cycles;
            self.oscillator = Oscillator::new(MAX_HARMONICS);
        }
        self.cycles_per_sample.step = (cycles - self.cycles_per_sample.value) / samples;
    }
}

impl Iterator for Rendering<'_> {
    type Item = f32;

    #[inline]
    fn next(&mut self) -> Option<f32> {
        if self.position == self.end {
            return None;
        }
        if self.position == self.hop_end {
            self.start_hop();
        }
        self.position += 1;
        Some(self.gain.advance() * self.oscillator.next(self.cycles_per_sample.advance()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.end - self.position, Some(self.end - self.position))
    }
}

impl ExactSizeIterator for Rendering<'_> {}

#[derive(Clone, Copy, Debug, Default)]
struct Ramp {
    value: f32,
    step: f32,
}

impl Ramp {
    #[inline]
    fn advance(&mut self) -> f32 {
        let value = self.value;
        self.value += self.step;
        value
    }
}

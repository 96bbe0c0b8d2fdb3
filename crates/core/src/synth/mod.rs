//! Sound whose melody is known exactly, for tests, benchmarks and examples, and a melody played back as sound.

mod backing;
mod lead;
mod oscillator;
mod render;
mod score;
mod song;

pub use render::{Rendering, render};
pub use song::{Song, song};

use std::f64::consts::TAU;

/// A steady tone with a peak of 0.5: those of its first 8 harmonics that lie below Nyquist, at amplitudes 1/k.
pub fn tone(hz: f64, seconds: f64, sample_rate: u32) -> Vec<f32> {
    let cycles_per_sample = hz / f64::from(sample_rate);
    let harmonics = oscillator::harmonics_below_nyquist(cycles_per_sample);
    let mut samples: Vec<f32> = (0..sample_count(seconds, sample_rate))
        .map(|index| oscillator::harmonic_series(TAU * (index as f64 * cycles_per_sample).fract(), harmonics))
        .collect();
    let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    samples.iter_mut().for_each(|sample| *sample *= 0.5 / peak);
    samples
}

fn sample_count(seconds: f64, sample_rate: u32) -> usize {
    (seconds * f64::from(sample_rate)).round() as usize
}

//! Decoding files as ffmpeg and sox save them.
#![cfg(feature = "audio")]

mod built_in;
#[cfg(feature = "cli")]
mod command;
mod incomplete;
mod joined;
#[path = "../support/mod.rs"]
mod support;
mod through_ffmpeg;

use std::f64::consts::TAU;
use std::io::Cursor;

use descant::audio::{AudioError, AudioWarning, Decoder, Fallback};
use descant::{Error, Source};
use support::{Folder, RATE, wav};

const SECONDS: f64 = 3.0;

/// A rising tone. It never repeats, so it matches itself only with no shift at all.
fn sweep(rate: u32) -> Vec<f32> {
    let times = (0..(SECONDS * f64::from(rate)) as usize).map(|i| i as f64 / f64::from(rate));
    times.map(|t| (0.5 * (TAU * (300.0 * t + 450.0 * t * t)).sin()) as f32).collect()
}

/// A folder that holds the sweep as `in.wav`.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in.wav", wav(&sweep(RATE), RATE));
    folder
}

/// All that a decoder gives.
struct Sound {
    samples: Vec<f32>,
    rate: u32,
    warnings: Vec<AudioWarning>,
}

impl Sound {
    fn read(decoder: descant::Result<Decoder>) -> descant::Result<Self> {
        let (mut decoder, mut samples) = (decoder?, Vec::new());
        while decoder.read(&mut samples)? {}
        Ok(Self { samples, rate: decoder.sample_rate(), warnings: decoder.warnings().to_vec() })
    }

    /// From a file.
    #[track_caller]
    fn of(folder: &Folder, name: &str, fallback: Fallback) -> Self {
        Self::read(Decoder::open_with(folder.path(name), fallback)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn piped(bytes: &[u8], fallback: Fallback) -> descant::Result<Self> {
        Self::read(Decoder::from_reader_with(Cursor::new(bytes.to_vec()), fallback))
    }

    fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate)
    }

    /// Checks that the sweep starts at `seconds`, give or take `slack`.
    #[track_caller]
    fn assert_sweep_at(&self, seconds: f64, slack: f64, case: &str) {
        let index = |seconds: f64| (seconds * f64::from(self.rate)).round() as usize;
        let excerpt = &sweep(self.rate)[index(1.0)..][..1024];
        let starts = index(seconds + 1.0 - slack)..=index(seconds + 1.0 + slack);
        let fit = starts.map(|start| correlation(&self.samples[start..], excerpt)).fold(0.0, f64::max);
        assert!(fit > 0.98, "{case}: no sweep at {seconds} s: correlation {fit}");
    }
}

/// The samples that the built-in decoders get from a pipe.
fn decode(bytes: &[u8]) -> descant::Result<Vec<f32>> {
    Sound::piped(bytes, Fallback::Refuse).map(|sound| sound.samples)
}

fn refusal(bytes: &[u8]) -> AudioError {
    match decode(bytes) {
        Err(Error::Audio(error)) => error,
        other => panic!("expected a refusal, got {:?}", other.map(|samples| samples.len())),
    }
}

fn correlation(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    let length = a.len().min(b.len());
    let (a, b) = (&a[..length], &b[..length]);
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// A shift of one sample at 44.1 kHz takes the correlation down to 0.97.
#[track_caller]
fn assert_is_sweep(samples: &[f32], rate: u32, spare_samples: usize, case: &str) {
    let expected = sweep(rate);
    let correlation = correlation(samples, &expected);
    assert!(correlation > 0.99, "{case}: correlation {correlation}");
    assert!(samples.len().abs_diff(expected.len()) <= spare_samples, "{case}: {} samples", samples.len());
}

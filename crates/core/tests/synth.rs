//! Synthesised sound holds what its labels say.

use std::f64::consts::TAU;

use descant_core::melody::{Melody, Pitch};
use descant_core::synth::{render, song, tone};

/// The amplitude of one frequency.
fn amplitude(samples: &[f32], hz: f64, sample_rate: u32) -> f64 {
    let (real, imaginary) = samples.iter().enumerate().fold((0.0, 0.0), |(real, imaginary), (index, &sample)| {
        let (sine, cosine) = (TAU * hz * index as f64 / f64::from(sample_rate)).sin_cos();
        (real + f64::from(sample) * cosine, imaginary + f64::from(sample) * sine)
    });
    2.0 * real.hypot(imaginary) / samples.len() as f64
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

#[test]
fn a_tone_has_falling_harmonics_and_no_aliases() {
    let samples = tone(900.0, 1.0, 8000);
    assert_eq!(samples.len(), 8000);
    assert!((peak(&samples) - 0.5).abs() < 1e-6);
    assert!((amplitude(&samples, 900.0, 8000) / amplitude(&samples, 3600.0, 8000) - 4.0).abs() < 1e-3);
    assert!(amplitude(&samples, 8000.0 - 4500.0, 8000) < 1e-5);
}

#[test]
fn a_rendering_has_the_pitch_silent_rests_and_no_clicks() {
    for hop_seconds in [0.01, 0.000_3] {
        let voiced = |frame| (0.2..0.8).contains(&(f64::from(frame) * hop_seconds));
        let frames =
            (0..(1.0 / hop_seconds) as u32).map(|at| Pitch { hz: 110.0, voiced: voiced(at), ..Pitch::default() });
        let melody = Melody { hop_seconds, duration_seconds: 1.0, frames: frames.collect() };
        let samples: Vec<f32> = render(&melody, 44_100).collect();
        assert_eq!(samples.len(), 44_100);
        assert_eq!(peak(&samples[..8000]) + peak(&samples[36_000..]), 0.0);
        assert!(amplitude(&samples[11_025..33_075], 110.0, 44_100) > 0.29);
        // The waveform's own steepest step is 0.037.
        assert!(samples.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.04));
    }
}

#[test]
fn a_song_depends_on_its_seed_alone() {
    assert_eq!(song(1, 3.0, 16_000), song(1, 3.0, 16_000));
    assert_eq!(song(1, 3.0, 16_000).melody, song(1, 3.0, 44_100).melody);
    assert_ne!(song(1, 3.0, 16_000).notes, song(2, 3.0, 16_000).notes);
    assert!(song(1, 0.0, 16_000).samples.is_empty());
}

#[test]
fn a_song_has_its_lead_on_top_and_does_not_clip() {
    for seed in 0..8 {
        let song = song(seed, 12.0, 16_000);
        assert!(peak(&song.samples) < 1.0);
        let voiced = song.melody.frames.iter().filter(|pitch| pitch.voiced).count();
        assert!((800..1180).contains(&voiced), "{voiced} voiced frames");
        for note in song.notes.iter().filter(|note| note.offset_seconds - note.onset_seconds > 0.15) {
            let held = &song.samples[(note.onset_seconds * 16_000.0) as usize..][800..2400];
            assert!(amplitude(held, note.hz.into(), 16_000) > 0.12, "{note:?}");
        }
    }
}

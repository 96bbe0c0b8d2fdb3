//! Notes from audio, through the whole extractor.

use std::f64::consts::TAU;

use descant::notes::{NoteSettings, Transcription, midi_to_hz, transcribe};
use descant::synth::{render, tone};
use descant::{Device, Extractor, Melody, Pitch, Settings};

const RATE: u32 = 44_100;

/// Sound from its MIDI pitch and level at each time.
fn play(seconds: f64, at: impl Fn(f64) -> (f64, f64)) -> Vec<f32> {
    let frame = |ms: u32| {
        let (pitch, level) = at(f64::from(ms) / 1000.0);
        Pitch { hz: midi_to_hz(pitch as f32), voiced: level > 0.0, confidence: 1.0, level: level as f32 }
    };
    let frames = (0..(seconds * 1000.0) as u32).map(frame).collect();
    render(&Melody { hop_seconds: 0.001, duration_seconds: seconds, frames }, RATE).collect()
}

fn hear_with(samples: &[f32], settings: Settings) -> Transcription {
    let melody = Extractor::new(settings, Device::Cpu).unwrap().extract(samples, RATE).unwrap();
    transcribe(&melody, &NoteSettings::default()).unwrap()
}

fn hear(samples: &[f32]) -> Transcription {
    hear_with(samples, Settings::default())
}

fn keys(transcription: &Transcription) -> Vec<u8> {
    transcription.notes.iter().map(|note| note.pitch).collect()
}

#[test]
fn one_second_of_220_hz_is_one_a3() {
    assert_eq!(keys(&hear(&tone(220.0, 1.0, RATE))), [57]);
}

#[test]
fn silence_and_faint_noise_hold_no_notes() {
    let mut rng = fastrand::Rng::with_seed(1);
    // Even noise of this width is at -70 dBFS.
    let noise = (0..RATE).map(|_| 0.0011 * (rng.f32() - 0.5)).collect();
    let heard = hear(&[vec![0.0; RATE as usize], tone(220.0, 1.0, RATE), noise].concat());
    assert_eq!(keys(&heard), [57]);
    let note = heard.notes[0];
    assert!((note.onset_seconds - 1.0).abs() <= 0.05 && (note.offset_seconds - 2.0).abs() <= 0.05, "{note:?}");
}

#[test]
fn vibrato_and_tremolo_split_no_note() {
    for (rate, semitones) in [(4.0, 1.0), (5.5, 0.5), (6.0, 1.0), (8.0, 0.7)] {
        let wave = |time: f64| (TAU * rate * time).sin();
        assert_eq!(keys(&hear(&play(2.0, |time| (64.0 + semitones * wave(time), 1.0)))), [64], "vibrato at {rate} Hz");
        assert_eq!(keys(&hear(&play(2.0, |time| (64.0, 1.0 + 0.5 * wave(time))))), [64], "tremolo at {rate} Hz");
    }
}

#[test]
fn repeated_notes_stay_apart() {
    for (length, gap) in [(0.4, 0.03), (0.2, 0.03), (0.3, 0.06), (0.5, 0.15)] {
        let heard = hear(&play(4.0 * length, |time| (57.0, f64::from(time % length < length - gap))));
        assert_eq!(keys(&heard), [57; 4], "gaps of {gap} s every {length} s");
    }
}

#[test]
fn a_detuned_legato_scale_keeps_its_keys() {
    let scale = [60, 62, 64, 65, 67, 69, 71, 72];
    for cents in [-40.0, 0.0, 35.0] {
        let heard = hear(&play(2.4, |time| (f64::from(scale[(time / 0.3) as usize]) + cents / 100.0, 1.0)));
        assert_eq!(keys(&heard), scale);
        assert!((f64::from(heard.tuning_cents) - cents).abs() < 5.0, "{} for {cents} cents", heard.tuning_cents);
        for (index, note) in heard.notes.iter().enumerate() {
            assert!((note.onset_seconds - 0.3 * index as f64).abs() < 0.05, "{note:?}");
        }
    }
}

#[test]
fn halving_the_hop_keeps_the_same_short_notes() {
    let samples = play(4.0, |time| {
        let length = [0.04, 0.07, 0.1, 0.15][time as usize];
        (60.0 + time.floor(), f64::from((0.5..0.5 + length).contains(&time.fract())))
    });
    let mut halved = Settings::default();
    halved.salience.hop_ms /= 2.0;
    let kept = keys(&hear(&samples));
    assert!(kept.ends_with(&[62, 63]) && !kept.contains(&60), "{kept:?}");
    assert_eq!(keys(&hear_with(&samples, halved)), kept);
}

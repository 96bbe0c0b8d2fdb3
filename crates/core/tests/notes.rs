//! Notes from pitch curves whose right transcription is known.

use std::f32::consts::TAU;

use descant_core::melody::{Melody, Pitch};
use descant_core::notes::{NoteSettings, Transcription, midi_to_hz, transcribe};
use descant_core::synth::song;

const HOPS: [f64; 3] = [0.01, 0.005, 128.0 / 44_100.0];

/// A melody from its MIDI pitch and level at each time. A level of 0 is unvoiced.
fn curve(seconds: f64, hop_seconds: f64, at: impl Fn(f32) -> (f32, f32)) -> Melody {
    let frame = |index| {
        let (pitch, level) = at(((index as f64 + 0.01) * hop_seconds) as f32);
        Pitch { hz: midi_to_hz(pitch), voiced: level > 0.0, confidence: 0.8, level }
    };
    Melody {
        hop_seconds,
        duration_seconds: seconds,
        frames: (0..(seconds / hop_seconds) as usize).map(frame).collect(),
    }
}

fn keys(melody: &Melody) -> Vec<u8> {
    transcribe(melody, &NoteSettings::default()).unwrap().notes.iter().map(|note| note.pitch).collect()
}

#[track_caller]
fn assert_keys(expected: &[u8], seconds: f64, case: &str, at: impl Fn(f32) -> (f32, f32)) {
    for hop in HOPS {
        assert_eq!(keys(&curve(seconds, hop, &at)), expected, "{case}, hop {hop}");
    }
}

/// The pitch of `tune` played legato, with slides of 30 ms.
fn legato(tune: &[u8], note_seconds: f32, time: f32) -> f32 {
    let index = ((time / note_seconds) as usize).min(tune.len() - 1);
    let (from, to) = (f32::from(tune[index.saturating_sub(1)]), f32::from(tune[index]));
    from + (to - from) * ((time - index as f32 * note_seconds) / 0.03).min(1.0)
}

#[test]
fn vibrato_splits_no_note_and_hides_no_step() {
    for rate in [4.0, 5.0, 6.3, 8.0] {
        for depth in [0.2, 0.5, 0.8, 1.0] {
            for phase in [0.0, 0.15, 0.3, 0.45, 0.6, 0.8] {
                let case = format!("{rate} Hz, {depth} semitones, phase {phase}");
                let vibrato = |time: f32| depth * (TAU * (rate * time + phase)).sin();
                for seconds in [0.5, 0.83, 2.0] {
                    assert_keys(&[57], seconds, &case, |time| (57.0 + vibrato(time), 1.0));
                }
                let tune = [60, 61, 63, 62, 67, 65];
                assert_keys(&tune, 5.4, &case, |time| (legato(&tune, 0.9, time) + vibrato(time), 1.0));
            }
        }
    }
}

#[test]
fn quick_legato_steps_are_found() {
    for tune in [[60, 61, 62, 63, 64, 65], [60, 62, 60, 62, 60, 62], [64, 65, 64, 62, 60, 59]] {
        for length in [0.12, 0.2, 0.5] {
            assert_keys(&tune, 6.0 * f64::from(length), &format!("{length} s"), |time| {
                (legato(&tune, length, time), 1.0)
            });
        }
    }
}

#[test]
fn scoops_glides_and_falls_make_no_notes() {
    for length in [0.06, 0.15, 0.3] {
        for interval in [2u8, 5, 12] {
            let case = format!("{interval} semitones in {length} s");
            let slide = |time: f32| 60.0 + f32::from(interval) * (time / length).clamp(0.0, 1.0);
            assert_keys(&[60 + interval], 1.0, &case, |time| (slide(time), 1.0));
            assert_keys(&[60 + interval], 1.0, &case, |time| (slide(1.0 - time), 1.0));
            assert_keys(&[60, 60 + interval], 1.2, &case, |time| (slide(time - 0.4), 1.0));
        }
    }
}

#[test]
fn a_slide_that_is_played_apart_keeps_its_own_key() {
    assert_keys(&[64, 60], 0.8, "a sinking note before a dip", |time| {
        let pitch = if time < 0.14 { 64.4 - 0.8 * time / 0.14 } else { 60.0 };
        (pitch, ((time - 0.12).abs() / 0.03).clamp(0.1, 1.0))
    });
}

#[test]
fn a_drift_across_the_border_of_two_keys_is_one_note() {
    let melody = curve(2.0, 0.01, |time| (60.1 + 0.3 * time, 1.0));
    let settings = NoteSettings { tuning_cents: Some(0.0), ..NoteSettings::default() };
    assert_eq!(transcribe(&melody, &settings).unwrap().notes.len(), 1);
}

#[test]
fn a_long_note_that_drifts_is_not_taken_for_a_glide() {
    let melody = curve(2.0, 0.01, |time| (if time < 0.3 { 58.0 } else { 59.4 + 0.5 * time }, 1.0));
    assert_eq!(keys(&melody), [58, 60]);
}

#[test]
fn repeated_notes_stay_apart() {
    for length in [0.15, 0.25, 0.6] {
        let seconds = 4.0 * f64::from(length);
        let dip = |time: f32| {
            let distance = (time - length * (time / length).round()).abs();
            1.0 - 0.75 * (-(distance / 0.022).powi(2)).exp()
        };
        let pluck = |age: f32| 0.2 + (age / 0.03).min(1.0) * (-3.0 * age / length).exp();
        assert_keys(&[57; 4], seconds, "rests", |time| (57.0, f32::from(time % length < length - 0.04)));
        assert_keys(&[57; 4], seconds, &format!("dips every {length} s"), |time| (57.0, dip(time)));
        assert_keys(&[57; 4], seconds, &format!("plucks every {length} s"), |time| (57.0, pluck(time % length)));
    }
}

#[test]
fn tremolo_and_dropouts_split_nothing() {
    for rate in [1.0, 2.0, 3.0, 4.5, 6.0, 8.0, 10.0] {
        for phase in [0.0, 0.3, 0.6] {
            assert_keys(&[57], 2.0, &format!("{rate} Hz"), |time| {
                (57.0, 1.0 + 0.6 * (TAU * (rate * time + phase)).sin())
            });
        }
    }
    assert_keys(&[57], 1.0, "dropout", |time| (57.0, f32::from(!(0.5..0.51).contains(&time))));
}

#[test]
fn tuning_is_estimated_and_allowed_for() {
    let tune = [60, 62, 64, 65, 67, 69];
    for cents in [-45.0, -20.0, 0.0, 45.0] {
        // Each note is also 10 cents out, which takes some past the border of the next key.
        let error = |time: f32| if time % 0.8 < 0.4 { 10.0 } else { -10.0 };
        let melody = curve(2.4, 0.01, |time| (legato(&tune, 0.4, time) + (cents + error(time)) / 100.0, 1.0));
        assert_eq!(keys(&melody), tune);
        assert!((transcribe(&melody, &NoteSettings::default()).unwrap().tuning_cents - cents).abs() < 2.0);
    }
}

#[test]
fn the_shortest_note_does_not_depend_on_the_hop() {
    let at = |time: f32| (60.0 + time.floor(), f32::from(time.fract() < [0.04, 0.07, 0.1, 0.15][time as usize]));
    assert_keys(&[62, 63], 4.0, "default", at);
    for hop in HOPS {
        let settings = NoteSettings { min_note_ms: 120.0, ..NoteSettings::default() };
        assert_eq!(transcribe(&curve(4.0, hop, at), &settings).unwrap().notes.len(), 1);
    }
}

#[test]
fn a_song_gives_back_its_notes() {
    for seed in 0..6 {
        let mut song = song(seed, 30.0, 1000);
        song.notes.retain(|note| note.onset_seconds < 29.5);
        let found = transcribe(&song.melody, &NoteSettings::default()).unwrap().notes;
        assert!(found.len() >= song.notes.len());
        for (found, written) in found.iter().zip(&song.notes) {
            assert_eq!(found.pitch, written.pitch);
            assert!((found.onset_seconds - written.onset_seconds).abs() < 0.05, "{found:?} for {written:?}");
        }
    }
}

#[test]
fn any_curve_gives_ordered_notes_of_the_least_length() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let (mut pitch, roughness) = (60.0, 4.0 * rng.f32().powi(2));
        let frame = |_| {
            pitch += roughness * (rng.f32() - 0.5);
            let hz = if rng.u8(..) == 0 { f32::NAN } else { midi_to_hz(pitch) };
            Pitch { hz, voiced: rng.f32() < 0.85, confidence: rng.f32(), level: rng.f32() }
        };
        let melody = Melody { hop_seconds: 0.01, duration_seconds: 4.0, frames: (0..400).map(frame).collect() };
        let notes = transcribe(&melody, &NoteSettings::default()).unwrap().notes;
        assert!(notes.windows(2).all(|pair| pair[0].offset_seconds <= pair[1].onset_seconds));
        assert!(notes.iter().all(|note| note.offset_seconds - note.onset_seconds > 0.0799 && note.hz.is_finite()));
    }
}

#[test]
fn silence_has_no_notes_and_bad_settings_are_named() {
    let silence = curve(1.0, 0.01, |_| (57.0, 0.0));
    assert_eq!(transcribe(&silence, &NoteSettings::default()).unwrap(), Transcription::default());
    let error = transcribe(&silence, &NoteSettings { min_note_ms: -1.0, ..NoteSettings::default() }).unwrap_err();
    assert!(error.to_string().starts_with("min_note_ms must be from 0"));
}

#[test]
fn one_dip_is_no_vibrato() {
    let dip =
        |time: f32| 2.0 * (std::f32::consts::FRAC_PI_2 * (1.0 - ((time - 0.3) / 0.06).abs()).max(0.0)).sin().powi(2);
    // The slight rise and fall give the dip a peak on each side, as a voice does.
    let arch = |time: f32| 0.3 * (1.0 - ((time - 0.3).abs() - 0.1).abs() / 0.15).max(0.0);
    assert_keys(&[65], 0.6, "a dip", |time| (64.8 + arch(time) - dip(time), 1.0));
}

//! Every format, parsed back.
#![cfg(feature = "formats")]

use std::io::Cursor;

use descant::formats::{
    MidiSettings, read_track, write_csv, write_json, write_midi, write_mirex, write_notes, write_png, write_wav,
};
use descant::notes::{NoteSettings, Transcription, midi_to_hz, transcribe};
use descant::{DenseSalience, Melody, Pitch};
use midly::{MetaMessage, MidiMessage, Smf, Timing, TrackEventKind};
use serde_json::json;

/// A3, B3 and C#4 for 0.4 s each from 0.8, 1.6 and 2.4 s, all 20 cents sharp, with a guess of 100 Hz in the rests.
fn melody() -> Melody {
    let frame = |index: u16| match (index / 80, index % 80) {
        (note @ 1.., ..40) => {
            Pitch { hz: midi_to_hz(55.2 + 2.0 * f32::from(note)), voiced: true, confidence: 0.75, level: 1.0 }
        }
        _ => Pitch { hz: 100.0, voiced: false, confidence: 0.125, level: 0.1 },
    };
    Melody { hop_seconds: 0.01, duration_seconds: 3.2, frames: (0..320).map(frame).collect() }
}

fn empty() -> Melody {
    Melody { hop_seconds: 0.01, duration_seconds: 0.0, frames: Vec::new() }
}

fn notes(melody: &Melody) -> Transcription {
    transcribe(melody, &NoteSettings::default()).unwrap()
}

fn bytes(write: impl FnOnce(&mut Vec<u8>) -> descant::Result<()>) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    out
}

fn lines(write: impl FnOnce(&mut Vec<u8>) -> descant::Result<()>) -> Vec<String> {
    String::from_utf8(bytes(write)).unwrap().lines().map(String::from).collect()
}

#[test]
fn unvoiced_rows_are_zero_or_a_negative_guess() {
    let csv = lines(|out| write_csv(out, &melody(), false));
    assert_eq!([&csv[0], &csv[1], &csv[81]], ["time,frequency,confidence", "0.000,0.000,0.125", "0.800,222.556,0.750"]);
    assert_eq!(lines(|out| write_csv(out, &melody(), true))[2], "0.010,-100.000,0.125");
    assert_eq!(lines(|out| write_mirex(out, &melody(), false))[..2], ["0.000\t0.000", "0.010\t0.000"]);
    assert_eq!(lines(|out| write_csv(out, &empty(), true)), ["time,frequency,confidence"]);
}

#[test]
fn curves_read_back_at_any_hop() {
    let mut rng = fastrand::Rng::with_seed(1);
    for hop_seconds in [0.01, 0.0025, 128.0 / 44_100.0, 1.0 / 16_000.0] {
        let frame = |_| Pitch { hz: 2000.0 * rng.f32().powi(3), voiced: rng.bool(), ..Pitch::default() };
        let melody = Melody { hop_seconds, duration_seconds: 50.0, frames: (0..5000).map(frame).collect() };
        for write in [write_csv, write_mirex] {
            let file = tempfile::NamedTempFile::new().unwrap();
            write(file.reopen().unwrap(), &melody, true).unwrap();
            let track = read_track(&file).unwrap();
            assert_eq!(track.hz.len(), melody.frames.len());
            for (frame, pitch) in melody.frames.iter().enumerate() {
                assert!((track.seconds[frame] - melody.seconds(frame)).abs() < 1e-9);
                assert!((track.hz[frame] - f64::from(pitch.signed_hz())).abs() < 5.1e-4);
            }
        }
    }
}

#[test]
fn notes_are_rows() {
    assert_eq!(
        lines(|out| write_notes(out, &notes(&melody()))),
        ["onset,offset,pitch,confidence", "0.8000,1.2000,57,0.750", "1.6000,2.0000,59,0.750", "2.4000,2.8000,61,0.750"]
    );
}

#[test]
fn json_holds_the_curve_the_notes_and_the_settings() {
    let text = bytes(|out| write_json(out, &melody(), &notes(&melody()), &NoteSettings::default()));
    let document: serde_json::Value = serde_json::from_slice(&text).unwrap();
    for (pointer, expected) in [
        ("/schema", json!("descant-melody")),
        ("/version", json!(1)),
        ("/settings/min_note_ms", json!(NoteSettings::default().min_note_ms)),
        ("/notes/2/pitch", json!(61)),
        ("/notes/2/offset_seconds", json!(2.8)),
        ("/curve/time/35", json!(0.35)),
        ("/curve/frequency/319", json!(0.0)),
        ("/curve/guess/319", json!(100.0)),
        ("/curve/confidence/80", json!(0.75)),
    ] {
        assert_eq!(document.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert!((document["tuning_cents"].as_f64().unwrap() - 20.0).abs() < 0.1);
}

/// The stored tempo, and each message with its time in whole milliseconds.
fn midi(melody: &Melody, settings: MidiSettings) -> (f64, Vec<(u32, MidiMessage)>) {
    let file = bytes(|out| write_midi(out, melody, &notes(melody), &settings));
    let smf = Smf::parse(&file).unwrap();
    let Timing::Metrical(ticks_per_beat) = smf.header.timing else { panic!("time is not counted in beats") };
    assert_eq!(smf.tracks[0].last().unwrap().kind, TrackEventKind::Meta(MetaMessage::EndOfTrack));
    let (mut beat_ms, mut ms, mut messages) = (0.0, 0.0, Vec::new());
    for event in &smf.tracks[0] {
        ms += f64::from(event.delta.as_int()) * beat_ms / f64::from(ticks_per_beat.as_int());
        match event.kind {
            TrackEventKind::Meta(MetaMessage::Tempo(tempo)) => beat_ms = f64::from(tempo.as_int()) / 1000.0,
            TrackEventKind::Midi { message, .. } => messages.push((ms.round() as u32, message)),
            _ => {}
        }
    }
    (60_000.0 / beat_ms, messages)
}

#[test]
fn tempo_is_stored_and_moves_no_note() {
    let played = |(ms, key): (u32, u8)| {
        let key = key.into();
        [(ms, MidiMessage::NoteOn { key, vel: 112.into() }), (ms + 400, MidiMessage::NoteOff { key, vel: 0.into() })]
    };
    let expected = [(800, 57), (1600, 59), (2400, 61)].map(played).concat();
    for bpm in [75.0, 120.0] {
        assert_eq!(midi(&melody(), MidiSettings { bpm, pitch_bends: false }), (bpm, expected.clone()));
    }
    assert_eq!(midi(&empty(), MidiSettings::default()), (120.0, Vec::new()));

    let stopped = MidiSettings { bpm: 0.0, pitch_bends: false };
    let error = write_midi(Vec::new(), &melody(), &notes(&melody()), &stopped).unwrap_err();
    assert_eq!(error.to_string(), "bpm must be from 10 to 1000, but is 0");
}

#[test]
fn bends_declare_their_range_and_follow_the_curve() {
    let mut melody = melody();
    melody.frames[100].hz = midi_to_hz(56.9);
    let (_, messages) = midi(&melody, MidiSettings { pitch_bends: true, ..MidiSettings::default() });
    let control = |(controller, value): (u8, u8)| {
        (0, MidiMessage::Controller { controller: controller.into(), value: value.into() })
    };
    assert_eq!(messages[..3], [(101, 0), (100, 0), (6, 2)].map(control));
    let cents = |&(ms, message): &(u32, MidiMessage)| match message {
        MidiMessage::PitchBend { bend } => Some((ms, (200.0 * bend.as_f32()).round() as i32)),
        _ => None,
    };
    let bends: Vec<_> = messages.iter().filter_map(cents).collect();
    assert_eq!(bends, [(800, 20), (1000, -10), (1010, 20), (1600, 20), (2400, 20), (3200, 0)]);
}

#[test]
fn a_wav_is_as_long_as_the_recording_and_silent_in_rests() {
    let file = bytes(|out| write_wav(out, &melody()));
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    assert_eq!([word(4), word(24), word(40)], [file.len() - 8, 44_100, 2 * 141_120]);
    let samples: Vec<i16> = file[44..].chunks(2).map(|pair| i16::from_le_bytes([pair[0], pair[1]])).collect();
    assert!(samples[..34_000].iter().all(|&sample| sample == 0));
    let cycles = samples[35_280..52_920].windows(2).filter(|pair| pair[0] < 0 && pair[1] >= 0).count();
    assert!(cycles.abs_diff(89) <= 1, "{cycles} cycles of 222.6 Hz in 0.4 s");
    assert_eq!(bytes(|out| write_wav(out, &empty())).len(), 44);
}

/// Salience from `lowest_hz` in bins of 10 cents, with one ridge at `ridge_bin`.
fn salience(frames: usize, lowest_hz: f32, bins: usize, ridge_bin: usize) -> DenseSalience {
    let values = (0..frames * bins).map(|index| f32::from(index % bins == ridge_bin)).collect();
    DenseSalience { lowest_hz, cents_per_bin: 10.0, bins, hop_seconds: 0.01, frames_per_column: 1, frames, values }
}

/// Rows of red, green and blue.
fn picture(melody: &Melody, salience: &DenseSalience) -> Vec<Vec<[u8; 3]>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes(|out| write_png(out, melody, salience))));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let row_bytes = reader.next_frame(&mut pixels).unwrap().line_size;
    pixels.chunks(row_bytes).map(|row| row.as_chunks().0.to_vec()).collect()
}

fn is_melody([red, green, blue]: [u8; 3]) -> bool {
    red < 100 && green > 200 && blue > 200
}

#[test]
fn the_melody_is_drawn_on_its_salience() {
    let rows = picture(&melody(), &salience(320, 55.0, 600, 242));
    let column = |x: usize| rows[50..760].iter().map(move |row| row[x]);
    // The plot starts at x = 72 and has 500 pixels to the second.
    let (rest, first_note, second_note) = (272, 572, 972);
    let ridge = column(rest).position(|[red, ..]| red > 200).unwrap();
    assert!(column(first_note).position(is_melody).unwrap().abs_diff(ridge) <= 1);
    assert!(column(second_note).position(is_melody).unwrap() < ridge - 20);
    assert!(!column(rest).any(is_melody));
}

#[test]
fn empty_and_narrow_pictures_keep_their_size() {
    for (melody, salience) in [
        (empty(), salience(0, 55.0, 600, 0)),
        (melody(), salience(320, 435.0, 4, 2)),
        (melody(), salience(320, 440.0, 1, 0)),
        (melody(), salience(320, 10.0, 1300, 9)),
    ] {
        let rows = picture(&melody, &salience);
        assert_eq!((rows[0].len(), rows.len()), (1752, 824));
        assert_eq!(rows[42..].concat().into_iter().any(is_melody), !melody.frames.is_empty());
    }
}

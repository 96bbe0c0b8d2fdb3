//! Files whose recording or copy was interrupted.

use descant::audio::{AudioError, AudioWarning, Fallback};

use crate::support::{RATE, wav};
use crate::{SECONDS, Sound, assert_is_sweep, folder, refusal, sweep};

#[track_caller]
fn assert_is_cut_short(sound: &Sound, case: &str) {
    sound.assert_sweep_at(0.0, 0.03, case);
    let [AudioWarning::CutShort { seconds, stated_seconds }] = sound.warnings[..] else {
        panic!("{case}: {:?}", sound.warnings);
    };
    assert!((seconds - sound.seconds()).abs() < 1e-6 && seconds < 0.9 * SECONDS, "{case}: {seconds} s");
    assert!((stated_seconds - SECONDS).abs() < 0.1, "{case}: {stated_seconds} s stated");
}

#[test]
fn a_file_cut_short_gives_its_start_and_both_lengths() {
    let folder = folder();
    let video = "-f lavfi -i testsrc=s=64x48:d=3 -c:v mpeg4";
    for (arguments, fallback) in [
        ("out.wav", Fallback::Refuse),
        ("-rf64 always out.wav", Fallback::Refuse),
        ("-c:a adpcm_ms out.wav", Fallback::Refuse),
        ("out.aiff", Fallback::Refuse),
        ("out.flac", Fallback::Refuse),
        ("out.mp3", Fallback::Refuse),
        ("-movflags +faststart out.m4a", Fallback::Ffmpeg),
        (&format!("{video} -movflags +faststart out.mp4"), Fallback::Ffmpeg),
        ("-c:a flac out.mka", Fallback::Ffmpeg),
        (&format!("{video} -c:a flac out.mkv"), Fallback::Ffmpeg),
        ("-c:a ac3 out.mka", Fallback::Ffmpeg),
        ("out.wv", Fallback::Ffmpeg),
    ] {
        folder.ffmpeg(&format!("-i in.wav {arguments}"));
        let file = folder.read(arguments.rsplit(' ').next().unwrap());
        folder.write("cut", &file[..file.len() * 2 / 3]);
        assert_is_cut_short(&Sound::of(&folder, "cut", fallback), arguments);
        assert_is_cut_short(&Sound::piped(&folder.read("cut"), fallback).unwrap(), arguments);
    }
}

#[test]
fn a_cut_is_reported_where_ffmpeg_gives_no_stated_length() {
    let folder = folder();
    for name in ["a.avi", "a.w64", "a.wma"] {
        folder.ffmpeg(&format!("-i in.wav {name}"));
        let file = folder.read(name);
        let sound = Sound::piped(&file[..file.len() * 2 / 3], Fallback::Ffmpeg).unwrap();
        assert!(matches!(sound.warnings[..], [AudioWarning::Damaged(_)]), "{name}: {:?}", sound.warnings);
    }
}

#[test]
fn a_format_with_no_length_gives_its_start() {
    let folder = folder();
    for format in ["ogg", "adts", "mp3 -write_xing 0"] {
        let file = folder.ffmpeg(&format!("-i in.wav -f {format} -"));
        Sound::piped(&file[..file.len() * 9 / 10], Fallback::Refuse).unwrap().assert_sweep_at(0.0, 0.0, format);
    }
}

#[test]
fn a_video_that_outlasts_its_sound_is_not_cut_short() {
    let folder = folder();
    for arguments in ["-c:a flac out.mkv", "-c:a aac out.mp4", "-c:a ac3 out.mkv", "out.avi"] {
        folder.ffmpeg(&format!("-i in.wav -f lavfi -i testsrc=s=64x48:d=6:r=5 -c:v mpeg4 {arguments}"));
        let name = arguments.rsplit(' ').next().unwrap();
        assert_eq!(Sound::of(&folder, name, Fallback::Ffmpeg).warnings, [], "{arguments}");
        assert_eq!(Sound::piped(&folder.read(name), Fallback::Ffmpeg).unwrap().warnings, [], "{arguments}");
    }
}

#[test]
fn a_file_cut_before_its_sound_is_refused() {
    let folder = folder();
    for (name, bytes) in [("a.wav", 30), ("a.mp3", 30), ("a.flac", 30), ("a.ogg", 30), ("a.m4a", 5000)] {
        folder.ffmpeg(&format!("-i in.wav {name}"));
        let error = Sound::piped(&folder.read(name)[..bytes], Fallback::Ffmpeg).err().unwrap();
        assert!(matches!(error, descant::Error::Audio(AudioError::Damaged(_))), "{name}: {error}");
    }
    assert!(matches!(refusal(&folder.read("a.wav")[..30]), AudioError::Damaged(_)));
}

#[test]
fn an_unfinished_wav_gives_all_its_sound() {
    let whole = wav(&sweep(RATE), RATE);
    let full_size = whole.len() as u32 - 8;
    for (riff_size, data_size) in [(0, 0), (36, 0), (44, 0), (full_size, 0), (u32::MAX, 0), (40_036, 40_000)] {
        let mut file = whole.clone();
        file[4..8].copy_from_slice(&u32::to_le_bytes(riff_size));
        file[40..44].copy_from_slice(&u32::to_le_bytes(data_size));
        let sound = Sound::piped(&file, Fallback::Refuse).unwrap();
        assert_is_sweep(&sound.samples, RATE, 0, &format!("sizes {riff_size} and {data_size}"));
        assert_eq!(sound.warnings, []);
    }
}

#[test]
fn what_follows_a_finished_wav_is_not_sound() {
    let (whole, filler) = (wav(&sweep(RATE), RATE), [0x55; 10_000]);
    for start in [&b"LIST\x10\x27\0\0"[..], b"ID3\x03\0\0\0\0\x4e\x10", b"APETAGEX", &[0; 5000]] {
        let sound = Sound::piped(&[&whole, start, &filler].concat(), Fallback::Refuse).unwrap();
        assert_is_sweep(&sound.samples, RATE, 0, &String::from_utf8_lossy(&start[..3]));
    }
}

//! Headers that claim absurd sizes, under a memory cap of 1 GB.
#![cfg(all(feature = "cli", target_os = "linux"))]

mod support;

use support::Folder;
use support::cli::{assert_mentions, assert_pitch, stderr, tone_file};

const CAP: &str = "-v 1000000";
const HUGE: &[u8] = b"\xff\xff\xff\xf0";
const HUGE_LITTLE_ENDIAN: &[u8] = b"\xf0\xff\xff\xff";

/// A tone as ffmpeg saves it, with `bytes` at `offset` from the first `mark`.
fn patched(folder: &Folder, output: &str, mark: &[u8], offset: isize, bytes: &[u8]) -> Vec<u8> {
    folder.write("tone.wav", tone_file(220.0));
    folder.ffmpeg(&format!("-i tone.wav {output}"));
    let mut file = folder.read(output.rsplit(' ').next().unwrap());
    let at = file.windows(mark.len()).position(|window| window == mark).unwrap().wrapping_add_signed(offset);
    file[at..at + bytes.len()].copy_from_slice(bytes);
    file
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str, file: &[u8], cause: &str) {
    folder.write("absurd", file);
    // With no ffmpeg on the path, the refusal is that of the built-in decoders.
    let output =
        folder.limited(CAP, &format!("{arguments} --threads 1")).env("PATH", folder.path("")).output().unwrap();
    let errors = stderr(&output);
    assert!(output.status.code() == Some(1) && !errors.contains("panicked"), "{cause}: {}: {errors}", output.status);
    assert_mentions(&errors, &["absurd", cause]);
}

#[test]
fn audio_headers_are_refused() {
    let folder = Folder::new();
    let cases: [(_, &[u8], _, &[u8], _); 15] = [
        ("a.wav", b"fmt ", 4, HUGE_LITTLE_ENDIAN, "format chunk"),
        ("a.wav", b"fmt ", 10, b"\xff\xff", "channels"),
        ("a.wav", b"fmt ", 12, HUGE_LITTLE_ENDIAN, "sample rate"),
        ("a.wav", b"LIST", 4, HUGE_LITTLE_ENDIAN, "damaged"),
        ("-rf64 always a.wav", b"ds64", 4, HUGE_LITTLE_ENDIAN, "damaged"),
        ("-rf64 always a.wav", b"ds64", 16, b"\0\0\0\0\0\0\0\x40", "claims"),
        ("a.aiff", b"COMM", 4, HUGE, "this AIFF file"),
        ("a.aiff", b"COMM", 8, b"\x7f\xff", "channel"),
        ("a.aiff", b"COMM", 16, b"\x40\x1d", "sample rate"),
        ("a.flac", b"fLaC", 43, b"\xff\xff\xff\xff\xff\xff\xff", "this FLAC file"),
        ("a.m4a", b"moov", -4, HUGE, "index claims"),
        ("a.m4a", b"stsz", 12, HUGE, "this MP4 file"),
        ("a.m4a", b"stco", 8, HUGE, "this MP4 file"),
        ("a.mka", b"\x63\xa2", 2, b"\x01\0\0\x10\0\0\0\0", "missing extra data"),
        ("a.mp3", b"ID3", 6, b"\x7f\x7f\x7f\x7f", "ID3"),
    ];
    for (output, mark, offset, bytes, cause) in cases {
        assert_refused(&folder, "melody absurd", &patched(&folder, output, mark, offset, bytes), cause);
    }
}

/// A recorder that was cut off leaves such a file.
#[test]
fn a_length_beyond_the_file_gives_the_sound_that_is_there() {
    let folder = Folder::new();
    let cases: [(&str, &[u8], isize, &[u8]); 3] = [
        ("a.wav", b"data", 4, HUGE_LITTLE_ENDIAN),
        ("-rf64 always a.wav", b"ds64", 16, b"\0\0\0\0\x10\0\0\0"),
        ("a.flac", b"fLaC", 22, HUGE),
    ];
    for (output, mark, offset, bytes) in cases {
        folder.write("long", patched(&folder, output, mark, offset, bytes));
        let run = folder.limited(CAP, "melody long --threads 1 --device cpu").output().unwrap();
        assert!(run.status.success(), "{output}: {}", stderr(&run));
        assert_pitch(str::from_utf8(&run.stdout).unwrap(), 220.0);
    }
}

#[test]
fn midi_index_and_model_headers_are_refused() {
    let folder = Folder::new();
    folder.write("tone.wav", tone_file(220.0));
    let midi = |size: &[u8], events: &[u8]| [b"MThd\0\0\0\x06\0\0\xff\xff\0\x01MTrk", size, events].concat();
    assert_refused(&folder, "index ix absurd", &midi(HUGE, b"\0\x90\x3c\x40"), "cut short");
    assert_refused(&folder, "index ix absurd", &midi(b"\0\0\0\x07", b"\0\xff\x03\xff\xff\xff\x7f"), "past the end");
    assert_refused(&folder, "index ix absurd", &midi(b"\0\0\0\x0a", b"\0\x90\x3c\x40\xff\xff\xff\x7f\x3c\0"), "hours");

    let mut index = [&b"DescantIndex\x01\0\0\0"[..], &[0; 17], HUGE_LITTLE_ENDIAN].concat();
    index.extend(crc32fast::hash(&index).to_le_bytes());
    assert_refused(&folder, "search absurd tone.wav", &index, "cut short");

    let header = br#"{"a":{"dtype":"F32","shape":[1000000,1000000],"data_offsets":[0,4000000000000]}}"#;
    for (file, cause) in [
        ([&(header.len() as u64).to_le_bytes()[..], header].concat(), "damaged"),
        ([&(1u64 << 60).to_le_bytes()[..], header].concat(), "damaged"),
        (vec![0; 17 << 20], "16 MiB"),
    ] {
        assert_refused(&folder, "melody tone.wav --model absurd", &file, cause);
    }
}

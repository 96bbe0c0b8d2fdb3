//! `descant live`, and the options of the neural method.

#![cfg(feature = "cli")]

mod support;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use descant::synth::tone;
use support::Folder;
use support::cli::{assert_mentions, assert_pitch, stderr, tone_file};

const MODEL: &[u8] = include_bytes!("../../core/models/salience.safetensors");

#[test]
fn live_prints_pitches_while_its_input_is_still_open() {
    let samples = tone(220.0, 0.5, 48_000);
    let stereo: Vec<u8> = samples.iter().flat_map(|x| [((x * 32_767.0) as i16).to_le_bytes(); 2].concat()).collect();
    let floats: Vec<u8> = samples.iter().flat_map(|x| x.to_le_bytes()).collect();
    let opposed: Vec<u8> = samples.iter().flat_map(|x| [*x, -x]).flat_map(f32::to_le_bytes).collect();
    for (options, bytes) in
        [("--channels 2", stereo), ("--channels 2 --encoding f32le", opposed), ("--encoding f32le", floats)]
    {
        let folder = Folder::new();
        let mut command = folder.descant(&format!("live --rate 48000 {options}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        // An odd size cuts samples in two.
        bytes.chunks(333).for_each(|piece| input.write_all(piece).unwrap());
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "time,frequency,confidence,note,cents");
        let line = lines.nth(30).unwrap();
        assert!(line.starts_with("0.3000,") && line.contains(",A3,"), "{line}");
        drop(input);
        assert_eq!(lines.count(), 19);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn live_names_what_is_wrong() {
    let folder = Folder::new();
    assert_mentions(&folder.fails("live --rate 10"), &["sample rate", "8000"]);
    folder.write("a.wav", tone_file(440.0));
    ["a.m4a", "a.mp3"].iter().for_each(|name| _ = folder.ffmpeg(&format!("-i a.wav {name}")));
    for name in folder.list("") {
        let piped =
            folder.descant("live --rate 16000").stdin(File::open(folder.path(&name)).unwrap()).output().unwrap();
        assert!(!piped.status.success(), "{name}");
        assert_mentions(&stderr(&piped), &["an audio file", "s16le"]);
    }
    assert_mentions(&folder.fails("live --channels 2"), &["--rate"]);
    assert_mentions(&folder.fails("live --rate 16000 --max-hz 9000"), &["max_hz", "2300"]);
}

#[test]
fn another_model_is_loaded_or_refused_by_name() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(440.0));
    folder.write("good.safetensors", MODEL);
    folder.write("cut.safetensors", &MODEL[..10_000]);
    assert_eq!(folder.succeeds("melody a.wav --model good.safetensors"), folder.succeeds("melody a.wav"));
    assert_mentions(&folder.fails("melody a.wav --model cut.safetensors"), &["cut.safetensors", "damaged"]);
    assert_mentions(
        &folder.fails("melody a.wav --model good.safetensors -o good.safetensors --format csv"),
        &["replace"],
    );
    assert!(folder.read("good.safetensors") == MODEL);
    assert_mentions(&folder.fails("melody a.wav --model none"), &["none"]);
    assert_mentions(&folder.fails("melody a.wav --model good.safetensors --method classic"), &["method", "neural"]);
}

#[test]
fn both_methods_can_be_chosen() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(440.0));
    let curves = ["neural", "classic"].map(|method| folder.succeeds(&format!("melody a.wav --method {method}")));
    curves.iter().for_each(|curve| assert_pitch(curve, 440.0));
    assert!(curves[0] != curves[1] && curves[0] == folder.succeeds("melody a.wav"));
}

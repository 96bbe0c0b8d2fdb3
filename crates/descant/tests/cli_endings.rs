//! Signals, a full disk and a closed pipe end each command cleanly.
#![cfg(all(feature = "cli", target_os = "linux"))]

mod support;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use descant::search::{IndexFile, Song, tunes};
use descant::synth::{render, tone};
use support::cli::{assert_mentions, stderr, tone_file};
use support::{Folder, wav};

const RATE: u32 = 8000;
const SIGNALS: [i32; 2] = [2, 15];
/// Every way of printing, with the files of `workshop`.
const PRINTERS: [&str; 6] =
    ["melody hum.wav -q", "index ix --list", "search ix hum.wav", "live --rate 16000", "eval labels labels", "devices"];

fn hum(seconds: usize) -> Vec<u8> {
    let samples: Vec<f32> = render(&tunes().next().unwrap().melody(), RATE).take(seconds * RATE as usize).collect();
    wav(&samples, RATE)
}

fn workshop() -> Folder {
    let folder = Folder::new();
    folder.write("hum.wav", hum(5));
    ["labels/a.f0.csv", "labels/a.csv"].iter().for_each(|name| folder.write(name, "0,220\n"));
    let songs = tunes().map(|tune| Song::from_melody(tune.title, &tune.melody()).unwrap());
    IndexFile::new(folder.path("ix")).update(|index| *index = songs.collect()).unwrap();
    folder
}

fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() {
        assert!(child.try_wait().unwrap().is_none(), "the command ended too soon");
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn send(signal: i32, child: &Child) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[track_caller]
fn assert_dies_of(signal: i32, mut child: Child) {
    // Waiting would close the input, and so give the command another reason to end.
    let _input = child.stdin.take();
    send(signal, &child);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

#[test]
fn a_signal_leaves_whole_results_and_no_draft() {
    let folder = Folder::new();
    folder.write("a.wav", wav(&tone(220.0, 30.0, RATE), RATE));
    fs::create_dir(folder.path("in")).unwrap();
    (0..500).for_each(|n| fs::hard_link(folder.path("a.wav"), folder.path(&format!("in/{n}.wav"))).unwrap());
    // Here the writing takes most of the time, so the signal is likely to meet a draft.
    let options = "--format wav --method classic --hop-ms 50 --threads 3 --device cpu -q";
    folder.succeeds(&format!("melody a.wav -o whole.wav {options}"));
    for (round, signal) in SIGNALS.repeat(2).into_iter().enumerate() {
        let out = format!("out{round}");
        fs::create_dir(folder.path(&out)).unwrap();
        let mut child = folder.descant(&format!("melody in -o {out} {options}")).spawn().unwrap();
        wait_until(&mut child, || folder.list(&out).iter().any(|name| name.ends_with(".wav")));
        assert_dies_of(signal, child);
        for name in folder.list(&out) {
            assert!(!name.starts_with('.'), "{name}");
            assert!(folder.read(&format!("{out}/{name}")) == folder.read("whole.wav"), "{name}");
        }
    }
}

#[test]
fn a_signal_leaves_an_index_with_the_songs_that_were_done() {
    let folder = Folder::new();
    folder.write("a.wav", hum(10));
    fs::create_dir(folder.path("songs")).unwrap();
    (0..3000).for_each(|n| fs::hard_link(folder.path("a.wav"), folder.path(&format!("songs/{n}.wav"))).unwrap());
    for signal in SIGNALS {
        let out = format!("out{signal}");
        let mut child = folder.descant(&format!("index {out}/ix songs --threads 2")).spawn().unwrap();
        // The folder appears as the first store begins.
        wait_until(&mut child, || folder.path(&out).exists());
        assert_dies_of(signal, child);
        assert_eq!(folder.list(&out), ["ix"]);
        let songs = IndexFile::new(folder.path(&format!("{out}/ix"))).read().unwrap().songs().count();
        assert!((1..3000).contains(&songs), "{songs}");
    }
}

#[test]
fn a_signal_ends_a_command_that_waits_for_input() {
    let folder = workshop();
    let (files, recording) = (folder.list(""), wav(&vec![0.0; 20 * RATE as usize], RATE));
    for signal in SIGNALS {
        for arguments in ["melody - -o a.csv", "search ix -"] {
            let mut child = folder.descant(arguments).stdin(Stdio::piped()).spawn().unwrap();
            // A pipe holds far less than this, so the command is reading when the write returns.
            child.stdin.as_mut().unwrap().write_all(&recording[..recording.len() - 4]).unwrap();
            assert_dies_of(signal, child);
        }
        let mut live = folder.descant("live --rate 8000").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        live.stdin.as_mut().unwrap().write_all(&[0; 16_000]).unwrap();
        let mut output = BufReader::new(live.stdout.take().unwrap());
        (0..2).for_each(|_| _ = output.read_line(&mut String::new()).unwrap());
        assert_dies_of(signal, live);
        let rest = io::read_to_string(output).unwrap();
        assert!(rest.split_inclusive('\n').all(|row| row.ends_with(",\n")), "{rest}");
        assert_eq!(folder.list(""), files);
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = workshop();
    for arguments in PRINTERS {
        let output = folder.descant(arguments).stdout(File::options().write(true).open("/dev/full").unwrap()).output();
        let output = output.unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        assert_mentions(&stderr(&output), &["standard output", "No space"]);
    }
}

#[test]
fn a_file_that_does_not_fit_leaves_the_old_one_and_no_draft() {
    let folder = workshop();
    folder.write("tone.wav", tone_file(220.0));
    folder.write("old.png", "earlier");
    let (files, index) = (folder.list(""), folder.read("ix"));
    for arguments in [
        "melody tone.wav -o old.png",
        "melody tone.wav -o new.wav",
        "melody hum.wav -o new.csv",
        "index ix hum.wav",
        "index ix --remove Sakura",
    ] {
        let output = folder.limited("-f 1", arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        assert_mentions(&stderr(&output), &["error", "too large"]);
        assert!(folder.list("") == files && folder.read("ix") == index && folder.text("old.png") == "earlier");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = workshop();
    for arguments in PRINTERS.into_iter().chain(["search ix hum.wav never-opened.wav"]) {
        // The input never ends, so `live` must notice by itself.
        let endless = File::open("/dev/zero").unwrap();
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = folder.descant(arguments).stdin(endless).stdout(writer).output().unwrap();
        assert!(output.status.success() && !stderr(&output).contains("error"), "{arguments}: {}", stderr(&output));
    }
}

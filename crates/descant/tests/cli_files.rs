//! Which files `descant melody` reads and writes.
#![cfg(feature = "cli")]

mod support;

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use support::cli::{assert_mentions, assert_pitch, read_midi, rows, stderr, tone_file};
use support::{Folder, RATE, wav};

fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| folder.write(name, tone_file(220.0)));
    folder
}

#[test]
fn one_file_gives_csv_on_stdout() {
    let folder = folder_with(&["a.wav"]);
    let curve = folder.succeeds("melody a.wav");
    assert!(curve.starts_with("time,frequency,confidence\n"));
    assert_pitch(&curve, 220.0);
    assert_eq!(folder.succeeds("melody a.wav -o -"), curve);
    assert_eq!(folder.list(""), ["a.wav"]);
}

#[test]
fn the_extension_picks_the_format() {
    let folder = folder_with(&["a.wav"]);
    for (name, start) in [
        ("x.csv", &b"time,"[..]),
        ("x.txt", b"0.0"),
        ("x.notes.csv", b"onset,"),
        ("x.json", b"{"),
        ("x.MID", b"MThd"),
        ("new/folder/x.midi", b"MThd"),
        ("x.png", b"\x89PNG"),
        ("x.wav", b"RIFF"),
    ] {
        assert_eq!(folder.succeeds(&format!("melody a.wav -o {name}")), "");
        assert!(folder.read(name).starts_with(start), "{name}");
    }
    assert_pitch(&folder.succeeds("melody x.wav"), 220.0);
    assert_eq!(folder.tool("sox", "--info -s x.wav").trim_ascii(), b"22050");
    assert_mentions(&folder.fails("melody a.wav -o x.mp3"), &["x.mp3", "--format"]);
    folder.succeeds("melody a.wav -o x.csv --format notes");
    assert!(folder.text("x.csv").starts_with("onset,"));
}

#[test]
fn folders_are_mirrored_without_labels_and_covers() {
    let folder = folder_with(&["in/a.wav", "in/two words.WAV", "in/日本語/песня.v2.wav", "in/no extension"]);
    folder.ffmpeg("-f lavfi -i testsrc -frames:v 1 in/a.jpg");
    for name in ["in/a.txt", "in/a.f0.csv", "in/._a.wav"] {
        folder.write(name, "0.0,220.0\n");
    }
    folder.write("in/.keep", "");
    folder.succeeds("melody in -o out");
    assert_eq!(folder.list("out"), ["a.csv", "no extension.csv", "two words.csv", "日本語/песня.v2.csv"]);
    assert_pitch(&folder.text("out/日本語/песня.v2.csv"), 220.0);
    folder.succeeds("melody in/a.wav -o single/ --format midi");
    assert_eq!(read_midi(&folder.read("single/a.mid")).1.len(), 1);
}

#[test]
fn inputs_of_one_name_keep_their_own_results() {
    let folder = Folder::new();
    let pitches = [("x/a.wav", 220.0), ("x/a.flac", 330.0), ("y/A.wav", 440.0)];
    pitches.iter().for_each(|(name, hz)| folder.write(name, tone_file(*hz)));
    folder.succeeds("melody x y ./x/a.wav -o out");
    assert_eq!(folder.list("out"), ["A.wav.2.csv", "a.flac.csv", "a.wav.csv"]);
    for (name, hz) in [("a.wav.csv", 220.0), ("a.flac.csv", 330.0), ("A.wav.2.csv", 440.0)] {
        assert_pitch(&folder.text(&format!("out/{name}")), hz);
    }
}

#[test]
fn batches_need_audio_and_an_output_folder() {
    let folder = folder_with(&["in/a.wav", "in/b.wav"]);
    folder.write("labels/a.txt", "text");
    assert_mentions(&folder.fails("melody in"), &["-o"]);
    assert_mentions(&folder.fails("melody in/a.wav in/b.wav"), &["-o"]);
    assert_mentions(&folder.fails("melody in -o in/a.wav"), &["a.wav", "must be a folder"]);
    assert_mentions(&folder.fails("melody labels -o out"), &["labels", "no audio"]);
    assert_mentions(&folder.fails("melody labels/a.txt"), &["a.txt", "no audio"]);
}

#[test]
fn no_output_replaces_an_input() {
    let folder = folder_with(&["in/a.wav", "in/sub/a.wav"]);
    for arguments in ["in/a.wav -o in/a.wav", "in/a.wav -o in/sub/../a.wav", "in -o in", "in -o in/sub"] {
        assert_mentions(&folder.fails(&format!("melody {arguments} --format wav")), &["would replace the input"]);
        assert!(folder.read("in/a.wav") == tone_file(220.0) && folder.read("in/sub/a.wav") == tone_file(220.0));
    }
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_under_another_name() {
    let folder = folder_with(&["in/a.wav"]);
    std::os::unix::fs::symlink("in/a.wav", folder.path("soft.csv")).unwrap();
    std::os::unix::fs::symlink("in", folder.path("alias")).unwrap();
    fs::hard_link(folder.path("in/a.wav"), folder.path("hard.csv")).unwrap();
    for arguments in
        ["in/a.wav -o soft.csv", "in/a.wav -o hard.csv", "soft.csv -o in/a.wav", "in -o alias --format wav"]
    {
        assert_mentions(&folder.fails(&format!("melody {arguments}")), &["would replace the input"]);
    }
    let redirected =
        folder.descant("melody - -o in/a.wav").stdin(File::open(folder.path("in/a.wav")).unwrap()).output();
    assert_mentions(&stderr(&redirected.unwrap()), &["would replace the input"]);
    assert!(folder.read("in/a.wav") == tone_file(220.0));
}

#[test]
fn a_second_run_does_not_take_results_for_inputs() {
    let folder = folder_with(&["in/a.wav"]);
    for format in ["wav", "csv", "wav", "csv"] {
        folder.succeeds(&format!("melody in -o in/out --format {format}"));
    }
    assert_eq!(folder.list("in"), ["a.wav", "out/a.csv", "out/a.wav"]);
    folder.succeeds("melody in/out -o again");
    assert_eq!(folder.list("again"), ["a.csv"]);
}

#[cfg(unix)]
#[test]
fn walks_follow_links_but_not_in_circles() {
    let folder = folder_with(&["store/a.wav", "in/b.wav"]);
    for (target, link) in [("../store/a.wav", "in/a.wav"), (".", "in/loop"), ("gone", "in/notes.txt")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    folder.succeeds("melody in -o out");
    assert_eq!(folder.list("out"), ["a.csv", "b.csv"]);
    std::os::unix::fs::symlink("gone", folder.path("in/c.wav")).unwrap();
    assert_mentions(&folder.fails("melody in -o out"), &["c.wav"]);
}

#[test]
fn bad_files_are_named_and_do_not_stop_a_batch() {
    let folder = folder_with(&["in/good.wav"]);
    for output in ["-c:a libopus in/opus.webm", "-c:a libopus in/voice.ogg", "in/film.ac3", "-f mp3 in/renamed.wav"] {
        folder.ffmpeg(&format!("-i in/good.wav {output}"));
    }
    folder.write("in/empty.wav", "");
    folder.write("in/text.mp3", "not found");
    folder.write("in/cut.wav", &tone_file(220.0)[..30]);
    let errors = folder.fails("melody in missing.wav -o out");
    for parts in [
        &["empty.wav", "is empty"][..],
        &["text.mp3", "no audio"],
        &["cut.wav", "damaged"],
        &["missing.wav"],
        &["5 files", "4 failed"],
    ] {
        assert_mentions(&errors, parts);
    }
    assert_eq!(folder.list("out"), ["film.csv", "good.csv", "opus.csv", "renamed.csv", "voice.csv"]);
    folder.list("out").iter().for_each(|name| assert_pitch(&folder.text(&format!("out/{name}")), 220.0));
}

#[test]
fn a_batch_ends_with_its_failures_by_cause() {
    let folder = folder_with(&["in/good.wav"]);
    (1..=5).for_each(|number| folder.write(&format!("in/{number}.wav"), ""));
    folder.write("in/cut.wav", &tone_file(220.0)[..30]);
    fs::create_dir(folder.path("none")).unwrap();
    let errors = folder.fails("melody in none -o out");
    let summary = "analysed 1 file on CPU; 7 failed
      5  the file is empty: in/1.wav, in/2.wav, in/3.wav, ...
      1  the file is damaged: it ends inside its header: in/cut.wav
      1  not tried: see the errors above
";
    assert!(errors.replace('\\', "/").ends_with(summary), "{errors}");
    assert_eq!(folder.fails("melody in none -o out --quiet").lines().count(), 7);
    assert_eq!(folder.fails("melody in/1.wav").lines().count(), 1);
}

#[test]
fn a_killed_batch_resumes_to_the_files_of_an_unbroken_run() {
    const FILES: usize = 10_000;
    let folder = Folder::new();
    let clips: Vec<_> =
        (0..7).map(|step| wav(&descant::synth::tone(220.0 + 20.0 * step as f64, 0.1, 16_000), 16_000)).collect();
    (0..FILES).for_each(|number| folder.write(&format!("in/{}/{number}.wav", number / 1000), &clips[number % 7]));
    folder.succeeds("melody in -o whole");

    let mut child = folder.descant("melody in -o broken --threads 2").spawn().unwrap();
    while !folder.path("broken/5").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let done = folder.list("broken").iter().filter(|name| name.ends_with(".csv")).count();
    assert!((1..FILES).contains(&done), "{done}");

    let resumed = folder.descant("melody in -o broken --resume").output().unwrap();
    assert!(resumed.status.success());
    assert_mentions(&stderr(&resumed), &[&format!("analysed {} file", FILES - done), &format!("{done} already done")]);
    let names = folder.list("whole");
    assert!(names.len() == FILES && names == folder.list("broken"));
    for name in names {
        assert!(folder.read(&format!("whole/{name}")) == folder.read(&format!("broken/{name}")), "{name}");
    }
}

#[test]
fn shards_share_out_a_batch_and_keep_their_files_as_it_grows() {
    let folder = folder_with(&["in/a.wav", "in/a.flac"]);
    (0..40).for_each(|number| folder.write(&format!("in/sub/{number}.wav"), tone_file(220.0)));
    folder.succeeds("melody in -o whole");
    let shard = |number: usize, output: &str| {
        folder.succeeds(&format!("melody in -o {output} --shard {number}/3"));
        folder.list(output)
    };
    let parts = [1, 2, 3].map(|number| shard(number, &format!("part{number}")));
    assert!(parts.iter().all(|part| part.len() >= 7), "{parts:?}");
    let mut all = parts.concat();
    all.sort();
    assert_eq!(all, folder.list("whole"));

    folder.write("in/0.wav", tone_file(220.0));
    assert!(shard(2, "grown").iter().filter(|name| *name != "0.csv").eq(&parts[1]));
    for wrong in ["0/3", "4/3", "1/0", "3", "a/b"] {
        assert_mentions(&folder.fails(&format!("melody in -o out --shard {wrong}")), &["--shard", "from 1 to N"]);
    }
}

#[test]
fn a_failure_leaves_no_partial_file() {
    let folder = folder_with(&["a.wav", "b.wav"]);
    folder.write("bad.wav", "text");
    folder.write("out/kept.csv", "earlier");
    folder.fails("melody bad.wav -o out/kept.csv");
    assert_eq!(folder.text("out/kept.csv"), "earlier");
    fs::create_dir(folder.path("out/a.csv")).unwrap();
    assert_mentions(&folder.fails("melody a.wav b.wav -o out"), &["a.csv"]);
    assert_eq!(folder.list("out"), ["b.csv", "kept.csv"]);
}

#[test]
fn outputs_have_ordinary_permissions() {
    let folder = folder_with(&["a.wav"]);
    folder.succeeds("melody a.wav -o a.csv");
    let permissions = |name| folder.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("a.csv"), permissions("a.wav"));
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let folder = folder_with(&["a.wav"]);
    folder.tool("mkfifo", "pipe");
    let mut child = folder.descant("melody a.wav -q -o pipe").spawn().unwrap();
    assert_pitch(&folder.text("pipe"), 220.0);
    assert!(child.wait().unwrap().success() && !folder.path("pipe").is_file());
}

#[test]
fn a_dash_reads_standard_input() {
    let folder = folder_with(&["a.wav"]);
    let streamed = folder.ffmpeg("-i a.wav -c:a copy -f wav -");
    let mut child = folder.descant("melody - -q").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&streamed).unwrap();
    let curve = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(rows(&curve), rows(&folder.succeeds("melody a.wav")));
    assert_mentions(&folder.fails("melody -"), &["standard input", "empty"]);
}

#[test]
fn a_closed_pipe_ends_cleanly() {
    let folder = Folder::new();
    for format in ["csv", "mirex", "notes", "json", "midi", "png", "wav"] {
        let mut command = folder.descant(&format!("melody - -q --format {format}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(&tone_file(220.0)).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{format}: {}", stderr(&output));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn binary_formats_stay_off_a_terminal() {
    let folder = folder_with(&["a.wav"]);
    // `script` gives the command a terminal.
    let mut command = folder.command("script");
    command.env("DESCANT", env!("CARGO_BIN_EXE_descant"));
    let output = command.args(["-qec", r#""$DESCANT" melody a.wav --format midi"#, "log"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8(output.stdout).unwrap(), &["-o FILE.mid"]);
}

#[cfg(target_os = "linux")]
#[test]
fn threads_are_counted_in_all() {
    let (folder, file) = (Folder::new(), wav(&vec![0.0; 10 * RATE as usize], RATE));
    for threads in [1, 3] {
        let mut command = folder.descant(&format!("melody - -q --threads {threads} -o out.csv"));
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // A pipe holds far less than this, so the analysis is under way when the write returns.
        child.stdin.as_mut().unwrap().write_all(&file[..file.len() - 4]).unwrap();
        assert_eq!(fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count(), threads);
        assert!(child.wait().unwrap().success());
    }
    assert_mentions(&folder.fails("melody - --threads 0"), &["--threads"]);
}

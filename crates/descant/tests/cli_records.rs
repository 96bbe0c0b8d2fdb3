//! Which existing files `descant melody` replaces, and which `--resume` keeps.
#![cfg(feature = "cli")]

mod support;

use std::fs::{self, File};
use std::process::Stdio;
use std::time::UNIX_EPOCH;

use support::Folder;
use support::cli::{assert_mentions, assert_pitch, stderr, tone_file};

/// `a/01.wav` and `b/01.wav` have one size and time, but other pitches.
fn albums() -> Folder {
    let folder = Folder::new();
    write_tone(&folder, "a/01.wav", 220.0);
    write_tone(&folder, "b/01.wav", 330.0);
    folder
}

fn write_tone(folder: &Folder, name: &str, hz: f64) {
    folder.write(name, tone_file(hz));
    File::options().write(true).open(folder.path(name)).unwrap().set_modified(UNIX_EPOCH).unwrap();
}

/// How many files a run with `--resume` analyses. It must succeed.
#[track_caller]
fn resume(folder: &Folder, arguments: &str) -> usize {
    let output = folder.descant(&format!("melody {arguments} --resume")).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", stderr(&output));
    stderr(&output).split_once("analysed ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_derived_name_spares_a_file_of_the_user() {
    let folder = Folder::new();
    ["album/song.flac", "album/other.flac"].iter().for_each(|name| folder.write(name, tone_file(220.0)));
    for (format, name) in [("wav", "album/song.wav"), ("midi", "album/song.mid"), ("mirex", "album/song.txt")] {
        folder.write(name, "mine");
        let arguments = format!("melody album/song.flac album/other.flac -o album --format {format}");
        for more in ["", "--resume"] {
            let errors = folder.fails(&format!("{arguments} {more}"));
            assert_mentions(&errors, &[&name[6..], "no record", "--force"]);
            assert_eq!(folder.text(name), "mine");
        }
        assert!(folder.path(&name.replace("song", "other")).exists());
        folder.succeeds(&format!("{arguments} --force"));
        assert!(folder.read(name) == folder.read(&name.replace("song", "other")));
        // Forcing once does not make the user's file Descant's, should it come back.
        folder.write(name, "mine");
        folder.fails(&arguments);
    }
    assert!(folder.list("album").iter().all(|name| !name.starts_with('.')));
    assert_mentions(&folder.fails("melody album/song.wav -o album --format wav --force"), &["replace the input"]);
}

#[test]
fn a_result_is_replaced_until_it_is_edited() {
    let folder = albums();
    folder.succeeds("melody a -o out");
    folder.succeeds("melody a -o out --hop-ms 20");
    assert_eq!(folder.text("out/01.csv"), folder.succeeds("melody a/01.wav --hop-ms 20"));
    let edited = folder.text("out/01.csv").replace("0.020,", "0.021,");
    folder.write("out/01.csv", &edited);
    for options in ["", "--hop-ms 20", "--hop-ms 20 --resume"] {
        assert_mentions(&folder.fails(&format!("melody a -o out {options}")), &["01.csv", "has changed", "--force"]);
        assert_eq!(folder.text("out/01.csv"), edited);
    }
    assert_eq!(resume(&folder, "a -o out --force"), 1);
    assert_eq!(resume(&folder, "a -o out --force"), 0);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = albums();
    folder.write("out/01.csv", "mine");
    let path = folder.path("out/01.csv");
    for (mode, arguments, hz) in [
        (0o600, "a/01.wav -o out/01.csv", 220.0),
        (0o640, "b -o out --force", 330.0),
        (0o444, "a/01.wav -o out/01.csv", 220.0),
    ] {
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        folder.succeeds(&format!("melody {arguments}"));
        assert_pitch(&folder.text("out/01.csv"), hz);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_mentions(&folder.fails("melody b -o out"), &["01.csv", "read-only"]);
}

#[test]
fn resuming_goes_by_the_content_of_the_input() {
    let folder = albums();
    assert_eq!([resume(&folder, "a -o out"), resume(&folder, "a -o out"), resume(&folder, "b -o out")], [1, 0, 1]);
    assert_pitch(&folder.text("out/01.csv"), 330.0);
    write_tone(&folder, "b/01.wav", 440.0);
    assert_eq!(resume(&folder, "b -o out"), 1);
    assert_pitch(&folder.text("out/01.csv"), 440.0);

    folder.write("copy/01.wav", folder.read("b/01.wav"));
    fs::rename(folder.path("out"), folder.path("moved")).unwrap();
    assert_eq!(resume(&folder, "copy -o moved"), 0);
}

#[test]
fn resuming_redoes_what_other_settings_or_another_model_made() {
    let folder = albums();
    for options in
        ["", "--hop-ms 20", "--guess-unvoiced", "--method classic", "--format midi", "--format midi --bpm 90", ""]
    {
        assert_eq!(resume(&folder, &format!("a -o out {options}")), 1, "{options}");
        assert_eq!(resume(&folder, &format!("a -o out {options} --threads 1")), 0, "{options}");
    }
    let model = include_bytes!("../../core/models/salience.safetensors");
    folder.write("model", model);
    assert_eq!(resume(&folder, "a -o out --model model"), 0);
    // Padding the header makes another valid file.
    let (len, rest) = model.split_first_chunk().unwrap();
    let (header, weights) = rest.split_at(u64::from_le_bytes(*len) as usize);
    folder.write("model", [&(header.len() as u64 + 8).to_le_bytes(), header, &[b' '; 8], weights].concat());
    assert_eq!([(); 2].map(|()| resume(&folder, "a -o out --model model")), [1, 0]);
}

#[test]
fn a_named_output_is_tracked_when_resumed_or_among_records() {
    let folder = albums();
    folder.succeeds("melody a/01.wav -o lone/x.csv");
    assert_eq!(fs::read_dir(folder.path("lone")).unwrap().count(), 1);
    assert_eq!(["a", "a", "b"].map(|album| resume(&folder, &format!("{album}/01.wav -o lone/x.csv"))), [1, 0, 1]);
    assert_pitch(&folder.text("lone/x.csv"), 330.0);

    folder.succeeds("melody a -o out");
    folder.succeeds("melody b/01.wav -o out/01.csv");
    assert_eq!([resume(&folder, "b -o out"), resume(&folder, "a -o out")], [0, 1]);
    assert_pitch(&folder.text("out/01.csv"), 220.0);
    assert_mentions(&folder.fails("melody a/01.wav --resume"), &["--resume", "-o"]);
    assert_mentions(&folder.fails("melody a/01.wav -o x.csv --shard 1/2"), &["--shard", "FOLDER"]);
}

#[test]
fn standard_input_is_never_done() {
    let folder = albums();
    for (name, hz) in [("a/01.wav", 220.0), ("b/01.wav", 330.0)] {
        let input = File::open(folder.path(name)).unwrap();
        assert!(folder.descant("melody - -q -o out/ --resume").stdin(input).status().unwrap().success());
        assert_pitch(&folder.text("out/stdin.csv"), hz);
    }
}

#[test]
fn a_result_with_no_usable_record_is_taken_on_only_if_it_is_right() {
    let folder = albums();
    folder.succeeds("melody a -o out");
    let newer = folder.text("out/.descant/01.csv.record").replace(r#""version":1"#, r#""version":2"#);
    for record in [None, Some(""), Some(&newer)] {
        fs::remove_dir_all(folder.path("out/.descant")).unwrap();
        record.inspect(|record| folder.write("out/.descant/01.csv.record", record));
        assert_mentions(&folder.fails("melody b -o out --resume"), &["01.csv", "no record"]);
        assert_eq!([(); 2].map(|()| resume(&folder, "a -o out")), [1, 0]);
        assert_pitch(&folder.text("out/01.csv"), 220.0);
    }
}

#[test]
fn resuming_mends_whatever_a_killed_run_left() {
    let folder = albums();
    folder.succeeds("melody a -o out");
    let earlier = folder.read("out/01.csv");
    let wrecks: [&dyn Fn(); 4] = [
        // The record was stored, but the result was not renamed.
        &|| folder.write("out/01.csv", &earlier),
        &|| fs::remove_file(folder.path("out/01.csv")).unwrap(),
        &|| folder.write("out/01.csv", ""),
        &|| folder.write("out/.01.csv.descant-draft", "time,fre"),
    ];
    folder.succeeds("melody b -o out");
    for wreck in wrecks {
        wreck();
        assert_eq!(resume(&folder, "b -o out"), 1);
        assert_pitch(&folder.text("out/01.csv"), 330.0);
        assert_eq!(folder.list("out"), ["01.csv"]);
    }
    // The draft of a WAV file is no recording.
    folder.write("b/.02.wav.descant-draft", tone_file(220.0));
    assert_eq!(resume(&folder, "b -o out"), 0);
}

#[test]
fn runs_at_the_same_time_leave_each_result_with_its_own_record() {
    const FILES: usize = 20;
    let folder = Folder::new();
    for (album, hz) in [("a", 220.0), ("b", 330.0)] {
        (0..FILES).for_each(|number| folder.write(&format!("{album}/{number}.wav"), tone_file(hz)));
    }
    let start = |album| folder.descant(&format!("melody {album} -o out")).stderr(Stdio::piped()).spawn().unwrap();
    for run in ["a", "b", "a", "b"].map(start) {
        let output = run.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    }
    let wanted = folder.succeeds("melody a/0.wav");
    let others = || folder.list("out").iter().filter(|name| folder.text(&format!("out/{name}")) != wanted).count();
    assert_eq!(others(), resume(&folder, "a -o out"));
    assert_eq!((others(), folder.list("out").len()), (0, FILES));
}

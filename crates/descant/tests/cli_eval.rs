//! `descant eval`.
#![cfg(feature = "cli")]

mod support;

use support::Folder;
use support::cli::{assert_mentions, tone_file};

fn track(hz: &[f64]) -> String {
    hz.iter().enumerate().map(|(frame, hz)| format!("{},{hz}\n", frame as f64 / 100.0)).collect()
}

#[test]
fn each_clip_counts_once_in_the_mean() {
    let folder = Folder::new();
    folder.write("labels/long.v2.f0.csv", track(&[220.0; 40]));
    folder.write("out/long.v2.csv", track(&[220.0; 40]));
    folder.write("labels/sub/short.f0.csv", track(&[220.0, 220.0, 0.0, 0.0]));
    folder.write("out/sub/short.csv", track(&[220.0, 440.0, 220.0, 0.0]));
    let table = folder.succeeds("eval labels out");
    for row in [["Clips", "2"], ["Overall", "75.00"], ["pitch", "75.00"], ["chroma", "100.00"], ["alarm", "25.00"]] {
        assert_mentions(&table, &row);
    }
    let document: serde_json::Value = serde_json::from_str(&folder.succeeds("eval labels out --json")).unwrap();
    assert_eq!((&document["clips"], &document["overall_accuracy"]), (&2.into(), &0.75.into()));
    assert_eq!(document["per_clip"][0]["clip"], "long.v2");
    assert_eq!(document["per_clip"][1]["overall_accuracy"], 0.5);
}

#[test]
fn both_curve_formats_of_the_command_are_scored() {
    let folder = Folder::new();
    folder.write("in/a.wav", tone_file(220.0));
    folder.write("in/a.f0.csv", track(&[220.0; 45]));
    let [csv, mirex] = ["csv", "mirex"].map(|format| {
        folder.succeeds(&format!("melody in -o {format} --format {format}"));
        folder.succeeds(&format!("eval in {format} --json"))
    });
    assert_eq!(csv, mirex);
    assert!(serde_json::from_str::<serde_json::Value>(&csv).unwrap()["overall_accuracy"].as_f64().unwrap() > 0.9);
}

#[test]
fn a_missing_or_unreadable_file_gives_no_score() {
    let folder = Folder::new();
    for clip in ["good", "missing", "garbled"] {
        folder.write(&format!("labels/{clip}.f0.csv"), track(&[220.0; 4]));
    }
    folder.write("labels/blank.f0.csv", "");
    folder.write("out/good.csv", track(&[220.0; 4]));
    folder.write("out/garbled.csv", "0,220\n0.01,high\n");
    let errors = folder.fails("eval labels out");
    for parts in [&["missing.csv"][..], &["garbled.csv", "line 2"], &["blank.f0.csv"], &["3 of 4"]] {
        assert_mentions(&errors, parts);
    }
    assert_mentions(&folder.fails("eval out labels"), &["out", "CLIP.f0.csv"]);
    assert_mentions(&folder.fails("eval nowhere out"), &["nowhere"]);
}

#[test]
fn unknown_labels_are_not_scored() {
    let folder = Folder::new();
    folder.write("labels/blind.f0.csv", track(&[99_999.0; 4]));
    folder.write("out/blind.csv", track(&[220.0; 4]));
    assert_mentions(&folder.fails("eval labels out"), &["labels", "every label is 99999"]);
    folder.write("labels/a.f0.csv", ",t,f\n0,0.0,\n1,0.01,99999.0\n2,0.02,220.0\n3,0.03,220.0\n4,0.04,220.0\n");
    folder.write("out/a.csv", track(&[0.0, 330.0, 220.0, 220.0, 440.0]));
    let table = folder.succeeds("eval labels out");
    [["Clips", "1"], ["Overall", "75.00"]].iter().for_each(|row| assert_mentions(&table, row));
}

#[test]
fn times_in_another_unit_give_no_score() {
    let folder = Folder::new();
    folder.write("labels/a.f0.csv", (0..200).map(|frame| format!("{},220\n", 10 * frame)).collect::<String>());
    folder.write("out/a.csv", track(&[220.0; 200]));
    assert_mentions(&folder.fails("eval labels out"), &["a.f0.csv", "1990", "1.99", "seconds"]);
}

//! `descant index` and `descant search`.
#![cfg(feature = "cli")]

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use descant::search::{IndexFile, Song, tunes};
use descant::{Melody, formats, notes, synth};
use serde_json::Value;
use support::cli::{assert_mentions, stderr};
use support::{Folder, wav};

const RATE: u32 = 16_000;

fn tune(title: &str) -> Melody {
    tunes().find(|tune| tune.title == title).unwrap().melody()
}

fn midi(title: &str) -> Vec<u8> {
    let (melody, mut bytes) = (tune(title), Vec::new());
    let notes = notes::transcribe(&melody, &Default::default()).unwrap();
    formats::write_midi(&mut bytes, &melody, &notes, &Default::default()).unwrap();
    bytes
}

/// A recording of some seconds of a tune.
fn hum(title: &str, seconds: std::ops::Range<usize>, tempo: f64, semitones: f32) -> Vec<u8> {
    let mut frames = tune(title).frames[100 * seconds.start..100 * seconds.end].to_vec();
    frames.iter_mut().for_each(|pitch| pitch.hz *= (semitones / 12.0).exp2());
    let melody = Melody { hop_seconds: 0.01 / tempo, duration_seconds: seconds.len() as f64 / tempo, frames };
    wav(&synth::render(&melody, RATE).collect::<Vec<_>>(), RATE)
}

fn library() -> Folder {
    let folder = Folder::new();
    folder.write("songs/fair.mid", midi("Scarborough Fair"));
    folder.write("songs/old/grace", midi("Amazing Grace"));
    folder.write("songs/old/sakura.wav", hum("Sakura", 0..18, 1.0, 0.0));
    folder.write("songs/cover.png", b"\x89PNG\r\n\x1a\n");
    folder.write("songs/._fair.mid", b"\0\x05\x16\x07");
    folder
}

/// The exit status and standard error.
fn run(folder: &Folder, arguments: &str) -> (i32, String) {
    let output = folder.descant(arguments).output().unwrap();
    (output.status.code().unwrap(), stderr(&output))
}

fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn file_name(song: &Value) -> &str {
    Path::new(song["song"].as_str().unwrap()).file_name().unwrap().to_str().unwrap()
}

fn listed(folder: &Folder) -> Vec<String> {
    lines(&folder.succeeds("index ix --list --format json")).iter().map(|song| file_name(song).into()).collect()
}

#[test]
fn finds_midi_files_and_recordings() {
    let folder = library();
    folder.succeeds("index ix songs");
    folder.write("a.wav", hum("Scarborough Fair", 6..14, 1.25, -7.0));
    folder.write("b.wav", hum("Sakura", 8..15, 0.8, 4.0));
    let results = lines(&folder.succeeds("search ix a.wav b.wav --format json --top 2"));
    for (result, (query, song, start, semitones, tempo)) in
        results.iter().zip([("a.wav", "fair.mid", 6.0, -7.0, 1.25), ("b.wav", "sakura.wav", 8.0, 4.0, 0.8)])
    {
        let best = &result["matches"][0];
        let is_near = |key: &str, value: f64, within: f64| (best[key].as_f64().unwrap() - value).abs() < within;
        assert!(result["query"] == query && result.get("error").is_none() && file_name(best) == song, "{result}");
        assert!(is_near("start_seconds", start, 0.3) && is_near("tempo_ratio", tempo, 0.06), "{best}");
        assert!(is_near("transposition_semitones", semitones, 0.3) && is_near("score", 0.9, 0.1), "{best}");
        assert_eq!(result["matches"].as_array().unwrap().len(), 2);
    }
    assert_eq!(results.len(), 2);
    assert_mentions(&folder.succeeds("search ix a.wav"), &["   1  0.9", "fair.mid"]);
}

#[test]
fn a_bad_query_says_why_and_the_others_go_on() {
    let folder = library();
    folder.succeeds("index ix songs/fair.mid");
    folder.write("silent.wav", wav(&vec![0.0; 48_000], RATE));
    folder.write("short.wav", hum("Korobeiniki", 0..1, 1.5, 0.0));
    folder.write("good.wav", hum("Scarborough Fair", 0..5, 1.0, 0.0));
    let output = folder.descant("search ix silent.wav short.wav gone.wav good.wav --format json").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let results = lines(std::str::from_utf8(&output.stdout).unwrap());
    for (result, cause) in results.iter().zip(["silent", "too short", "os error"]) {
        assert!(
            result["matches"] == serde_json::json!([]) && result["error"].as_str().unwrap().contains(cause),
            "{result}"
        );
    }
    assert_eq!(file_name(&results[3]["matches"][0]), "fair.mid");
    assert_mentions(&folder.fails("search ix silent.wav"), &["silent.wav", "is silent"]);
}

#[test]
fn adds_only_what_changed_and_lists_and_removes() {
    let folder = library();
    assert_mentions(&run(&folder, "index ix songs songs/fair.mid").1, &["3 added, 0 updated, 0 unchanged, 0 skipped"]);
    assert_mentions(&run(&folder, "index ix ./songs/old/..").1, &["0 added, 0 updated, 3 unchanged"]);
    folder.write("songs/fair.mid", midi("Clementine"));
    folder.write("songs/older.mid", midi("Alouette"));
    assert_mentions(&run(&folder, "index ix songs").1, &["1 added, 1 updated, 2 unchanged"]);
    assert_eq!(listed(&folder), ["fair.mid", "grace", "sakura.wav", "older.mid"]);

    fs::remove_dir_all(folder.path("songs/old")).unwrap();
    folder.succeeds("index ix --remove songs/old");
    assert_mentions(&folder.fails("index ix --remove songs/fair.mid nothing"), &["nothing", "not in the index"]);
    assert_eq!(listed(&folder), ["older.mid"]);
    assert!(folder.path("songs/fair.mid").exists());
    assert_eq!(folder.list("").iter().filter(|name| !name.starts_with("songs/")).collect::<Vec<_>>(), ["ix"]);
}

#[test]
fn an_unreadable_song_is_reported_and_skipped() {
    let folder = library();
    folder.succeeds("index ix songs/fair.mid");
    folder.write("songs/fair.mid", &midi("Alouette")[..90]);
    folder.write("songs/text.wav", "words");
    folder.write("songs/silent.wav", wav(&vec![0.0; 16_000], RATE));
    let errors = folder.fails("index ix songs gone.mid");
    for parts in
        [["fair.mid", "cut short"], ["text.wav", "no audio"], ["silent.wav", "no melody"], ["gone.mid", "os error"]]
    {
        assert_mentions(&errors, &parts);
    }
    assert!(!errors.contains("cover"));
    assert_eq!(listed(&folder), ["fair.mid", "grace", "sakura.wav"]);
}

#[test]
fn a_damaged_newer_or_foreign_index_is_left_untouched() {
    let folder = library();
    folder.succeeds("index ix songs/fair.mid");
    let good = folder.read("ix");
    let newer = [&good[..12], &[2], &good[13..]].concat();
    for (bytes, cause) in
        [(&good[..good.len() - 1], "damaged"), (&newer, "newer"), (&midi("Alouette"), "not a Descant index")]
    {
        folder.write("ix", bytes);
        for command in
            ["index ix songs", "index ix --list", "index ix --remove songs", "search ix songs/old/sakura.wav"]
        {
            assert_mentions(&folder.fails(command), &["ix: ", cause]);
            assert_eq!(folder.read("ix"), bytes);
        }
    }
    for command in ["index none --list", "index none --remove songs", "search none songs/old/sakura.wav"] {
        assert_mentions(&folder.fails(command), &["none: "]);
        assert!(!folder.path("none").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_linked_index_keeps_its_link_and_permissions_and_names_stay_text() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = library();
    folder.succeeds("index real songs/fair.mid");
    fs::set_permissions(folder.path("real"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("real", folder.path("ix")).unwrap();
    folder.write("odd/a\n\x1b[2J\".mid", midi("Alouette"));
    folder.succeeds("index ix odd");
    assert!(folder.path("ix").is_symlink());
    assert_eq!(folder.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(listed(&folder), ["a\n\x1b[2J\".mid", "fair.mid"]);
    assert_mentions(&folder.succeeds("index real --list"), &["a\\n\\u{1b}[2J\".mid"]);
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let (folder, song) = (Folder::new(), midi("Alouette"));
    (0..12).for_each(|number| folder.write(&format!("{number}.mid"), &song));
    let start = |number| folder.descant(&format!("index -q ix {number}.mid")).spawn().unwrap();
    let writers: Vec<_> = (0..12).map(start).collect();
    writers.into_iter().for_each(|mut writer| assert!(writer.wait().unwrap().success()));
    assert_eq!(listed(&folder).len(), 12);
}

#[test]
fn a_killed_indexer_loses_nothing_that_was_stored() {
    let (folder, song, mut rng) = (Folder::new(), midi("Alouette"), fastrand::Rng::with_seed(1));
    let (file, draft) = (IndexFile::new(folder.path("ix")), folder.path(".ix.descant-draft"));
    // Ballast makes each store long enough to be interrupted.
    let ballast = Song::from_melody("", &tune("Sakura")).unwrap().melody();
    let songs = (0..2000).map(|number| Song::from_melody(number.to_string(), &ballast).unwrap());
    file.update(|index| *index = songs.collect()).unwrap();

    let (mut stored, mut killed_while_storing) = (file.read().unwrap(), 0);
    for round in 0..30 {
        (0..5).for_each(|number| folder.write(&format!("songs/{round}-{number}.mid"), &song));
        let old_draft = draft.metadata().and_then(|draft| draft.modified()).ok();
        let mut indexer = folder.descant("index ix songs").stderr(Stdio::null()).spawn().unwrap();
        // Every other kill waits for a store to begin.
        let started = Instant::now();
        let is_storing =
            || draft.metadata().and_then(|draft| draft.modified()).is_ok_and(|time| Some(time) != old_draft);
        while round % 2 == 0 && !is_storing() && indexer.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < Duration::from_secs(120), "the indexer hangs");
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..if round % 2 == 0 { 3_000 } else { 40_000 })));
        indexer.kill().unwrap();
        indexer.wait().unwrap();
        killed_while_storing += usize::from(is_storing());

        let now = file.read().unwrap();
        assert!(stored.songs().all(|song| now.get(song.name()) == Some(song)), "round {round}");
        stored = now;
    }
    assert!(killed_while_storing > 0);
    folder.write("songs/last.mid", &song);
    folder.succeeds("index ix songs");
    assert_eq!(listed(&folder).into_iter().collect::<BTreeSet<_>>().len(), 2151);
    assert!(!draft.exists());
}

#[test]
fn a_song_that_is_gone_is_marked_until_it_is_found_again() {
    let folder = library();
    folder.succeeds("index ix songs");
    folder.write("a.wav", hum("Scarborough Fair", 6..14, 1.0, 0.0));
    let best = || lines(&folder.succeeds("search ix a.wav --format json"))[0]["matches"][0].clone();
    assert_eq!(best()["missing"], false);

    fs::rename(folder.path("songs"), folder.path("moved")).unwrap();
    assert_eq!((file_name(&best()), &best()["missing"]), ("fair.mid", &true.into()));
    assert_mentions(&folder.succeeds("search ix a.wav"), &["   1  ", "fair.mid  (missing)"]);
    assert_eq!(folder.succeeds("index ix --list").matches("(missing)").count(), 3);

    // The recording's melody is now a little different, as with another model.
    assert_mentions(&run(&folder, "index ix moved --method classic").1, &["0 added, 0 updated", "3 moved"]);
    assert_eq!(listed(&folder), ["fair.mid", "grace", "sakura.wav"]);
    assert!(best()["missing"] == false && best()["song"].as_str().unwrap().contains("moved"));
}

#[test]
fn a_copy_is_a_song_of_its_own_until_the_original_is_gone() {
    let folder = library();
    folder.succeeds("index ix songs/fair.mid");
    folder.write("copy/renamed.mid", folder.read("songs/fair.mid"));
    assert_mentions(&run(&folder, "index ix copy").1, &["1 added"]);
    assert_eq!(listed(&folder), ["renamed.mid", "fair.mid"]);
    fs::remove_dir_all(folder.path("songs")).unwrap();
    assert_mentions(&run(&folder, "index ix copy").1, &["0 unchanged", "1 moved"]);
    assert_eq!(listed(&folder), ["renamed.mid"]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_left_a_link_behind_is_listed_once() {
    for again in ["new", "old"] {
        let folder = Folder::new();
        folder.write("old/a.mid", midi("Sakura"));
        folder.write("old/b.mid", midi("Sakura"));
        folder.succeeds("index ix old");
        fs::rename(folder.path("old"), folder.path("new")).unwrap();
        std::os::unix::fs::symlink("new", folder.path("old")).unwrap();
        folder.write("new/b.mid", midi("Alouette"));
        assert_mentions(&run(&folder, &format!("index ix {again}")).1, &["2 moved"]);
        assert_eq!(listed(&folder).len(), 2);
    }
}

#[test]
fn another_song_of_the_same_name_size_and_time_is_not_taken_for_a_moved_one() {
    let folder = Folder::new();
    for (name, title) in [("a/01.wav", "Sakura"), ("b/01.wav", "Alouette")] {
        folder.write(name, hum(title, 0..5, 1.0, 0.0));
        fs::File::options().write(true).open(folder.path(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    folder.succeeds("index ix a");
    fs::remove_dir_all(folder.path("a")).unwrap();
    assert_mentions(&run(&folder, "index ix b").1, &["1 added"]);
    let songs = lines(&folder.succeeds("index ix --list --format json"));
    assert_eq!(songs.iter().map(|song| &song["missing"]).collect::<Vec<_>>(), [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn titles_and_names_that_are_not_utf8_are_not_missing() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::new();
    let title = Song::from_melody("Sakura", &tune("Sakura")).unwrap();
    IndexFile::new(folder.path("ix")).update(|index| index.insert(title)).unwrap();
    folder.write("songs/a\\xE9.mid", midi("Sakura"));
    fs::write(folder.path("songs").join(std::ffi::OsStr::from_bytes(b"caf\xe9.mid")), midi("Alouette")).unwrap();
    folder.succeeds("index ix songs");
    assert_eq!(listed(&folder).len(), 3);
    assert!(!folder.succeeds("index ix --list").contains("missing"));
}

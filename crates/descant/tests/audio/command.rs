//! What the command makes of odd recordings and folders.

use descant::synth::tone;

use crate::support::cli::{assert_mentions, rows, stderr, tone_file};
use crate::support::{Folder, RATE, wav};

#[test]
fn a_tone_after_silence_is_one_note_at_any_rate() {
    let folder = Folder::new();
    for rate in [1000, 5512, 8000, 11_025, 11_127, 22_254, 44_101, 47_999] {
        let sound = "synth 1 saw 220 vol 0.3 pad 3 0";
        folder.tool("sox", &format!("-D -n -r {rate} -b 16 in.wav {sound}"));
        let notes = rows(&folder.succeeds("melody in.wav --format notes"));
        assert!(notes.len() == 1 && (notes[0][0] - 3.0).abs() < 0.08, "{rate} Hz: {notes:?}");
        if rate >= 8000 {
            folder.tool("sox", "in.wav -t s16 in.raw");
            let raw = std::fs::File::open(folder.path("in.raw")).unwrap();
            let live = folder.descant(&format!("live --rate {rate}")).stdin(raw).output().unwrap();
            let mut fields = str::from_utf8(&live.stdout).unwrap().lines().skip(1).map(|line| line.split(','));
            let onset = fields.find_map(|mut fields| {
                let [seconds, hz] = [(); 2].map(|()| fields.next().unwrap().parse::<f64>().unwrap());
                (hz > 0.0).then_some(seconds)
            });
            let onset = onset.unwrap();
            assert!((onset - 3.0).abs() < 0.04, "live at {rate} Hz: {onset} s");
        }
    }
}

#[test]
fn every_command_warns_of_a_file_that_is_cut_short() {
    let folder = Folder::new();
    let tune: Vec<f32> =
        [220.0, 247.0, 277.0, 294.0].repeat(5).into_iter().flat_map(|hz| tone(hz, 0.5, RATE)).collect();
    let whole = wav(&tune, RATE);
    folder.write("half.wav", &whole[..whole.len() / 2]);
    for arguments in ["melody half.wav --quiet", "index songs half.wav", "search songs half.wav"] {
        let output = folder.descant(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", stderr(&output));
        assert_mentions(&stderr(&output), &["warning", "half.wav", "5.0 s", "10.0 s"]);
    }
}

/// A folder of recordings, videos and other files.
fn mixed_folder() -> Folder {
    let folder = Folder::new();
    folder.write("in/tone.wav", tone_file(220.0));
    folder.write("in/tone.f0.csv", "0,220\n");
    folder.write("in/script.ts", "export const hz = 220;\n");
    let video = "-f lavfi -i testsrc=s=64x48:d=0.5";
    folder.ffmpeg(&format!("{video} -frames:v 1 in/cover.jpg"));
    folder.ffmpeg(&format!("{video} -i in/tone.wav in/film.avi in/broadcast.ts"));
    folder
}

#[test]
fn without_ffmpeg_a_walk_names_each_file_that_needs_it() {
    let folder = mixed_folder();
    let output = folder.descant("melody in -o out").env("PATH", folder.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&stderr(&output), &["film.avi", "AVI", "install ffmpeg"]);
    assert_mentions(&stderr(&output), &["broadcast.ts", "MPEG-TS", "install ffmpeg"]);
    assert_mentions(&stderr(&output), &["1 file", "2 failed"]);
}

/// Puts a script in the place of ffmpeg, and returns a `PATH` on which it comes first.
#[cfg(unix)]
fn mock_ffmpeg(folder: &Folder, script: &str) -> String {
    let path = std::env::var("PATH").unwrap();
    folder.write("bin/ffmpeg", format!("#!/bin/sh\nPATH='{path}'\n{script}\n"));
    folder.tool("chmod", "+x bin/ffmpeg");
    format!("{}:{path}", folder.path("bin").display())
}

#[cfg(unix)]
#[test]
fn a_walk_starts_ffmpeg_only_for_the_files_that_need_it() {
    let folder = mixed_folder();
    let path = mock_ffmpeg(&folder, r#"echo "$*" >>calls; exec ffmpeg "$@""#);
    let output = folder.descant("melody in -o out").env("PATH", path).output().unwrap();
    assert_mentions(&stderr(&output), &["analysed 3 files"]);
    // Each of the two videos is listed, and then decoded.
    assert_eq!(folder.text("calls").lines().count(), 4);
}

#[cfg(unix)]
#[test]
fn an_ffmpeg_that_dies_gives_no_partial_result() {
    let folder = mixed_folder();
    for (ending, cause) in [("exit 1", "ffmpeg cannot read"), ("exit 255", "ffmpeg was stopped")] {
        let path = mock_ffmpeg(&folder, &format!(r#"ffmpeg "$@"; {ending}"#));
        let output = folder.descant("melody in/film.avi").env("PATH", path).output().unwrap();
        assert!(output.status.code() == Some(1) && output.stdout.is_empty());
        assert_mentions(&stderr(&output), &["film.avi", cause]);
    }
}

#[cfg(unix)]
#[test]
fn a_broken_ffmpeg_is_blamed_in_its_own_words() {
    let folder = mixed_folder();
    let path = mock_ffmpeg(&folder, "echo 'libavcodec.so: cannot open shared object file' >&2; exit 127");
    for name in ["film.avi", "cover.jpg"] {
        let output = folder.descant(&format!("melody in/{name}")).env("PATH", &path).output().unwrap();
        assert_mentions(&stderr(&output), &["ffmpeg does not work", "127", "libavcodec.so: cannot open"]);
    }
}

#[cfg(unix)]
#[test]
fn a_stopped_run_leaves_no_copy_of_piped_input() {
    let folder = mixed_folder();
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let mut command = folder.descant("melody -");
    command.env("PATH", mock_ffmpeg(&folder, "kill -TERM $PPID")).env("TMPDIR", folder.path("tmp"));
    let output = command.stdin(std::fs::File::open(folder.path("in/film.avi")).unwrap()).output().unwrap();
    assert_eq!((output.status.code(), folder.list("tmp")), (None, vec![]));
}

#[test]
fn the_summary_names_the_files_that_were_kept() {
    let folder = Folder::new();
    folder.write("in/a.wav", tone_file(220.0));
    folder.write("in/b.wav", tone_file(330.0));
    folder.write("out/a.csv", "mine");
    let output = folder.descant("melody in -o out").output().unwrap();
    let summary = stderr(&output).lines().last().unwrap().to_owned();
    assert!(summary.contains("not replaced") && summary.ends_with("a.csv"), "{summary}");
}

#[cfg(unix)]
#[test]
fn a_broken_link_is_reported_if_it_may_have_led_to_a_folder() {
    let folder = Folder::new();
    folder.write("in/tone.wav", tone_file(220.0));
    for name in ["Vol. 2", "album", "cover.jpg"] {
        std::os::unix::fs::symlink("gone", folder.path("in").join(name)).unwrap();
    }
    let unlisted =
        descant::audio::recordings(&folder.path("in")).filter_map(|entry| Some(entry.err()?.0)).collect::<Vec<_>>();
    assert_eq!(unlisted, [folder.path("in/Vol. 2"), folder.path("in/album")]);
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_each_other_are_visited_once() {
    let folder = Folder::new();
    folder.write("in/5/tone.wav", tone_file(220.0));
    for from in 0..6 {
        std::fs::create_dir_all(folder.path(&format!("in/{from}"))).unwrap();
        for to in 0..6 {
            std::os::unix::fs::symlink(format!("../{to}"), folder.path(&format!("in/{from}/to{to}"))).unwrap();
        }
    }
    let found = |root: &str| Vec::from_iter(descant::audio::recordings(&folder.path(root)).map(Result::unwrap));
    assert_eq!(found("in"), [folder.path("in/5/tone.wav")]);
    assert_eq!(found("in/0").len(), 1);
    assert_mentions(&stderr(&folder.descant("melody in -o out").output().unwrap()), &["analysed 1 file"]);
}

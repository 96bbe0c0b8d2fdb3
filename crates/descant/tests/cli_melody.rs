//! What `descant melody` finds, on each device.
#![cfg(feature = "cli")]

mod support;

use descant::notes::{NoteSettings, transcribe};
use descant::synth::tone;
use descant::{Device, Extractor, Settings};
use serde_json::Value;
use support::cli::{DEVICES, assert_mentions, assert_pitch, read_midi, rows, stderr, tone_file};
use support::{Folder, RATE, silence, wav};

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn nothing_to_track() {
    let folder = Folder::new();
    let empties = [("none", vec![]), ("one", vec![0.5]), ("few", tone(220.0, 1.0, RATE)[..100].to_vec())];
    let empties = [&empties[..], &[("constant", vec![0.3; 2 * RATE as usize])]].concat();
    empties.iter().for_each(|(name, samples)| folder.write(&format!("in/{name}.wav"), wav(samples, RATE)));
    folder.write("in/blip.wav", wav(&tone(220.0, 0.05, RATE), RATE));
    folder.write("in/note.wav", wav(&tone(220.0, 1.0, RATE), RATE));
    for device in DEVICES {
        for format in ["csv", "mirex", "notes", "json", "midi", "png", "wav"] {
            folder.succeeds(&format!("melody in -o out --device {device} --format {format}"));
        }
        let keys = |name: &str| -> Vec<u8> {
            read_midi(&folder.read(&format!("out/{name}.mid"))).1.iter().map(|&(_, key)| key).collect()
        };
        for (name, _) in &empties {
            let curve = rows(&folder.text(&format!("out/{name}.csv")));
            assert!(curve.iter().all(|row| row[1] == 0.0 && row[2].is_finite()), "{name} on {device}: {curve:?}");
            assert!(keys(name).is_empty(), "{name} on {device}");
        }
        assert!(rows(&folder.text("out/blip.csv")).concat().iter().all(|value| value.is_finite()));
        assert!(matches!(keys("blip")[..], [] | [57]), "{device}");
        assert_eq!(keys("note"), [57], "{device}");
    }
}

#[test]
fn silence_and_faint_noise_are_unvoiced_in_every_format() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let peak = 10f32.powf(-70.0 / 20.0) * 3f32.sqrt();
    let noise = (0..RATE).map(|_| peak * (2.0 * random.f32() - 1.0)).collect();
    folder.write("a.wav", wav(&[silence(1.0), tone(220.0, 1.0, RATE), noise].concat(), RATE));
    let is_outside = |seconds: f64| !(0.95..=2.05).contains(&seconds);
    for device in DEVICES {
        let run = |arguments: &str| folder.succeeds(&format!("melody a.wav --device {device} {arguments}"));
        for format in ["csv", "mirex"] {
            for row in rows(&run(&format!("--format {format}"))) {
                assert!(!is_outside(row[0]) || row[1] == 0.0, "{format} on {device}: {row:?}");
                assert!(!(1.05..1.95).contains(&row[0]) || (row[1] - 220.0).abs() < 1.0, "{device}: {row:?}");
            }
        }
        assert!(rows(&run("--guess-unvoiced")).iter().all(|row| !is_outside(row[0]) || row[1] <= 0.0));
        let notes = rows(&run("--format notes"));
        assert!(notes.len() == 1 && !is_outside(notes[0][0]) && !is_outside(notes[0][1]), "{device}: {notes:?}");
        let document = json(&run("--format json"));
        let column =
            |name: &str| document["curve"][name].as_array().unwrap().iter().map(|value| value.as_f64().unwrap());
        assert!(column("time").zip(column("frequency")).all(|(seconds, hz)| !is_outside(seconds) || hz == 0.0));
        run("-o out.mid");
        assert!(matches!(read_midi(&folder.read("out.mid")).1[..], [(onset, 57)] if !is_outside(onset)));
        run("-o out.wav");
        let (sound, rate) = descant::audio::read(folder.path("out.wav")).unwrap();
        let seconds = |index: usize| index as f64 / f64::from(rate);
        assert!(sound.iter().enumerate().all(|(index, &sample)| !is_outside(seconds(index)) || sample == 0.0));
    }
}

#[test]
fn pitch_ranges_work_or_fail_up_front() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(440.0));
    folder.write("low.wav", wav(&tone(20.6, 2.0, RATE), RATE));
    for device in DEVICES {
        assert_pitch(&folder.succeeds(&format!("melody a.wav --min-hz 435 --max-hz 445 --device {device}")), 440.0);
    }
    for (arguments, parameter) in [
        ("low.wav --min-hz 10 --max-hz 41", "min_hz"),
        ("a.wav --min-hz 440 --max-hz 440", "max_hz"),
        ("a.wav --min-hz 500 --max-hz 400", "max_hz"),
        ("a.wav --min-hz -1", "min_hz"),
        ("a.wav --max-hz NaN", "max_hz"),
        ("a.wav --hop-ms 0", "hop_ms"),
        ("a.wav --min-note-ms -5", "min_note_ms"),
    ] {
        assert_mentions(&folder.fails(&format!("melody {arguments}")), &[parameter, "must be"]);
    }
}

#[test]
fn the_sample_rate_changes_neither_pitch_nor_length() {
    let folder = Folder::new();
    for rate in [8_000, 16_000, 22_050, 44_100, 48_000, 96_000] {
        folder.write(&format!("in/mono{rate}.wav"), wav(&tone(440.0, 1.0, rate), rate));
        folder.tool("sox", &format!("in/mono{rate}.wav -b 16 -c 2 in/stereo{rate}.wav"));
    }
    for device in DEVICES {
        folder.succeeds(&format!("melody in -o {device} --device {device}"));
        let curves: Vec<String> =
            folder.list(device).iter().map(|name| folder.text(&format!("{device}/{name}"))).collect();
        assert_eq!(curves.len(), 12);
        for curve in &curves {
            assert_pitch(curve, 440.0);
            assert_eq!(curve.lines().count(), curves[0].lines().count());
        }
    }
}

#[test]
fn every_way_of_saving_gives_the_same_notes() {
    let folder = Folder::new();
    let notes = [220.0, 330.0, 277.18].map(|hz| [silence(0.2), tone(hz, 0.4, RATE)].concat()).concat();
    folder.write("in/clean.wav", wav(&[notes, silence(0.2)].concat(), RATE));
    folder.ffmpeg("-f lavfi -i testsrc -frames:v 1 cover.jpg");
    let codecs = ["u8", "s24le", "s32le", "f32le", "f64le", "mulaw"].map(|pcm| format!("-c:a pcm_{pcm} in/{pcm}.wav"));
    let video = "-f lavfi -i testsrc=s=64x48:d=2 -c:v mpeg4";
    let mut outputs = vec![
        "-i cover.jpg -map 0 -map 1 -c:v copy -q:a 5 in/cover.MP3".to_owned(),
        "in/aac.m4a".into(),
        "-c:a alac in/alac.m4a".into(),
        "-rf64 always in/rf64.wav".into(),
        "-ar 8000 -c:a pcm_mulaw in/phone.wav".into(),
        "in/vorbis.ogg".into(),
        "in/opus.opus".into(),
        "-b:a 12k -application voip in/voice.opus".into(),
        "-c:a libopus in/opus.webm".into(),
        format!("{video} in/video.mp4"),
    ];
    outputs.extend(["wav", "flac", "ogg", "opus"].map(|kind| format!("-ac 6 in/surround.{kind}")));
    outputs.extend(["-ac 6 in/surround.m4a".into(), format!("{video} -ac 6 in/surround.mp4")]);
    codecs.iter().chain(&outputs).for_each(|output| _ = folder.ffmpeg(&format!("-i in/clean.wav {output}")));
    folder.write("in/streamed.wav", folder.ffmpeg("-i in/clean.wav -f wav -"));
    for (name, effect) in [
        ("one-sided", "remix 0 1"),
        ("opposed", "remix 1 1v-1"),
        ("offset", "dcshift 0.4"),
        ("quiet", "gain -60"),
        ("clipped", "gain 15"),
    ] {
        folder.tool("sox", &format!("in/clean.wav in/{name}.wav {effect}"));
    }
    folder.succeeds("melody in -o out --format notes");
    let clean = rows(&folder.text("out/clean.notes.csv"));
    assert_eq!(clean.iter().map(|note| note[2]).collect::<Vec<_>>(), [57.0, 64.0, 61.0]);
    assert_eq!(folder.list("out").len(), folder.list("in").len());
    for name in folder.list("out") {
        let notes = rows(&folder.text(&format!("out/{name}")));
        let alike = |(a, b): (&Vec<f64>, &Vec<f64>)| (0..3).all(|column| (a[column] - b[column]).abs() < 0.025);
        assert!(notes.len() == clean.len() && notes.iter().zip(&clean).all(alike), "{name}: {notes:?}, not {clean:?}");
    }
}

#[test]
fn the_tempo_is_stored_and_moves_no_note() {
    let folder = Folder::new();
    let notes = [220.0, 330.0, 440.0].map(|hz| [tone(hz, 0.5, RATE), silence(0.3)].concat()).concat();
    folder.write("a.wav", wav(&[silence(0.8), notes].concat(), RATE));
    let [slow, fast] = [75.0, 120.0].map(|bpm| {
        folder.succeeds(&format!("melody a.wav -o a.mid --bpm {bpm}"));
        let (stored, notes) = read_midi(&folder.read("a.mid"));
        assert!((stored - bpm).abs() < 0.01 && notes.len() == 3, "{stored} bpm, {notes:?}");
        notes
    });
    for ((slow, fast), onset) in slow.iter().zip(&fast).zip([0.8, 1.6, 2.4]) {
        assert!((slow.0 - fast.0).abs() < 0.002 && (slow.0 - onset).abs() < 0.04, "{slow:?}, {fast:?}");
    }
    assert_mentions(&folder.succeeds("melody --help"), &["tempo", "same times in seconds"]);
    assert_mentions(&folder.fails("melody a.wav -o a.mid --bpm 0"), &["bpm", "must be"]);
    let plain = folder.read("a.mid");
    folder.succeeds("melody a.wav -o a.mid --pitch-bends");
    assert!(folder.read("a.mid").len() > plain.len());
}

#[test]
fn the_command_and_the_library_keep_the_same_notes_at_any_hop() {
    let folder = Folder::new();
    let notes = [(220.0, 0.04), (262.0, 0.07), (330.0, 0.1), (392.0, 0.15)];
    let samples = notes.map(|(hz, seconds)| [silence(0.3), tone(hz, seconds, RATE), silence(0.1)].concat()).concat();
    folder.write("a.wav", wav(&samples, RATE));
    let half_hop = Settings::default().salience.hop_ms / 2.0;
    let [usual, halved] = [None, Some(half_hop)].map(|hop_ms| {
        let mut settings = Settings::default();
        settings.salience.hop_ms = hop_ms.unwrap_or(settings.salience.hop_ms);
        let melody = Extractor::new(settings, Device::Cpu).unwrap().extract(&samples, RATE).unwrap();
        let transcription = transcribe(&melody, &NoteSettings::default()).unwrap();
        let mut expected = Vec::new();
        descant::formats::write_notes(&mut expected, &transcription).unwrap();
        let option = hop_ms.map_or(String::new(), |hop_ms| format!("--hop-ms {hop_ms}"));
        assert_eq!(folder.succeeds(&format!("melody a.wav --format notes {option}")).as_bytes(), expected);
        transcription.notes.iter().map(|note| note.pitch).collect::<Vec<_>>()
    });
    assert_eq!(usual, halved);
    assert!(usual.ends_with(&[64, 67]), "{usual:?}");
    assert_eq!(folder.succeeds("melody a.wav --format notes --min-note-ms 400").lines().count(), 1);
}

#[test]
fn options_amend_the_preset_and_json_records_them() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(440.0));
    let document = json(&folder.succeeds("melody a.wav --preset paper --min-hz 100 --min-note-ms 80 --format json"));
    let mut expected = Settings::paper();
    expected.salience.min_hz = 100.0;
    assert_eq!(document["settings"]["salience"], json(&serde_json::to_string(&expected.salience).unwrap()));
    assert_eq!(document["settings"]["notes"]["min_note_ms"], 80.0);
    let default = format!("default: {}", Settings::default().salience.max_hz);
    assert_mentions(&folder.succeeds("melody -h"), &["--max-hz", &default]);
}

#[test]
fn one_nan_is_refused_with_its_time() {
    let folder = Folder::new();
    for (device, bad) in DEVICES.iter().flat_map(|device| [(device, f32::NAN), (device, f32::INFINITY)]) {
        let mut samples = tone(220.0, 1.0, RATE);
        samples[33_075] = bad;
        folder.write("a.wav", wav(&samples, RATE));
        assert_mentions(&folder.fails(&format!("melody a.wav -o a.csv --device {device}")), &["a.wav", "0.75"]);
        assert_eq!(folder.list(""), ["a.wav"]);
    }
}

/// Other systems have adapters that the Vulkan loader does not control.
#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_auto_takes_the_cpu_and_gpu_fails() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(220.0));
    let run = |arguments| folder.descant(arguments).env("VK_DRIVER_FILES", "/nonexistent").output().unwrap();
    let auto = run("melody a.wav");
    assert_mentions(&stderr(&auto), &["1 file on", "CPU"]);
    assert_pitch(str::from_utf8(&auto.stdout).unwrap(), 220.0);
    let forced = run("melody a.wav --device gpu");
    assert!(forced.status.code() == Some(1) && forced.stdout.is_empty());
    assert_mentions(&stderr(&forced).to_lowercase(), &["error", "gpu"]);
    let devices = run("devices");
    assert!(devices.status.success());
    assert_mentions(str::from_utf8(&devices.stdout).unwrap(), &["gpu: no"]);
}

#[cfg(feature = "gpu")]
#[test]
fn the_adapter_is_listed_and_named_when_used() {
    let folder = Folder::new();
    folder.write("a.wav", tone_file(220.0));
    let (adapters, listing) = (descant::devices(), folder.succeeds("devices"));
    adapters.iter().for_each(|adapter| assert_mentions(&listing, &[&adapter.to_string()]));
    let report = |device: &str| stderr(&folder.descant(&format!("melody a.wav --device {device}")).output().unwrap());
    let forced = report("gpu");
    assert!(adapters.iter().any(|adapter| forced.contains(&adapter.to_string())), "{forced}");
    assert_eq!(report("auto"), report("cpu"));
}

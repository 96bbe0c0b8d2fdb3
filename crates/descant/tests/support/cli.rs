//! Runs the `descant` command and reads what it writes.

use std::process::{Command, Output};

use super::{Folder, RATE, wav};

/// `--device` values that every analysis case must pass with.
pub const DEVICES: &[&str] = if cfg!(feature = "gpu") { &["cpu", "gpu"] } else { &["cpu"] };

/// Half a second of one pitch, as a WAV file.
pub fn tone_file(hz: f64) -> Vec<u8> {
    wav(&descant::synth::tone(hz, 0.5, RATE), RATE)
}

impl Folder {
    /// The command, with arguments split at spaces.
    pub fn descant(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_descant"));
        command.args(arguments.split_whitespace());
        command
    }

    /// The command under a `ulimit` option.
    pub fn limited(&self, limit: &str, arguments: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", &format!(r#"ulimit {limit} && exec "$0" {arguments}"#), env!("CARGO_BIN_EXE_descant")]);
        command
    }

    /// Standard output of a run that must succeed.
    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> String {
        let output = self.descant(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Standard error of a run that must fail without a panic, and print nothing else.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> String {
        let output = self.descant(arguments).output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {}: {}", output.status, stderr(&output));
        assert!(output.stdout.is_empty() && !stderr(&output).contains("panicked"), "{arguments}");
        stderr(&output)
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The files in and below a folder, in order, with `/` between the parts of a path. Records are left out.
    pub fn list(&self, name: &str) -> Vec<String> {
        let root = self.path(name);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        let names = files.map(|file| file.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"));
        names.filter(|name| !name.ends_with(".record")).collect()
    }
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The numbers of a table, without its header.
pub fn rows(table: &str) -> Vec<Vec<f64>> {
    let lines = table.lines().filter(|line| !line.starts_with(char::is_alphabetic));
    lines.map(|line| line.split([',', '\t']).map(|field| field.parse().unwrap()).collect()).collect()
}

/// Checks that the middle half of a curve is within 10 cents of `hz`.
#[track_caller]
pub fn assert_pitch(curve: &str, hz: f64) {
    let rows = rows(curve);
    assert!(rows.len() >= 4, "{curve}");
    for row in &rows[rows.len() / 4..rows.len() * 3 / 4] {
        assert!((1200.0 * (row[1] / hz).log2()).abs() < 10.0, "{row:?} is not {hz} Hz");
    }
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(message.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no {parts:?} in:\n{message}");
}

/// A MIDI file's tempo in beats a minute, and the onset in seconds and the key of each note.
pub fn read_midi(bytes: &[u8]) -> (f64, Vec<(f64, u8)>) {
    use midly::{MetaMessage, MidiMessage, Smf, Timing, TrackEventKind};
    let file = Smf::parse(bytes).unwrap();
    let Timing::Metrical(ticks_per_beat) = file.header.timing else { panic!("the file has no beats") };
    let (mut beat_seconds, mut seconds, mut notes) = (0.0, 0.0, Vec::new());
    for event in file.tracks.concat() {
        seconds += f64::from(event.delta.as_int()) / f64::from(ticks_per_beat.as_int()) * beat_seconds;
        match event.kind {
            TrackEventKind::Meta(MetaMessage::Tempo(micros)) => beat_seconds = f64::from(micros.as_int()) / 1e6,
            TrackEventKind::Midi { message: MidiMessage::NoteOn { key, vel }, .. } if vel > 0 => {
                notes.push((seconds, key.as_int()));
            }
            _ => {}
        }
    }
    (60.0 / beat_seconds, notes)
}

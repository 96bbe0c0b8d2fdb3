//! Notes, and lines in which one sounds at a time.

use descant_core::melody::{Melody, Pitch};

use crate::curve::sounding;

const HOP_SECONDS: f64 = 0.01;
/// Notes that start this close together are one chord.
const CHORD_SECONDS: f64 = 0.035;
/// The overlap of two notes that are played legato.
pub(super) const LEGATO_SECONDS: f64 = 0.12;
/// A leap down by more semitones than this may be the accompaniment, heard in a rest of the tune.
const WIDEST_LEAP: u8 = 12;
/// After a longer rest, the tune may come back in any register.
const MEMORY_SECONDS: f64 = 1.5;

/// A key that is down from `start` to `end`, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Note {
    pub start: f64,
    pub end: f64,
    pub key: u8,
}

impl Note {
    pub fn seconds(&self) -> f64 {
        self.end - self.start
    }
}

/// The highest voice of `notes`, which are in order of start.
pub(super) fn top_line(notes: &[Note]) -> Vec<Note> {
    let mut line: Vec<Note> = Vec::new();
    // How long something has sounded under the line's last note.
    let mut accompanied_until = f64::MIN;
    for &note in notes {
        let Some(last) = line.last_mut() else {
            line.push(note);
            continue;
        };
        let is_chord = note.start - last.start < CHORD_SECONDS.min(last.seconds() / 2.0);
        let is_covered = last.end - note.start > LEGATO_SECONDS.max(0.3 * last.seconds()).min(0.9 * note.seconds());
        let is_far_below = last.key.saturating_sub(note.key) > WIDEST_LEAP
            && last.start < accompanied_until
            && note.start - last.end < MEMORY_SECONDS;
        if note.key < last.key && (is_chord || is_covered || is_far_below) {
            accompanied_until = accompanied_until.max(note.end - LEGATO_SECONDS);
        } else if is_chord {
            accompanied_until = accompanied_until.max(last.end - LEGATO_SECONDS);
            *last = Note { start: last.start, ..note };
        } else {
            last.end = last.end.min(note.start);
            line.push(note);
        }
    }
    line
}

/// The pitch curve of notes that do not overlap.
pub(crate) fn to_melody(line: &[Note]) -> Melody {
    let frame = |seconds: f64| (seconds / HOP_SECONDS).round() as usize;
    let duration_seconds = line.iter().map(|note| note.end).fold(0.0, f64::max);
    let mut frames = vec![Pitch::default(); frame(duration_seconds)];
    for note in line {
        frames[frame(note.start)..frame(note.end)].fill(sounding(f32::from(note.key)));
    }
    Melody { hop_seconds: HOP_SECONDS, duration_seconds, frames }
}

//! Chooses the part that carries the tune.

use std::collections::HashSet;

use super::line::{Note, top_line};
use super::parts::{Part, Score};
use super::role::Role;

/// A rest of the tune that is this long is an introduction or a solo, which another part fills.
const LONG_REST_SECONDS: f64 = 4.0;
/// A part with a lower likelihood is accompaniment, and fills no rest.
const LEAST_FILLER: f64 = 2.5;
const MAX_FILLERS: usize = 3;

/// The notes of the tune, in order.
pub(super) fn melody(score: &Score) -> Vec<Note> {
    let song_seconds = score.parts.iter().flat_map(|part| &part.notes).map(|note| note.end).fold(0.0, f64::max);
    let mut lines: Vec<(f64, Vec<Note>)> = (score.parts.iter())
        .map(|part| {
            let line = top_line(&part.notes);
            (likelihood(part, &line, song_seconds, &score.syllables), line)
        })
        .collect();
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut lines = lines.into_iter();
    let mut tune = lines.next().unwrap_or_default().1;
    for (_, filler) in lines.take_while(|line| line.0 >= LEAST_FILLER).take(MAX_FILLERS) {
        let solos: Vec<Note> = filler.into_iter().filter(|note| is_in_long_rest(note, &tune, song_seconds)).collect();
        tune.extend(solos);
        tune.sort_by(|a, b| a.start.total_cmp(&b.start));
    }
    tune
}

fn is_in_long_rest(note: &Note, tune: &[Note], song_seconds: f64) -> bool {
    let (before, after) = tune.split_at(tune.partition_point(|other| other.start <= note.start));
    let (start, end) =
        (before.last().map_or(0.0, |last| last.end), after.first().map_or(song_seconds, |next| next.start));
    end - start >= LONG_REST_SECONDS && start <= note.start + 1e-6 && note.end <= end + 1e-6
}

/// Points for each way in which a part is like something that people sing.
fn likelihood(part: &Part, line: &[Note], song_seconds: f64, syllables: &[f64]) -> f64 {
    let ramp = |value: f64, from: f64, to: f64| ((value - from) / (to - from)).clamp(0.0, 1.0);
    let notes = line.len() as f64;
    let seconds: f64 = line.iter().map(Note::seconds).sum();
    let mean_key = line.iter().map(|note| f64::from(note.key)).sum::<f64>() / notes;
    let share =
        |test: &dyn Fn(&Note, &Note) -> bool| line.windows(2).filter(|w| test(&w[0], &w[1])).count() as f64 / notes;
    let keys = line.iter().map(|note| note.key).collect::<HashSet<_>>().len() as f64;
    let notes_a_second = notes / (line[line.len() - 1].end - line[0].start);

    let alone = notes / part.notes.len() as f64;
    let register =
        2.0 * ramp(mean_key, 43.0, 60.0) + 0.8 * ramp(mean_key, 60.0, 76.0) - 1.5 * ramp(mean_key, 84.0, 96.0);
    let stepwise = ramp(share(&|a, b| (1..=2).contains(&a.key.abs_diff(b.key))), 0.05, 0.4);
    let varied_rhythm = ramp(share(&|a, b| (a.seconds() / b.seconds()).log2().abs() > 0.4), 0.0, 0.25);
    let unsingable_pace = ramp(notes_a_second, 5.0, 9.0) + ramp(notes_a_second, 1.0, 0.4);
    let presence = 2.0 * ramp(seconds / song_seconds, 0.0, 0.5) + 1.5 * ramp(keys, 1.0, 6.0) - 3.5;
    let is_bass_or_percussion = f64::from(matches!(part.program, 32..=39 | 112..));
    let naming = match part.role {
        Some(Role::Tune) => 2.5,
        Some(Role::Backing) => -1.5,
        None => 0.0,
    };
    alone + register + stepwise + 0.7 * varied_rhythm - unsingable_pace + presence - 1.5 * is_bass_or_percussion
        + naming
        + 4.0 * agreement(line, syllables)
}

/// 1 if the notes and the syllables start together, and 0 if they never do or there are hardly any lyrics.
fn agreement(line: &[Note], syllables: &[f64]) -> f64 {
    const TOLERANCE_SECONDS: f64 = 0.06;
    let has_syllable = |note: &&Note| {
        let next = syllables.partition_point(|&time| time < note.start - TOLERANCE_SECONDS);
        syllables.get(next).is_some_and(|&time| time <= note.start + TOLERANCE_SECONDS)
    };
    let shared = line.iter().filter(has_syllable).count() as f64;
    if syllables.len() < 8 { 0.0 } else { shared / line.len().max(syllables.len()) as f64 }
}

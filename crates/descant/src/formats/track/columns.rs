//! Decides which columns of a label file hold the time and the pitch.

use descant_core::evaluate::{PitchTrack, UNKNOWN_HZ};

use super::refused;
use super::sheet::{Row, Sheet};
use crate::Result;

/// A column that stays below this holds something else, such as a confidence.
const LOWEST_PITCH_HZ: f64 = 20.0;
/// The MIDI numbers of a melody stay below this, and its frequencies seldom do.
const HIGHEST_KEY: f64 = 100.0;
const ADVICE: &str = "name the columns `time` and `frequency` in a header";

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Time,
    Milliseconds,
    Frequency,
    /// A pitch with no unit, which may be in Hz or a MIDI number.
    Pitch,
    /// Only a list of notes has their ends or lengths.
    NoteEnd,
    /// Known to be neither the time in seconds nor the pitch in Hz.
    Other,
    Unknown,
}

/// The name of a column.
pub(super) struct Name {
    text: String,
    meaning: Meaning,
}

impl Name {
    /// The names in a header's fields. Between spaces, a unit in brackets is a field of its own.
    pub fn all(fields: &[&str]) -> Vec<Self> {
        let names = fields.chunk_by(|_, next| next.starts_with(['(', '['])).map(|parts| parts.join(" "));
        names.map(|text| Self { meaning: meaning(&text), text }).collect()
    }
}

fn meaning(name: &str) -> Meaning {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let Some(first) = words.first() else { return Meaning::Other };
    let has = |known: &[&str]| words.iter().any(|word| known.contains(word));
    let has_start = |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    let is_time = has_start(&["time", "sec", "onset"]) || matches!(*first, "t" | "s" | "ms" | "start");
    match *first {
        "offset" | "end" | "duration" if !has(&["hz", "cents"]) => Meaning::NoteEnd,
        _ if has(&["hz"]) => Meaning::Frequency,
        _ if is_time && (has(&["ms", "msec"]) || has_start(&["millis"])) => Meaning::Milliseconds,
        _ if is_time => Meaning::Time,
        _ if has_start(&["conf", "prob", "voiced", "voicing", "periodicity", "salien", "amp", "strength"]) => {
            Meaning::Other
        }
        _ if has_start(&["midi", "semitone"]) || has(&["cent", "cents", "khz"]) => Meaning::Other,
        _ if has_start(&["freq", "f0"]) || *first == "f" => Meaning::Frequency,
        _ if has_start(&["pitch", "note"]) => Meaning::Pitch,
        _ if has(&["index", "idx", "id", "row", "frame", "sample", "samples", "unnamed"]) => Meaning::Other,
        _ => Meaning::Unknown,
    }
}

fn position(names: &[Name], meanings: &[Meaning]) -> Option<usize> {
    meanings.iter().find_map(|&meaning| names.iter().position(|name| name.meaning == meaning))
}

pub(super) fn named_time(names: &[Name]) -> Option<usize> {
    position(names, &[Meaning::Time, Meaning::Milliseconds])
}

fn named_pitch(names: &[Name]) -> Option<usize> {
    position(names, &[Meaning::Frequency, Meaning::Pitch])
}

pub(super) fn names_both(names: &[Name]) -> bool {
    named_time(names).is_some() && named_pitch(names).is_some()
}

pub(super) struct Columns {
    time: usize,
    pitch: usize,
    /// What the header says of the pitch's column.
    pitch_meaning: Meaning,
}

impl Columns {
    pub fn find(sheet: &Sheet) -> Result<Self> {
        let Some(header) = &sheet.header else {
            let empty_columns = |row: &Row| row.fields.iter().take_while(|field| field.is_empty()).count();
            let time = sheet.rows.iter().map(empty_columns).min().unwrap_or(0);
            return Ok(Self { time, pitch: time + 1, pitch_meaning: Meaning::Unknown });
        };
        Self::from_names(&header.names, sheet).map_err(|cause| refused(header.line, cause))
    }

    fn from_names(names: &[Name], sheet: &Sheet) -> std::result::Result<Self, String> {
        if let Some(end) = position(names, &[Meaning::NoteEnd]) {
            return Err(format!("`{}` shows a list of notes, but a pitch is needed for every frame", names[end].text));
        }
        let unknown_from = |start: usize| Some(start + position(&names[start..], &[Meaning::Unknown])?);
        // pandas leaves its index without a name, whether that holds row numbers or times.
        let index_has_decimals = names[0].text.is_empty() && sheet.rows[0].field(0).contains(['.', ',']);
        let time = named_time(names).or(index_has_decimals.then_some(0)).or_else(|| unknown_from(0));
        let time = time.ok_or_else(|| format!("no column is a time in seconds; {ADVICE}"))?;
        let pitch = named_pitch(names).or_else(|| unknown_from(time + 1));
        let pitch = pitch.ok_or_else(|| format!("no column is a pitch in Hz; {ADVICE}"))?;
        if names[time].meaning == Meaning::Milliseconds {
            return Err(format!("`{}` is in milliseconds, but times must be in seconds", names[time].text));
        }
        let shift = match sheet.has_width(names.len()) {
            true => 0,
            // R puts no name at all over its row numbers.
            false if sheet.has_width(names.len() + 1) && sheet.counts_rows(0) => 1,
            false if [time, pitch] == [0, 1] => 0,
            false => return Err(format!("the header has {} names, which is not one for each column", names.len())),
        };
        Ok(Self { time: time + shift, pitch: pitch + shift, pitch_meaning: names[pitch].meaning })
    }

    /// The time and the pitch.
    pub fn pick<'a>(&self, row: &Row<'a>) -> [&'a str; 2] {
        [row.field(self.time), row.field(self.pitch)]
    }

    /// Refuses a `track` whose values show that it came from the wrong columns, or is in another unit.
    pub fn check(&self, sheet: &Sheet, track: &PitchTrack) -> std::result::Result<(), String> {
        let column = self.pitch + 1;
        let highest = track.hz.iter().filter(|&&hz| hz != UNKNOWN_HZ).fold(0.0, |highest, hz| hz.abs().max(highest));
        let is_guess = self.pitch_meaning == Meaning::Unknown;
        let has_later_columns = sheet.rows.iter().any(|row| row.fields.iter().skip(column).any(|f| !f.is_empty()));
        let is_empty = sheet.rows.iter().all(|row| row.field(self.pitch).is_empty());
        let rises = track.hz.len() > 2 && track.hz.is_sorted_by(|a, b| a < b);

        if sheet.rows.iter().all(|row| row.fields.len() <= self.pitch) {
            Err(format!("expected a time and a pitch, but found only `{:.40}`", sheet.rows[0].fields.join(" ")))
        } else if is_guess && has_later_columns && is_empty {
            Err(format!("column {column} is empty; {ADVICE}"))
        } else if is_guess
            && has_later_columns
            && rises
            && (sheet.counts_rows(self.time) || track.hz[0] < LOWEST_PITCH_HZ)
        {
            Err(format!("column {column} rises like a time, so it is no pitch; {ADVICE}"))
        } else if highest > 0.0 && highest < LOWEST_PITCH_HZ {
            Err(format!("column {column} never passes {highest}, so it is no pitch in Hz; {ADVICE}"))
        } else if self.pitch_meaning == Meaning::Pitch && highest > 0.0 && highest < HIGHEST_KEY {
            Err(format!("column {column} may hold MIDI numbers; give pitches in Hz, and name the column `frequency`"))
        } else {
            Ok(())
        }
    }
}

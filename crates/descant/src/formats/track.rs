//! Reads label and estimate files.

use std::path::Path;

use descant_core::evaluate::PitchTrack;

use crate::{Error, Result};

/// The places of the time and the pitch in a row.
const USUAL_COLUMNS: [usize; 2] = [0, 1];

/// Reads a UTF-8 file whose rows start with a time in seconds and a pitch in Hz.
///
/// Commas, semicolons, tabs or spaces separate the columns, and a header may name them in another order. Further
/// columns, blank lines, `#` comments and text above the first row are passed over. Anything ambiguous, such as a
/// decimal comma or a time that does not rise, is an [`Error::Track`] with its line number. Errors leave it to the
/// caller to name the file.
pub fn read_track(path: impl AsRef<Path>) -> Result<PitchTrack> {
    let text = std::fs::read_to_string(path)?;
    // Old Mac spreadsheets end lines with a lone carriage return.
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let mut lines = (1..).zip(lines).filter(|(_, text)| !is_blank(text)).peekable();
    let headings: Vec<_> = std::iter::from_fn(|| lines.next_if(|(_, text)| is_heading(text))).collect();
    let columns = match (&headings[..], lines.peek()) {
        (&[.., (line, header)], Some((_, row))) => {
            columns(header, row).map_err(|cause| Error::Track { line, cause })?
        }
        (&[_, (line, _), ..], None) => return Err(Error::Track { line, cause: "no row starts with a time".into() }),
        _ => USUAL_COLUMNS,
    };
    let mut track = PitchTrack::default();
    for (line, row) in lines {
        add_row(&mut track, &fields(row, separator(row)), columns).map_err(|cause| Error::Track { line, cause })?;
    }
    Ok(track)
}

fn is_blank(line: &str) -> bool {
    line.chars().find(|&letter| !letter.is_whitespace() && !",;\"".contains(letter)).is_none_or(|first| first == '#')
}

fn is_heading(line: &str) -> bool {
    line.chars().find(|letter| letter.is_alphanumeric()).is_none_or(char::is_alphabetic)
}

fn add_row(track: &mut PitchTrack, fields: &[&str], columns: [usize; 2]) -> std::result::Result<(), String> {
    let [Some(time), Some(pitch)] = columns.map(|column| fields.get(column)) else {
        return Err(format!("expected a time and a pitch, but found only `{}`", fields.join(" ")));
    };
    let (seconds, hz) = (number("time", time)?, number("pitch", pitch).map_err(|cause| cause + " (unvoiced is 0)")?);
    if seconds < 0.0 {
        return Err(format!("the time {time} is negative"));
    }
    if let Some(previous) = track.seconds.last().filter(|&&previous| previous >= seconds) {
        return Err(format!(
            "the time {time} does not come after {previous}; give one row for each time, in order, with decimal points"
        ));
    }
    track.seconds.push(seconds);
    track.hz.push(hz);
    Ok(())
}

/// The separator that ends the first field, chosen so that a decimal comma stays inside its number.
fn separator(line: &str) -> char {
    let line = line.trim_matches(' ');
    let is_plain = |text: &str| !text.trim().contains([' ', '\t', ';']) && text.matches(',').count() <= 1;
    let separator = [';', '\t', ' ', ','].into_iter().find(|&separator| {
        line.split_once(separator).is_some_and(|(first, rest)| {
            let pads_a_comma = separator != ';' && (first.ends_with(',') || rest.trim_start().starts_with(','));
            let follows_two_columns = separator != ',' && first.contains(',') && first.contains('.');
            is_plain(first) && !pads_a_comma && !follows_two_columns
        })
    });
    separator.unwrap_or(',')
}

fn fields(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let ends_field = |letter| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    let pieces = line.split(ends_field).filter(|piece| separator != ' ' || !piece.is_empty());
    pieces.map(|piece| piece.trim().trim_matches('"')).collect()
}

/// The places of the time and the pitch. Refuses a header that is really a damaged row, or that leaves them in doubt.
fn columns(header: &str, first_row: &str) -> std::result::Result<[usize; 2], String> {
    let separator = separator(first_row);
    let mut names = fields(header, separator);
    if let [time, pitch, ..] = names[..]
        && pitch.parse::<f64>().is_ok()
    {
        number("time", time)?;
    }
    let named = |name: &str, starts: &[&str]| starts.iter().any(|start| name.to_lowercase().starts_with(start));
    let find_time = |names: &[&str]| names.iter().position(|name| named(name, &["time", "sec", "onset"]));
    // Between spaces, a unit in brackets looks like a column of its own.
    let is_unit = |name: &&str| separator == ' ' && name.starts_with(['(', '[']);
    if let Some((time, later)) = names[find_time(&names).unwrap_or(0)..].split_first() {
        let time = [time].into_iter().chain(later.first().filter(|name| is_unit(name))).copied().collect::<Vec<_>>();
        let time = time.join(" ");
        if ["(ms)", "[ms]", "_ms"].iter().any(|unit| time.ends_with(unit)) {
            return Err(format!("`{time}` is in milliseconds, but times must be in seconds"));
        }
    }
    names.retain(|name| !is_unit(name));
    let pitch = names.iter().position(|name| named(name, &["freq", "hz", "f0", "pitch"]));
    let (Some(time), Some(pitch)) = (find_time(&names), pitch) else { return Ok(USUAL_COLUMNS) };
    // A list of notes has onsets, and its pitches may be MIDI keys.
    let is_certain = !named(names[time], &["onset"])
        && !named(names[pitch], &["pitch"])
        && names.len() == fields(first_row, separator).len();
    if is_certain || [time, pitch] == USUAL_COLUMNS {
        return Ok([time, pitch]);
    }
    Err(format!(
        "`{}` and `{}` are columns {} and {}, but the time must come first and the pitch second",
        names[time],
        names[pitch],
        time + 1,
        pitch + 1
    ))
}

fn number(column: &str, field: &str) -> std::result::Result<f64, String> {
    match field.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        Err(_) if field.contains(',') => Err(format!("the {column} `{field}` has a comma; write a decimal point only")),
        _ if field.is_empty() => Err(format!("the {column} is missing")),
        _ => Err(format!("the {column} `{field}` is not a finite number")),
    }
}

//! Reads label and estimate files.

mod columns;
mod fields;
mod sheet;

use std::path::Path;

use descant_core::evaluate::PitchTrack;

use self::columns::Columns;
use self::fields::{is_blank_value, number};
use self::sheet::{Row, Sheet};
use crate::{Error, Result};

/// Reads a text file of times in seconds and pitches in Hz, as `docs/formats.md` describes it.
///
/// A header may name the two columns, which otherwise come first. A pitch that is NaN or empty is read as 0, unvoiced.
/// Anything ambiguous is an [`Error::Track`] with its line number. Errors leave it to the caller to name the file.
pub fn read_track(path: impl AsRef<Path>) -> Result<PitchTrack> {
    let bytes = std::fs::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let Some(sheet) = Sheet::new(&text)? else { return Ok(PitchTrack::default()) };
    let columns = Columns::find(&sheet)?;
    let has_decimal_points = sheet.rows.iter().any(|row| columns.pick(row).iter().any(|field| field.contains('.')));
    let mut track = PitchTrack::default();
    for row in &sheet.rows {
        add_row(&mut track, row, &columns, has_decimal_points).map_err(|cause| refused(row.line, cause))?;
    }
    columns.check(&sheet, &track).map_err(|cause| refused(sheet.rows[0].line, cause))?;
    Ok(track)
}

fn refused(line: usize, cause: impl Into<String>) -> Error {
    Error::Track { line, cause: cause.into() }
}

fn add_row(
    track: &mut PitchTrack,
    row: &Row,
    columns: &Columns,
    has_decimal_points: bool,
) -> std::result::Result<(), String> {
    let read = |column: &str, field: &str| match number(field) {
        _ if field.is_empty() => Err(format!("the {column} is missing")),
        // The comma may then separate thousands.
        _ if field.contains(',') && has_decimal_points => Err(format!(
            "the {column} `{field:.40}` has a comma, but the file has points too; write one decimal mark only"
        )),
        value => value.ok_or_else(|| format!("the {column} `{field:.40}` is not a finite number")),
    };
    let [time, pitch] = columns.pick(row);
    let seconds = read("time", time)?;
    if seconds < 0.0 {
        return Err(format!("the time {time} is negative"));
    }
    if let Some(previous) = track.seconds.last().filter(|&&previous| previous >= seconds) {
        return Err(format!(
            "the time {time} does not come after {previous}; give one row for each time, in order, with decimal points"
        ));
    }
    track.hz.push(if is_blank_value(pitch) { 0.0 } else { read("pitch", pitch)? });
    track.seconds.push(seconds);
    Ok(())
}

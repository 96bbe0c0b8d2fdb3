//! The pitch curve as text, a row for each frame.

use std::io::Write;

use super::table::write_rows;
use crate::{Melody, Pitch, Result};

/// Writes `time,frequency,confidence` rows under that header.
///
/// An unvoiced frame has a frequency of 0 or, with `guess_unvoiced`, its best guess negated.
pub fn write_csv(out: impl Write, melody: &Melody, guess_unvoiced: bool) -> Result<()> {
    let decimals = time_decimals(melody.hop_seconds);
    Ok(write_rows(out, "time,frequency,confidence\n", &melody.frames, |table, frame, pitch| {
        table.field(melody.seconds(frame), decimals, b',');
        table.field(frequency(pitch, guess_unvoiced), 3, b',');
        table.field(pitch.confidence.into(), 3, b'\n');
    })?)
}

/// Writes time and frequency with a tab between them and no header, as MIREX and `mir_eval` expect.
///
/// Unvoiced frames are as in [`write_csv`].
pub fn write_mirex(out: impl Write, melody: &Melody, guess_unvoiced: bool) -> Result<()> {
    let decimals = time_decimals(melody.hop_seconds);
    Ok(write_rows(out, "", &melody.frames, |table, frame, pitch| {
        table.field(melody.seconds(frame), decimals, b'\t');
        table.field(frequency(pitch, guess_unvoiced), 3, b'\n');
    })?)
}

fn frequency(pitch: &Pitch, guess_unvoiced: bool) -> f64 {
    f64::from(if guess_unvoiced { pitch.signed_hz() } else { pitch.voiced_hz() })
}

/// The fewest decimals from 3 that hold the hop exactly, or else 9, at which `mir_eval` still finds the times even.
fn time_decimals(hop_seconds: f64) -> usize {
    let is_exact = |decimals: &usize| {
        let units = hop_seconds * 10f64.powi(*decimals as i32);
        (units - units.round()).abs() < 1e-9 * units
    };
    (3..9).find(is_exact).unwrap_or(9)
}

//! Prints songs and matches, as a table or as JSON.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use descant::search::{Index, Match, is_missing};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Layout {
    /// Columns for people
    Table,
    /// One JSON object a line
    Json,
}

#[derive(Serialize)]
struct SongLine<'a> {
    song: &'a str,
    seconds: f64,
    missing: bool,
}

#[derive(Serialize)]
struct QueryLine<'a> {
    query: &'a str,
    matches: Vec<MatchFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct MatchFields<'a> {
    song: &'a str,
    score: f64,
    start_seconds: f64,
    end_seconds: f64,
    transposition_semitones: f64,
    tempo_ratio: f64,
    missing: bool,
}

pub fn write_songs(out: &mut dyn Write, index: &Index, layout: Layout) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    if layout == Layout::Table {
        writeln!(out, "{:>8}  song", "length")?;
    }
    for song in index.songs() {
        let (seconds, missing) = (song.seconds(), is_missing(song));
        match layout {
            Layout::Table => writeln!(out, "{:>8}  {}", clock(seconds), marked(song.name(), missing))?,
            Layout::Json => write_line(&mut out, &SongLine { song: song.name(), seconds, missing })?,
        }
    }
    out.flush()
}

pub fn write_matches(
    out: &mut dyn Write,
    index: &Index,
    query: &Path,
    matches: &descant::Result<Vec<Match>>,
    layout: Layout,
) -> io::Result<()> {
    let query = &query.to_string_lossy();
    let missing = |found: &Match| index.get(&found.song).is_some_and(is_missing);
    match (layout, matches) {
        (Layout::Json, _) => {
            let error = matches.as_ref().err().map(ToString::to_string);
            let matches = matches.iter().flatten().map(|found| fields(found, missing(found))).collect();
            write_line(out, &QueryLine { query, matches, error })
        }
        (Layout::Table, Err(_)) => Ok(()),
        (Layout::Table, Ok(matches)) => {
            writeln!(out, "{}\nrank  score     start  semitones  tempo  song", printable(query))?;
            for (rank, found) in (1..).zip(matches) {
                let Match { score, transposition_semitones: shift, tempo_ratio, .. } = found;
                let (start, song) = (clock(found.start_seconds), marked(&found.song, missing(found)));
                writeln!(out, "{rank:>4}  {score:.3}  {start:>8}  {shift:>+9.1}  {tempo_ratio:>5.2}  {song}")?;
            }
            Ok(())
        }
    }
}

fn fields(found: &Match, missing: bool) -> MatchFields<'_> {
    let round = |value: f64, places: i32| (value * 10f64.powi(places)).round() / 10f64.powi(places);
    MatchFields {
        song: &found.song,
        score: round(found.score.into(), 4),
        start_seconds: round(found.start_seconds, 2),
        end_seconds: round(found.end_seconds, 2),
        transposition_semitones: round(found.transposition_semitones.into(), 2),
        tempo_ratio: round(found.tempo_ratio.into(), 3),
        missing,
    }
}

fn write_line(out: &mut dyn Write, line: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", serde_json::to_string(line)?)
}

/// Minutes and seconds, as in `1:07.5`.
fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

fn marked(song: &str, missing: bool) -> String {
    printable(song) + if missing { "  (missing)" } else { "" }
}

/// Keeps a name on one line, and from steering the terminal.
fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

//! `descant eval`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use descant::audio::walk;
use descant::evaluate::{PitchTrack, Scores, UNKNOWN_HZ, score};
use descant::formats::read_track;
use serde::Serialize;

use crate::format::Format;
use crate::output;
use crate::report::{self, Failure, Result};

/// Milliseconds, samples and frame numbers are at least this many times the seconds that they stand for.
const UNIT_RATIO: f64 = 20.0;

#[derive(clap::Args)]
pub struct EvalOptions {
    /// The folder of labels, one CLIP.f0.csv for each clip
    audio_dir: PathBuf,
    /// The folder of estimates, one CLIP.csv or CLIP.txt for each clip
    estimate_dir: PathBuf,
    /// Print JSON, with the scores of every clip as well as their means
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    clips: usize,
    #[serde(flatten)]
    mean: Scores,
    per_clip: Vec<Clip>,
}

#[derive(Serialize)]
struct Clip {
    clip: String,
    #[serde(flatten)]
    scores: Scores,
}

pub fn run(options: &EvalOptions) -> Result<ExitCode> {
    let labels = label_files(&options.audio_dir)?;
    let scored = labels.iter().map(|labels| score_clip(labels, options).inspect_err(report::error));
    let scored: Vec<Option<Clip>> = scored.flatten().collect();
    // A mean over the remaining clips would pass for the score of the whole set.
    if scored.len() < labels.len() {
        return Err(Failure(format!("{} of {} clips could not be scored", labels.len() - scored.len(), labels.len())));
    }
    let per_clip: Vec<Clip> = scored.into_iter().flatten().collect();
    if per_clip.is_empty() {
        return Err(Failure::at(&options.audio_dir, format_args!("every label is {UNKNOWN_HZ}, which means unknown")));
    }
    let mean = Scores::mean(&per_clip.iter().map(|clip| clip.scores).collect::<Vec<_>>());
    let summary = Summary { clips: per_clip.len(), mean, per_clip };
    output::to_stdout(|out| Ok(if options.json { write_json(out, &summary) } else { write_table(out, &summary) }?))?;
    Ok(ExitCode::SUCCESS)
}

fn label_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_labels = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        path != folder && name.ends_with(".f0.csv") && !name.starts_with("._")
    };
    let files = walk(folder, is_labels).map(|entry| entry.map_err(|(path, cause)| Failure::at(&path, cause)));
    let mut labels = files.collect::<Result<Vec<_>>>()?;
    labels.retain(|path| is_labels(path));
    if labels.is_empty() {
        return Err(Failure::at(folder, "the folder holds no labels, which are named CLIP.f0.csv"));
    }
    Ok(labels)
}

/// `None` is a clip with no known label, which has no score.
fn score_clip(labels: &Path, options: &EvalOptions) -> Result<Option<Clip>> {
    // With ".csv" gone, ".f0" is the extension that the estimate's takes the place of.
    let stem = labels.strip_prefix(&options.audio_dir)?.with_extension("");
    let [csv, mirex] =
        [Format::Csv, Format::Mirex].map(|format| options.estimate_dir.join(stem.with_extension(format.extension())));
    let estimate = if !csv.exists() && mirex.exists() { mirex } else { csv };
    let read = |path: &Path| read_track(path).map_err(|error| Failure::at(path, error));
    let reference = read(labels)?;
    if reference.seconds.is_empty() {
        return Err(Failure::at(labels, "the file holds no labels"));
    }
    if reference.hz.iter().all(|&hz| hz == UNKNOWN_HZ) {
        report::note(format_args!("{}: not scored, since every label is unknown", labels.display()));
        return Ok(None);
    }
    let estimated = read(&estimate)?;
    if let Some((ours, theirs)) = last_time(&reference).zip(last_time(&estimated))
        && ours.max(theirs) > UNIT_RATIO * ours.min(theirs).max(1.0)
    {
        let cause = format!("it ends at {ours}, but {} at {theirs}; are both in seconds?", estimate.display());
        return Err(Failure::at(labels, cause));
    }
    Ok(Some(Clip { clip: stem.with_extension("").display().to_string(), scores: score(&reference, &estimated) }))
}

/// A track of one row says nothing of the clip's length.
fn last_time(track: &PitchTrack) -> Option<f64> {
    track.seconds.get(1..)?.last().copied()
}

fn write_json(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, summary)?;
    writeln!(out)
}

fn write_table(out: &mut dyn Write, Summary { clips, mean, .. }: &Summary) -> io::Result<()> {
    writeln!(out, "{:<20}{clips:>7}", "Clips")?;
    for (name, share) in [
        ("Overall accuracy", mean.overall_accuracy),
        ("Raw pitch accuracy", mean.raw_pitch_accuracy),
        ("Raw chroma accuracy", mean.raw_chroma_accuracy),
        ("Voicing recall", mean.voicing_recall),
        ("Voicing false alarm", mean.voicing_false_alarm),
    ] {
        writeln!(out, "{name:<20}{:>7.2} %", 100.0 * share)?;
    }
    Ok(())
}

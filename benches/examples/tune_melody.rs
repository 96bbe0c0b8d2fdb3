//! Searches for melody settings on the clips of `scripts/melody_tuning_set.py`, with a seeded evolution strategy.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use descant::evaluate::{PitchTrack, Scores, score};
use descant::{Candidates, Device, Extractor, Samples, Settings};
use rayon::prelude::*;
use serde_json::Value;

/// Each folder's share of the objective.
const KINDS: [(&str, f64); 6] =
    [("karaoke", 0.36), ("band", 0.2), ("instruments", 0.22), ("solo", 0.12), ("tones", 0.06), ("nothing", 0.04)];
const POPULATION: usize = 20;

#[derive(Parser)]
struct Arguments {
    /// The tuning set.
    clips: PathBuf,
    /// JSON settings to start from. It is rewritten after each generation.
    settings: PathBuf,
    /// With 0, only the scores are printed.
    generations: usize,
    /// Clips drawn for each generation.
    draw: usize,
    /// What to tune and its first step, such as /tracking/voicing_margin=0.1
    parameters: Vec<String>,
}

struct Clip {
    samples: Vec<f32>,
    labels: PitchTrack,
    /// From the starting settings.
    candidates: Candidates,
}

fn analyze(settings: &Settings, samples: &[f32]) -> descant::Result<Candidates> {
    Ok(Extractor::new(settings.clone(), Device::Cpu)?.analyze(Samples::new(samples, 16_000))?.candidates)
}

fn load(folder: &Path, settings: &Settings) -> Result<Vec<Clip>, Box<dyn Error>> {
    let clip = |path: PathBuf| {
        let (samples, _) = descant::audio::read(&path)?;
        let labels = descant::formats::read_track(path.with_extension("f0.csv"))?;
        Ok(Clip { candidates: analyze(settings, &samples)?, samples, labels })
    };
    glob::glob(&folder.join("*.wav").to_string_lossy())?.map(|path| clip(path?)).collect()
}

fn scores(clips: &[&Clip], settings: &Settings, start: &Settings) -> descant::Result<Scores> {
    let clip_scores = |clip: &&Clip| {
        let fresh = (settings.salience != start.salience).then(|| analyze(settings, &clip.samples)).transpose()?;
        let melody = descant::track(fresh.as_ref().unwrap_or(&clip.candidates), &settings.tracking)?;
        Ok(score(&clip.labels, &PitchTrack::from(&melody)))
    };
    Ok(Scores::mean(&clips.iter().map(clip_scores).collect::<descant::Result<Vec<_>>>()?))
}

fn gaussian(random: &mut fastrand::Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let start: Settings = serde_json::from_slice(&std::fs::read(&arguments.settings)?)?;
    let sets: Vec<Vec<Clip>> =
        KINDS.iter().map(|(kind, _)| load(&arguments.clips.join(kind), &start)).collect::<Result<_, _>>()?;
    let mut json = serde_json::to_value(&start)?;
    let mut steps = BTreeMap::new();
    for parameter in &arguments.parameters {
        let (pointer, step) = parameter.split_once('=').ok_or("a parameter is POINTER=STEP")?;
        json.pointer(pointer).and_then(Value::as_f64).ok_or(format!("{pointer} is not a number in the settings"))?;
        steps.insert(pointer, step.parse::<f64>()?);
    }
    let moved = |json: &Value, steps: &BTreeMap<&str, f64>, moves: &[f64]| {
        let mut json = json.clone();
        for ((pointer, step), distance) in steps.iter().zip(moves) {
            let value = json.pointer_mut(pointer).expect("checked above");
            *value = (value.as_f64().expect("checked above") + step * distance).into();
        }
        json
    };

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..arguments.generations {
        let count = |share: f64| (share * arguments.draw as f64).ceil() as usize;
        let drawn: Vec<Vec<&Clip>> = sets
            .iter()
            .zip(KINDS)
            .map(|(set, (_, share))| (0..count(share)).map(|_| &set[random.usize(..set.len())]).collect())
            .collect();
        let fitness = |moves: &[f64]| -> Option<f64> {
            let settings = serde_json::from_value(moved(&json, &steps, moves)).ok()?;
            drawn
                .iter()
                .zip(KINDS)
                .map(|(clips, (_, share))| Some(share * scores(clips, &settings, &start).ok()?.overall_accuracy))
                .sum()
        };
        // Mirrored pairs cancel much of the noise of a small population.
        let half: Vec<Vec<f64>> =
            (0..POPULATION / 2).map(|_| steps.keys().map(|_| gaussian(&mut random)).collect()).collect();
        let population: Vec<Vec<f64>> =
            half.iter().flat_map(|moves| [moves.clone(), moves.iter().map(|x| -x).collect()]).collect();
        let mut ranked: Vec<_> =
            population.into_par_iter().map(|moves| (fitness(&moves).unwrap_or(0.0), moves)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let weights: Vec<f64> =
            (1..=POPULATION / 2).map(|rank| ((POPULATION / 2) as f64 + 0.5).ln() - (rank as f64).ln()).collect();
        let moment = |axis: usize, power: i32| {
            ranked.iter().zip(&weights).map(|((_, moves), weight)| weight * moves[axis].powi(power)).sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        json = moved(&json, &steps, &(0..steps.len()).map(|axis| 0.7 * moment(axis, 1)).collect::<Vec<_>>());
        steps.values_mut().enumerate().for_each(|(axis, step)| *step *= (0.05 * (moment(axis, 2) - 1.1)).exp());
        std::fs::write(&arguments.settings, serde_json::to_vec_pretty(&json)?)?;
    }

    let (settings, mut objective) = (serde_json::from_value(json)?, 0.0);
    for (set, (kind, share)) in sets.iter().zip(KINDS) {
        let mean = scores(&set.iter().collect::<Vec<_>>(), &settings, &start)?;
        objective += share * mean.overall_accuracy;
        println!("{kind:12} {mean:.3?}");
    }
    println!("objective {objective:.4}");
    Ok(())
}

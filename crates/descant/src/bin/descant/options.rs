//! The arguments of `descant melody`, and the library settings that they stand for.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use descant::formats::MidiSettings;
use descant::notes::NoteSettings;
use descant::{Device, Method, Settings};
use serde::Serialize;

use crate::format::Format;
use crate::plan::BatchOptions;
use crate::report::{Failure, Result};
use crate::workers::WorkerOptions;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct MelodyOptions {
    /// Audio files, folders of them, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The output file; with a folder or several inputs, the output folder [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// In an output folder, also replace files that Descant did not write or that have changed since
    #[arg(long)]
    pub force: bool,
    /// What to write [default: by the output file's extension, or csv]
    #[arg(long)]
    pub format: Option<Format>,
    /// In csv and mirex, give an unvoiced frame its best guess as a negative frequency rather than 0
    #[arg(long)]
    pub guess_unvoiced: bool,
    /// Where the analysis runs
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    #[command(flatten)]
    pub workers: WorkerOptions,
    /// Print errors and warnings only
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub analysis: AnalysisOptions,
    #[command(flatten)]
    notes: NoteOptions,
    #[command(flatten)]
    pub batch: BatchOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisOptions {
    /// How the melody is found [default: neural]
    #[arg(long)]
    method: Option<MethodChoice>,
    /// The settings that the options below start from
    #[arg(long, default_value = "default")]
    preset: Preset,
    #[command(flatten)]
    curve: CurveOptions,
}

/// What `descant live` takes too.
#[derive(clap::Args)]
pub struct CurveOptions {
    /// A model file for the neural method, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[arg(long, value_name = "F", help = with_default("The lowest pitch in Hz", |settings| settings.salience.min_hz))]
    min_hz: Option<f32>,
    #[arg(long, value_name = "F", help = with_default("The highest pitch in Hz", |settings| settings.salience.max_hz))]
    max_hz: Option<f32>,
    #[arg(long, value_name = "MS", help = with_default("The time between frames", |settings| settings.salience.hop_ms))]
    hop_ms: Option<f64>,
    #[arg(long, value_name = "P", help = with_default(
        "For the neural method, the least probability of a melody in a voiced frame",
        |settings| settings.tracking.voicing_threshold,
    ))]
    voicing_threshold: Option<f32>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Notes and MIDI")]
struct NoteOptions {
    /// The shortest note
    #[arg(long, value_name = "MS", default_value_t = NoteSettings::default().min_note_ms)]
    min_note_ms: f64,
    /// The shortest rest; a shorter gap ends no note
    #[arg(long, value_name = "MS", default_value_t = NoteSettings::default().min_rest_ms)]
    min_rest_ms: f64,
    /// How far the recording is above A4 = 440 Hz [default: estimated]
    #[arg(long, value_name = "CENTS")]
    tuning_cents: Option<f32>,
    /// The tempo stored in MIDI. It sets an editor's grid: notes keep the same times in seconds at any tempo
    #[arg(long, visible_alias = "tempo", default_value_t = MidiSettings::default().bpm)]
    bpm: f64,
    /// Trace the pitch curve within each MIDI note with pitch bends
    #[arg(long)]
    pitch_bends: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceChoice {
    /// The CPU, and a real GPU for as long as that is right and faster
    Auto,
    /// The CPU
    Cpu,
    /// The best adapter, even a software one; an error if there is none
    Gpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodChoice {
    /// A small network of harmonic convolutions: by far the more accurate
    Neural,
    /// Harmonic salience and pitch contours: several times as fast
    Classic,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Tuned for accuracy and speed
    Default,
    /// The classic method as in the GPU melody extraction paper, from 55 to 875 Hz
    Paper,
}

/// Everything that shapes a result, as JSON output records it.
#[derive(Default, Serialize)]
pub struct AllSettings {
    #[serde(flatten)]
    pub analysis: Settings,
    pub notes: NoteSettings,
    #[serde(skip)]
    pub midi: MidiSettings,
}

impl MelodyOptions {
    pub fn device(&self) -> Device {
        match self.device {
            DeviceChoice::Auto => Device::Auto,
            DeviceChoice::Cpu => Device::Cpu,
            DeviceChoice::Gpu => Device::Gpu,
        }
    }

    /// Checks the settings of notes and MIDI, which would otherwise fail only after the analysis.
    pub fn settings(&self) -> Result<AllSettings> {
        let NoteOptions { min_note_ms, min_rest_ms, tuning_cents, bpm, pitch_bends } = self.notes;
        let (notes, midi) =
            (NoteSettings { min_note_ms, min_rest_ms, tuning_cents }, MidiSettings { bpm, pitch_bends });
        notes.check()?;
        midi.check()?;
        Ok(AllSettings { analysis: self.analysis.settings()?, notes, midi })
    }
}

impl AnalysisOptions {
    pub fn model_file(&self) -> Option<&Path> {
        self.curve.model.as_deref()
    }

    pub fn settings(&self) -> Result<Settings> {
        let preset = match self.preset {
            Preset::Default => Settings::default(),
            Preset::Paper => Settings::paper(),
        };
        let method = self.method.map_or(preset.method, |choice| match choice {
            MethodChoice::Neural => Method::Neural,
            MethodChoice::Classic => Method::Classic,
        });
        if method == Method::Neural && preset.method == Method::Classic {
            return Err(Failure("--preset paper is a form of the classic method, so it cannot be neural".to_owned()));
        }
        self.curve.amend(Settings { method, ..preset })
    }
}

impl CurveOptions {
    pub fn amend(&self, mut settings: Settings) -> Result<Settings> {
        let Settings { model, salience, tracking, .. } = &mut settings;
        if let Some(path) = &self.model {
            *model = Some(descant::load_model(path).map_err(|error| Failure::at(path, error))?);
        }
        salience.min_hz = self.min_hz.unwrap_or(salience.min_hz);
        salience.max_hz = self.max_hz.unwrap_or(salience.max_hz);
        salience.hop_ms = self.hop_ms.unwrap_or(salience.hop_ms);
        tracking.voicing_threshold = self.voicing_threshold.unwrap_or(tracking.voicing_threshold);
        Ok(settings)
    }
}

/// The help for an option whose default comes from the library.
fn with_default<T: Display>(meaning: &str, field: fn(&Settings) -> T) -> String {
    format!("{meaning} [default: {}]", field(&Settings::default()))
}

//! The arguments of `descant melody`, and the library settings that they stand for.

use std::fmt::Display;
use std::path::PathBuf;

use clap::{ValueEnum, value_parser};
use descant::formats::MidiSettings;
use descant::notes::NoteSettings;
use descant::{Device, SalienceSettings, Settings};
use serde::Serialize;

use crate::format::Format;
use crate::report::Result;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct MelodyOptions {
    /// Audio files, folders of them, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The output file; with a folder or several inputs, the output folder [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// What to write [default: by the output file's extension, or csv]
    #[arg(long)]
    pub format: Option<Format>,
    /// In csv and mirex, give an unvoiced frame its best guess as a negative frequency rather than 0
    #[arg(long)]
    pub guess_unvoiced: bool,
    /// Where the analysis runs
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// The number of threads in all [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Print errors only
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    analysis: AnalysisOptions,
    #[command(flatten)]
    notes: NoteOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis")]
struct AnalysisOptions {
    /// How the melody is found
    #[arg(long, default_value = "classic")]
    method: Method,
    /// The settings that the options below start from
    #[arg(long, default_value = "default")]
    preset: Preset,
    #[arg(long, value_name = "F", help = preset_help("The lowest pitch in Hz", |settings| settings.min_hz))]
    min_hz: Option<f32>,
    #[arg(long, value_name = "F", help = preset_help("The highest pitch in Hz", |settings| settings.max_hz))]
    max_hz: Option<f32>,
    #[arg(long, value_name = "MS", help = preset_help("The time between frames", |settings| settings.hop_ms))]
    hop_ms: Option<f64>,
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
    /// A real GPU if the work repays its start-up, or else the CPU
    Auto,
    /// The CPU
    Cpu,
    /// The best adapter, even a software one; an error if there is none
    Gpu,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    /// Harmonic salience and pitch contours
    Classic,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Tuned for accuracy and speed
    Default,
    /// The settings of the GPU melody extraction paper
    Paper,
}

/// Everything that shapes a result, as JSON output records it.
#[derive(Serialize)]
pub struct AllSettings {
    method: Method,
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
        Ok(AllSettings { method: self.analysis.method, analysis: self.analysis.settings(), notes, midi })
    }
}

impl AnalysisOptions {
    fn settings(&self) -> Settings {
        let mut settings = match self.preset {
            Preset::Default => Settings::default(),
            Preset::Paper => Settings::paper(),
        };
        let salience = &mut settings.salience;
        salience.min_hz = self.min_hz.unwrap_or(salience.min_hz);
        salience.max_hz = self.max_hz.unwrap_or(salience.max_hz);
        salience.hop_ms = self.hop_ms.unwrap_or(salience.hop_ms);
        settings
    }
}

/// The help for an option whose default depends on the preset.
fn preset_help<T: Display>(meaning: &str, field: fn(&SalienceSettings) -> T) -> String {
    format!(
        "{meaning} [default: {}; paper: {}]",
        field(&Settings::default().salience),
        field(&Settings::paper().salience)
    )
}

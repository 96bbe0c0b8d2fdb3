//! The output formats and their file names.

use std::path::Path;

use clap::ValueEnum;

use crate::report::{Failure, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The pitch curve as time,frequency,confidence (.csv)
    #[default]
    Csv,
    /// The pitch curve in the two columns that mir_eval loads (.txt)
    Mirex,
    /// The notes as onset,offset,pitch,confidence (.notes.csv)
    Notes,
    /// The curve, the notes and the settings (.json)
    Json,
    /// The notes as a standard MIDI file (.mid)
    Midi,
    /// A picture of the salience with the melody over it (.png)
    Png,
    /// The melody synthesised, to hear it (.wav)
    Wav,
}

impl Format {
    /// The format that a file's name asks for. A name with no extension, such as `/dev/null`, gets the default.
    pub fn of_file(path: &Path) -> Result<Self> {
        let Some(extension) = path.extension() else { return Ok(Self::default()) };
        let name = path.to_string_lossy().to_lowercase();
        let formats = Self::value_variants().iter().copied();
        let matching = formats.filter(|format| name.ends_with(&format!(".{}", format.extension())));
        matching
            .max_by_key(|format| format.extension().len())
            .or(extension.eq_ignore_ascii_case("midi").then_some(Self::Midi))
            .ok_or_else(|| Failure::at(path, "no format has this extension: choose one with --format"))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Mirex => "txt",
            Self::Notes => "notes.csv",
            Self::Json => "json",
            Self::Midi => "mid",
            Self::Png => "png",
            Self::Wav => "wav",
        }
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Midi | Self::Png | Self::Wav)
    }
}

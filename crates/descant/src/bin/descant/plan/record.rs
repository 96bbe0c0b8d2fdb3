//! Notes in an output folder which settings its results are made with, so that `--resume` keeps no others.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

use crate::format::Format;
use crate::options::{AllSettings, MelodyOptions};
use crate::output;
use crate::report::{Failure, Result};

/// Makes this run's settings those of `folder`. Returns since when they have been, or `None` for always.
///
/// A folder that has known only the default settings has no record.
pub fn update(folder: &Path, format: Format, options: &MelodyOptions) -> Result<Option<SystemTime>> {
    let path = folder.join(format!(".descant.{}.settings", format.extension()));
    let at_record = |error| Failure::at(&path, error);
    let wanted = describe(&options.settings()?, options.guess_unvoiced, options.analysis.model_file())?;
    match std::fs::read(&path) {
        Ok(recorded) if recorded == wanted => {}
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(at_record(error)),
        Err(_) if wanted == describe(&AllSettings::default(), false, None)? => return Ok(None),
        _ => output::to_file(&path, |file| Ok(file.write_all(&wanted)?))?,
    }
    Ok(Some(path.metadata().and_then(|record| record.modified()).map_err(at_record)?))
}

fn describe(settings: &AllSettings, guess_unvoiced: bool, model: Option<&Path>) -> Result<Vec<u8>> {
    let model = model.map(|path| std::fs::read(path).map_err(|error| Failure::at(path, error))).transpose()?;
    Ok(serde_json::to_vec_pretty(&serde_json::json!({
        "settings": settings,
        "midi": settings.midi,
        "guess_unvoiced": guess_unvoiced,
        "model": model.map(crate::naming::hash),
    }))?)
}

//! Reads and writes files, with their names in any error.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use descant_bench::Result;
use descant_bench::results::Report;

pub fn at<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    Ok(work().map_err(|error| format!("{}: {error}", path.display()))?)
}

pub fn read_report(path: &Path) -> Result<Report> {
    at(path, || Report::from_json(&fs::read(path)?))
}

/// The files of a folder that have this extension, in order. There must be one.
pub fn list(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = at(folder, || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect())?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    if paths.is_empty() { Err(format!("{} holds no .{extension} file", folder.display()).into()) } else { Ok(paths) }
}

/// A run that is killed leaves the last whole file.
pub fn write(path: &Path, text: &str) -> Result<()> {
    at(path, || Ok(descant_files::replace(path, |file| file.write_all(text.as_bytes()))?))
}

/// Writes a file whose name the user did not give, unless another file of that name is there.
pub fn write_new(path: &Path, text: &str) -> Result<()> {
    match fs::read(path) {
        Ok(old) if old != text.as_bytes() => {
            at(path, || Err("a different file is there; choose another folder".into()))
        }
        _ => write(path, text),
    }
}

/// Refuses, before any work, a place for the HTML page that cannot be used or would cost results.
pub fn check_page(path: &Path, json: Option<&Path>) -> Result<()> {
    at(path, || {
        let holds_results = path.is_file() && read_report(path).is_ok();
        if holds_results || json == Some(path) || path.extension().is_some_and(|extension| extension == "json") {
            return Err("--html would put a page in the place of results".into());
        }
        Ok(fs::create_dir_all(path.parent().unwrap_or(path))?)
    })
}

pub fn write_report(path: &Path, report: &Report) -> Result<()> {
    write(path, &(serde_json::to_string_pretty(report)? + "\n"))
}

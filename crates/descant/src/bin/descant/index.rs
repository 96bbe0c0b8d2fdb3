//! `descant index`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use descant::audio::Decoder;
use descant::search::{IndexFile, Summary};
use descant::{Device, Extractor, Source};

use crate::listing::{self, Layout};
use crate::options::AnalysisOptions;
use crate::progress::Progress;
use crate::report::{self, Failure, Result};
use crate::workers::WorkerOptions;
use crate::{interrupt, output};

#[derive(clap::Args)]
pub struct IndexOptions {
    /// The index file, which is created if need be
    index: PathBuf,
    /// MIDI files, recordings, or folders of them. Only what is new or changed is read
    #[arg(value_name = "PATH", required_unless_present = "list")]
    paths: Vec<PathBuf>,
    /// Print the songs in the index
    #[arg(long, conflicts_with_all = ["paths", "remove"])]
    list: bool,
    /// Take these songs, and those below these folders, out of the index. No file is deleted
    #[arg(long)]
    remove: bool,
    /// How --list prints
    #[arg(long, default_value = "table", conflicts_with = "paths")]
    format: Layout,
    /// Print errors and warnings only
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    analysis: AnalysisOptions,
}

pub fn run(options: &IndexOptions) -> Result<ExitCode> {
    let (file, at_index) = (IndexFile::new(&options.index), |error| Failure::at(&options.index, error));
    if options.list {
        let index = file.read().map_err(at_index)?;
        output::to_stdout(|out| Ok(listing::write_songs(out, &index, options.format)?))?;
        return Ok(ExitCode::SUCCESS);
    }
    let (outcome, failures): (String, Vec<Failure>) = if options.remove {
        let removal = interrupt::defer(|| file.remove(&options.paths)).map_err(at_index)?;
        let failures = removal.unknown.iter().map(|path| Failure::at(path, "not in the index"));
        (format!("{} removed", removal.songs.len()), failures.collect())
    } else {
        options.workers.start()?;
        let extractor = Extractor::new(options.analysis.settings()?, Device::Auto)?;
        let survey = file.survey(&options.paths).map_err(at_index)?.until(interrupt::RECEIVED.clone());
        let progress = Progress::new(survey.recordings(), options.quiet);
        // A signal stops the reading, so that it waits only for the songs that are done to be stored.
        let summary = interrupt::defer(|| {
            let summary = file.add_surveyed(survey, &extractor, |path| progress.watch(open(path, &progress)));
            progress.finish();
            report::gpu_fault(&extractor);
            summary
        });
        let Summary { added, updated, unchanged, moved, skipped, .. } = summary.map_err(at_index)?;
        if added + updated + unchanged + moved + skipped.len() == 0 {
            return Err(Failure("no MIDI files or recordings found".into()));
        }
        let mut outcome = format!("{added} added, {updated} updated, {unchanged} unchanged, {} skipped", skipped.len());
        if moved > 0 {
            outcome += &format!(", {moved} moved");
        }
        (outcome, skipped.iter().map(|skipped| Failure::at(&skipped.path, &skipped.error)).collect())
    };
    failures.iter().for_each(report::error);
    if !options.quiet {
        report::note(outcome);
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn open<'a>(path: &Path, progress: &'a Progress) -> descant::Result<impl Source + use<'a>> {
    let name = path.to_owned();
    let source = Decoder::open(path)?.on_warning(move |warning| progress.suspend(|| report::warning(&name, warning)));
    Ok(Interruptible(source))
}

/// A recording that fails once a signal has come.
struct Interruptible<S>(S);

impl<S: Source> Source for Interruptible<S> {
    fn sample_rate(&self) -> u32 {
        self.0.sample_rate()
    }

    fn seconds_hint(&self) -> Option<f64> {
        self.0.seconds_hint()
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> descant::Result<bool> {
        if interrupt::is_received() {
            Err(io::Error::from(ErrorKind::Interrupted).into())
        } else {
            self.0.read(samples)
        }
    }
}

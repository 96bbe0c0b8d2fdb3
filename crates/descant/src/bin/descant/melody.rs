//! `descant melody`.

mod summary;

use std::io::Write;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use descant::notes::transcribe;
use descant::{Analysis, Extractor, formats};

use self::summary::Summary;
use crate::format::Format;
use crate::options::{AllSettings, MelodyOptions};
use crate::plan::{Job, Plan};
use crate::progress::Progress;
use crate::report::{self, Failure, Result};
use crate::{output, stamp};

pub fn run(options: &MelodyOptions) -> Result<ExitCode> {
    options.workers.start()?;
    let settings = options.settings()?;
    let mut plan = Plan::new(options)?;
    let mut extractor = Extractor::new(settings.analysis.clone(), options.device())?;
    let done_before = plan.select(options)?;
    let Plan { format, jobs, failures, .. } = plan;
    if format == Format::Png {
        extractor = extractor.keep_salience(formats::PNG_COLUMNS);
    }
    failures.iter().for_each(report::error);

    let writer = Writer { format, settings, guess_unvoiced: options.guess_unvoiced };
    let progress = Progress::new(jobs.len(), options.quiet);
    let summary = Mutex::new(Summary::new(done_before, failures.len()));
    extractor.analyze_all(
        jobs.len(),
        |index| progress.watch(jobs[index].input.open()),
        |index, analysis| {
            let outcome = writer.save(&jobs[index], analysis, &progress);
            let outcome = outcome.inspect_err(|failure| progress.suspend(|| report::error(failure)));
            summary.lock().unwrap_or_else(PoisonError::into_inner).add(&jobs[index], outcome);
        },
    );
    progress.finish();

    let summary = summary.into_inner().unwrap_or_else(PoisonError::into_inner);
    let status = if summary.failed() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    if !options.quiet {
        summary.print(&extractor.device_used());
    }
    Ok(status)
}

struct Writer {
    format: Format,
    settings: AllSettings,
    guess_unvoiced: bool,
}

impl Writer {
    fn save(&self, job: &Job, analysis: descant::Result<Analysis>, progress: &Progress) -> Result<()> {
        let analysis = analysis.map_err(|error| Failure::at(job.input.name(), error))?;
        let Some(path) = &job.output else {
            return progress.suspend(|| output::to_stdout(|out| self.write(out, &analysis))).map(drop);
        };
        output::to_file(path, |file| {
            self.write(file, &analysis)?;
            if self.format == Format::Wav {
                stamp::append(file)?;
            }
            Ok(())
        })
    }

    fn write(&self, out: &mut dyn Write, Analysis { melody, salience, .. }: &Analysis) -> descant::Result<()> {
        let notes = || transcribe(melody, &self.settings.notes);
        match self.format {
            Format::Csv => formats::write_csv(out, melody, self.guess_unvoiced),
            Format::Mirex => formats::write_mirex(out, melody, self.guess_unvoiced),
            Format::Notes => formats::write_notes(out, &notes()?),
            Format::Json => formats::write_json(out, melody, &notes()?, &self.settings),
            Format::Midi => formats::write_midi(out, melody, &notes()?, &self.settings.midi),
            Format::Png => formats::write_png(out, melody, salience.as_ref().expect("salience is kept for pictures")),
            Format::Wav => formats::write_wav(out, melody),
        }
    }
}

//! `descant melody`.

mod saving;
mod summary;

use std::io::Write;
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock, PoisonError};

use descant::audio::AudioWarning;
use descant::notes::transcribe;
use descant::{Analysis, Extractor, formats};

use self::saving::Saving;
use self::summary::Summary;
use crate::format::Format;
use crate::options::{AllSettings, MelodyOptions};
use crate::plan::{Job, Plan};
use crate::progress::Progress;
use crate::record::{self, Origin, Recipe, Status};
use crate::report::{self, Failure, Result};
use crate::{output, stamp};

pub fn run(options: &MelodyOptions) -> Result<ExitCode> {
    options.workers.start()?;
    let settings = options.settings()?;
    let mut plan = Plan::new(options)?;
    let mut extractor = Extractor::new(settings.analysis.clone(), options.device())?;
    let recipe = Recipe::new(plan.format, &settings, options.guess_unvoiced)?;
    let done_before = plan.select(&options.batch, recipe)?;
    let Plan { format, derives_names, jobs, failures } = plan;
    if format == Format::Png {
        extractor = extractor.keep_salience(formats::PNG_COLUMNS);
    }
    failures.iter().for_each(report::error);

    let saving = Saving {
        replaces_any: options.force || !derives_names,
        // A lone `-o FILE` starts no hidden folder, but it keeps the records of an output folder true.
        keeps_records: derives_names
            || options.batch.resume
            || options.output.as_deref().is_some_and(record::is_kept_beside),
    };
    let writer = Writer { format, settings, guess_unvoiced: options.guess_unvoiced, recipe, saving };
    let statuses = vec![OnceLock::new(); jobs.len()];
    let progress = Progress::new(jobs.len(), options.quiet);
    let summary = Mutex::new(Summary::new(done_before, failures.len()));
    extractor.analyze_all(
        jobs.len(),
        |index| {
            statuses[index].get_or_init(|| jobs[index].input.path().and_then(Status::of));
            let (input, progress) = (&jobs[index].input, &progress);
            let warn = move |warning: &AudioWarning| progress.suspend(|| report::warning(input.name(), warning));
            progress.watch(input.open().map(|decoder| decoder.on_warning(warn)))
        },
        |index, analysis| {
            let outcome = writer.save(&jobs[index], statuses[index].get().copied().flatten(), analysis, &progress);
            let outcome = outcome.inspect_err(|failure| progress.suspend(|| report::error(failure)));
            summary.lock().unwrap_or_else(PoisonError::into_inner).add(&jobs[index], outcome);
        },
    );
    progress.finish();
    report::gpu_fault(&extractor);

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
    recipe: Recipe,
    saving: Saving,
}

impl Writer {
    /// `status` is that of the input before it was read.
    fn save(
        &self,
        job: &Job,
        status: Option<Status>,
        analysis: descant::Result<Analysis>,
        progress: &Progress,
    ) -> Result<()> {
        let analysis = analysis.map_err(|error| Failure::at(job.input.name(), error))?;
        let Some(path) = &job.output else {
            return progress.suspend(|| output::to_stdout(|out| self.write(out, &analysis))).map(drop);
        };
        let origin = || Origin::new(job.input.path()?, status?, self.recipe);
        if self.format == Format::Wav {
            return self.saving.save(path, origin, |file| {
                self.write(file, &analysis)?;
                Ok(stamp::append(file)?)
            });
        }
        // The other formats are small, and some are made on the thread pool. A thread that waits there takes up other
        // jobs, so it must hold no file's lock: two runs could then wait for each other.
        let mut bytes = Vec::new();
        self.write(&mut bytes, &analysis).map_err(|error| Failure::at(path, error))?;
        self.saving.save(path, origin, |file| Ok(file.write_all(&bytes)?))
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

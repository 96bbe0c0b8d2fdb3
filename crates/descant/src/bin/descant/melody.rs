//! `descant melody`.

use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use descant::notes::transcribe;
use descant::{Analysis, Extractor, formats};

use crate::format::Format;
use crate::options::{AllSettings, MelodyOptions};
use crate::plan::{Job, Plan};
use crate::progress::Progress;
use crate::report::{self, Failure, Result};
use crate::{output, stamp};

pub fn run(options: &MelodyOptions) -> Result<ExitCode> {
    // The main thread is one of the workers, so that `--threads 1` starts no other.
    let threads = options.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;

    let settings = options.settings()?;
    let Plan { format, jobs, failures } = Plan::new(options)?;
    let mut extractor = Extractor::new(settings.analysis.clone(), options.device())?;
    if format == Format::Png {
        extractor = extractor.keep_salience(formats::PNG_COLUMNS);
    }
    failures.iter().for_each(report::error);

    let writer = Writer { format, settings, guess_unvoiced: options.guess_unvoiced };
    let (progress, written) = (Progress::new(jobs.len(), options.quiet), AtomicUsize::new(0));
    extractor.analyze_all(
        jobs.len(),
        |index| progress.watch(jobs[index].input.open()),
        |index, analysis| match writer.save(&jobs[index], analysis, &progress) {
            Ok(()) => _ = written.fetch_add(1, Ordering::Relaxed),
            Err(failure) => progress.suspend(|| report::error(&failure)),
        },
    );
    progress.finish();

    let written = written.into_inner();
    let failed = failures.len() + jobs.len() - written;
    if written > 0 && !options.quiet {
        let files = if written == 1 { "file" } else { "files" };
        let failures = if failed == 0 { String::new() } else { format!("; {failed} failed") };
        report::note(format_args!("analysed {written} {files} on {}{failures}", extractor.device_used()));
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
            return progress.suspend(|| output::to_stdout(|out| self.write(out, &analysis)));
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

//! `--shard` and `--resume`: which of a batch's jobs this run does.

use std::path::Path;
use std::str::FromStr;
use std::time::SystemTime;

use super::{Job, Plan, record};
use crate::naming::fingerprint;
use crate::options::MelodyOptions;
use crate::output;
use crate::report::{Failure, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Large batches")]
pub struct BatchOptions {
    /// Pass over the inputs whose result is already there, no older than they are and made with these settings
    #[arg(long)]
    resume: bool,
    /// Do only part I of N, counted from 1. An input's part depends on its name alone
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

#[derive(Clone, Copy)]
struct Shard {
    number: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(number, count)| (number.parse(), count.parse()));
        match numbers {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("a shard is I/N with I from 1 to N, such as 2/8"),
        }
    }
}

impl Plan {
    /// Drops the jobs of other shards, and those that are done. Returns how many were done.
    pub fn select(&mut self, options: &MelodyOptions) -> Result<usize> {
        let BatchOptions { resume, shard } = options.batch;
        let settings_since = match &self.folder {
            None if resume || shard.is_some() => {
                return Err(Failure("--resume and --shard need a folder for the results: add -o FOLDER/".into()));
            }
            Some(folder) if !self.jobs.is_empty() => record::update(folder, self.format, options)?,
            _ => None,
        };
        if let Some(Shard { number, count }) = shard {
            self.jobs.retain(|job| fingerprint(&job.input.relative) % count == number - 1);
        }
        let planned = self.jobs.len();
        if resume {
            output::remove_drafts(self.jobs.iter().filter_map(|job| job.output.as_deref()));
            self.jobs.retain(|job| !is_done(job, settings_since));
        }
        Ok(planned - self.jobs.len())
    }
}

/// Results are renamed into place when whole, but a power cut can leave one empty.
fn is_done(job: &Job, settings_since: Option<SystemTime>) -> bool {
    let written = |path: &Path| path.metadata().ok().filter(|file| file.is_file() && file.len() > 0)?.modified().ok();
    let (input, output) = (job.input.path().and_then(written), job.output.as_deref().and_then(written));
    input.zip(output).is_some_and(|(input, output)| input <= output && settings_since < Some(output))
}

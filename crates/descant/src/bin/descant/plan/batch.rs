//! `--shard` and `--resume`: which of a batch's jobs this run does.

use std::path::Path;
use std::str::FromStr;

use super::{Job, Plan};
use crate::naming::fingerprint;
use crate::output;
use crate::report::{Failure, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Large batches")]
pub struct BatchOptions {
    /// Pass over the inputs whose result is already there and no older than they are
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

impl BatchOptions {
    /// Drops the jobs of other shards, and those that are done. Returns how many were done.
    pub fn select(&self, plan: &mut Plan) -> Result<usize> {
        if (self.resume || self.shard.is_some()) && plan.jobs.iter().any(|job| job.output.is_none()) {
            return Err(Failure("--resume and --shard need results in files: add -o FOLDER".into()));
        }
        if let Some(Shard { number, count }) = self.shard {
            plan.jobs.retain(|job| fingerprint(&job.input.relative) % count == number - 1);
        }
        let planned = plan.jobs.len();
        if self.resume {
            output::remove_drafts(plan.jobs.iter().filter_map(|job| job.output.as_deref()));
            plan.jobs.retain(|job| !is_done(job));
        }
        Ok(planned - plan.jobs.len())
    }
}

/// Results are renamed into place when whole, but a power cut can leave one empty.
fn is_done(job: &Job) -> bool {
    let written = |path: &Path| path.metadata().ok().filter(|file| file.is_file() && file.len() > 0)?.modified().ok();
    let (input, output) = (job.input.path().and_then(written), job.output.as_deref().and_then(written));
    input.zip(output).is_some_and(|(input, output)| input <= output)
}

//! `--shard` and `--resume`: which of a batch's jobs this run does.

use std::str::FromStr;

use rayon::prelude::*;

use super::{Job, Plan};
use crate::naming::fingerprint;
use crate::record::{self, Recipe};
use crate::report::{Failure, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Large batches")]
pub struct BatchOptions {
    /// Pass over the inputs whose result was made from them as they are now, with these settings and this model
    #[arg(long)]
    pub resume: bool,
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
    pub fn select(&mut self, &BatchOptions { resume, shard }: &BatchOptions, recipe: Recipe) -> Result<usize> {
        if let Some(Shard { number, count }) = shard {
            if !self.derives_names {
                return Err(Failure("--shard needs a folder for the results: add -o FOLDER/".into()));
            }
            self.jobs.retain(|job| fingerprint(&job.input.relative) % count == number - 1);
        }
        let planned = self.jobs.len();
        if resume {
            if self.jobs.iter().any(|job| job.output.is_none()) {
                return Err(Failure("--resume needs a place for the result: add -o FILE or -o FOLDER/".into()));
            }
            self.jobs = std::mem::take(&mut self.jobs).into_par_iter().filter(|job| !is_done(job, recipe)).collect();
        }
        Ok(planned - self.jobs.len())
    }
}

fn is_done(job: &Job, recipe: Recipe) -> bool {
    job.input.path().zip(job.output.as_deref()).is_some_and(|(input, output)| record::is_done(input, output, recipe))
}

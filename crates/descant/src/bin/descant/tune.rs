//! `descant tune`.

use std::process::ExitCode;

use clap::Args;

use crate::report::{Failure, Result};

#[derive(Args)]
pub struct TuneOptions {
    /// Stop after this long; another run goes on from there
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    budget: u64,
    /// Tune this adapter, counted from 0 among the `gpu` lines of `descant devices`, even a software one [default: the best GPU]
    #[arg(long, value_name = "N")]
    adapter: Option<usize>,
}

#[cfg(feature = "gpu")]
pub fn run(options: &TuneOptions) -> Result<ExitCode> {
    use descant::gpu::{self, Context, ContextOptions, Store};

    use crate::report::note;

    let no_store = || Failure("there is no folder for the winners; name one in DESCANT_CACHE_DIR".into());
    let store = Store::standard().ok_or_else(no_store)?;
    if let Some(index) = options.adapter.filter(|&index| index >= descant::devices().len()) {
        return Err(Failure(format!("there is no adapter {index}; `descant devices` lists them")));
    }
    if descant::devices().is_empty() {
        return Err(Failure("there is no real GPU to tune, and no other adapter".into()));
    }
    if options.adapter.is_none() && descant::devices().iter().all(|adapter| adapter.software) {
        return Err(Failure("there is no real GPU to tune; --adapter N takes any that `descant devices` lists".into()));
    }
    let allowed = ContextOptions { allow_software: options.adapter.is_some(), ..ContextOptions::default() };
    let mut context = pollster::block_on(Context::open(options.adapter, allowed, Some(store.clone())))?;
    note(format_args!("Tuning {}", context.info()));

    let tuning = gpu::TuneOptions { budget: std::time::Duration::from_secs(options.budget), ..Default::default() };
    let mut usable = true;
    let left = pollster::block_on(context.tune(&tuning, |trial| {
        note(trial);
        usable &= trial.winner.is_some();
    }))?;
    if !usable {
        return Err(Failure("a kernel has no variant that is right on this GPU".into()));
    }
    let (all, folder) = (tuning.knobs.len(), store.folder().display());
    let rest = if left.is_empty() { "" } else { ", and another run goes on with the rest" };
    match all - left.len() {
        0 => note("no knob was finished in that time: give a larger --budget"),
        tuned => note(format_args!("{tuned} of {all} knobs are tuned{rest}. The winners are in {folder}")),
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(not(feature = "gpu"))]
pub fn run(_: &TuneOptions) -> Result<ExitCode> {
    Err(Failure("this build has no gpu feature, and so nothing to tune".into()))
}

//! `descant devices`.

use std::process::ExitCode;

use crate::output;
use crate::report::Result;

pub fn run() -> Result<ExitCode> {
    let (threads, adapters) = (std::thread::available_parallelism()?, adapter_lines());
    output::to_stdout(|out| {
        writeln!(out, "cpu: {threads} {}", if threads.get() == 1 { "thread" } else { "threads" })?;
        Ok(adapters.iter().try_for_each(|adapter| writeln!(out, "gpu: {adapter}"))?)
    })?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(feature = "gpu")]
fn adapter_lines() -> Vec<String> {
    let adapters = descant::devices();
    if adapters.is_empty() {
        vec!["no adapter found".into()]
    } else {
        adapters.iter().map(ToString::to_string).collect()
    }
}

#[cfg(not(feature = "gpu"))]
fn adapter_lines() -> Vec<String> {
    vec!["not in this build".into()]
}

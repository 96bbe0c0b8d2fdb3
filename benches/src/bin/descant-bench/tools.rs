//! The small subcommands.

use std::path::Path;
use std::time::Duration;

use descant::gpu::{Context, ContextOptions, Store, TuneOptions};
use descant_bench::checks::golden;
use descant_bench::results::Row;
use descant_bench::{Options, Result, Target};
use descant_shaders::Kernel;
use pollster::block_on;

use crate::arguments::{Only, start_threads};
use crate::compare::number;
use crate::{files, say};

fn open_at_default_limits(target: Target) -> Result<Option<Context>> {
    block_on(Options { target, default_limits: true, ..Options::default() }.open())
}

pub fn tune(target: Target, seconds: u64) -> Result<bool> {
    let adapter = match target {
        Target::Cpu => return Err("the CPU path has nothing to tune".into()),
        Target::Gpu => None,
        Target::Adapter(index) => Some(index),
    };
    let options = ContextOptions { allow_software: true, default_limits: false };
    let (mut context, mut passed) = (block_on(Context::open(adapter, options, Store::standard()))?, true);
    say!("{}", context.info());
    let options = TuneOptions { budget: Duration::from_secs(seconds), ..TuneOptions::default() };
    let left = block_on(context.tune(&options, |trial| {
        say!("{trial}");
        passed &= trial.outcomes.iter().all(|(_, outcome)| outcome.is_ok());
    }))?;
    say!("{} of {} knobs are tuned", options.knobs.len() - left.len(), options.knobs.len());
    Ok(passed)
}

pub fn sweep(json: Option<&Path>) -> Result<bool> {
    start_threads(None)?;
    let print = |rows: &[Row]| {
        let time = |row: &Row| {
            format!(
                "{} {}",
                &row.peer["descant_".len()..],
                number(row.passes().next().flatten().map(|timing| timing.ms()))
            )
        };
        say!("{:46}{}", rows[0].workload, rows.iter().map(time).collect::<Vec<_>>().join(", "));
    };
    let report = block_on(descant_bench::sweep(print))?;
    json.map_or(Ok(()), |path| files::write_report(path, &report)).map(|()| true)
}

pub fn verify(folder: &Path, target: Target) -> Result<bool> {
    let (paths, gpu, mut failed) = (files::list(folder, "safetensors")?, open_at_default_limits(target)?, 0);
    for path in &paths {
        let name = path.file_name().unwrap_or_default().display();
        match block_on(async { golden::verify(&std::fs::read(path)?, gpu.as_ref()).await }) {
            Ok(errors) => say!("ok     {name}: {errors}"),
            Err(cause) => {
                failed += 1;
                say!("FAILED {name}: {cause}");
            }
        }
    }
    say!("{} passed, {failed} failed", paths.len() - failed);
    Ok(failed == 0)
}

pub fn counts(only: &Only, check: bool) -> Result<bool> {
    let context = open_at_default_limits(Target::Gpu)?.ok_or("there is no adapter")?;
    // The same counts on every vendor's adapter.
    let context = context.with_variants(Default::default())?;
    block_on(descant_bench::counts(&context, |name| only.matches(name), check, |line| say!("{line}"))).map(|()| true)
}

pub fn write_kernels(folder: &Path) -> Result<bool> {
    for (number, kernel) in Kernel::samples().iter().enumerate() {
        files::write_new(
            &folder.join(format!("{number:03}_{}.wgsl", kernel.name().replace('/', "_"))),
            &kernel.source(),
        )?;
    }
    Ok(true)
}

pub fn write_peers(folder: &Path) -> Result<bool> {
    files::write_new(&folder.join("results.py"), include_str!("../../../peers/results.py"))?;
    files::write_new(&folder.join("conv_peers.py"), include_str!("../../../peers/conv_peers.py")).map(|()| true)
}

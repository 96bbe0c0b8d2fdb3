//! `descant-bench report`.

use std::path::{Path, PathBuf};

use descant::gpu::Store;
use descant_bench::results::{Outcome, Report, Row};
use descant_bench::{Options, Progress, Result, Target, workload_names};

use crate::arguments::{self, Choice, start_threads};
use crate::compare::{self, number};
use crate::{files, heap, say};

pub fn run(arguments: &arguments::Report) -> Result<bool> {
    start_threads(arguments.threads)?;
    let adapters = if matches!(arguments.device, Choice::One(Target::Cpu)) { Vec::new() } else { descant::devices() };
    if arguments.list {
        say!("Devices:\n  cpu");
        adapters.iter().enumerate().for_each(|(index, adapter)| say!("  {index}    {adapter}"));
        say!("Workloads:");
        workload_names(arguments.quick)
            .iter()
            .filter(|name| arguments.only.matches(name))
            .for_each(|name| say!("  {name}"));
        return Ok(true);
    }
    // With each target, whether it must be quick.
    let targets = match arguments.device {
        Choice::One(Target::Adapter(index)) if index >= adapters.len() => {
            return Err(format!("there is no adapter {index}; `report --list` names the devices").into());
        }
        Choice::One(target) => vec![(target, false)],
        Choice::Auto if adapters.iter().any(|adapter| !adapter.software) => vec![(Target::Gpu, false)],
        Choice::Auto => {
            say!("No real GPU was found, so this is the CPU path.");
            vec![(Target::Cpu, false)]
        }
        // A whole report would take a software adapter hours.
        Choice::All => {
            let whole = arguments.only.only.is_some() || arguments.no_timing;
            let each = adapters
                .iter()
                .enumerate()
                .map(|(index, adapter)| (Target::Adapter(index), adapter.software && !whole));
            each.chain([(Target::Cpu, false)]).collect()
        }
    };

    arguments.html.iter().try_for_each(|path| files::check_page(path, arguments.json.as_deref()))?;
    let (mut reports, mut passed) = (Vec::new(), true);
    for (target, quick) in targets {
        let options = Options {
            target,
            quick: quick || arguments.quick,
            only: if arguments.no_timing { Some(Vec::new()) } else { arguments.only.only.clone() },
            checks: arguments.checks.clone(),
            default_limits: false,
            store: Store::standard().filter(|_| !arguments.defaults),
            take_heap_peak: Some(heap::take_peak),
        };
        let several = matches!(arguments.device, Choice::All);
        let json = arguments.json.as_ref().map(|path| if several { path_for(path, target) } else { path.clone() });
        match report_on(&options, json.as_deref()) {
            Ok(report) => {
                passed &= report.failures().is_empty();
                reports.push(report);
            }
            Err(error) if several => {
                eprintln!("descant-bench: {target:?}: {error}");
                passed = false;
            }
            Err(error) => return Err(error),
        }
    }
    if let Some(path) = &arguments.html {
        files::write(path, &compare::html(&compare::runs(reports), &[])?)?;
    }
    Ok(passed)
}

fn path_for(path: &Path, target: Target) -> PathBuf {
    let device = if let Target::Adapter(index) = target { index.to_string() } else { "cpu".into() };
    path.with_file_name(format!("{}-{device}.json", path.file_stem().unwrap_or_default().display()))
}

fn report_on(options: &Options, json: Option<&Path>) -> Result<Report> {
    let (mut printed, mut saved) = (Printed::default(), Ok(()));
    let progress = |progress: Progress| {
        printed.catch_up(progress.report);
        saved = json.map_or(Ok(()), |path| files::write_report(path, progress.report));
        // The times still reach the screen, so the run goes on.
        if let (Err(error), 0) = (&saved, progress.done) {
            eprintln!("descant-bench: {error}");
        }
    };
    let report = pollster::block_on(descant_bench::report(options, progress))?;
    let timed = report.rows.iter().filter(|row| row.peer == "descant" && row.failure().is_none()).count();
    let checked = report.checks.iter().filter(|check| check.failed.is_none()).count();
    say!("{checked} checks passed, {timed} workloads timed, {} failed\n", report.failures().len());
    saved.map(|()| report)
}

/// How much of a report is on the screen.
#[derive(Default)]
struct Printed {
    heading: bool,
    checks: usize,
    ceilings: bool,
    rows: usize,
}

impl Printed {
    fn catch_up(&mut self, report: &Report) {
        if !self.heading {
            say!("{} on {}", report.tool, report.device);
        }
        for check in &report.checks[self.checks..] {
            match &check.failed {
                None => say!("ok     {}: {}", check.name, check.passed.as_deref().unwrap_or_default()),
                Some(cause) => say!("FAILED {}: {cause}", check.name),
            }
        }
        if let Some(ceilings) = report.ceilings.filter(|_| !self.ceilings) {
            say!("\nCeilings: {ceilings}. Times are in ms, and shares are of those ceilings.\n");
            say!("{:42}{}", "", compare::COLUMNS.map(|column| format!("{column:>11}")).concat());
        }
        report.rows[self.rows..].iter().filter(|row| row.peer == "descant").for_each(print);
        let ceilings = report.ceilings.is_some();
        *self = Self { heading: true, checks: report.checks.len(), ceilings, rows: report.rows.len() };
    }
}

fn print(row: &Row) {
    if let Outcome::Failed { failed } = &row.forward {
        return say!("{:42} FAILED: {failed}", row.workload);
    }
    let busy = if row.busy == Some(true) { "  (the machine is busy)" } else { "" };
    say!("{:42}{}{busy}", row.workload, compare::details(row).map(|cell| format!("{cell:>11}")).concat());
    row.stages.iter().for_each(|(stage, timing)| say!("  {stage:40}{:>11}", number(Some(timing.median_ms))));
}

//! A whole report on one device: checks, then ceilings, then workloads.

use descant::gpu::{Context, ContextOptions, Store};
use glob::Pattern;

use crate::checks::Test;
use crate::results::{Check, Device, Outcome, Report, Row};
use crate::timing::{Meter, machine_is_busy};
use crate::workloads::Job;
use crate::{Result, ceilings};

/// Where a report runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The CPU path, on the current rayon pool.
    #[default]
    Cpu,
    /// The most powerful adapter, even a software one.
    Gpu,
    /// The adapter at this index in `descant::gpu::devices`.
    Adapter(usize),
}

/// What a report covers.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where it runs.
    pub target: Target,
    /// One check for each kernel, small workloads and few runs.
    pub quick: bool,
    /// The workloads to time, by name. Without it, all are. If it is empty, the report only checks.
    pub only: Option<Vec<Pattern>>,
    /// The checks to run, by name. Without it, all are. Each workload checks its own result in any case.
    pub checks: Option<Vec<Pattern>>,
    /// Keep to WebGPU's default limits and features.
    pub default_limits: bool,
    /// Where tuned variants come from. Its pipelines are not used, so that compiling is timed.
    pub store: Option<Store>,
    /// Gives the most bytes on the heap since it was last called. Without it, CPU rows have no peak memory.
    pub take_heap_peak: Option<fn() -> usize>,
}

/// Where a report stands. It is sent before each step, and once at the end.
#[non_exhaustive]
pub struct Progress<'a> {
    /// All that is known so far.
    pub report: &'a Report,
    /// The name of the step that starts now.
    pub next: Option<&'a str>,
    /// The steps that are over.
    pub done: usize,
    /// All steps.
    pub steps: usize,
    /// The device that the next step uses.
    pub gpu: Option<&'a Context>,
}

impl Options {
    /// The GPU that a report with these options uses, if any.
    pub async fn open(&self) -> Result<Option<Context>> {
        let adapter = match self.target {
            Target::Cpu => return Ok(None),
            Target::Gpu => None,
            Target::Adapter(index) => Some(index),
        };
        let options = ContextOptions { allow_software: true, default_limits: self.default_limits };
        let context = Context::open(adapter, options, None).await?;
        Ok(Some(
            context.with_variants(self.store.as_ref().map_or(*context.variants(), |store| store.variants(&context)))?,
        ))
    }
}

fn selects(patterns: Option<&[Pattern]>, name: &str) -> bool {
    patterns.is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(name)))
}

/// Checks the device, and then times each workload that it gets right. A failure or a lost device ends only its own
/// step, and is in [`Report::failures`]. The error is for a device that cannot be opened or options that select nothing.
pub async fn report(options: &Options, progress: impl FnMut(Progress)) -> Result<Report> {
    let (mut tests, mut jobs) = (Test::all(options.quick, options.target != Target::Cpu), Job::all(options.quick));
    tests.retain(|test| selects(options.checks.as_deref(), &test.name));
    jobs.retain(|job| selects(options.only.as_deref(), job.name()));
    let names: [Vec<&str>; 2] =
        [jobs.iter().map(Job::name).collect(), tests.iter().map(|test| &test.name[..]).collect()];
    for (patterns, names, what) in [(&options.only, &names[0], "workload"), (&options.checks, &names[1], "check")] {
        if let Some(pattern) = patterns.iter().flatten().find(|glob| !names.iter().any(|name| glob.matches(name))) {
            let mode = if options.quick { "quick" } else { "full" };
            return Err(format!("no {what} matches {pattern} in the {mode} report; it is a glob on whole names").into());
        }
    }
    let gpu = options.open().await?;
    let (report, steps) = (Report::new(Device::of(gpu.as_ref()), options.quick), tests.len() + jobs.len());
    let mut run = Run { options, gpu, report, done: 0, steps: steps + usize::from(!jobs.is_empty()), progress };

    let mut broken = Vec::new();
    for test in &tests {
        let outcome = run.step(&test.name, async |gpu| test.run(gpu).await).await;
        broken.extend(outcome.is_err().then(|| (test.op(), &test.name)));
        let (passed, failed) = (outcome.clone().ok(), outcome.err());
        run.report.checks.push(Check { name: test.name.clone(), passed, failed });
    }

    let mut meter = Meter { quick: options.quick, ceilings: None, take_heap_peak: options.take_heap_peak };
    if !jobs.is_empty() {
        match run.step("ceilings", async |gpu| ceilings::measure(gpu, &meter).await).await {
            Ok(ceilings) => (meter.ceilings, run.report.ceilings) = (Some(ceilings), Some(ceilings)),
            Err(cause) => run.report.checks.push(Check { name: "ceilings".into(), passed: None, failed: Some(cause) }),
        }
    }

    for job in &jobs {
        let workload = job.describe()?;
        let measure = async |gpu: Option<&Context>| match broken.iter().find(|(op, _)| *op == workload.op) {
            Some((_, check)) => Err(format!("not timed, as the check {check} failed").into()),
            None => job.measure(gpu, &meter).await,
        };
        let rows = run.step(job.name(), measure).await;
        let (rows, busy) =
            (rows.unwrap_or_else(|failed| vec![Row::new("descant", Outcome::Failed { failed })]), machine_is_busy());
        run.report.rows.extend(rows.into_iter().map(|row| Row { workload: workload.name.clone(), busy, ..row }));
        run.report.workloads.push(workload);
    }
    run.announce(None);
    Ok(run.report)
}

struct Run<'a, P> {
    options: &'a Options,
    /// Absent on the CPU, and after a failure.
    gpu: Option<Context>,
    report: Report,
    done: usize,
    steps: usize,
    progress: P,
}

impl<P: FnMut(Progress)> Run<'_, P> {
    fn announce(&mut self, next: Option<&str>) {
        let Self { report, done, steps, gpu, progress, .. } = self;
        progress(Progress { report, next, done: *done, steps: *steps, gpu: gpu.as_ref() });
    }

    /// A step that fails may have lost the device, so the next one gets a new device.
    async fn step<T>(
        &mut self,
        name: &str,
        work: impl AsyncFnOnce(Option<&Context>) -> Result<T>,
    ) -> std::result::Result<T, String> {
        let attempt = async {
            if self.gpu.is_none() {
                self.gpu = self.options.open().await?;
            }
            self.announce(Some(name));
            work(self.gpu.as_ref()).await
        };
        let outcome = attempt.await.map_err(|error| error.to_string());
        self.gpu.take_if(|_| outcome.is_err());
        self.done += 1;
        outcome
    }
}

//! `descant-bench` for the site's benchmark page. It is a module of its own, since it embeds the golden files.

#[path = "../panics.rs"]
mod panics;

use descant_bench::results::{Kind, Row};
use descant_bench::{Options, Pattern, Progress, Target};
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// What a report covers.
#[derive(Deserialize, Tsify)]
pub struct Request {
    /// Whether to take the best adapter, even a software one, and not the CPU.
    gpu: bool,
    /// One check for each kernel, small workloads and few runs.
    quick: bool,
    /// Globs of the workloads to time, or all.
    #[tsify(optional)]
    only: Option<Vec<String>>,
    /// Globs of the checks to run, or all.
    #[tsify(optional)]
    checks: Option<Vec<String>>,
}

/// Where a report stands.
#[derive(Serialize, Tsify)]
pub struct Standing {
    device: String,
    /// Whether the device only imitates a GPU.
    software: bool,
    ceilings: Option<String>,
    /// The step that starts now.
    next: Option<String>,
    done: usize,
    steps: usize,
    checks: Vec<Verdict>,
    times: Vec<Times>,
    /// The report so far, as `descant-bench` writes it.
    json: String,
}

/// One check.
#[derive(Serialize, Tsify)]
pub struct Verdict {
    name: String,
    passed: bool,
    /// How close it came, or why it failed.
    detail: String,
}

/// One workload.
#[derive(Serialize, Tsify)]
pub struct Times {
    name: String,
    failure: Option<String>,
    forward_ms: Option<f64>,
    forward_backward_ms: Option<f64>,
    compile_ms: Option<f64>,
    peak_mib: Option<f64>,
}

/// Checks a device and then times it, telling `progress` before each step and at the end.
#[wasm_bindgen]
pub async fn report(
    request: Ts<Request>,
    #[wasm_bindgen(unchecked_param_type = "(standing: Standing) => void")] progress: js_sys::Function,
) -> Result<(), JsError> {
    let Request { gpu, quick, only, checks } = request.to_rust()?;
    let globs = |globs: Vec<String>| globs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>, _>>();
    let options = Options {
        target: if gpu { Target::Gpu } else { Target::Cpu },
        quick,
        only: only.map(globs).transpose()?,
        checks: checks.map(globs).transpose()?,
        ..Options::default()
    };
    let announce = |now: Progress| {
        let standing = standing(&now).into_ts().expect("it has no maps and no 64-bit integers");
        progress.call1(&JsValue::UNDEFINED, &standing.into()).expect("the callback does not throw");
    };
    descant_bench::report(&options, announce).await.map(drop).map_err(|error| JsError::new(&error.to_string()))
}

fn standing(&Progress { report, next, done, steps, .. }: &Progress) -> Standing {
    let checks = report.checks.iter().map(|check| Verdict {
        name: check.name.clone(),
        passed: check.failed.is_none(),
        detail: check.failed.clone().or_else(|| check.passed.clone()).unwrap_or_default(),
    });
    Standing {
        device: report.device.to_string().trim().to_owned(),
        software: report.device.kind == Kind::Software,
        ceilings: report.ceilings.map(|ceilings| ceilings.to_string()),
        next: next.map(str::to_owned),
        done,
        steps,
        checks: checks.collect(),
        times: report.rows.iter().filter(|row| row.peer == "descant").map(times).collect(),
        json: serde_json::to_string_pretty(report).expect("all keys are strings"),
    }
}

fn times(row: &Row) -> Times {
    let mut passes = row.passes().map(|timing| Some(timing?.ms()));
    Times {
        name: row.workload.clone(),
        failure: row.failure().map(str::to_owned),
        forward_ms: passes.next().flatten(),
        forward_backward_ms: passes.next().flatten(),
        compile_ms: row.compile_ms,
        peak_mib: row.peak_mib,
    }
}

fn main() {
    panics::throw_as_errors();
}

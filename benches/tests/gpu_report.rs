//! Reports on a device that really goes wrong.

use descant_bench::results::{Kind, Outcome, Report};
use descant_bench::{Options, Pattern, Progress, Target};
use descant_gpu::Context;

const FIRST: &str = "conv1d/b3_c3x2_n4096_k33";
const SECOND: &str = "quick/rfft";

/// A quick report of one check and two workloads, with `fault` applied just before the step called `step`.
fn report_with(step: &str, fault: impl Fn(&Context)) -> Report {
    let patterns = |names: &[&str]| Some(names.iter().map(|name| Pattern::new(name).unwrap()).collect());
    let options = Options {
        target: Target::Gpu,
        quick: true,
        only: patterns(&[FIRST, SECOND]),
        checks: patterns(&["golden/rfft_pow2_8192"]),
        ..Options::default()
    };
    let mut steps = Vec::new();
    let progress = |progress: Progress| {
        steps.push((progress.done, progress.steps));
        if progress.next == Some(step) {
            fault(progress.gpu.unwrap());
        }
    };
    let report = pollster::block_on(descant_bench::report(&options, progress)).unwrap();
    assert_eq!(steps, [0, 1, 2, 3, 4].map(|done| (done, 4)));
    let read = Report::from_json(&serde_json::to_vec(&report).unwrap()).unwrap();
    assert_eq!(read.failures(), report.failures());
    report
}

/// Every kernel that writes a tensor is off by a thousandth.
fn spoil(context: &Context) {
    context.rewrite_kernels(Some(|_, source| source.replace("var value = sum;", "var value = sum * 1.001;")));
}

#[track_caller]
fn assert_only_failure(report: &Report, workload: &str, cause: &str) {
    let (failed, timed): (Vec<_>, Vec<_>) = report.rows.iter().partition(|row| row.workload == workload);
    assert!(matches!(&failed[..], [row] if row.failure().is_some_and(|failure| failure.contains(cause))), "{failed:?}");
    assert!(!serde_json::to_string(&failed).unwrap().contains("_ms"));

    let (Outcome::Timed(timing), row) = (&timed[0].forward, timed[0]) else { panic!("{timed:?}") };
    assert!(timing.median_ms > 0.0 && timing.bandwidth_share.is_some() && timing.multiply_share.is_some());
    assert!(row.peak_mib.is_some_and(|mib| mib > 0.1) && row.compile_ms.is_some());
    if report.device.name.contains("llvmpipe") {
        assert!(timing.device_ms.is_some() && report.device.kind == Kind::Software);
    }
}

#[test]
fn a_wrong_result_is_a_failure_with_no_time() {
    assert_only_failure(&report_with(FIRST, spoil), FIRST, "differs from the CPU's by");
}

#[test]
fn a_lost_device_ends_only_its_workload() {
    assert_only_failure(&report_with(FIRST, |context| context.device().destroy()), FIRST, "the GPU was lost");
}

#[test]
fn a_failed_check_withholds_the_times_of_its_operator() {
    let report = report_with("golden/rfft_pow2_8192", spoil);
    assert!(
        report.checks[0].failed.as_ref().is_some_and(|cause| cause.contains("is missed by")),
        "{:?}",
        report.checks
    );
    assert_only_failure(&report, SECOND, "the check golden/rfft_pow2_8192 failed");
}

//! `report`, `compare` and `page`, as a user runs them.

use std::fs;
use std::path::Path;
use std::process::Command;

use descant_bench::results::{Kind, Report};
use serde_json::{Value, json};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Whether it succeeded, and all that it printed.
fn bench(folder: &Path, arguments: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_descant-bench"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn row(workload: &str, peer: &str, ms: f64) -> Value {
    json!({ "workload": workload, "peer": peer, "precision": "f32", "forward": { "median_ms": ms, "runs": 5 } })
}

fn write(folder: &Path, name: &str, (device, kind): (&str, &str), rows: &[Value]) {
    let op = |row: &Value| if row["workload"] == "song" { "melody" } else { "conv1d" };
    let workloads: Vec<_> = rows.iter().map(|row| json!({ "name": row["workload"], "op": op(row) })).collect();
    let device = json!({ "name": device, "kind": kind, "threads": 1 });
    let report = json!({
        "format": "descant-bench", "version": 1, "tool": rows[0]["peer"], "device": device, "workloads": workloads, "rows": rows,
    });
    fs::write(folder.join(name), report.to_string()).unwrap();
}

#[test]
fn a_quick_report_needs_no_files_and_fills_every_field() {
    let folder = tempfile::tempdir().unwrap();
    let (passed, text) = bench(folder.path(), "report --device cpu --quick --json new/r.json --html r.html");
    assert!(passed && text.contains("workloads timed, 0 failed"), "{text}");
    let report = Report::from_json(&fs::read(folder.path().join("new/r.json")).unwrap()).unwrap();
    assert!(report.device.kind == Kind::Cpu && report.quick && report.ceilings.is_some() && report.checks.len() >= 10);
    let rows: Vec<_> = report.rows.iter().filter(|row| row.peer == "descant").collect();
    assert!(rows.iter().map(|row| &row.workload).eq(&descant_bench::workload_names(true)));
    assert!(rows.iter().all(|row| row.peak_mib.is_some_and(|mib| mib > 0.1)));
    assert!(fs::read_to_string(folder.path().join("r.html")).unwrap().contains("log_harmonic"));
}

#[test]
fn compare_joins_parts_and_takes_the_fastest_strict_peer_on_the_same_kind_of_device() {
    let (folder, card) = (tempfile::tempdir().unwrap(), ("Card", "gpu"));
    let (mut failed, mut loose) = (row("c_k9", "descant", 0.0), row("c_k3", "loose", 0.1));
    (failed["forward"], loose["precision"]) =
        (json!({ "failed": "wrong", "median_ms": 1.0, "runs": 1 }), json!("tf32"));
    write(folder.path(), "a", card, &[row("c_k3", "descant", 2.0)]);
    write(folder.path(), "b", card, &[row("c_k5", "descant", 1.0), failed]);
    let peers = [
        row("c_k3", "slow", 10.0),
        row("c_k3", "fast", 4.0),
        row("c_k5", "slow", 8.0),
        row("c_k9", "slow", 8.0),
        loose,
    ];
    write(folder.path(), "peers", card, &peers);
    write(folder.path(), "cpu-peers", ("Chip", "cpu"), &[row("c_k3", "elsewhere", 0.1)]);

    let (passed, text) = bench(folder.path(), "compare a b peers cpu-peers --html page.html");
    let table = "| c_k3 | 2.00 | 2.00 / - |\n| c_k5 | 1.00 | 8.00 / - |\n| c_k9 | failed | - |\n| **Geometric mean** |  | 4.00 / - |";
    assert!(passed && text.contains(table) && text.contains("FAILED c_k9: wrong") && !text.contains("## 2"), "{text}");
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("Time against kernel size"));
    assert!(bench(folder.path(), "compare a peers --against slow").1.contains("| c_k3 | 2.00 | 5.00 / - |"));
    assert!(bench(folder.path(), "compare a a").1.contains("| c_k3 | 2.00 | 2.00 |"));
}

#[test]
fn each_family_of_workloads_has_a_mean_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let rows = [("c_k3", 2.0), ("c_k5", 8.0), ("song", 50.0)]
        .map(|(name, ms)| [row(name, "descant", 1.0), row(name, "peer", ms)]);
    write(folder.path(), "a", ("Chip", "cpu"), rows.as_flattened());
    let (_, text) = bench(folder.path(), "compare a");
    let totals =
        ["mean: Convolution and FFT** |  | 4.00", "Least: Convolution and FFT** |  | 2.00", "mean: Melody** |  | 50.0"];
    assert!(totals.iter().all(|total| text.contains(total)) && text.matches("mean").count() == 2, "{text}");
}

#[test]
fn text_in_a_results_file_stays_text() {
    let (folder, evil) = (tempfile::tempdir().unwrap(), "\"><script>|x");
    let rows = [("descant", 3), ("descant", 5), (evil, 3), (evil, 5)]
        .map(|(peer, taps)| row(&format!("{evil}_k{taps}"), peer, 1.0));
    write(folder.path(), "a", (evil, "software"), &rows);
    let (passed, text) = bench(folder.path(), "compare a --html page.html");
    assert!(passed && text.contains(r"\<script\>\|x") && !text.contains("<script>") && text.contains("not GPU times"));
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn bad_input_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("later"), r#"{"format": "descant-bench", "version": 2}"#).unwrap();
    fs::write(folder.path().join("other"), "[1]").unwrap();
    write(folder.path(), "zero", ("Chip", "cpu"), &[row("c", "descant", 0.0)]);
    write(folder.path(), "peers", ("Chip", "cpu"), &[row("c", "torch", 1.0)]);
    let cases = [
        ("compare later", "later: its version is 2"),
        ("compare other", "other: it is not a results file"),
        ("compare zero", "zero: c has a time that is not positive"),
        ("compare absent", "absent: "),
        ("compare peers", "no result of Descant's"),
        ("report --device cpu --only melody", "no workload matches melody"),
        ("report --device cpu --checks golden", "no check matches golden"),
        ("compare peers --html ./peers", "in the place of results"),
        ("report --device cpu --json same --html same", "in the place of results"),
        ("report --device cpu --quick --only quick/* --only typo", "no workload matches typo in the quick report"),
        ("report --device 99", "there is no adapter 99"),
        ("report --device cpu --quick --no-timing --json other/r.json", "r.json: "),
    ];
    for (arguments, cause) in cases {
        let (passed, text) = bench(folder.path(), arguments);
        assert!(!passed && text.contains(cause), "{arguments}: {text}");
    }
}

#[test]
fn the_performance_page_is_that_of_the_results() {
    let (passed, page) = bench(Path::new(ROOT), "page");
    let committed = fs::read_to_string(Path::new(ROOT).join("docs/performance.md")).unwrap();
    assert!(passed, "{page}");
    assert!(page.lines().eq(committed.lines()), "run `descant-bench page > docs/performance.md`");
}

#[test]
fn the_peer_scripts_replace_no_file_of_the_users() {
    let folder = tempfile::tempdir().unwrap();
    assert!(bench(folder.path(), "peers .").0 && bench(folder.path(), "peers .").0);
    fs::write(folder.path().join("results.py"), "mine").unwrap();
    let (passed, said) = bench(folder.path(), "peers .");
    assert!(!passed && said.contains("results.py: a different file is there"), "{said}");
    assert_eq!(fs::read_to_string(folder.path().join("results.py")).unwrap(), "mine");
}

//! Sets Descant's results beside a peer script's, as a Markdown table.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Result;

#[derive(Deserialize)]
struct File {
    device: String,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    workload: String,
    peer: String,
    precision: String,
    forward: Outcome,
    #[serde(default)]
    forward_backward: Outcome,
}

/// Has no time if the run was skipped or failed.
#[derive(Default, Deserialize)]
struct Outcome {
    median_ms: Option<f64>,
    queued_ms: Option<f64>,
}

impl Row {
    fn pass(&self, backward: bool) -> &Outcome {
        if backward { &self.forward_backward } else { &self.forward }
    }

    /// The peer's time over ours. Queued times count when both have one.
    fn speed_up(&self, peer: &Self, backward: bool) -> Option<f64> {
        let (ours, theirs) = (self.pass(backward), peer.pass(backward));
        ours.queued_ms
            .zip(theirs.queued_ms)
            .or(ours.median_ms.zip(theirs.median_ms))
            .map(|(ours, theirs)| theirs / ours)
    }
}

fn read(path: &Path) -> Result<File> {
    let parsed = || Result::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    Ok(parsed().map_err(|error| format!("{}: {error}", path.display()))?)
}

/// Prints the `descant` rows in `paths` against the fastest strict-f32 peer, or against each of `against`.
pub fn compare(paths: &[PathBuf], only: impl Fn(&str) -> bool, against: &[glob::Pattern]) -> Result<()> {
    let files = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let rows = || files.iter().flat_map(|file| &file.rows).filter(|row| row.precision == "f32" && only(&row.workload));
    let cells = |pair: [Option<f64>; 2]| {
        pair.map(|value| value.map_or("-".into(), |value| format!("{value:.*}", if value < 10.0 { 2 } else { 1 })))
            .join(" / ")
    };
    let line = |name: &str, cells: Vec<String>| println!("| {name} | {} |", cells.join(" | "));

    let mut devices: Vec<&str> = files.iter().map(|file| file.device.as_str()).collect();
    devices.dedup();
    println!("On {}. Each cell is forward / forward + backward.\n", devices.join(" and "));
    let heading = |peers: &glob::Pattern| {
        if peers.as_str() == "*" { "Times the fastest peer".into() } else { format!("Times `{peers}`") }
    };
    line("Workload", ["Descant, ms".into()].into_iter().chain(against.iter().map(heading)).collect());
    println!("|---|{}", "--:|".repeat(1 + against.len()));
    let mut columns = vec![[Vec::new(), Vec::new()]; against.len()];
    for ours in rows().filter(|row| row.peer == "descant") {
        let mut row =
            vec![cells([false, true].map(|backward| ours.pass(backward).queued_ms.or(ours.pass(backward).median_ms)))];
        for (peers, column) in against.iter().zip(&mut columns) {
            let rivals = || {
                rows().filter(|row| {
                    row.workload == ours.workload && !row.peer.starts_with("descant") && peers.matches(&row.peer)
                })
            };
            let ratios = [false, true]
                .map(|backward| rivals().filter_map(|rival| ours.speed_up(rival, backward)).min_by(f64::total_cmp));
            column.iter_mut().zip(ratios).for_each(|(ratios, ratio)| ratios.extend(ratio));
            row.push(cells(ratios));
        }
        line(&ours.workload, row);
    }
    let summary = |name: &str, of: fn(&[f64]) -> f64| {
        let cell =
            |column: &[Vec<f64>; 2]| cells(column.each_ref().map(|ratios| (!ratios.is_empty()).then(|| of(ratios))));
        line(name, [String::new()].into_iter().chain(columns.iter().map(cell)).collect());
    };
    summary("**Geometric mean**", |ratios| {
        (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    });
    summary("**Least**", |ratios| ratios.iter().copied().fold(f64::MAX, f64::min));
    Ok(())
}

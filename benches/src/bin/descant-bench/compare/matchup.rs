//! One run of Descant's, with the peers that ran on the same kind of device.

use std::collections::BTreeSet;

use descant_bench::Pattern;
use descant_bench::results::{Kind, Row, Timing, Workload};

use super::Run;
use super::table::{Table, number};

/// An ordinary convolution of a harmonic one's size. It computes something else, so it is no rival unless it is named.
const YARDSTICK: &str = "torch_normal_conv";

/// Each has peers of its own, so a mean over several would say nothing.
pub const FAMILIES: [&str; 3] = ["Harmonic convolution", "Convolution and FFT", "Melody"];

pub const COLUMNS: [&str; 8] =
    ["Forward", "+ backward", "Kernels", "Of copy", "Of FMA", "Peak MiB", "Compile", "Algorithm"];

pub struct Matchup<'a> {
    pub ours: &'a Run,
    peers: Vec<&'a Run>,
}

pub fn is_ours(row: &Row) -> bool {
    row.peer.starts_with("descant")
}

pub fn pass(row: &Row, backward: bool) -> Option<&Timing> {
    row.passes().nth(backward.into())?
}

/// The cells under [`COLUMNS`].
pub fn details(row: &Row) -> [String; 8] {
    let of_forward = |field: fn(&Timing) -> Option<f64>| pass(row, false).and_then(field);
    let share = |field| of_forward(field).map_or("-".into(), |share| format!("{:.0} %", 100.0 * share));
    let time =
        |backward| if row.failure().is_some() { "failed".into() } else { number(pass(row, backward).map(Timing::ms)) };
    [
        time(false),
        time(true),
        number(of_forward(|timing| timing.device_ms)),
        share(|timing| timing.bandwidth_share),
        share(|timing| timing.multiply_share),
        number(row.peak_mib),
        number(row.compile_ms),
        row.algorithm.clone().unwrap_or("-".into()),
    ]
}

fn pair(values: [Option<f64>; 2]) -> String {
    if values[1].is_none() && values[0].is_none() { "-".into() } else { values.map(number).join(" / ") }
}

pub fn times(row: &Row) -> String {
    match (row.failure(), &row.forward_backward) {
        (Some(_), _) => "failed".into(),
        (None, None) => number(pass(row, false).map(Timing::ms)),
        (None, Some(_)) => pair([false, true].map(|backward| pass(row, backward).map(Timing::ms))),
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

impl<'a> Matchup<'a> {
    pub fn all(runs: &'a [Run]) -> Vec<Self> {
        let matchup = |ours: &'a Run| {
            let alike = |run: &&Run| (run.device.kind == Kind::Gpu) == (ours.device.kind == Kind::Gpu);
            let meets =
                |row: &Row| !is_ours(row) && ours.rows.iter().any(|own| is_ours(own) && own.workload == row.workload);
            Self { ours, peers: runs.iter().filter(alike).filter(|run| run.rows.iter().any(meets)).collect() }
        };
        runs.iter().filter(|run| run.rows.iter().any(is_ours) || !run.checks.is_empty()).map(matchup).collect()
    }

    /// Descant's plain calls.
    pub fn rows(&self) -> impl Iterator<Item = &'a Row> {
        self.ours.rows.iter().filter(|row| row.peer == "descant")
    }

    pub fn row(&self, workload: &str) -> Option<&'a Row> {
        self.rows().find(|row| row.workload == workload)
    }

    pub fn workload(&self, row: &Row) -> Option<&'a Workload> {
        self.ours.workloads.iter().find(|workload| workload.name == row.workload)
    }

    pub fn family(&self, row: &Row) -> &'static str {
        match self.workload(row).map_or("", |workload| &workload.op) {
            "melody" | "neural" => FAMILIES[2],
            op if op.contains("harmonic") => FAMILIES[0],
            _ => FAMILIES[1],
        }
    }

    /// The peers' rows in strict `f32`.
    pub fn rivals(&self) -> impl Iterator<Item = &'a Row> {
        self.peers.iter().flat_map(|run| &run.rows).filter(|row| !is_ours(row) && row.precision == "f32")
    }

    /// The time of the fastest rival that `against` matches, over ours. Queued times count when both have one.
    pub fn speed_up(&self, ours: &Row, against: Option<&Pattern>, backward: bool) -> Option<f64> {
        let ratio = |rival: &Row| {
            let (ours, theirs) = (pass(ours, backward)?, pass(rival, backward)?);
            let (ours, theirs) = ours.queued_ms.zip(theirs.queued_ms).unwrap_or((ours.median_ms, theirs.median_ms));
            Some(theirs / ours)
        };
        let counts = |rival: &&Row| {
            rival.workload == ours.workload
                && against.map_or(rival.peer != YARDSTICK, |peers| peers.matches(&rival.peer))
        };
        self.rivals().filter(counts).filter_map(ratio).min_by(f64::total_cmp)
    }

    /// Sentences on how the run was made.
    pub fn facts(&self) -> Vec<String> {
        let run = self.ours;
        let commit = run.commit.as_ref().map_or(String::new(), |commit| format!(" at commit {commit}"));
        let passed = run.checks.iter().filter(|check| check.failed.is_none()).count();
        let busy = self.rows().chain(self.rivals()).filter(|row| row.busy == Some(true)).count();
        let describe = |peers: &&Run| {
            let names: BTreeSet<&str> =
                peers.rows.iter().filter(|row| !is_ours(row)).map(|row| &row.peer[..]).collect();
            // A script that times both sides writes them under Descant's name.
            let tool = if peers.tool == run.tool { Vec::from_iter(names).join(", ") } else { peers.tool.clone() };
            let is_elsewhere = (&peers.device.name, peers.device.threads) != (&run.device.name, run.device.threads);
            let caveat = if is_elsewhere && run.device.kind != Kind::Gpu {
                " That is another device, so the ratios mean little."
            } else {
                ""
            };
            format!("Peers: {tool} on {}.{caveat}", peers.device)
        };
        let facts = [
            Some(format!("{}{commit}{}.", run.tool, if run.quick { ", in quick mode" } else { "" })),
            (run.device.kind == Kind::Software).then(|| "These are not GPU times: the adapter runs on the CPU.".into()),
            (!run.checks.is_empty()).then(|| format!("{passed} of {} checks passed.", run.checks.len())),
            run.ceilings.map(|ceilings| format!("The ceilings are {ceilings}.")),
            (busy > 0).then(|| format!("Other work kept the machine busy during {busy} rows.")),
        ];
        facts.into_iter().flatten().chain(self.peers.iter().map(describe)).collect()
    }

    /// Each of `against`, or else the fastest peer and the yardstick.
    pub fn columns(&self, against: &[Pattern]) -> Vec<Option<Pattern>> {
        let yardstick = Pattern::new(YARDSTICK).ok().filter(|_| self.rivals().any(|row| row.peer == YARDSTICK));
        match against {
            [] => [None].into_iter().chain(yardstick.map(Some)).collect(),
            _ => against.iter().cloned().map(Some).collect(),
        }
    }

    /// Nothing, if no peer is there.
    pub fn ratio_table(&self, against: &[Pattern]) -> Option<Table> {
        let columns = self.columns(against);
        let columns: Vec<_> = columns.iter().map(Option::as_ref).collect();
        self.rivals().next()?;
        let heading = |peers: &Option<&Pattern>| format!("Times {}", peers.map_or("the fastest peer", Pattern::as_str));
        let line = |row: &Row| {
            let cells =
                columns.iter().map(|&peers| pair([false, true].map(|backward| self.speed_up(row, peers, backward))));
            [row.workload.clone(), times(row)].into_iter().chain(cells).collect()
        };
        let rows_of = |family| self.rows().filter(move |row| self.family(row) == family);
        let is_compared = |row| columns.iter().any(|&peers| self.speed_up(row, peers, false).is_some());
        let families: Vec<_> = FAMILIES.into_iter().filter(|&family| rows_of(family).any(is_compared)).collect();
        let total = |family, name: &str, of: fn(&[f64]) -> f64| {
            let cell = |&peers: &Option<&Pattern>| {
                pair([false, true].map(|backward| {
                    let ratios: Vec<_> =
                        rows_of(family).filter_map(|row| self.speed_up(row, peers, backward)).collect();
                    (!ratios.is_empty()).then(|| of(&ratios))
                }))
            };
            let name = if families.len() > 1 { format!("{name}: {family}") } else { name.into() };
            [name, String::new()].into_iter().chain(columns.iter().map(cell)).collect()
        };
        let least = |ratios: &[f64]| ratios.iter().copied().fold(f64::MAX, f64::min);
        let totals = |&family| [total(family, "Geometric mean", geometric_mean), total(family, "Least", least)];
        Some(Table {
            head: ["Workload".into(), "Descant, ms".into()].into_iter().chain(columns.iter().map(heading)).collect(),
            rows: self.rows().map(line).collect(),
            totals: families.iter().flat_map(totals).collect(),
        })
    }

    /// Leaves out the columns that no row fills.
    pub fn detail_table(&self) -> Table {
        let cells: Vec<_> = self.rows().map(|row| (&row.workload, details(row))).collect();
        let filled = || (0..COLUMNS.len()).filter(|&column| cells.iter().any(|(_, cells)| cells[column] != "-"));
        let line = |(name, cells): &(&String, [String; 8])| {
            [name.to_string()].into_iter().chain(filled().map(|column| cells[column].clone())).collect()
        };
        Table {
            head: ["Workload"].into_iter().chain(filled().map(|column| COLUMNS[column])).map(Into::into).collect(),
            rows: cells.iter().map(line).collect(),
            totals: Vec::new(),
        }
    }
}

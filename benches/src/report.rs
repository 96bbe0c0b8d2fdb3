//! Prints results as they come, and keeps them as JSON in the shape that the peer scripts write.

use std::path::PathBuf;

use descant::gpu::Context;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::timing::{Timing, machine_is_busy};

/// One way of running a workload.
#[derive(Serialize)]
pub struct Row {
    pub peer: &'static str,
    pub forward: Timing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forward_backward: Option<Timing>,
    /// The forward pass's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<String>,
    /// The most working memory of any pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_mib: Option<f64>,
    /// Parts of the work, each timed alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<(&'static str, Timing)>,
}

impl Row {
    pub fn new(peer: &'static str, forward: Timing) -> Self {
        Self { peer, forward, forward_backward: None, algorithm: None, scratch_mib: None, stages: Vec::new() }
    }
}

#[derive(Serialize)]
pub struct Report {
    descant: &'static str,
    device: String,
    software_adapter: bool,
    threads: usize,
    workloads: Vec<Value>,
    rows: Vec<Value>,
    #[serde(skip)]
    path: Option<PathBuf>,
}

impl Report {
    pub fn new(gpu: Option<&Context>, path: Option<PathBuf>) -> Self {
        let info = gpu.map(Context::info);
        let report = Self {
            descant: env!("CARGO_PKG_VERSION"),
            device: info.as_ref().map_or(format!("cpu ({})", std::env::consts::ARCH), ToString::to_string),
            software_adapter: info.is_some_and(|info| info.software),
            threads: rayon::current_num_threads(),
            workloads: Vec::new(),
            rows: Vec::new(),
            path,
        };
        println!("descant {}, {}, {} threads", report.descant, report.device, report.threads);
        if report.software_adapter {
            println!("These are not GPU times: the adapter runs on the CPU.");
        }
        report
    }

    /// Records a workload's rows, or its failure with no time beside it.
    pub fn add(&mut self, workload: &impl Serialize, name: &str, rows: Result<Vec<Row>>) -> Result<()> {
        self.workloads.push(serde_json::to_value(workload)?);
        let busy = machine_is_busy();
        let rows = match rows {
            Ok(rows) => rows.iter().inspect(|row| print(name, row, busy)).map(|row| json!(row)).collect(),
            Err(error) => {
                println!("{name:42} failed: {error}");
                vec![json!({ "peer": "descant", "forward": { "failed": error.to_string() } })]
            }
        };
        for mut row in rows {
            (row["workload"], row["precision"], row["busy"]) = (name.into(), "f32".into(), busy.into());
            self.rows.push(row);
        }
        if let Some(path) = &self.path {
            std::fs::write(path, serde_json::to_string_pretty(self)? + "\n")
                .map_err(|error| format!("{}: {error}", path.display()))?;
        }
        Ok(())
    }

    pub fn is_clean(&self) -> bool {
        self.rows.iter().all(|row| row["forward"].get("failed").is_none())
    }
}

fn print(name: &str, row: &Row, busy: Option<bool>) {
    let both = row.forward_backward.map_or(String::new(), |timing| format!(" | {timing} with backward"));
    let warning = if busy == Some(true) { "  (the machine is busy)" } else { "" };
    let scratch = row.scratch_mib.map_or(String::new(), |mib| format!(", {mib:.1} MiB of scratch"));
    let method = row.algorithm.as_ref().map_or(String::new(), |algorithm| format!("  {algorithm}{scratch}"));
    println!("{name:42} {:14} {}{both}{method}{warning}", row.peer, row.forward);
    row.stages.iter().for_each(|(stage, timing)| println!("  {stage:55} {timing}"));
}

//! The versioned JSON that [`report`](crate::report) and the peer scripts write. `docs/benchmarks.md` describes it.

use std::fmt;

use descant::gpu::Context;
use serde::{Deserialize, Serialize};

use crate::Result;

const FORMAT: &str = "descant-bench";
const VERSION: u64 = 1;

/// All that one program measured on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    format: String,
    version: u64,
    /// The program and its version.
    pub tool: String,
    /// The commit that it was built from, if known.
    pub commit: Option<String>,
    /// Where it ran.
    pub device: Device,
    /// Whether it took small workloads and few runs.
    #[serde(default)]
    pub quick: bool,
    /// The longest call that a peer was allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_seconds: Option<f64>,
    /// The most that the device can do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceilings: Option<Ceilings>,
    /// What was checked before anything was timed.
    #[serde(default)]
    pub checks: Vec<Check>,
    /// What the rows measure.
    pub workloads: Vec<Workload>,
    /// One for each way of running each workload.
    pub rows: Vec<Row>,
}

impl Report {
    /// With nothing in it yet.
    pub fn new(device: Device, quick: bool) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            tool: concat!("descant ", env!("CARGO_PKG_VERSION")).into(),
            commit: option_env!("DESCANT_COMMIT").map(Into::into),
            device,
            quick,
            cap_seconds: None,
            ceilings: None,
            checks: Vec::new(),
            workloads: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// Refuses any other format or version, and times that are not positive.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let value: serde_json::Value = serde_json::from_slice(bytes)?;
        if value["format"] != FORMAT {
            return Err(format!("it is not a results file: its format is not \"{FORMAT}\"").into());
        }
        if value["version"] != VERSION {
            return Err(format!("its version is {}, and this program reads {VERSION}", value["version"]).into());
        }
        let report: Self = serde_json::from_value(value)?;
        let unreal = |row: &&Row| row.passes().flatten().any(|timing| timing.ms() <= 0.0);
        match report.rows.iter().find(unreal) {
            Some(row) => Err(format!("{} has a time that is not positive", row.workload).into()),
            None => Ok(report),
        }
    }

    /// What failed, and why.
    pub fn failures(&self) -> Vec<(&str, &str)> {
        let checks = self.checks.iter().filter_map(|check| Some((&*check.name, check.failed.as_deref()?)));
        checks.chain(self.rows.iter().filter_map(|row| Some((&*row.workload, row.failure()?)))).collect()
    }
}

/// A processor or an adapter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// The product's name.
    pub name: String,
    /// What its times mean.
    pub kind: Kind,
    /// Vulkan, Metal, DX12, a browser's WebGPU or CUDA.
    pub backend: Option<String>,
    /// The driver and its version.
    pub driver: Option<String>,
    /// The host's threads.
    pub threads: usize,
    /// The value of each knob of the kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variants: Option<String>,
    /// Whether those differ from the device's defaults.
    #[serde(default)]
    pub tuned: bool,
}

/// What a device's times mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A CPU path.
    Cpu,
    /// A real GPU.
    Gpu,
    /// GPU kernels on an adapter that runs on the CPU. They say nothing about a GPU.
    Software,
}

impl Device {
    /// The adapter of `gpu`, or else the processor.
    pub fn of(gpu: Option<&Context>) -> Self {
        let threads = rayon::current_num_threads();
        let Some((context, info)) = gpu.map(|context| (context, context.info())) else {
            // Only Linux says this much.
            let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
            let model = text.lines().find_map(|line| line.strip_prefix("model name\t: "));
            let name = model.unwrap_or(std::env::consts::ARCH).into();
            return Self { name, kind: Kind::Cpu, backend: None, driver: None, threads, variants: None, tuned: false };
        };
        Self {
            name: info.name,
            kind: if info.software { Kind::Software } else { Kind::Gpu },
            backend: Some(format!("{:?}", info.backend)),
            driver: Some(info.driver).filter(|driver| !driver.is_empty()),
            threads,
            variants: Some(context.variants().to_string()),
            tuned: *context.variants() != context.default_variants(),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Cpu => format!("CPU, {} thread{}", self.threads, if self.threads == 1 { "" } else { "s" }),
            Kind::Gpu => "GPU".into(),
            Kind::Software => "software adapter, not a GPU".into(),
        };
        let details = [Some(&*kind), self.backend.as_deref(), self.driver.as_deref(), self.tuned.then_some("tuned")];
        write!(formatter, "{} ({})", self.name, details.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// The rates of a plain copy and of arithmetic alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ceilings {
    /// Bytes read and written in a second.
    pub bytes_per_second: f64,
    /// `f32` multiply-adds in a second.
    pub multiply_adds_per_second: f64,
}

impl fmt::Display for Ceilings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bytes, multiplies) = (self.bytes_per_second / 1e9, self.multiply_adds_per_second / 1e9);
        write!(formatter, "{bytes:.1} GB/s of copying and {multiplies:.1} billion multiply-adds a second")
    }
}

/// One comparison with a known result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// What was checked.
    pub name: String,
    /// How close it came, if it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<String>,
    /// Why not, otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
}

/// A problem that has the same name and shape in every program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// Such as `harmonic/S1`.
    pub name: String,
    /// The operator, as golden files name it, or `melody`.
    pub op: String,
    /// Its shapes and settings.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

/// One way of running a workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The workload's name.
    pub workload: String,
    /// Who ran it. Descant's names start with `descant`.
    pub peer: String,
    /// `f32`, or `tf32` for some CUDA rows.
    pub precision: String,
    /// Whether other work kept the machine busy, where the system says.
    pub busy: Option<bool>,
    /// The operation.
    pub forward: Outcome,
    /// The same with all its gradients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forward_backward: Option<Outcome>,
    /// The forward pass's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<String>,
    /// The most working memory of any pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_mib: Option<f64>,
    /// The most memory held on the device while any pass was timed, operands and results included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_mib: Option<f64>,
    /// What the first forward call on a GPU took beyond a later one: planning, and compiling its kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_ms: Option<f64>,
    /// Parts of the work, each timed alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<(String, Timing)>,
}

impl Row {
    /// With no workload's name yet.
    pub(crate) fn new(peer: &str, forward: Outcome) -> Self {
        Self {
            workload: String::new(),
            peer: peer.into(),
            precision: "f32".into(),
            busy: None,
            forward,
            forward_backward: None,
            algorithm: None,
            scratch_mib: None,
            peak_mib: None,
            compile_ms: None,
            stages: Vec::new(),
        }
    }

    /// The times of the forward pass, and of both passes.
    pub fn passes(&self) -> impl Iterator<Item = Option<&Timing>> {
        let timed = [Some(&self.forward), self.forward_backward.as_ref()].map(|outcome| match outcome {
            Some(Outcome::Timed(timing)) => Some(timing),
            _ => None,
        });
        timed.into_iter()
    }

    /// Why a pass failed, if one did.
    pub fn failure(&self) -> Option<&str> {
        [&self.forward].into_iter().chain(&self.forward_backward).find_map(|outcome| match outcome {
            Outcome::Failed { failed } => Some(&**failed),
            _ => None,
        })
    }
}

/// What became of one pass. Only a right result has a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Outcome {
    /// It gave an error or a wrong result.
    Failed {
        /// The cause.
        failed: String,
    },
    /// A peer was absent or too slow.
    Skipped {
        /// The cause.
        skipped: String,
    },
    /// It was right.
    Timed(Timing),
}

/// Wall-clock times of single calls after warm-up, and what else is known of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median.
    pub median_ms: f64,
    /// The least.
    pub min_ms: Option<f64>,
    /// The number of calls, where it is known.
    pub runs: Option<usize>,
    /// For short GPU work: the time of each of many calls that share one wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued_ms: Option<f64>,
    /// The kernels alone, by timestamp queries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_ms: Option<f64>,
    /// The share of the copy ceiling that its bytes use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth_share: Option<f64>,
    /// The share of the arithmetic ceiling that its multiplies use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiply_share: Option<f64>,
}

impl Timing {
    /// The time to show.
    pub fn ms(&self) -> f64 {
        self.queued_ms.unwrap_or(self.median_ms)
    }
}

pub(crate) fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser};
use descant_bench::{Pattern, Result, Target};

#[derive(Parser)]
#[command(name = "descant-bench", version, about)]
pub enum Command {
    /// Check every kernel on a device, and then time the workloads
    Report(Report),
    /// Set results side by side, as Markdown and as an HTML page with plots
    Compare(Compare),
    /// Find and store the fastest variants of the kernels, as `descant tune` does
    Tune {
        /// gpu, or the number of an adapter
        #[arg(long, default_value = "gpu", value_parser = target)]
        device: Target,
        /// Stop after this long; another run goes on from there
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        budget: u64,
    },
    /// Time each algorithm on the CPU over a range of kernel sizes, beside the choice that Auto makes
    Sweep {
        /// Write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Run every golden file in a folder through every algorithm that applies
    Verify {
        /// The folder of .safetensors files
        folder: PathBuf,
        /// cpu, gpu or the number of an adapter, which keeps to WebGPU's default limits
        #[arg(long, default_value = "cpu", value_parser = target)]
        device: Target,
    },
    /// Count the multiplies and bytes of the GPU plans at WebGPU's default limits, on any adapter
    Counts {
        #[command(flatten)]
        only: Only,
        /// Also run every pass at full size, and compare it with the CPU
        #[arg(long)]
        check: bool,
    },
    /// Write a sample of the kernels as complete WGSL files
    Kernels {
        /// The folder to write to
        folder: PathBuf,
    },
    /// Write the script that times PyTorch on the same workloads
    Peers {
        /// The folder to write to
        folder: PathBuf,
    },
    /// Print docs/performance.md, from its template and a folder of results
    Page {
        #[arg(default_value = "benches/performance.md.jinja")]
        template: PathBuf,
        #[arg(default_value = "benches/results")]
        results: PathBuf,
    },
}

#[derive(Args)]
pub struct Report {
    /// auto (the best real GPU, or else the CPU), cpu, gpu (even a software one), the number of an adapter, or all
    #[arg(long, default_value = "auto", value_parser = choice)]
    pub device: Choice,
    /// Take under a minute: one check for each kernel, small workloads and few runs
    #[arg(long)]
    pub quick: bool,
    #[command(flatten)]
    pub only: Only,
    /// A glob on the names of the checks to run; may be repeated [default: all]
    #[arg(long, value_name = "GLOB")]
    pub checks: Option<Vec<Pattern>>,
    /// Check, and time nothing
    #[arg(long, conflicts_with = "only")]
    pub no_timing: bool,
    /// Ignore the variants that tuning has stored
    #[arg(long)]
    pub defaults: bool,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Write the results here, after every step; with `--device all`, each device adds its name or number
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a page with plots here
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// List the devices and the workloads, and run nothing
    #[arg(long)]
    pub list: bool,
}

#[derive(Args)]
pub struct Compare {
    /// JSON files of `report`, `sweep` and the peer scripts
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub only: Only,
    /// A glob on peers, of which the fastest makes a column; may be repeated [default: all that compute the same]
    #[arg(long, value_name = "GLOB")]
    pub against: Vec<Pattern>,
    /// Also write a page with plots here
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub struct Only {
    /// A glob on whole workload names, such as 'melody/*'; may be repeated [default: all]
    #[arg(long, value_name = "GLOB")]
    pub only: Option<Vec<Pattern>>,
}

impl Only {
    pub fn matches(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(name)))
    }
}

#[derive(Clone, Copy)]
pub enum Choice {
    Auto,
    All,
    One(Target),
}

fn target(text: &str) -> std::result::Result<Target, String> {
    match text {
        "cpu" => Ok(Target::Cpu),
        "gpu" => Ok(Target::Gpu),
        _ => text.parse().map(Target::Adapter).map_err(|_| "`report --list` names the devices".into()),
    }
}

fn choice(text: &str) -> std::result::Result<Choice, String> {
    match text {
        "auto" => Ok(Choice::Auto),
        "all" => Ok(Choice::All),
        _ => target(text).map(Choice::One),
    }
}

pub fn start_threads(threads: Option<u16>) -> Result<()> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    Ok(builder.use_current_thread().build_global()?)
}

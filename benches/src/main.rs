//! `descant-bench`: checks and times Descant on this machine.

mod compare;
mod golden;
mod melody;
mod operations;
mod report;
mod timing;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use descant::gpu::{Context, ContextOptions};
use descant_shaders::Kernel;

use crate::report::Report;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Time the workloads
    Run(Run),
    /// Time each algorithm on the CPU over a range of kernel sizes, beside the choice that Auto makes
    Sweep,
    /// Run every golden file in a folder through every algorithm that applies
    Verify {
        /// The folder of .safetensors files
        folder: PathBuf,
        /// Where to run; gpu accepts a software adapter, and keeps to WebGPU's default limits
        #[arg(long, value_enum, default_value_t = Device::Cpu)]
        device: Device,
    },
    /// Set Descant's results beside a peer script's, as a Markdown table
    Compare {
        /// JSON files of `run` and of peers/conv_peers.py
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        only: Only,
        /// A glob on peers, of which the fastest makes a column; may be repeated
        #[arg(long, value_name = "GLOB", default_value = "*")]
        against: Vec<glob::Pattern>,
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
}

#[derive(Args)]
struct Only {
    /// A glob on whole workload names, such as 'melody/*'; may be repeated
    #[arg(long, value_name = "GLOB", default_value = "*")]
    only: Vec<glob::Pattern>,
}

impl Only {
    fn matches(&self, name: &str) -> bool {
        self.only.iter().any(|pattern| pattern.matches(name))
    }

    fn operations(&self) -> Vec<operations::Workload> {
        operations::Workload::all().into_iter().filter(|workload| self.matches(&workload.name)).collect()
    }
}

#[derive(Args)]
struct Run {
    #[command(flatten)]
    only: Only,
    /// Where to run; gpu accepts a software adapter, and labels it
    #[arg(long, value_enum, default_value_t = Device::Cpu)]
    device: Device,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write the results here, updated after every row
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

impl Device {
    fn open(self, default_limits: bool) -> Result<Option<Context>> {
        matches!(self, Self::Gpu).then(|| open_gpu(default_limits)).transpose()
    }
}

fn open_gpu(default_limits: bool) -> Result<Context> {
    Ok(pollster::block_on(Context::new(ContextOptions { allow_software: true, default_limits }))?)
}

fn start_threads(threads: Option<u16>) -> Result<()> {
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, usize::from))
        .use_current_thread()
        .build_global()?)
}

fn run(run: &Run) -> Result<bool> {
    start_threads(run.threads)?;

    let melodies: Vec<_> = melody::WORKLOADS.iter().filter(|workload| run.only.matches(workload.name)).collect();
    let operations = run.only.operations();
    if melodies.is_empty() && operations.is_empty() {
        return Err("--only matches no workload; it takes a glob such as 'melody/*'".into());
    }
    let gpu = run.device.open(false)?;
    let mut report = Report::new(gpu.as_ref(), run.json.clone());
    for workload in melodies {
        report.add(workload, workload.name, workload.measure(gpu.as_ref()).map(|row| vec![row]))?;
    }
    for workload in operations {
        report.add(&workload, &workload.name, workload.measure(gpu.as_ref()))?;
    }
    Ok(report.is_clean())
}

fn write_kernels(folder: &std::path::Path) -> Result<bool> {
    std::fs::create_dir_all(folder)?;
    for (number, kernel) in Kernel::samples().iter().enumerate() {
        std::fs::write(folder.join(format!("{number:02}_{}.wgsl", kernel.name().replace('/', "_"))), kernel.source())?;
    }
    Ok(true)
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run(&arguments),
        Command::Sweep => start_threads(None).and_then(|()| operations::sweep()).map(|()| true),
        Command::Verify { folder, device } => device.open(true).and_then(|gpu| golden::verify(&folder, gpu.as_ref())),
        Command::Compare { files, only, against } => {
            compare::compare(&files, |name| only.matches(name), &against).map(|()| true)
        }
        Command::Counts { only, check } => {
            open_gpu(true).and_then(|gpu| operations::counts(&gpu, &only.operations(), check)).map(|()| true)
        }
        Command::Kernels { folder } => write_kernels(&folder),
    };
    let passed = outcome.inspect_err(|error| eprintln!("descant-bench: {error}")).unwrap_or(false);
    ExitCode::from(u8::from(!passed))
}

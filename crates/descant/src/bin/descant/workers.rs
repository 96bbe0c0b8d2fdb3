//! The threads of a command.

use clap::value_parser;

use crate::report::Result;

#[derive(clap::Args)]
pub struct WorkerOptions {
    /// The number of threads in all [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl WorkerOptions {
    /// The main thread is one of the workers, so that `--threads 1` starts no other.
    pub fn start(&self) -> Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?)
    }
}

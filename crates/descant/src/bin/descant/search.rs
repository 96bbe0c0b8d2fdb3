//! `descant search`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::value_parser;
use descant::search::{Index, IndexFile, Match};
use descant::{Device, Extractor};

use crate::inputs::Input;
use crate::listing::{self, Layout};
use crate::options::AnalysisOptions;
use crate::output;
use crate::report::{self, Failure, Result};
use crate::workers::WorkerOptions;

#[derive(clap::Args)]
pub struct SearchOptions {
    /// The file that `descant index` made
    index: PathBuf,
    /// Recordings of a few hummed, sung or whistled seconds, or - for standard input
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<PathBuf>,
    /// The most songs to print for each query
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    top: u32,
    /// How to print them
    #[arg(long, default_value = "table")]
    format: Layout,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    analysis: AnalysisOptions,
}

pub fn run(options: &SearchOptions) -> Result<ExitCode> {
    options.workers.start()?;
    let extractor = Extractor::new(options.analysis.settings()?, Device::Auto)?;
    let index = IndexFile::new(&options.index).read().map_err(|error| Failure::at(&options.index, error))?;
    if index.is_empty() {
        return Err(Failure::at(&options.index, "the index holds no songs"));
    }
    let mut status = ExitCode::SUCCESS;
    for query in &options.queries {
        let matches = search(&index, &extractor, query, options.top as usize);
        if let Err(error) = &matches {
            report::error(&Failure::at(Input::named(query).name(), error));
            status = ExitCode::FAILURE;
        }
        if !output::to_stdout(|out| Ok(listing::write_matches(out, &index, query, &matches, options.format)?))? {
            break;
        }
    }
    report::gpu_fault(&extractor);
    Ok(status)
}

fn search(index: &Index, extractor: &Extractor, query: &Path, top: usize) -> descant::Result<Vec<Match>> {
    let input = Input::named(query);
    let source = input.open()?.on_warning(|warning| report::warning(input.name(), warning));
    Ok(index.search(&extractor.analyze(source)?.melody, top)?)
}

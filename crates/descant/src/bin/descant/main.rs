//! The `descant` command.

mod devices;
mod digest;
mod drivers;
mod eval;
mod format;
mod identity;
mod index;
mod inputs;
mod interrupt;
mod listing;
mod live;
mod melody;
mod naming;
mod options;
mod output;
mod plan;
mod progress;
mod record;
mod report;
mod search;
mod stamp;
mod tune;
mod workers;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Fast melody extraction on the GPU and the CPU.
#[derive(Parser)]
#[command(name = "descant", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Extract the melody of audio files, as a pitch curve, notes, MIDI, a picture or sound
    Melody(options::MelodyOptions),
    /// Add MIDI files and recordings to an index of songs, list its songs or remove some
    Index(index::IndexOptions),
    /// Find the songs of an index that are most like a hummed, sung or whistled query
    Search(search::SearchOptions),
    /// Print the pitch of the microphone, or of raw samples on standard input, as it goes
    Live(live::LiveOptions),
    /// List the devices that can run the analysis
    Devices,
    /// Find and store the fastest variants of the kernels for a GPU
    Tune(tune::TuneOptions),
    /// Score estimated melodies against labels, with the five MIREX measures
    Eval(eval::EvalOptions),
}

fn main() -> ExitCode {
    drivers::prepare();
    drivers::leave(run(Arguments::parse().command).unwrap_or_else(|failure| {
        report::error(&failure);
        ExitCode::FAILURE
    }))
}

fn run(command: Command) -> report::Result<ExitCode> {
    interrupt::watch()?;
    match command {
        Command::Melody(options) => melody::run(&options),
        Command::Index(options) => index::run(&options),
        Command::Search(options) => search::run(&options),
        Command::Live(options) => live::run(&options),
        Command::Devices => devices::run(),
        Command::Tune(options) => tune::run(&options),
        Command::Eval(options) => eval::run(&options),
    }
}

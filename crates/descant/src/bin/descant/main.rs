//! The `descant` command.

mod devices;
mod eval;
mod format;
mod identity;
mod inputs;
mod melody;
mod naming;
mod options;
mod output;
mod plan;
mod progress;
mod report;
mod stamp;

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
    /// List the devices that can run the analysis
    Devices,
    /// Score estimated melodies against labels, with the five MIREX measures
    Eval(eval::EvalOptions),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Melody(options) => melody::run(&options),
        Command::Devices => devices::run(),
        Command::Eval(options) => eval::run(&options),
    };
    outcome.unwrap_or_else(|failure| {
        report::error(&failure);
        ExitCode::FAILURE
    })
}

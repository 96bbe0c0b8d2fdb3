//! `descant-bench`: checks and times Descant on this machine.

mod arguments;
mod compare;
mod files;
mod heap;
mod page;
mod report;
mod tools;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Command;

/// `println!` that goes on once nobody is reading, so that the files of a long run are still written.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write;
        drop(writeln!(std::io::stdout(), $($argument)*))
    }};
}
pub(crate) use say;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Report(arguments) => report::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Tune { device, budget } => tools::tune(device, budget),
        Command::Sweep { json } => tools::sweep(json.as_deref()),
        Command::Verify { folder, device } => tools::verify(&folder, device),
        Command::Counts { only, check } => tools::counts(&only, check),
        Command::Kernels { folder } => tools::write_kernels(&folder),
        Command::Peers { folder } => tools::write_peers(&folder),
        Command::Page { template, results } => page::run(&template, &results),
    };
    let passed = outcome.inspect_err(|error| eprintln!("descant-bench: {error}")).unwrap_or(false);
    ExitCode::from(u8::from(!passed))
}

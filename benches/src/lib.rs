//! Checks Descant on a device, and only then times it. [`report`] does both, and needs no files.
//!
//! Without the `cli` feature it compiles for `wasm32`, where nothing in it blocks. Natively its futures block while
//! the device works, so `pollster::block_on` runs them.

mod ceilings;
pub mod checks;
pub mod results;
mod runner;
mod timing;
mod workloads;

pub use glob::Pattern;
pub use runner::{Options, Progress, Target, report};
pub use workloads::{counts, sweep, workload_names};

/// The result of a check or a measurement, whose error is only ever shown.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

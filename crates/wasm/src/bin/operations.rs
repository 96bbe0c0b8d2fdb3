//! The module of `descant/operations`: FFT and convolution, which melody extraction has no need to download.
#![allow(dead_code, reason = "it uses only a part of the files that the modules share")]

#[path = "../device.rs"]
mod device;
#[path = "../error.rs"]
mod error;
#[path = "../operations.rs"]
mod operations;
#[path = "../panics.rs"]
mod panics;
#[path = "../values.rs"]
mod values;

fn main() {
    panics::throw_as_errors();
}

//! What the tests of operations share.
#![allow(dead_code, reason = "each test file uses some of it")]

use descant_core::tensor::{TOLERANCE, Tensor, relative_error};
use descant_core::{Error, Result};

pub fn noise(shape: &[usize], seed: u64) -> Vec<f32> {
    Tensor::uniform(shape, 1.0, seed).unwrap().into_values()
}

#[track_caller]
pub fn assert_close(got: &[f32], want: &[f32], case: impl std::fmt::Debug) {
    let error = relative_error(got, want);
    assert!(error < TOLERANCE, "an error of {error} in {case:?}");
}

/// Runs an operation into poisoned outputs on one thread and on three, which must agree exactly.
pub fn run_poisoned(shape: &[usize], mut run: impl FnMut(&mut [f32]) -> Result<()> + Send) -> Vec<f32> {
    let [serial, parallel] = [1, 3].map(|threads| {
        let mut output = vec![f32::NAN; shape.iter().product()];
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&mut output)).unwrap();
        output
    });
    assert!(serial == parallel, "an output of {shape:?} holds NaN or depends on the number of threads");
    serial
}

/// The name of the parameter that was refused.
#[track_caller]
pub fn refused<T>(result: Result<T>) -> &'static str {
    match result {
        Err(Error::Parameter { name, .. }) => name,
        _ => panic!("no parameter was refused"),
    }
}

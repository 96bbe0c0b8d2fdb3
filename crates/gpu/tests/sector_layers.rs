//! Layers of the benchmarks and of everyday networks. `MOCK_SECTORS` of `scripts/mock-gpu` counts
//! their memory traffic, one test at a time. Other tests check the same kernels, so these run only when asked for.

mod common;

use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, CpuConv};
use descant_core::harmonic::Harmonics;
use descant_core::tensor::TOLERANCE;

fn run(input: [usize; 4], weight: [usize; 4], stride: usize, harmonics: Option<Harmonics>) {
    let options = ConvOptions::new().padding(weight[3] / 2).stride(stride);
    let spec = match harmonics {
        Some(harmonics) => ConvSpec::harmonic(&input, &weight, harmonics, &options),
        None => ConvSpec::new(&input, &weight, &options),
    };
    let case = Case::new(spec.unwrap(), 1).unwrap();
    let on_cpu = case.run(&mut CpuConv::new(case.spec.clone()).unwrap()).unwrap();
    assert!(common::run_conv(&common::context(), &case, Algorithm::Auto).error(&on_cpu) < 2.0 * TOLERANCE);
}

macro_rules! layers {
    ($($name:ident: $($argument:expr),*;)*) => {$(
        #[test]
        #[ignore = "scripts/mock-gpu runs it"]
        fn $name() {
            run($($argument),*);
        }
    )*};
}

layers! {
    harmonic_s1: [2, 16, 256, 256], [32, 16, 7, 7], 1, Some(Harmonics::linear(1));
    log_harmonic_s3: [2, 16, 256, 256], [32, 16, 3, 3], 1, Some(Harmonics::log(1, 32.0));
    harmonic_s9: [16, 256, 16, 16], [512, 256, 3, 3], 1, Some(Harmonics::linear(1));
    rows_of_173: [4, 32, 201, 173], [32, 32, 3, 3], 1, None;
    rows_of_7: [8, 512, 7, 7], [512, 512, 3, 3], 1, None;
    stride_2: [8, 64, 56, 56], [128, 64, 3, 3], 2, None;
}

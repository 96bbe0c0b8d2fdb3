//! Criterion benches of each convolution algorithm on the CPU, for comparing one change with the next.

use criterion::Criterion;
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, CpuConv, Padding};
use descant_core::harmonic::Harmonics;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let same = ConvOptions::new().padding(Padding::Same);
    let specs = [
        ("conv1d_k257", ConvSpec::new(&[3, 3, 4096], &[2, 3, 257], &same)),
        ("conv2d_k3", ConvSpec::new(&[4, 32, 56, 56], &[32, 32, 3, 3], &same)),
        ("harmonic_k7", ConvSpec::harmonic(&[1, 16, 128, 256], &[32, 16, 7, 7], Harmonics::linear(1), &same)),
    ];
    for (name, spec) in specs {
        let case = Case::new(spec.unwrap(), 0).unwrap();
        let mut output = case.poisoned().output;
        for algorithm in Algorithm::ALL {
            if let Ok(mut conv) = CpuConv::new(case.spec.with_algorithm(algorithm)) {
                criterion.bench_function(&format!("{name}/{algorithm:?}"), |bencher| {
                    bencher.iter(|| conv.forward(case.input.values(), case.values(), &mut output).unwrap());
                });
            }
        }
    }
    criterion.final_summary();
}

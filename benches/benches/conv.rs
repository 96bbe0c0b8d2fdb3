//! Criterion benches of each convolution algorithm and of small calls on the CPU, for comparing one change with the next.

use criterion::Criterion;
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, CpuConv, Padding};
use descant_core::convolver::{ConvolverSpec, CpuConvolver};
use descant_core::harmonic::Harmonics;
use descant_core::tensor::Tensor;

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
    one_calls(&mut criterion);
    criterion.final_summary();
}

/// What a small call costs with its planning, and ten seconds through the streaming convolver.
fn one_calls(criterion: &mut Criterion) {
    let noise = |shape: &[usize]| Tensor::uniform(shape, 1.0, 0).unwrap();
    let (input, weight, frame, options) = (noise(&[2, 100]), noise(&[3, 2, 5]), noise(&[2048]), ConvOptions::new());
    criterion.bench_function("one_call/conv1d", |bencher| {
        bencher.iter(|| descant::conv1d(&input, &weight, None, &options).unwrap())
    });
    criterion.bench_function("one_call/rfft", |bencher| bencher.iter(|| descant::rfft(&frame, 1).unwrap()));

    let (signal, filter) = (noise(&[480_000]), noise(&[96_000]));
    let mut convolver = CpuConvolver::new(ConvolverSpec::new(&[filter.values()], 1).unwrap()).unwrap();
    let mut output = [0.0; 256];
    criterion.bench_function("convolver/blocks_of_256", |bencher| {
        bencher.iter(|| {
            signal.values().chunks(256).try_for_each(|block| convolver.process(&[block], &mut [&mut output])).unwrap()
        });
    });
}

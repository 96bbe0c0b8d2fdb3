//! FFT convolution in two and three dimensions: its results by each kernel, and the bytes that it moves.

mod common;

use common::{assert_close, context, poisoned, run_conv, submit, upload};
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, CpuConv, Padding, PaddingMode, Parameters};
use descant_core::tensor::TOLERANCE;
use descant_gpu::GpuTensor;
use descant_gpu::conv::{GpuConv, GpuFixedConv};
use pollster::block_on;

fn same() -> ConvOptions {
    ConvOptions::new().padding(Padding::Same).algorithm(Algorithm::Fft)
}

#[test]
fn every_pass_and_fixed_weights_match_direct_convolution() {
    let context = context();
    let problems: [(&[usize], &[usize], ConvOptions); 4] = [
        // The rows and columns of the product do not fill whole crews.
        (&[3, 6, 62, 20], &[10, 3, 15, 5], same().groups(2)),
        (&[2, 2, 13, 18, 9], &[3, 2, 5, 4, 3], same().padding_mode(PaddingMode::Reflect)),
        // The budget cuts the product into blocks.
        (&[5, 2, 30, 28], &[3, 2, 9, 7], same().scratch_bytes(30_000)),
        // The sums are too long to fuse.
        (&[1, 34, 12, 10], &[2, 34, 5, 3], same()),
    ];
    for (input, weight, options) in problems {
        let case = Case::new(ConvSpec::new(input, weight, &options).unwrap(), 1).unwrap();
        let direct = ConvSpec::new(input, weight, &options.algorithm(Algorithm::Direct).scratch_bytes(1 << 28));
        let want = case.run(&mut CpuConv::new(direct.unwrap()).unwrap()).unwrap();
        let error = run_conv(&context, &case, Algorithm::Fft).error(&want);
        assert!(error < TOLERANCE, "an error of {error} in {:?}", case.spec);

        let fixed = block_on(GpuFixedConv::new(&context, case.spec.clone(), case.values())).unwrap();
        let output = poisoned(&context, case.spec.output_shape());
        drop(submit(fixed.forward(&upload(&context, &case.input), &output)));
        assert_close(&output, &want.output, &case.spec);
    }
}

#[test]
fn large_kernels_move_a_small_multiple_of_the_least_bytes() {
    let context = context();
    let problems: [(&[usize], &[usize], f64); 7] = [
        (&[1, 1, 1024, 1024], &[1, 1, 63, 63], 3.42),
        (&[4, 8, 256, 256], &[8, 8, 15, 15], 3.49),
        (&[4, 8, 256, 256], &[8, 8, 31, 31], 3.94),
        (&[8, 64, 64, 64], &[64, 1, 31, 31], 5.75),
        (&[1, 1, 128, 128, 128], &[1, 1, 15, 15, 15], 7.57),
        (&[2, 4, 64, 64, 64], &[4, 4, 9, 9, 9], 7.56),
        (&[2, 4, 64, 64, 64], &[4, 4, 17, 17, 17], 16.5),
    ];
    for (input, weight, most) in problems {
        let spec = ConvSpec::new(input, weight, &same().groups(input[1] / weight[1])).unwrap();
        let shapes = [input, weight, spec.output_shape()];
        let least: usize = shapes.iter().map(|shape| 4 * shape.iter().product::<usize>()).sum();
        let [input, weight, output] = shapes.map(|shape| block_on(GpuTensor::empty(&context, shape)).unwrap());
        let conv = block_on(GpuConv::new(&context, spec)).unwrap();
        let work = block_on(conv.forward(&input, Parameters::new(&weight, None), &output)).unwrap();
        let ratio = work.traffic_bytes() / least as f64;
        assert!(ratio < most, "{ratio} times the least bytes for a weight of {:?}", weight.shape());
    }
}

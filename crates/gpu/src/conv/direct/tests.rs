//! The sizes of the dispatches, which only a real GPU would show to be wrong.

use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, Parameters};
use descant_core::harmonic::Harmonics;
use pollster::block_on;

use crate::conv::GpuConv;
use crate::{Context, ContextOptions, GpuTensor};

/// The workgroups and multiply-adds of each dispatch of the forward pass, the input gradient and the weight gradient.
fn dispatches(spec: ConvSpec) -> [Vec<(usize, f64)>; 3] {
    let context = block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap();
    let shapes = [spec.input_shape(), spec.weight_shape(), spec.weight_shape(), spec.output_shape()];
    let [input, weight, grad_weight, output] = shapes.map(|shape| block_on(GpuTensor::empty(&context, shape)).unwrap());
    let (mut conv, parameters) = (block_on(GpuConv::new(&context, spec)).unwrap(), Parameters::new(&weight, None));
    let works = [
        block_on(conv.forward(&input, parameters, &output)),
        block_on(conv.input_gradient(&output, parameters, &input)),
        block_on(conv.parameter_gradients(&input, &output, parameters, Parameters::new(&grad_weight, None))),
    ];
    works.map(|work| work.unwrap().dispatches.iter().map(|(dispatch, cost)| (dispatch.workgroups(), *cost)).collect())
}

#[test]
fn small_shapes_with_many_channels_fill_a_gpu() {
    let options = ConvOptions::new().padding(1);
    let ordinary = ConvSpec::new(&[8, 512, 7, 7], &[512, 512, 3, 3], &options).unwrap();
    let harmonic = ConvSpec::harmonic(&[16, 256, 16, 16], &[512, 256, 3, 3], Harmonics::linear(1), &options).unwrap();
    for spec in [ordinary.with_algorithm(Algorithm::Direct), ordinary, harmonic] {
        for pass in dispatches(spec.clone()) {
            let (workgroups, _) = pass.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            assert!(*workgroups >= 500, "{pass:?} for {spec:?}");
        }
    }
}

#[test]
fn no_dispatch_of_a_heavy_layer_nears_the_watchdog() {
    for algorithm in [Algorithm::Direct, Algorithm::Winograd, Algorithm::Fft] {
        let options = ConvOptions::new().padding(3).algorithm(algorithm);
        for pass in dispatches(ConvSpec::new(&[8, 512, 56, 56], &[512, 512, 7, 7], &options).unwrap()) {
            let most = pass.iter().map(|(_, cost)| *cost).fold(0.0, f64::max);
            assert!(most <= 1.6e10, "{most:e} multiply-adds by {algorithm:?}");
        }
    }
}

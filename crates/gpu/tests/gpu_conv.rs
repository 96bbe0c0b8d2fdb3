//! Convolution on a device at default limits, against the reference.

mod common;

use common::{assert_close, context, cramped_context, noise, poisoned, run_conv, submit, upload};
use descant_core::conv::check::{Case, Results};
use descant_core::conv::{
    Activation, Algorithm, ConvOptions, ConvSpec, CpuConv, Padding, PaddingMode, Parameters, reference,
};
use descant_core::harmonic::{self, CpuLower, Harmonics, LowerSpec, Scale};
use descant_core::tensor::{TOLERANCE, Tensor};
use descant_gpu::conv::{GpuConv, GpuFixedConv};
use descant_gpu::harmonic::GpuLower;
use descant_gpu::{Context, GpuError, GpuTensor};
use pollster::block_on;

fn algorithms(spec: &ConvSpec) -> Vec<Algorithm> {
    let winograd = CpuConv::new(spec.with_algorithm(Algorithm::Winograd)).ok().map(|_| Algorithm::Winograd);
    let lowered = spec.harmonics().map(|_| Algorithm::Lowered);
    [Algorithm::Direct, Algorithm::Fft].into_iter().chain(winograd).chain(lowered).collect()
}

fn check(context: &Context, case: &Case, algorithms: &[Algorithm], want: &Results) {
    for &algorithm in algorithms {
        let error = run_conv(context, case, algorithm).error(want);
        assert!(error < TOLERANCE, "an error of {error} by {algorithm:?} in {:?}", case.spec);
    }
}

fn check_all(context: &Context, case: &Case) {
    check(context, case, &algorithms(&case.spec), &case.reference());
}

fn on_cpu(case: &Case) -> Results {
    case.run(&mut CpuConv::new(case.spec.with_algorithm(Algorithm::Auto)).unwrap()).unwrap()
}

fn case(input: &[usize], weight: &[usize], options: &ConvOptions) -> Case {
    Case::new(ConvSpec::new(input, weight, options).unwrap(), 1).unwrap()
}

fn harmonic_case(input: &[usize], weight: &[usize], harmonics: Harmonics, options: &ConvOptions) -> Case {
    Case::new(ConvSpec::harmonic(input, weight, harmonics, options).unwrap(), 1).unwrap()
}

#[test]
fn every_algorithm_matches_the_reference_on_random_shapes() {
    // Each shape compiles several kernels. Set the variable for a longer search.
    let count = std::env::var("DESCANT_RANDOM_CASES").map_or(24, |count| count.parse().unwrap());
    let context = context();
    (0..count).for_each(|seed| check_all(&context, &Case::random(seed)));
}

#[test]
fn odd_sizes_and_wide_tiles() {
    let context = context();
    let padded = ConvOptions::new().padding(1);
    let cases = [[2, 3, 12, 8], [2, 3, 13, 9], [2, 3, 12, 9]].map(|input| case(&input, &[4, 3, 3, 3], &padded));
    for case in cases.into_iter().chain([case(&[1, 1, 1009], &[1, 1, 7], &ConvOptions::new())]) {
        for algorithm in algorithms(&case.spec) {
            assert!(run_conv(&context, &case, algorithm).error(&case.reference()) < 1e-5, "{algorithm:?}");
        }
    }
    check_all(&context, &case(&[1, 1, 1], &[1, 1, 2], &padded.padding_mode(PaddingMode::Circular)));
    check_all(&context, &case(&[2, 70, 5, 17], &[130, 70, 1, 3], &ConvOptions::new().padding(Padding::Same)));
}

#[test]
fn kernels_too_long_for_one_workgroup() {
    let context = context();
    for case in [
        case(&[2, 2, 9000], &[1, 2, 4500], &ConvOptions::new()),
        case(&[1, 1, 1500, 6], &[2, 1, 1100, 3], &ConvOptions::new()),
    ] {
        check(&context, &case, &[Algorithm::Fft], &on_cpu(&case));
    }
}

#[test]
fn operands_that_span_several_bindings() {
    let (context, padded) = (cramped_context(1 << 14), ConvOptions::new().padding(2));
    check_all(&context, &case(&[7, 2, 700], &[3, 2, 5], &padded));
    check_all(&context, &case(&[1, 1, 10_000], &[1, 1, 9], &padded.clone().padding_mode(PaddingMode::Reflect)));
    check_all(&context, &case(&[2, 40, 60], &[40, 40, 3], &padded));
    let mixed = Harmonics::mixed(Scale::Linear, 2);
    check_all(&context, &harmonic_case(&[2, 2, 20, 130], &[3, 2, 3, 3], mixed, &padded));
}

#[test]
fn a_small_budget_splits_the_work() {
    let options = ConvOptions::new().padding(8).scratch_bytes(30_000);
    check_all(&context(), &case(&[3, 20, 300], &[9, 20, 40], &options));
    check_all(&context(), &harmonic_case(&[4, 2, 9, 50], &[3, 2, 3, 3], Harmonics::log(2, 3.1), &options));
}

#[test]
fn fixed_weights_and_activations_give_the_plain_result() {
    let context = context();
    for (activation, groups) in [(Activation::Relu, 2), (Activation::LeakyRelu(0.1), 6)] {
        let case = case(&[2, 6, 300], &[6, 6 / groups, 5], &ConvOptions::new().groups(groups).activation(activation));
        for algorithm in algorithms(&case.spec) {
            let fixed =
                block_on(GpuFixedConv::new(&context, case.spec.with_algorithm(algorithm), case.values())).unwrap();
            let (input, output) = (upload(&context, &case.input), poisoned(&context, case.spec.output_shape()));
            let work = block_on(fixed.forward(&input, &output)).unwrap();
            drop(fixed);
            for seed in 0..2 {
                let values = noise(input.shape(), seed);
                block_on(input.write(values.values())).unwrap();
                block_on(work.submit()).unwrap();
                assert_close(
                    &output,
                    &reference::forward(&case.spec, values.values(), case.values()),
                    (algorithm, &case.spec),
                );
            }
        }
    }
}

#[test]
fn runs_repeat_exactly() {
    let (context, case) = (context(), case(&[2, 3, 12, 90], &[4, 3, 3, 3], &ConvOptions::new().padding(1)));
    assert!(
        algorithms(&case.spec)
            .into_iter()
            .all(|algorithm| run_conv(&context, &case, algorithm) == run_conv(&context, &case, algorithm))
    );
}

#[test]
fn many_channels_avoid_fft_and_stay_within_the_budget_if_forced() {
    let (context, case) = (context(), case(&[1, 64, 128, 128], &[64, 64, 3, 3], &ConvOptions::new()));
    assert_ne!(block_on(GpuConv::new(&context, case.spec.clone())).unwrap().algorithm(), Algorithm::Fft);
    let (parameters, output) =
        (case.parameters.as_ref().map(|tensor| upload(&context, tensor)), poisoned(&context, case.spec.output_shape()));
    let conv = block_on(GpuConv::new(&context, case.spec.with_algorithm(Algorithm::Fft))).unwrap();
    let work = submit(conv.forward(&upload(&context, &case.input), parameters.as_ref(), &output));
    assert!(work.scratch_bytes() <= case.spec.scratch_bytes());
    assert_close(&output, &on_cpu(&case).output, "the FFT");
}

#[test]
fn weight_gradients_of_every_team_shape_match_the_reference() {
    let context = context();
    for [inputs, outputs, taps] in [[64, 1, 3], [1, 20, 8], [70, 66, 1], [16, 32, 5], [5, 3, 11]] {
        let case = case(&[2, inputs, 150], &[outputs, inputs, taps], &ConvOptions::new().padding(taps / 2));
        check(&context, &case, &[Algorithm::Direct], &case.reference());
    }
}

#[test]
fn an_input_gradient_that_skips_the_rows_of_a_stride_matches_the_reference() {
    let (context, options) = (context(), ConvOptions::new().padding(1));
    check_all(&context, &case(&[4, 2, 11, 130], &[3, 2, 3, 3], &options.clone().stride([3, 1])));
    // Some rows are never read.
    check_all(&context, &case(&[4, 1, 5, 13, 250], &[2, 1, 3, 2, 2], &options.stride([2, 4, 2]).dilation([1, 2, 1])));
}

#[test]
fn taps_that_are_folded_into_few_channels_match_the_reference() {
    let options = || ConvOptions::new().padding(3);
    let check_direct = |context: &Context, case: Case| check(context, &case, &[Algorithm::Direct], &case.reference());
    let (roomy, cramped) = (context(), cramped_context(1 << 14));
    check_direct(&roomy, case(&[2, 3, 9, 70], &[20, 3, 2, 7], &options().stride(2)));
    check_direct(&roomy, case(&[1, 2, 900], &[16, 1, 150], &options().stride(11).groups(2)));
    // Here the input gradient has the few channels.
    check_direct(&roomy, case(&[2, 9, 90], &[2, 9, 5], &options().stride(2).dilation(3)));
    check_direct(&cramped, case(&[1, 2, 3000], &[8, 2, 4], &options().dilation(2).padding_mode(PaddingMode::Reflect)));
    check_direct(&roomy, harmonic_case(&[1, 2, 9, 40], &[9, 2, 3, 3], Harmonics::log(2, 3.1), &options().dilation(2)));
}

#[test]
fn aligned_rows_match_the_reference_at_every_offset() {
    let context = context();
    // The padding sets where a row's first quad starts, and whether the results are aligned too.
    for (taps, options) in [
        (3, ConvOptions::new().padding(1)),
        (5, ConvOptions::new().padding(2).stride(2)),
        (3, ConvOptions::new().padding(3).dilation(4)),
        (16, ConvOptions::new()),
    ] {
        let case = case(&[3, 3, 72], &[2, 3, taps], &options);
        check(&context, &case, &[Algorithm::Direct], &case.reference());
    }
}

#[test]
fn channels_that_are_split_into_parts_give_whole_and_repeatable_sums() {
    let context = context();
    let case = case(&[2, 200, 12], &[2, 200, 3], &ConvOptions::new().padding(1).activation(Activation::LeakyRelu(0.1)));
    let (input, output) = (upload(&context, &case.input), poisoned(&context, case.spec.output_shape()));
    let parameters = case.parameters.as_ref().map(|tensor| upload(&context, tensor));
    let conv = block_on(GpuConv::new(&context, case.spec.with_algorithm(Algorithm::Direct))).unwrap();
    let work = submit(conv.forward(&input, parameters.as_ref(), &output));
    assert!(work.scratch_bytes() >= 3 * 4 * 48, "the sums were not split");
    assert_close(&output, &reference::forward(&case.spec, case.input.values(), case.values()), "the parts");
    let first = common::download(&output);
    block_on(work.submit()).unwrap();
    assert_eq!(common::download(&output), first);
}

#[test]
fn everyday_shapes_spend_few_multiplies_on_padding() {
    let (context, direct) = (context(), || ConvOptions::new().algorithm(Algorithm::Direct));
    let layers: [(&[usize], &[usize], ConvOptions, f64); 9] = [
        (&[8, 256, 501], &[256, 1, 31], direct().groups(256).padding(15), 1.2),
        (&[4, 1, 160_000], &[256, 1, 400], direct().stride(160), 1.4),
        (&[8, 3, 224, 224], &[64, 3, 7, 7], direct().stride(2).padding(3), 1.7),
        (&[8, 512, 7, 7], &[512, 512, 3, 3], direct().padding(1), 1.4),
        (&[8, 64, 57, 57], &[128, 64, 3, 3], direct().stride(2).padding(1), 1.2),
        (&[8, 96, 56, 56], &[96, 1, 3, 3], direct().groups(96).padding(1), 1.2),
        (&[8, 96, 57, 57], &[96, 1, 3, 3], direct().groups(96).stride(2).padding(1), 2.3),
        (&[8, 128, 28, 28], &[128, 4, 3, 3], direct().groups(32).padding(1), 1.4),
        (&[4, 1, 128, 1024], &[192, 1, 16, 16], direct().stride(16), 2.1),
    ];
    for (input, weight, options, most) in layers {
        let spec = ConvSpec::new(input, weight, &options).unwrap();
        let plain = spec.output_shape().iter().chain(&weight[1..]).product::<usize>() as f64;
        let empty = |shape: &[usize]| block_on(GpuTensor::empty(&context, shape)).unwrap();
        let [input, weight, grad_weight, output] = [input, weight, weight, spec.output_shape()].map(empty);
        let (mut conv, parameters) = (block_on(GpuConv::new(&context, spec)).unwrap(), Parameters::new(&weight, None));
        let works = [
            block_on(conv.forward(&input, parameters, &output)),
            block_on(conv.input_gradient(&output, parameters, &input)),
            block_on(conv.parameter_gradients(&input, &output, parameters, Parameters::new(&grad_weight, None))),
        ];
        let ratios = works.map(|work| work.unwrap().multiplies() / plain);
        assert!(ratios.iter().all(|&ratio| ratio < most), "{ratios:?} for {:?}", input.shape());
    }
}

#[test]
fn long_work_goes_out_in_pieces_and_a_lost_device_is_a_typed_error() {
    let (context, case) =
        (context(), case(&[1, 1, 1_000_000], &[1, 1, 16_384], &ConvOptions::new().algorithm(Algorithm::Direct)));
    let (input, output) = (upload(&context, &case.input), poisoned(&context, case.spec.output_shape()));
    let weight = upload(&context, &case.parameters.weight);
    let conv = block_on(GpuConv::new(&context, case.spec.clone())).unwrap();
    let work = block_on(conv.forward(&input, Parameters::new(&weight, None), &output)).unwrap();
    assert!(work.dispatches() > 1 && work.multiplies() / (work.dispatches() as f64) < 1e10);

    context.device().destroy();
    let outcome = block_on(async { work.submit().await.and(output.download().await) });
    assert!(matches!(outcome, Err(GpuError::Lost(_))), "{:?}", outcome.err());
}

#[test]
fn sums_longer_than_one_dispatch_are_whole() {
    let case = case(&[1, 1, 80_000], &[1, 1, 79_990], &ConvOptions::new());
    let (context, want) = (context(), reference::forward(&case.spec, case.input.values(), case.values()));
    let (parameters, output) =
        (case.parameters.as_ref().map(|tensor| upload(&context, tensor)), poisoned(&context, &[11]));
    let conv = block_on(GpuConv::new(&context, case.spec.with_algorithm(Algorithm::Direct))).unwrap();
    drop(submit(conv.forward(&upload(&context, &case.input), parameters.as_ref(), &output)));
    assert_close(&output, &want, "79,990 taps");
}

#[test]
fn lowering_and_its_adjoint_match_the_reference() {
    let context = cramped_context(1 << 14);
    for harmonics in
        [Harmonics::linear(3), Harmonics::log(2, 4.5), Harmonics::mixed(Scale::Log { bins_per_octave: 2.7 }, 3)]
    {
        let spec = LowerSpec::new(&[2, 3, 37, 29], 4, harmonics).unwrap();
        let (plain, lowered, mix) = (
            noise(&spec.input_shape, 1),
            noise(&spec.output_shape, 2),
            harmonics.mix_len().map(|len| noise(&[len], 3)),
        );
        let (lower, on_device) =
            (block_on(GpuLower::new(&context, spec.clone())).unwrap(), mix.as_ref().map(|mix| upload(&context, mix)));
        let (output, grad_input, mix) = (
            poisoned(&context, &spec.output_shape),
            poisoned(&context, &spec.input_shape),
            mix.as_ref().map(Tensor::values),
        );
        drop(submit(lower.forward(&upload(&context, &plain), on_device.as_ref(), &output)));
        assert_close(&output, &harmonic::reference::lower(&spec, plain.values(), mix), &spec);
        drop(submit(lower.adjoint(&upload(&context, &lowered), on_device.as_ref(), &grad_input)));
        assert_close(&grad_input, &harmonic::reference::adjoint(&spec, lowered.values(), mix), &spec);
    }
}

#[test]
fn a_shifted_ramp_one_value_beyond_a_binding_is_right_to_its_end() {
    let (context, spec) = (context(), LowerSpec::new(&[1, 11, 1_016_801], 3, Harmonics::log(3, 1.0)).unwrap());
    let ramp = Tensor::new(&spec.input_shape, (1..=11 * 1_016_801).map(|value| value as f32).collect()).unwrap();
    let (mut want, output) = (vec![0.0; 33_554_433], block_on(GpuTensor::empty(&context, &spec.output_shape)).unwrap());
    CpuLower::new(spec.clone()).forward(ramp.values(), None, &mut want).unwrap();
    drop(submit(block_on(GpuLower::new(&context, spec)).unwrap().forward(&upload(&context, &ramp), None, &output)));
    assert_eq!(want.last(), ramp.values().last());
    assert_close(&output, &want, "the ramp");
}

#[test]
fn bad_operands_are_refused() {
    let (context, other) = (context(), context());
    let refusal = |result: Result<(), GpuError>| result.unwrap_err().to_string();
    for bad in [f32::NAN, f32::INFINITY] {
        let tensor = Tensor::new(&[3], vec![0.0, 0.0, bad]).unwrap();
        assert!(refusal(block_on(GpuTensor::upload(&context, &tensor)).map(drop)).contains("at index 2"));
    }
    let conv =
        block_on(GpuConv::new(&context, ConvSpec::new(&[1, 4], &[1, 1, 1], &ConvOptions::new()).unwrap())).unwrap();
    let (input, weight) = (poisoned(&context, &[1, 4]), poisoned(&context, &[1]));
    let into =
        |output: &GpuTensor| refusal(block_on(conv.forward(&input, Parameters::new(&weight, None), output)).map(drop));
    assert!(into(&input).contains("a buffer of its own"));
    assert!(into(&poisoned(&other, &[1, 4])).contains("context"));
    assert!(into(&poisoned(&context, &[5])).contains("output must be 4 values"));
    assert!(into(&poisoned(&context, &[4, 1])).contains("output must be of shape [1, 4]"));
}

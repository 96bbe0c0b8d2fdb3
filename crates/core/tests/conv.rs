//! Convolution on the CPU, against the reference.

mod common;

use common::{assert_close, noise, refused};
use descant_core::conv::check::Case;
use descant_core::conv::{
    Activation, Algorithm, ConvOptions, ConvSpec, CpuConv, CpuFixedConv, Padding, PaddingMode, Parameters, reference,
};
use descant_core::harmonic::{self, CpuLower, Harmonics, LowerSpec, Scale};
use descant_core::tensor::TOLERANCE;

const MODES: [PaddingMode; 4] =
    [PaddingMode::Zeros, PaddingMode::Reflect, PaddingMode::Replicate, PaddingMode::Circular];

/// A plan for each algorithm that applies.
fn plans(spec: &ConvSpec) -> Vec<CpuConv> {
    let plan = |algorithm| match CpuConv::new(spec.with_algorithm(algorithm)) {
        Ok(conv) => Some(conv),
        refusal => {
            assert!(
                matches!(algorithm, Algorithm::Winograd | Algorithm::Lowered),
                "{algorithm:?}: {}",
                refusal.err().unwrap()
            );
            assert_eq!(refused(refusal), "algorithm");
            None
        }
    };
    Algorithm::ALL.into_iter().filter_map(plan).collect()
}

fn check(case: &Case) {
    let want = case.reference();
    for mut conv in plans(&case.spec) {
        let error = case.run(&mut conv).unwrap().error(&want);
        assert!(error < TOLERANCE, "an error of {error} by {:?} in {:?}", conv.algorithm(), conv.spec());
        assert!(conv.scratch_bytes() <= case.spec.scratch_bytes());
    }
}

fn case(input: &[usize], weight: &[usize], options: &ConvOptions) -> Case {
    Case::new(ConvSpec::new(input, weight, options).unwrap(), 1).unwrap()
}

#[test]
fn every_algorithm_matches_the_reference_on_random_shapes() {
    (0..400).for_each(|seed| check(&Case::random(seed)));
}

#[test]
fn sizes_beyond_one_block_or_panel() {
    let same = ConvOptions::new().padding(Padding::Same);
    check(&case(&[1, 3, 40], &[300, 3, 3], &same));
    check(&case(&[2, 300, 3, 9], &[5, 300, 3, 3], &same));
    check(&case(&[1, 1, 3000], &[2, 1, 1025], &same));
    check(&case(&[5, 1, 60_000], &[1, 1, 9], &same));
    check(&case(&[1, 2, 5000], &[3, 2, 3], &ConvOptions::new().padding(Padding::Causal).dilation(1024)));
    check(&case(&[2, 1, 9000], &[5, 1, 256], &ConvOptions::new().stride(100)));
    check(&case(&[2, 2, 300, 1], &[3, 2, 5, 1], &same));
    check(&case(&[2, 9, 4, 5, 6], &[3, 9, 1, 1, 1], &same));
}

#[test]
fn odd_and_prime_sizes_agree_within_1e_5() {
    let cases = [[2, 3, 12, 8], [2, 3, 13, 9], [2, 3, 12, 9]]
        .map(|input| case(&input, &[4, 3, 3, 3], &ConvOptions::new().padding(1)));
    for case in cases.into_iter().chain([case(&[1, 1, 1009], &[1, 1, 7], &ConvOptions::new())]) {
        assert!(plans(&case.spec).iter_mut().all(|conv| case.run(conv).unwrap().error(&case.reference()) < 1e-5));
    }
}

#[test]
fn a_kernel_longer_than_the_signal() {
    for mode in MODES {
        let options = ConvOptions::new().padding_mode(mode);
        assert_eq!(refused(ConvSpec::new(&[1, 1], &[1, 1, 2], &options)), "the kernel");
        let run = |input: &[f32], weight: &[f32], options: &ConvOptions, want: &[f32]| {
            for mut conv in plans(&ConvSpec::new(&[1, input.len()], &[1, 1, weight.len()], options).unwrap()) {
                let mut output = vec![f32::NAN; want.len()];
                conv.forward(input, Parameters::new(weight, None), &mut output).unwrap();
                assert!(output.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-6), "{output:?} in {mode:?}");
            }
        };
        run(&[1.0, -1.0], &[1.0], &options, &[1.0, -1.0]);
        match mode {
            PaddingMode::Zeros => run(&[1.0], &[1.0, -1.0], &options.padding(1), &[-1.0, 1.0]),
            PaddingMode::Reflect => {
                assert_eq!(refused(ConvSpec::new(&[1, 1], &[1, 1, 2], &options.padding(1))), "padding")
            }
            _ => run(&[1.0], &[1.0, -1.0], &options.padding(1), &[0.0, 0.0]),
        }
    }
}

#[test]
fn every_output_that_depends_on_a_bad_sample_is_not_finite() {
    for (taps, bad) in [(3, f32::NAN), (200, f32::NAN), (3, f32::INFINITY), (200, f32::INFINITY)] {
        let mut case = case(&[1, 1, 1000], &[1, 1, taps], &ConvOptions::new());
        case.input.values_mut()[100] = bad;
        for mut conv in plans(&case.spec) {
            let output = case.run(&mut conv).unwrap().output;
            let spoilt = 101usize.saturating_sub(taps)..=100;
            assert!(output[spoilt.clone()].iter().all(|value| !value.is_finite()), "{:?}", conv.algorithm());
            if conv.algorithm() == Algorithm::Direct {
                assert_eq!(output.iter().filter(|value| !value.is_finite()).count(), spoilt.count());
            }
            // Nothing of it stays in the plan.
            let clean = Case::new(case.spec.clone(), 2).unwrap();
            assert!(clean.run(&mut conv).unwrap().error(&clean.reference()) < TOLERANCE);
        }
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let case = case(&[3, 8, 40, 90], &[12, 8, 3, 5], &ConvOptions::new().padding(2));
    for mut conv in plans(&case.spec) {
        let [serial, parallel] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| case.run(&mut conv).unwrap())
        });
        assert!(serial == parallel, "{:?}", conv.algorithm());
    }
}

#[test]
fn fixed_weights_and_activations_give_the_plain_result() {
    for (activation, harmonic) in
        [(Activation::Relu, false), (Activation::LeakyRelu(0.1), true), (Activation::Identity, false)]
    {
        let (options, input, weight) =
            (ConvOptions::new().padding(2).groups(2).activation(activation), [2, 6, 9, 200], [10, 3, 3, 5]);
        let spec = if harmonic {
            ConvSpec::harmonic(&input, &weight, Harmonics::log(2, 3.3), &options)
        } else {
            ConvSpec::new(&input, &weight, &options)
        };
        let case = Case::new(spec.unwrap(), 3).unwrap();
        for conv in plans(&case.spec) {
            let mut fixed = CpuFixedConv::new(conv.spec().clone(), case.values()).unwrap();
            for seed in 0..2 {
                let (input, mut output) = (noise(&input, seed), case.poisoned().output);
                fixed.forward(&input, &mut output).unwrap();
                assert_close(&output, &reference::forward(&case.spec, &input, case.values()), conv.spec());
                assert_eq!(output.iter().any(|&value| value < 0.0), activation != Activation::Relu);
            }
        }
    }
}

#[test]
fn a_small_budget_splits_the_work_or_names_what_is_needed() {
    for (bytes, mode) in [(40_000, PaddingMode::Zeros), (150_000, PaddingMode::Reflect)] {
        let options = ConvOptions::new().padding(8).padding_mode(mode).algorithm(Algorithm::Fft).scratch_bytes(bytes);
        let case = case(&[4, 20, 700], &[9, 20, 40], &options);
        let mut conv = CpuConv::new(case.spec.clone()).unwrap();
        assert!(case.run(&mut conv).unwrap().error(&case.reference()) < TOLERANCE);
        assert!(conv.scratch_bytes() <= bytes);
    }
    let tight = case(&[2, 8, 40, 40], &[8, 8, 5, 5], &ConvOptions::new().scratch_bytes(20_000));
    assert!(tight.run(&mut CpuConv::new(tight.spec.clone()).unwrap()).unwrap().error(&tight.reference()) < TOLERANCE);
    for algorithm in [Algorithm::Auto, Algorithm::Direct, Algorithm::Fft] {
        let spec =
            ConvSpec::new(&[1, 1, 9000], &[1, 1, 4000], &ConvOptions::new().algorithm(algorithm).scratch_bytes(100));
        assert_eq!(refused(CpuConv::new(spec.unwrap())), "scratch_bytes");
    }
}

#[test]
fn many_channels_avoid_fft_and_stay_within_the_budget_if_forced() {
    let case = case(&[1, 64, 128, 128], &[64, 64, 3, 3], &ConvOptions::new().scratch_bytes(32 << 20));
    let [mut auto, mut fft] =
        [Algorithm::Auto, Algorithm::Fft].map(|algorithm| CpuConv::new(case.spec.with_algorithm(algorithm)).unwrap());
    assert_ne!(auto.algorithm(), Algorithm::Fft);
    assert!(case.run(&mut fft).unwrap().error(&case.run(&mut auto).unwrap()) < TOLERANCE);
    assert!(fft.scratch_bytes() <= 32 << 20);
}

#[test]
fn lowering_and_its_adjoint_match_the_reference() {
    let log = Scale::Log { bins_per_octave: 2.7 };
    for harmonics in [
        Harmonics::linear(1),
        Harmonics::linear(3),
        Harmonics::log(2, 4.5),
        Harmonics::mixed(log, 3),
        Harmonics::log(1, 1e300),
    ] {
        let spec = LowerSpec::new(&[2, 3, 37, 19], 5, harmonics).unwrap();
        let (plain, lowered, mix) = (
            noise(&spec.input_shape, 1),
            noise(&spec.output_shape, 2),
            harmonics.mix_len().map(|len| noise(&[len], 3)),
        );
        let (lower, mix) = (CpuLower::new(spec.clone()), mix.as_deref());
        let got = common::run_poisoned(&spec.output_shape, |output| lower.forward(&plain, mix, output));
        assert_close(&got, &harmonic::reference::lower(&spec, &plain, mix), &spec);
        let got = common::run_poisoned(&spec.input_shape, |output| lower.adjoint(&lowered, mix, output));
        assert_close(&got, &harmonic::reference::adjoint(&spec, &lowered, mix), &spec);
    }
}

#[test]
fn wrong_shapes_and_options_are_named() {
    let (plain, huge) = (ConvOptions::new, usize::MAX);
    let table: [(&[usize], &[usize], ConvOptions, &str); 17] = [
        (&[1, 2, 8], &[3, 2], plain(), "weight"),
        (&[1, 2, 8], &[3, 1, 3], plain(), "weight"),
        (&[1, 2, 8], &[3, 2, 0], plain(), "weight"),
        (&[1, 2, 8, 8], &[3, 2, 3], plain(), "input"),
        (&[0, 2, 8], &[3, 2, 3], plain(), "input"),
        (&[huge, 2, 8], &[3, 2, 3], plain(), "input"),
        (&[1 << 20, 1, 1 << 10], &[4, 1, 1], plain(), "output"),
        (&[1, 2, 8], &[3, 1, 3], plain().groups(2), "groups"),
        (&[1, 2, 8], &[3, 2, 3], plain().groups(0), "groups"),
        (&[1, 2, 8], &[3, 2, 3], plain().stride(0), "stride"),
        (&[1, 2, 8], &[3, 2, 3], plain().stride([1, 1]), "stride"),
        (&[1, 2, 8], &[3, 2, 3], plain().stride(2).padding(Padding::Same), "stride"),
        (&[1, 2, 8], &[3, 2, 3], plain().dilation(huge), "dilation"),
        (&[1, 2, 8], &[3, 2, 3], plain().dilation(4), "the kernel"),
        (&[1, 2, 8], &[3, 2, 3], plain().padding(huge), "padding"),
        (&[1, 2, 8], &[3, 2, 3], plain().padding(8).padding_mode(PaddingMode::Reflect), "padding"),
        (&[1, 2, 8], &[3, 2, 3], plain().padding(9).padding_mode(PaddingMode::Circular), "padding"),
    ];
    for (input, weight, options, name) in table {
        assert_eq!(refused(ConvSpec::new(input, weight, &options)), name, "{input:?} {weight:?} {options:?}");
    }
    for (harmonics, name) in [
        (Harmonics::linear(0), "anchor"),
        (Harmonics::log(1, f64::NAN), "bins_per_octave"),
        (Harmonics::log(1, f64::INFINITY), "bins_per_octave"),
        (Harmonics::log(1, 0.0), "bins_per_octave"),
        (Harmonics::mixed(Scale::Linear, 0), "the number of anchors"),
    ] {
        assert_eq!(refused(ConvSpec::harmonic(&[1, 2, 8, 8], &[3, 2, 3, 3], harmonics, &plain())), name);
        assert_eq!(refused(LowerSpec::new(&[1, 2, 8, 8], 3, harmonics)), name);
    }

    let mut conv =
        CpuConv::new(ConvSpec::new(&[1, 4], &[1, 1, 2], &plain().activation(Activation::Relu)).unwrap()).unwrap();
    let good = Parameters::new(&[0.0; 2][..], None);
    assert_eq!(refused(conv.forward(&[0.0; 5], good, &mut [0.0; 3])), "input");
    assert_eq!(refused(conv.forward(&[0.0; 4], good, &mut [0.0; 4])), "output");
    assert_eq!(refused(conv.forward(&[0.0; 4], Parameters { bias: Some(&[0.0; 2]), ..good }, &mut [0.0; 3])), "bias");
    assert_eq!(refused(conv.forward(&[0.0; 4], Parameters { mix: Some(&[0.0]), ..good }, &mut [0.0; 3])), "mix");
    assert_eq!(refused(conv.input_gradient(&[0.0; 3], good, &mut [0.0; 4])), "activation");
}

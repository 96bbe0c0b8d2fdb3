//! A batch item's results on the CPU are the same to the bit whatever the other items hold.

mod common;

use common::noise;
use descant_core::Result;
use descant_core::conv::check::{Case, assert_items_apart};
use descant_core::conv::{Algorithm, CpuConv, CpuFixedConv};
use descant_core::convolver::{ConvolverSpec, CpuConvolver};
use descant_core::fft::{CpuFft, FftKind, FftSpec};
use descant_core::stft::{
    CpuIstft, CpuSpectrogram, CpuStft, IstftSpec, SpectrogramOptions, SpectrogramSpec, StftOptions, StftSpec,
};

/// `run` fills an output from an input. Both have these shapes, with the batch first.
#[track_caller]
fn check(
    [input, output]: [&[usize]; 2],
    mut run: impl FnMut(&[f32], &mut [f32]) -> Result<()>,
    case: impl std::fmt::Debug,
) {
    let run = |input: &[f32]| {
        let mut results = vec![f32::NAN; output.iter().product()];
        run(input, &mut results).unwrap();
        results
    };
    assert_items_apart(input[0], &noise(input, 1), run, case);
}

#[test]
fn convolutions_and_their_input_gradients_by_every_algorithm() {
    let random = (0..150).map(Case::random).filter(|case| case.spec.input_shape()[0] > 1);
    let mut checked = Vec::new();
    for case in Case::batches().unwrap().into_iter().chain(random) {
        let (input, output) = (case.spec.input_shape(), case.spec.output_shape());
        for spec in Algorithm::ALL.map(|algorithm| case.spec.with_algorithm(algorithm)) {
            let Ok(mut conv) = CpuConv::new(spec.clone()) else { continue };
            let mut fixed = CpuFixedConv::new(spec.clone(), case.values()).unwrap();
            check([input, output], |input, output| conv.forward(input, case.values(), output), &spec);
            check([input, output], |input, output| fixed.forward(input, output), &spec);
            check([output, input], |output, input| conv.input_gradient(output, case.values(), input), &spec);
            checked.push(conv.algorithm());
        }
    }
    assert!(Algorithm::ALL.iter().all(|algorithm| *algorithm == Algorithm::Auto || checked.contains(algorithm)));
}

#[test]
fn transforms_of_every_kind() {
    // With 20 lines, short transforms share vectors.
    for (shape, ndim) in [(&[20, 15][..], 1), (&[20, 30], 1), (&[3, 256], 1), (&[4, 101], 1), (&[3, 6, 5], 2)] {
        let (&len, leading) = shape.split_last().unwrap();
        let (complex, half) = ([shape, &[2]].concat(), [leading, &[len / 2 + 1, 2]].concat());
        let kinds = [FftKind::Fft, FftKind::Ifft, FftKind::Rfft, FftKind::Irfft { len }];
        for (kind, shape) in kinds.into_iter().zip([&complex[..], &complex, shape, &half]) {
            let spec = FftSpec::new(kind, shape, ndim).unwrap();
            let mut fft = CpuFft::new(spec.clone()).unwrap();
            check([shape, spec.output_shape()], |input, output| fft.run(input, output), &spec);
        }
    }
}

#[test]
fn short_time_transforms_and_spectrograms() {
    let shape = [3, 2100];
    for options in [256, 400, 45].map(StftOptions::new) {
        let spec = StftSpec::new(&shape, options).unwrap();
        let mut stft = CpuStft::new(spec.clone()).unwrap();
        check([&shape, spec.output_shape()], |input, output| stft.run(input, output), options);

        let mut istft = CpuIstft::new(IstftSpec::new(spec.output_shape(), options, Some(shape[1])).unwrap()).unwrap();
        check([spec.output_shape(), &shape], |input, output| istft.run(input, output), options);

        let spec = SpectrogramSpec::new(&shape, SpectrogramOptions::new(options.n_fft)).unwrap();
        let mut spectrogram = CpuSpectrogram::new(spec.clone()).unwrap();
        check([&shape, spec.output_shape()], |input, output| spectrogram.run(input, output), options);
    }
}

#[test]
fn the_channels_of_a_convolver() {
    let mut convolver = CpuConvolver::new(ConvolverSpec::new(&[&noise(&[3000], 2)], 2).unwrap()).unwrap();
    let process = |input: &[f32], output: &mut [f32]| {
        convolver.reset();
        let (left, right) = output.split_at_mut(5000);
        convolver.process(&[&input[..5000], &input[5000..]], &mut [left, right])
    };
    check([&[2, 5000]; 2], process, "the convolver");
}

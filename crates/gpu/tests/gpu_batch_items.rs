//! A batch item's results on a device are the same to the bit whatever the other items hold.

mod common;

use common::{context, download, noise, poisoned, upload};
use descant_core::conv::check::{Case, assert_items_apart};
use descant_core::conv::{Algorithm, CpuConv};
use descant_core::convolver::ConvolverSpec;
use descant_core::fft::{FftKind, FftSpec};
use descant_core::stft::{IstftSpec, SpectrogramOptions, SpectrogramSpec, StftOptions, StftSpec};
use descant_gpu::conv::GpuConv;
use descant_gpu::convolver::GpuConvolver;
use descant_gpu::fft::{GpuFft, GpuIstft, GpuSpectrogram, GpuStft};
use descant_gpu::{Context, GpuTensor, Result, Work};
use pollster::block_on;

/// `bind` joins an input to an output. Both have these shapes, with the batch first.
#[track_caller]
fn check(
    context: &Context,
    [input, output]: [&[usize]; 2],
    bind: impl AsyncFnOnce(&GpuTensor, &GpuTensor) -> Result<Work>,
    case: impl std::fmt::Debug,
) {
    // An upload refuses NaN and infinity, but a caller's own buffer can hold them.
    let values = noise(input, 1).into_values();
    let buffer = context.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size_of_val(&values[..]) as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let output = poisoned(context, output);
    let work = block_on(bind(&GpuTensor::from_buffer(context, input, &buffer).unwrap(), &output)).unwrap();
    let run = |values: &[f32]| {
        context.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        block_on(work.submit()).unwrap();
        download(&output)
    };
    assert_items_apart(input[0], &values, run, case);
}

fn check_convolutions(algorithm: Algorithm) {
    let context = context();
    let mut cases = Case::batches().unwrap();
    cases.retain(|case| CpuConv::new(case.spec.with_algorithm(algorithm)).is_ok());
    assert!(!cases.is_empty());
    for case in cases {
        let spec = case.spec.with_algorithm(algorithm);
        let (input, output) = (spec.input_shape(), spec.output_shape());
        let mut conv = block_on(GpuConv::new(&context, spec.clone())).unwrap();
        let uploaded = case.parameters.as_ref().map(|tensor| upload(&context, tensor));
        let parameters = uploaded.as_ref();
        check(&context, [input, output], async |input, output| conv.forward(input, parameters, output).await, &spec);
        check(&context, [output, input], async |from, to| conv.input_gradient(from, parameters, to).await, &spec);
    }
}

#[test]
fn convolutions_by_fft() {
    check_convolutions(Algorithm::Fft);
}

#[test]
fn direct_convolutions() {
    [Algorithm::Direct, Algorithm::Lowered].into_iter().for_each(check_convolutions);
}

#[test]
fn convolutions_by_winograd() {
    check_convolutions(Algorithm::Winograd);
}

#[test]
fn real_transforms() {
    let context = context();
    for (len, bins) in [(64, 33), (45, 23), (22, 12)] {
        for (kind, shape) in [(FftKind::Rfft, &[5, len][..]), (FftKind::Irfft { len }, &[5, bins, 2])] {
            let spec = FftSpec::new(kind, shape, 1).unwrap();
            let fft = block_on(GpuFft::new(&context, spec.clone())).unwrap();
            check(&context, [shape, spec.output_shape()], async |input, output| fft.bind(input, output).await, &spec);
        }
    }
}

#[test]
fn short_time_transforms_and_spectrograms() {
    let (context, shape, options) = (context(), [3, 1100], StftOptions::new(400));
    let spec = StftSpec::new(&shape, options).unwrap();
    let stft = block_on(GpuStft::new(&context, spec.clone())).unwrap();
    check(&context, [&shape, spec.output_shape()], async |input, output| stft.bind(input, output).await, "stft");

    let inverse = IstftSpec::new(spec.output_shape(), options, Some(shape[1])).unwrap();
    let istft = block_on(GpuIstft::new(&context, inverse)).unwrap();
    check(&context, [spec.output_shape(), &shape], async |input, output| istft.bind(input, output).await, "istft");

    let spec = SpectrogramSpec::new(&shape, SpectrogramOptions::new(options.n_fft)).unwrap();
    let spectrogram = block_on(GpuSpectrogram::new(&context, spec.clone())).unwrap();
    let bind = async |input: &GpuTensor, output: &GpuTensor| spectrogram.bind(input, output).await;
    check(&context, [&shape, spec.output_shape()], bind, "spectrogram");
}

/// The convolver takes no buffer from its caller, so its channels can only be loud.
#[test]
fn the_channels_of_a_convolver() {
    let spec = ConvolverSpec::new(&[noise(&[200], 1).values()], 2).unwrap();
    let mut convolver = block_on(GpuConvolver::new(&context(), spec)).unwrap();
    let left = noise(&[900], 2).into_values();
    let [beside_silence, beside_noise] = [0.0, 1e6].map(|gain| {
        let right: Vec<f32> = left.iter().rev().map(|sample| gain * sample).collect();
        let mut output = vec![0.0; left.len()];
        block_on(convolver.reset()).unwrap();
        block_on(convolver.process(&[&left, &right], &mut [&mut output, &mut vec![0.0; left.len()]])).unwrap();
        output
    });
    assert_eq!(beside_silence, beside_noise);
}

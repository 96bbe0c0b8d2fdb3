//! Transforms and the streaming convolver on a device at default limits, against the references.

mod common;

use common::{assert_close, context, cramped_context, noise, poisoned, submit, upload};
use descant_core::convolver::{self, ConvolverSpec};
use descant_core::fft::{self, CpuFft, FftKind, FftSpec};
use descant_core::stft::{
    self, FrequencyAxis, IstftSpec, Power, SpectrogramOptions, SpectrogramSpec, StftOptions, StftSpec,
};
use descant_core::tensor::{TOLERANCE, relative_error};
use descant_gpu::convolver::GpuConvolver;
use descant_gpu::fft::{GpuFft, GpuIstft, GpuSpectrogram, GpuStft};
use descant_gpu::{Context, GpuTensor};
use pollster::block_on;

/// Every kind of transform of a signal of `shape`.
fn check(context: &Context, shape: &[usize], ndim: usize) {
    let (len, leading) = shape.split_last().unwrap();
    let (complex, half) = ([shape, &[2]].concat(), [leading, &[len / 2 + 1, 2]].concat());
    for (kind, shape) in [
        (FftKind::Fft, &complex[..]),
        (FftKind::Ifft, &complex),
        (FftKind::Rfft, shape),
        (FftKind::Irfft { len: *len }, &half),
    ] {
        let (spec, input) = (FftSpec::new(kind, shape, ndim).unwrap(), noise(shape, 1));
        let mut want = vec![0.0; spec.output_shape().iter().product()];
        match spec.lengths().iter().all(|&len| len < 300) {
            true => want = fft::reference::fft(&spec, input.values()),
            false => CpuFft::new(spec.clone()).unwrap().run(input.values(), &mut want).unwrap(),
        }
        let output = poisoned(context, spec.output_shape());
        drop(submit(block_on(GpuFft::new(context, spec.clone())).unwrap().bind(&upload(context, &input), &output)));
        assert_close(&output, &want, &spec);
    }
}

#[test]
fn short_lengths_and_primes() {
    let context = context();
    [1, 2, 3, 4, 16, 32, 101, 1024].into_iter().for_each(|len| check(&context, &[70, len], 1));
}

#[test]
fn lengths_with_factors_of_3_5_and_7() {
    let context = context();
    [6, 35, 270, 400, 441, 3969].into_iter().for_each(|len| check(&context, &[13, len], 1));
    check(&context, &[2, 44_100], 1);
    check(&context, &[1050, 30], 2);
}

/// Bluestein's algorithm would take two passes or more, each over at least twice the points.
#[test]
fn such_lengths_take_as_few_trips_through_memory_as_powers_of_two() {
    let context = context();
    let empty = |shape: &[usize]| block_on(GpuTensor::empty(&context, shape)).unwrap();
    for (len, trips) in [(400, 1), (441, 1), (3969, 1), (44_100, 2), (48_000, 2)] {
        let fft = block_on(GpuFft::new(&context, FftSpec::new(FftKind::Fft, &[len, 2], 1).unwrap())).unwrap();
        let work = block_on(fft.bind(&empty(&[len, 2]), &empty(&[len, 2]))).unwrap();
        assert_eq!((work.dispatches(), work.traffic_bytes()), (trips, (trips * 16 * len) as f64), "{len} points");
    }
    for n_fft in [400, 441] {
        let spec = StftSpec::new(&[16_000], StftOptions::new(n_fft)).unwrap();
        let stft = block_on(GpuStft::new(&context, spec.clone())).unwrap();
        let work = block_on(stft.bind(&empty(spec.input_shape()), &empty(spec.output_shape()))).unwrap();
        assert_eq!((work.dispatches(), work.scratch_bytes()), (1, 0), "frames of {n_fft}");
    }
}

#[test]
fn lengths_of_several_passes() {
    let context = context();
    [8192, 5003, 1 << 21].into_iter().for_each(|len| check(&context, &[if len > 9000 { 1 } else { 3 }, len], 1));
}

#[test]
fn two_and_three_axes() {
    let context = context();
    check(&context, &[2, 12, 17], 2);
    check(&context, &[2048, 4], 2);
    check(&context, &[2, 4, 9, 16], 3);
}

#[test]
fn tensors_that_span_several_bindings() {
    let context = cramped_context(1 << 16);
    check(&context, &[700, 32], 1);
    check(&context, &[300, 101], 2);
}

#[test]
fn short_time_transforms_and_spectrograms() {
    let context = cramped_context(1 << 16);
    let odd = StftOptions { n_fft: 101, hop_length: 17, win_length: 80, center: true };
    for (shape, options) in [
        (&[2, 9000][..], StftOptions::new(256)),
        (&[900], odd),
        (&[2, 1700], StftOptions::new(400)),
        (&[1500], StftOptions::new(441)),
        (&[3, 700], StftOptions { center: false, ..StftOptions::new(256) }),
    ] {
        let (spec, signal) = (StftSpec::new(shape, options).unwrap(), noise(shape, 1));
        let (input, output) = (upload(&context, &signal), poisoned(&context, spec.output_shape()));
        drop(submit(block_on(GpuStft::new(&context, spec.clone())).unwrap().bind(&input, &output)));
        assert_close(&output, &stft::reference::stft(&spec, signal.values()), options);

        if options.center {
            let (inverse, restored) = (
                IstftSpec::new(spec.output_shape(), options, Some(spec.signal_len())).unwrap(),
                poisoned(&context, shape),
            );
            drop(submit(block_on(GpuIstft::new(&context, inverse)).unwrap().bind(&output, &restored)));
            assert_close(&restored, signal.values(), options);
        }
        let log = FrequencyAxis::Log { min_hz: 100.0, bins_per_octave: 6.0, bins: 30, sample_rate: 8000 };
        for (axis, power) in [(FrequencyAxis::Linear, Power::Squared), (log, Power::Magnitude)] {
            let spec = SpectrogramSpec::new(shape, SpectrogramOptions { stft: options, axis, power }).unwrap();
            let output = poisoned(&context, spec.output_shape());
            drop(submit(block_on(GpuSpectrogram::new(&context, spec.clone())).unwrap().bind(&input, &output)));
            assert_close(&output, &stft::reference::spectrogram(&spec, signal.values()), spec.options());
        }
    }
}

#[test]
fn the_convolver_streams_blocks_of_any_size() {
    let (context, mut random) = (context(), fastrand::Rng::with_seed(1));
    for (taps, filters, channels) in [(1, 1, 1), (200, 2, 2), (5000, 1, 2)] {
        let filters: Vec<_> = (0..filters).map(|seed| noise(&[taps], seed).into_values()).collect();
        let spec = ConvolverSpec::new(&filters.iter().map(Vec::as_slice).collect::<Vec<_>>(), channels).unwrap();
        let mut convolver = block_on(GpuConvolver::new(&context, spec.clone())).unwrap();
        let signals: Vec<_> = (0..channels).map(|seed| noise(&[20_000], 9 + seed as u64).into_values()).collect();
        block_on(convolver.process(
            &vec![&signals[0][..999]; channels],
            &mut vec![vec![0.0; 999]; channels].iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>(),
        ))
        .unwrap();
        block_on(convolver.reset()).unwrap();

        let padded: Vec<_> = signals.iter().map(|signal| [signal, &vec![0.0; spec.tail_len()][..]].concat()).collect();
        let (mut outputs, mut done) = (vec![vec![f32::NAN; padded[0].len()]; channels], 0);
        while done < padded[0].len() {
            let part = done..padded[0].len().min(done + [0, 1, 100, 256, 3000, 9000][random.usize(..6)]);
            let inputs: Vec<_> = padded.iter().map(|signal| &signal[part.clone()]).collect();
            block_on(
                convolver.process(
                    &inputs,
                    &mut outputs.iter_mut().map(|output| &mut output[part.clone()]).collect::<Vec<_>>(),
                ),
            )
            .unwrap();
            done = part.end;
        }
        for (channel, output) in outputs.iter().enumerate() {
            let want = convolver::reference::convolve(&signals[channel], &filters[spec.filter_of(channel)]);
            assert!(relative_error(output, &want) < TOLERANCE, "{taps} taps, channel {channel}");
        }
    }
}

//! The short-time Fourier transform, its inverse and spectrograms.

mod common;

use common::{assert_close, noise, refused, run_poisoned};
use descant_core::stft::*;

fn stft(spec: &StftSpec, input: &[f32]) -> Vec<f32> {
    let mut stft = CpuStft::new(spec.clone()).unwrap();
    run_poisoned(spec.output_shape(), |output| stft.run(input, output))
}

fn istft(spec: &IstftSpec, input: &[f32]) -> Vec<f32> {
    let mut istft = CpuIstft::new(spec.clone()).unwrap();
    run_poisoned(spec.output_shape(), |output| istft.run(input, output))
}

fn log_axis(min_hz: f64, bins_per_octave: f64, bins: usize) -> FrequencyAxis {
    FrequencyAxis::Log { min_hz, bins_per_octave, bins, sample_rate: 8000 }
}

/// Random small cases, then ones that take several strips of frames and of signals.
fn cases() -> Vec<(Vec<usize>, StftOptions)> {
    let mut random = fastrand::Rng::with_seed(1);
    let small = (0..40).map(|_| {
        let n_fft = random.usize(2..150);
        let (hop_length, win_length) = (random.usize(1..2 * n_fft), random.usize(2..=n_fft));
        let center = random.bool();
        let len = if center { n_fft / 2 + 1 } else { n_fft } + random.usize(0..2) * random.usize(0..900);
        let shape = if random.bool() { vec![len] } else { vec![random.usize(1..4), len] };
        (shape, StftOptions { n_fft, hop_length, win_length, center })
    });
    let dense = StftOptions { hop_length: 1, ..StftOptions::new(16) };
    small.chain([(vec![2, 31_000], dense), (vec![5, 12_000], dense)]).collect()
}

#[test]
fn stft_and_spectrograms_match_their_references() {
    for (index, (shape, options)) in cases().into_iter().enumerate() {
        let (input, spec) = (noise(&shape, 2), StftSpec::new(&shape, options).unwrap());
        assert_close(&stft(&spec, &input), &reference::stft(&spec, &input), (&shape, options));

        let axis = [FrequencyAxis::Linear, log_axis(62.5, 7.0, 43)][index % 2];
        let options =
            SpectrogramOptions { stft: options, axis, power: [Power::Magnitude, Power::Squared][index / 2 % 2] };
        let spec = SpectrogramSpec::new(&shape, options).unwrap();
        let mut spectrogram = CpuSpectrogram::new(spec.clone()).unwrap();
        let got = run_poisoned(spec.output_shape(), |output| spectrogram.run(&input, output));
        assert_close(&got, &reference::spectrogram(&spec, &input), (&shape, options));
    }
}

#[test]
fn istft_matches_its_reference_on_any_spectrum() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let (n_fft, frames) = (random.usize(4..150), random.usize(2..40));
        let options = StftOptions { hop_length: random.usize(1..=n_fft / 2), ..StftOptions::new(n_fft) };
        let (shape, length) = ([2, options.bins(), frames, 2], random.bool().then(|| random.usize(1..2000)));
        let (input, spec) = (noise(&shape, 4), IstftSpec::new(&shape, options, length).unwrap());
        assert_close(&istft(&spec, &input), &reference::istft(&spec, &input), (shape, options, length));
    }
}

#[test]
fn istft_undoes_stft() {
    let short_window = StftOptions { n_fft: 101, hop_length: 17, win_length: 60, center: true };
    for options in [StftOptions::new(512), short_window] {
        let (signal, forward) = (noise(&[2, 40_001], 5), StftSpec::new(&[2, 40_001], options).unwrap());
        let inverse = IstftSpec::new(forward.output_shape(), options, Some(40_001)).unwrap();
        assert_close(&istft(&inverse, &stft(&forward, &signal)), &signal, options);
    }
}

#[test]
fn log_filters_interpolate_where_narrow_and_average_where_wide() {
    // FFT bins are 10 Hz apart.
    let options = SpectrogramOptions { axis: log_axis(12.5, 12.0, 97), ..SpectrogramOptions::new(800) };
    let spec = SpectrogramSpec::new(&[3, 1000], options).unwrap();
    assert_eq!(spec.output_shape(), [3, 1, 97, 6]);
    let (lowest, highest) = (&spec.filters()[0], &spec.filters()[96]);
    assert_eq!((lowest.first, highest.first, highest.weights.len()), (1, 303, 37));
    assert_close(&lowest.weights, &[0.75, 0.25], "the lowest filter");
    for filter in spec.filters() {
        assert_close(&[filter.weights.iter().sum()], &[1.0], filter);
    }
}

#[test]
fn wrong_options_are_refused_by_name() {
    let good = StftOptions::new(16);
    let forward = |shape: &[usize], options| refused(StftSpec::new(shape, options));
    let inverse = |shape: &[usize], options, length| refused(IstftSpec::new(shape, options, length));
    let log = |axis| refused(SpectrogramSpec::new(&[99], SpectrogramOptions { axis, ..SpectrogramOptions::new(16) }));
    let cases = [
        (forward(&[99], StftOptions::new(1)), "n_fft"),
        (forward(&[99], StftOptions { hop_length: 0, ..good }), "hop_length"),
        (forward(&[99], StftOptions { win_length: 17, ..good }), "win_length"),
        (forward(&[15], StftOptions { center: false, ..good }), "input"),
        (forward(&[8], good), "input"),
        (forward(&[0, 99], good), "input"),
        (forward(&[1, 1, 99], good), "input"),
        (inverse(&[8, 5, 2], good, None), "input"),
        (inverse(&[9, 0, 2], good, None), "input"),
        (inverse(&[9, 5, 2], good, Some(0)), "length"),
        (inverse(&[9, 5, 2], StftOptions { hop_length: 17, ..good }, None), "hop_length"),
        (inverse(&[9, 5, 2], StftOptions { hop_length: 16, ..good }, None), "the overlap of the windows"),
        (inverse(&[9, 5, 2], StftOptions { center: false, ..good }, None), "the overlap of the windows"),
        (log(log_axis(0.0, 12.0, 1)), "min_hz"),
        (log(log_axis(50.0, f64::NAN, 1)), "bins_per_octave"),
        (log(log_axis(1000.0, 12.0, 26)), "bins"),
    ];
    for (index, (got, want)) in cases.into_iter().enumerate() {
        assert_eq!(got, want, "case {index}");
    }
}

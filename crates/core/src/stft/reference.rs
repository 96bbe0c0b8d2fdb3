//! The operations as plain sums, to test the fast paths against. Each input has its spec's input shape.

use super::{IstftSpec, Power, SpectrogramSpec, StftSpec};
use crate::fft::{FftKind, FftSpec, reference::fft};

/// The short-time Fourier transform.
pub fn stft(spec: &StftSpec, input: &[f32]) -> Vec<f32> {
    let n_fft = spec.options().n_fft;
    let rfft = FftSpec::new(FftKind::Rfft, &[n_fft], 1).expect("n_fft was checked");
    let mut output = Vec::new();
    for signal in input.chunks_exact(spec.signal_len()) {
        let windowed = |frame| (0..n_fft).map(|at| spec.window()[at] * signal[spec.source(frame, at)]).collect();
        let spectra: Vec<_> = (0..spec.frames()).map(windowed).map(|frame: Vec<f32>| fft(&rfft, &frame)).collect();
        for bin in 0..rfft.bins() {
            output.extend(spectra.iter().flat_map(|spectrum| &spectrum[2 * bin..][..2]));
        }
    }
    output
}

/// The inverse short-time Fourier transform.
pub fn istft(spec: &IstftSpec, input: &[f32]) -> Vec<f32> {
    let (options, frames) = (spec.options(), spec.frames());
    let irfft =
        FftSpec::new(FftKind::Irfft { len: options.n_fft }, &[options.bins(), 2], 1).expect("n_fft was checked");
    let mut output = Vec::new();
    for spectrum in input.chunks_exact(options.bins() * frames * 2) {
        let mut padded = vec![0.0; options.padding() + spec.signal_len()];
        for frame in 0..frames {
            let bins: Vec<f32> = spectrum.chunks(2).skip(frame).step_by(frames).flatten().copied().collect();
            let sums = padded.iter_mut().skip(frame * options.hop_length);
            for ((sum, sample), &weight) in sums.zip(fft(&irfft, &bins)).zip(spec.window()) {
                *sum += f64::from(sample) * f64::from(weight);
            }
        }
        let kept = padded[options.padding()..].iter().zip(spec.reciprocal_envelope());
        output.extend(kept.map(|(&sum, gain)| sum as f32 * gain));
    }
    output
}

/// The spectrogram.
pub fn spectrogram(spec: &SpectrogramSpec, input: &[f32]) -> Vec<f32> {
    let exponent = if spec.options().power == Power::Squared { 2 } else { 1 };
    let level = |bin: &[f32]| f64::from(bin[0]).hypot(bin[1].into()).powi(exponent);
    let levels: Vec<f64> = stft(spec.stft(), input).chunks(2).map(level).collect();
    let (frames, mut output) = (spec.stft().frames(), Vec::new());
    for signal in levels.chunks(spec.options().stft.bins() * frames) {
        for filter in spec.filters() {
            output.extend((0..frames).map(|frame| {
                let terms = filter.weights.iter().zip(filter.first..);
                terms.map(|(&weight, bin)| f64::from(weight) * signal[bin * frames + frame]).sum::<f64>() as f32
            }));
        }
    }
    output
}

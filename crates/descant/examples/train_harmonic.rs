//! Trains two harmonic layers to find the pitch of noisy tones in a spectrogram. The fundamental is missing, so the
//! answer is never the loudest bin.

use std::f32::consts::TAU;

use descant::conv::{ConvOptions, Padding};
use descant::fft::{Power, SpectrogramOptions};
use descant::harmonic::Harmonics;
use descant::{ConvLayer, Result, Tensor, spectrogram};

const N_FFT: usize = 256;
const BINS: usize = N_FFT / 2 + 1;
const SAMPLES: usize = 512;
const TONES: usize = 32;

/// Spectrograms `[tones, 1, bins, frames]`, and the bin of each tone's pitch.
fn tones(seed: u64) -> Result<(Tensor, Vec<usize>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let pitches: Vec<_> = (0..TONES).map(|_| random.usize(6..25)).collect();
    let mut signals = Tensor::uniform(&[TONES, SAMPLES], 0.02, seed)?;
    for (signal, pitch) in signals.values_mut().chunks_mut(SAMPLES).zip(&pitches) {
        for harmonic in 2..=5 {
            let (level, phase) = (0.01 + 0.02 * random.f32(), TAU * random.f32());
            for (at, sample) in signal.iter_mut().enumerate() {
                *sample += level * (TAU * (harmonic * pitch * at) as f32 / N_FFT as f32 + phase).sin();
            }
        }
    }
    let mut options = SpectrogramOptions { power: Power::Magnitude, ..SpectrogramOptions::new(N_FFT) };
    options.stft.center = false;
    Ok((spectrogram(&signals, options)?, pitches))
}

fn relu(mut tensor: Tensor) -> Tensor {
    tensor.values_mut().iter_mut().for_each(|value| *value = value.max(0.0));
    tensor
}

/// Replaces scores `[tones, 1, bins, 1]` with the gradient of their mean cross-entropy, and returns that loss.
fn cross_entropy(scores: &mut Tensor, pitches: &[usize]) -> f32 {
    let mut loss = 0.0;
    for (scores, &pitch) in scores.values_mut().chunks_mut(BINS).zip(pitches) {
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        let log_sum = top + scores.iter().map(|score| (score - top).exp()).sum::<f32>().ln();
        loss += (log_sum - scores[pitch]) / TONES as f32;
        for (bin, score) in scores.iter_mut().enumerate() {
            *score = ((*score - log_sum).exp() - f32::from(bin == pitch)) / TONES as f32;
        }
    }
    loss
}

fn main() -> Result<()> {
    let (unseen, unseen_pitches) = tones(0)?;
    let frames = unseen.shape()[3];
    let mut first =
        ConvLayer::harmonic(1, 8, [5, 3], Harmonics::linear(1), &ConvOptions::new().padding(Padding::Same), 1)?;
    // Its kernel spans every frame, which leaves one score for each bin.
    let mut second = ConvLayer::harmonic(8, 1, [2, frames], Harmonics::linear(1), &ConvOptions::new(), 2)?;

    let mut losses = Vec::new();
    for step in 0..100 {
        let (input, pitches) = tones(step + 1)?;
        let hidden = relu(first.forward(&input)?);
        let mut scores = second.forward(&hidden)?;
        let loss = cross_entropy(&mut scores, &pitches);
        if step % 10 == 0 {
            println!("step {step:2}: loss {loss:.3}");
        }
        losses.push(loss);

        let mut of_second = second.backward(&hidden, &scores)?;
        for (gradient, value) in of_second.input.values_mut().iter_mut().zip(hidden.values()) {
            *gradient *= f32::from(*value > 0.0);
        }
        let of_first = first.backward(&input, &of_second.input)?;
        first.step(&of_first.parameters, 0.05)?;
        second.step(&of_second.parameters, 0.05)?;
    }

    let scores = second.forward(relu(first.forward(&unseen)?))?;
    let is_right = |&(scores, &pitch): &(&[f32], &usize)| scores.iter().all(|score| *score <= scores[pitch]);
    let right = scores.values().chunks(BINS).zip(&unseen_pitches).filter(is_right).count();
    println!("{right} of {TONES} unseen tones get the right pitch");
    assert!(losses[losses.len() - 1] < losses[0] / 10.0 && right >= TONES * 9 / 10);
    Ok(())
}

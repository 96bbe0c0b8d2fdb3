//! The problems on which each knob is judged.

use descant_core::Result;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, Padding};
use descant_core::fft::{FftKind, FftSpec};
use descant_core::harmonic::Harmonics;
use descant_core::salience::SalienceSettings;
use descant_shaders::Knob;

pub(super) enum Problem {
    Forward(ConvSpec),
    WeightGradient(ConvSpec),
    Fft(FftSpec),
    /// The classic analysis, on so many seconds of audio.
    Salience(SalienceSettings, f64),
    /// The salience network, on so many seconds.
    Network(f64),
}

/// Each fills a large GPU, and takes a small one tens of milliseconds. `small` ones suit a software adapter.
pub(super) fn of(knob: Knob, small: bool) -> Result<Vec<Problem>> {
    let (batch, side) = if small { (1, 16) } else { (8, 128) };
    let same = ConvOptions::new().padding(Padding::Same);
    let spectral = same.clone().algorithm(Algorithm::Fft);
    let direct = [
        ConvSpec::harmonic(&[batch, 16, side, 2 * side], &[32, 16, 7, 7], Harmonics::linear(1), &same)?,
        ConvSpec::harmonic(&[batch, 64, side / 2, side], &[64, 64, 3, 3], Harmonics::log(1, 8.0), &same)?,
    ];
    let line = |channels: usize, len: usize, taps: usize, options: &ConvOptions| {
        ConvSpec::new(&[batch, channels, len], &[channels, channels, taps], options).map(Problem::Forward)
    };
    match knob {
        Knob::Winograd | Knob::ProductChannels | Knob::ProductWorkgroup => Ok(direct.map(Problem::Forward).into()),
        Knob::GradientChannels | Knob::GradientWorkgroup => Ok(direct.map(Problem::WeightGradient).into()),
        Knob::FftRadix | Knob::FftWorkgroup => Ok(vec![
            Problem::Fft(FftSpec::new(FftKind::Rfft, &[4 * batch * side, 2048], 1)?),
            Problem::Fft(FftSpec::new(FftKind::Fft, &[4 * batch, 4 * side, 2 * side, 2], 2)?),
            line(1, 4096 * side, 129, &spectral)?,
        ]),
        Knob::MixTile | Knob::MixVector | Knob::MixWorkgroup => Ok(vec![line(64, side * side, 65, &spectral)?]),
        Knob::PeaksRadix | Knob::Subgroups => Ok([SalienceSettings::default(), SalienceSettings::paper()]
            .map(|settings| Problem::Salience(settings, if small { 0.5 } else { 40.0 }))
            .into()),
        Knob::NeuralCells | Knob::NeuralWorkgroup => Ok(vec![Problem::Network(if small { 0.5 } else { 20.0 })]),
        // Kernels on both sides of where any device is likely to change over.
        _ => {
            let lines = [9, 17, 33, 65, 129].map(|taps| line(1, 2048 * side, taps, &same));
            let wide = [9, 17, 33, 65].map(|taps| line(16, side * side, taps, &same));
            let planes = [5, 9, 15].map(|taps| ConvSpec::new(&[batch, 8, side, side], &[8, 8, taps, taps], &same));
            lines.into_iter().chain(wide).chain(planes.map(|spec| spec.map(Problem::Forward))).collect()
        }
    }
}

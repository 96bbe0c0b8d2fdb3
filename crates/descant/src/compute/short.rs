//! The methods of [`Compute`] as functions that run on the CPU.

use descant_core::conv::{ConvOptions, Parameters};
use descant_core::harmonic::{Harmonics, Scale};
use descant_core::stft::{SpectrogramOptions, StftOptions};
use descant_core::tensor::Tensor;

use super::{Compute, Gradients};
use crate::{AsTensor, Result};

macro_rules! on_the_cpu {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),* $(,)?) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n\nThis is [`Compute::", stringify!($name), "`] on the CPU.")]
        pub fn $name($($argument: $kind),*) -> Result<$result> {
            Compute::CPU.$name($($argument),*)
        }
    )*};
}

on_the_cpu! {
    /// Convolution along one axis.
    fn conv1d(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, options: &ConvOptions,
    ) -> Tensor;
    /// Convolution along two axes.
    fn conv2d(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, options: &ConvOptions,
    ) -> Tensor;
    /// Convolution along three axes.
    fn conv3d(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, options: &ConvOptions,
    ) -> Tensor;
    /// The gradients of an ordinary convolution.
    fn conv_gradients(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, grad_output: impl AsTensor,
        options: &ConvOptions,
    ) -> Gradients;

    /// Harmonic convolution on a linear frequency axis.
    fn harmonic_conv(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, anchor: usize, options: &ConvOptions,
    ) -> Tensor;
    /// Harmonic convolution on a logarithmic frequency axis.
    fn log_harmonic_conv(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, anchor: usize, bins_per_octave: f64,
        options: &ConvOptions,
    ) -> Tensor;
    /// A weighted sum of harmonic convolutions over several anchors.
    fn anchor_mix(
        input: impl AsTensor, weight: impl AsTensor, bias: Option<&dyn AsTensor>, mix: impl AsTensor, scale: Scale,
        options: &ConvOptions,
    ) -> Tensor;
    /// The gradients of any harmonic convolution.
    fn harmonic_gradients(
        input: impl AsTensor, parameters: Parameters<&dyn AsTensor>, grad_output: impl AsTensor, harmonics: Harmonics,
        options: &ConvOptions,
    ) -> Gradients;

    /// Gathers harmonics into channels, on a linear frequency axis.
    fn lower(input: impl AsTensor, harmonics: usize, anchor: usize) -> Tensor;
    /// Gathers harmonics into channels, on a logarithmic frequency axis.
    fn shift(input: impl AsTensor, harmonics: usize, anchor: usize, bins_per_octave: f64) -> Tensor;
    /// The gradient of the input of [`lower`].
    fn lower_adjoint(grad_output: impl AsTensor, harmonics: usize, anchor: usize) -> Tensor;
    /// The gradient of the input of [`shift`].
    fn shift_adjoint(grad_output: impl AsTensor, harmonics: usize, anchor: usize, bins_per_octave: f64) -> Tensor;

    /// The Fourier transform of a complex tensor.
    fn fft(input: impl AsTensor, ndim: usize) -> Tensor;
    /// The inverse Fourier transform of a complex tensor.
    fn ifft(input: impl AsTensor, ndim: usize) -> Tensor;
    /// The Fourier transform of a real tensor.
    fn rfft(input: impl AsTensor, ndim: usize) -> Tensor;
    /// The inverse of [`rfft`].
    fn irfft(input: impl AsTensor, ndim: usize, len: usize) -> Tensor;
    /// The short-time Fourier transform.
    fn stft(input: impl AsTensor, options: StftOptions) -> Tensor;
    /// The inverse short-time Fourier transform.
    fn istft(input: impl AsTensor, options: StftOptions, length: Option<usize>) -> Tensor;
    /// A spectrogram on a linear or logarithmic frequency axis.
    fn spectrogram(input: impl AsTensor, options: SpectrogramOptions) -> Tensor;
}

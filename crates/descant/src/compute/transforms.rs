//! Fourier transforms in one call.

use descant_core::fft::{CpuFft, FftKind, FftSpec};
use descant_core::stft::{
    CpuIstft, CpuSpectrogram, CpuStft, IstftSpec, SpectrogramOptions, SpectrogramSpec, StftOptions, StftSpec,
};
use descant_core::tensor::Tensor;
#[cfg(feature = "gpu")]
use descant_gpu::{Context, GpuTensor};

use super::{Compute, Operation, recent};
use crate::operand::Operand;
use crate::{AsTensor, Result};

macro_rules! run_by {
    ($spec:ty, $cpu:ty, $gpu:ident) => {
        impl Operation for $spec {
            fn result_shape(&self) -> &[usize] {
                self.output_shape()
            }

            fn on_cpu(self, input: &[f32], output: &mut [f32]) -> descant_core::Result<()> {
                let kept = recent::take(|plan: &$cpu| *plan.spec() == self);
                let mut plan = kept.map_or_else(|| <$cpu>::new(self).map(Box::new), Ok)?;
                plan.run(input, output)?;
                let bytes = plan.held_bytes();
                recent::keep(plan, bytes);
                Ok(())
            }

            #[cfg(feature = "gpu")]
            async fn on_gpu(self, context: &Context, input: &GpuTensor, output: &GpuTensor) -> descant_gpu::Result<()> {
                descant_gpu::fft::$gpu::new(context, self).await?.bind(input, output).await?.submit().await
            }
        }
    };
}

run_by!(FftSpec, CpuFft, GpuFft);
run_by!(StftSpec, CpuStft, GpuStft);
run_by!(IstftSpec, CpuIstft, GpuIstft);
run_by!(SpectrogramSpec, CpuSpectrogram, GpuSpectrogram);

impl Compute {
    /// The unscaled transform of the last `ndim` axes of a complex tensor, which has an extra last axis of 2.
    pub fn fft(&self, input: impl AsTensor, ndim: usize) -> Result<Tensor> {
        self.wait(self.fft_async(FftKind::Fft, &input, ndim))
    }

    /// The inverse of [`fft`](Self::fft).
    pub fn ifft(&self, input: impl AsTensor, ndim: usize) -> Result<Tensor> {
        self.wait(self.fft_async(FftKind::Ifft, &input, ndim))
    }

    /// The transform of the last `ndim` axes of a real tensor, keeping bins 0 to `n / 2` of the last.
    pub fn rfft(&self, input: impl AsTensor, ndim: usize) -> Result<Tensor> {
        self.wait(self.fft_async(FftKind::Rfft, &input, ndim))
    }

    /// The inverse of [`rfft`](Self::rfft), for a signal whose last axis has `len` samples.
    pub fn irfft(&self, input: impl AsTensor, ndim: usize, len: usize) -> Result<Tensor> {
        self.wait(self.fft_async(FftKind::Irfft { len }, &input, ndim))
    }

    /// The short-time transform of `[batch, samples]`: `[batch, bins, frames, 2]`. The batch axis may be left out.
    pub fn stft(&self, input: impl AsTensor, options: StftOptions) -> Result<Tensor> {
        self.wait(self.transform(&input, |shape| StftSpec::new(shape, options)))
    }

    /// The inverse of [`stft`](Self::stft), trimmed or extended to `length` if there is one.
    pub fn istft(&self, input: impl AsTensor, options: StftOptions, length: Option<usize>) -> Result<Tensor> {
        self.wait(self.transform(&input, |shape| IstftSpec::new(shape, options, length)))
    }

    /// The spectrogram of `[batch, samples]`: `[batch, 1, bins, frames]`. The batch axis may be left out.
    pub fn spectrogram(&self, input: impl AsTensor, options: SpectrogramOptions) -> Result<Tensor> {
        self.wait(self.transform(&input, |shape| SpectrogramSpec::new(shape, options)))
    }

    /// Any of the four transforms, without blocking.
    pub async fn fft_async(&self, kind: FftKind, input: &dyn AsTensor, ndim: usize) -> Result<Tensor> {
        self.transform(input, |shape| FftSpec::new(kind, shape, ndim)).await
    }

    async fn transform<S: Operation>(
        &self,
        input: &dyn AsTensor,
        spec: impl FnOnce(&[usize]) -> descant_core::Result<S>,
    ) -> Result<Tensor> {
        let input = Operand::new(input)?;
        self.run(spec(&input.shape)?, &input).await
    }
}

//! The short-time Fourier transform, its inverse, and spectrograms. Framing and windows are built into the FFT's passes.

use descant_core::harmonic::Term;
use descant_core::stft::{IstftSpec, Power, SpectrogramSpec, StftSpec};
use descant_core::tensor::{TensorView, element_count};
use descant_shaders::{Access, BlendValue, Kernel};

use super::axis::{Axis, Side};
use crate::params::params;
use crate::rows::Blend;
use crate::work::Each;
use crate::{Context, GpuTensor, Result, Work};

/// Runs an [`StftSpec`] on a device.
pub struct GpuStft {
    context: Context,
    spec: StftSpec,
    axis: Axis,
}

impl GpuStft {
    /// Uploads the tables.
    pub async fn new(context: &Context, spec: StftSpec) -> Result<Self> {
        let options = spec.options();
        let frames = Side {
            access: Access::Frames,
            count: options.n_fft,
            strides: [spec.signal_len(), 1, options.hop_length],
            window: spec.window().to_vec(),
            padding: options.padding(),
        };
        let (shape, bins) =
            ([spec.batch(), options.n_fft, spec.frames()], Side::dense(Access::Complex, options.bins(), spec.frames()));
        Ok(Self {
            context: context.clone(),
            axis: context.checked(|| Axis::new(context, shape, frames, bins, false)).await??,
            spec,
        })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &StftSpec {
        &self.spec
    }

    /// The work that fills `output` with the transform of `input`.
    pub async fn bind(&self, input: &GpuTensor, output: &GpuTensor) -> Result<Work> {
        input.check_shape("input", self.spec.input_shape())?;
        output.check_shape("output", self.spec.output_shape())?;
        self.context.bind(&[input], &[output], |builder| self.axis.emit(builder, input.view(), output.view())).await
    }
}

/// Runs a [`SpectrogramSpec`] on a device.
pub struct GpuSpectrogram {
    spec: SpectrogramSpec,
    stft: GpuStft,
    filters: Blend,
}

impl GpuSpectrogram {
    /// Uploads the tables.
    pub async fn new(context: &Context, spec: SpectrogramSpec) -> Result<Self> {
        let value = if spec.options().power == Power::Magnitude { BlendValue::Magnitude } else { BlendValue::Power };
        let rows = spec.filters().iter().map(|filter| {
            (filter.first as u32..).zip(&filter.weights).map(|(row, &weight)| Term { row, weight, anchor: 0 })
        });
        let filters = context
            .checked(|| Blend::new(context, value, spec.stft().options().bins(), spec.stft().frames(), rows))
            .await??;
        Ok(Self { stft: GpuStft::new(context, spec.stft().clone()).await?, filters, spec })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &SpectrogramSpec {
        &self.spec
    }

    /// The work that fills `output` with the spectrogram of `input`.
    pub async fn bind(&self, input: &GpuTensor, output: &GpuTensor) -> Result<Work> {
        input.check_shape("input", self.spec.input_shape())?;
        output.check_shape("output", self.spec.output_shape())?;
        let GpuStft { context, spec, axis } = &self.stft;
        context
            .bind(&[input], &[output], |builder| {
                let spectrum = builder.scratch(spec.output_shape().iter().product())?;
                axis.emit(builder, input.view(), spectrum.view())?;
                self.filters.emit(builder, spec.batch(), spectrum.view(), None, output.view())
            })
            .await
    }
}

/// Runs an [`IstftSpec`] on a device.
pub struct GpuIstft {
    spec: IstftSpec,
    axis: Axis,
    envelope: GpuTensor,
}

impl GpuIstft {
    /// Uploads the tables.
    pub async fn new(context: &Context, spec: IstftSpec) -> Result<Self> {
        let (options, frames) = (spec.options(), spec.frames());
        let bins = Side::dense(Access::Hermitian, options.bins(), frames);
        let windowed = Side { window: spec.window().to_vec(), ..Side::dense(Access::Real, options.n_fft, frames) };
        let axis = context
            .checked(|| Axis::new(context, [spec.batch(), options.n_fft, frames], bins, windowed, true))
            .await??;
        let envelope =
            GpuTensor::upload(context, TensorView::new(&[spec.signal_len()], spec.reciprocal_envelope())?).await?;
        Ok(Self { spec, axis, envelope })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &IstftSpec {
        &self.spec
    }

    /// The work that fills `output` with the signal whose transform is `input`.
    pub async fn bind(&self, input: &GpuTensor, output: &GpuTensor) -> Result<Work> {
        input.check_shape("input", self.spec.input_shape())?;
        output.check_shape("output", self.spec.output_shape())?;
        let (options, frames, signal_len, batch) =
            (self.spec.options(), self.spec.frames(), self.spec.signal_len(), self.spec.batch());
        let (size, hop) = (options.n_fft, options.hop_length);
        self.envelope
            .context()
            .bind(&[input, &self.envelope], &[output], |builder| {
                let windowed =
                    builder.scratch(element_count("the frames of an inverse STFT", &[batch, size, frames])?)?;
                self.axis.emit(builder, input.view(), windowed.view())?;
                for (index, envelope) in self.envelope.view().windows(0..signal_len).into_iter().enumerate() {
                    let each = Each {
                        kernel: Kernel::OverlapAdd {},
                        params: params!(signal_len, size, hop, frames, padding = options.padding())
                            .with(envelope.params("envelope", 1)),
                        slabs: batch,
                        source: (windowed.view(), size * frames),
                        source_unit: 1,
                        result: (output.view(), signal_len),
                        terms: Some(size.div_ceil(hop)),
                        accumulate: index > 0,
                    };
                    builder.push_each(each, |read, written| {
                        vec![read.binding.clone(), envelope.binding.clone(), written.binding.clone()]
                    });
                }
                Ok(())
            })
            .await
    }
}

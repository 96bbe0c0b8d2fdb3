//! Fourier transforms of any length over one to three axes, and the short-time transform with its inverse.

pub(crate) mod axis;
pub(crate) mod passes;
mod stft;

use descant_core::fft::{FftKind, FftSpec};
use descant_shaders::Access;

use self::axis::{Axis, Side};
pub use self::stft::{GpuIstft, GpuSpectrogram, GpuStft};
use crate::{Context, GpuTensor, Result, Work};

/// Runs an [`FftSpec`] on a device.
pub struct GpuFft {
    context: Context,
    spec: FftSpec,
    /// In the order in which they run.
    axes: Vec<Axis>,
    /// The floats in the spectrum.
    spectrum_len: usize,
}

impl GpuFft {
    /// Uploads the tables.
    pub async fn new(context: &Context, spec: FftSpec) -> Result<Self> {
        let (len, bins, inverse) = (spec.last_length(), spec.bins(), spec.kind().is_inverse());
        let values = spec.batch() * spec.lengths().iter().product::<usize>() / len * bins;
        let (load, store) = match spec.kind() {
            FftKind::Fft | FftKind::Ifft => {
                (Side::dense(Access::Complex, len, 1), Side::dense(Access::Complex, len, 1))
            }
            FftKind::Rfft => (Side::dense(Access::Real, len, 1), Side::dense(Access::Complex, bins, 1)),
            FftKind::Irfft { .. } => (Side::dense(Access::Hermitian, bins, 1), Side::dense(Access::Real, len, 1)),
        };
        let plan = || {
            let mut axes = vec![Axis::new(context, [values / bins, len, 1], load, store, inverse)?];
            for (len, inner) in spec.outer_axes() {
                let side = || Side::dense(Access::Complex, len, inner);
                axes.push(Axis::new(context, [values / (len * inner), len, inner], side(), side(), inverse)?);
            }
            if inverse {
                axes.reverse();
            }
            Result::Ok(axes)
        };
        Ok(Self { context: context.clone(), axes: context.checked(plan).await??, spec, spectrum_len: 2 * values })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &FftSpec {
        &self.spec
    }

    /// The work that fills `output` with the transform of `input`.
    pub async fn bind(&self, input: &GpuTensor, output: &GpuTensor) -> Result<Work> {
        input.check_shape("input", self.spec.input_shape())?;
        output.check_shape("output", self.spec.output_shape())?;
        self.context
            .bind(&[input], &[output], |builder| {
                let mut source = input.clone();
                for (index, axis) in self.axes.iter().enumerate() {
                    let result = if index + 1 == self.axes.len() {
                        output.clone()
                    } else {
                        builder.scratch(self.spectrum_len)?
                    };
                    axis.emit(builder, source.view(), result.view())?;
                    source = result;
                }
                Ok(())
            })
            .await
    }
}

//! Operations in one call, on any device.

mod convolution;
mod lowering;
pub(crate) mod plan;
mod recent;
pub(crate) mod short;
mod transforms;

use descant_core::tensor::Tensor;
#[cfg(feature = "gpu")]
use descant_gpu::{Context, GpuTensor};

pub use self::plan::Gradients;
use crate::device::{cannot_wait, wait};
use crate::operand::Operand;
use crate::{Device, Result};

/// An open device that runs operations in one call each. On the CPU, each thread keeps the plans of its latest
/// shapes, within about 128 MiB. On a GPU a call plans its work, sends its operands and waits for the result, so use a
/// plan to repeat work there. Clones share the device.
///
/// A browser cannot wait for its GPU, so there only the methods that end in `_async` run on one.
///
/// ```
/// use descant::{Compute, Device};
///
/// let spectrum = Compute::new(Device::Cpu)?.rfft([1.0, 1.0, 1.0, 1.0], 1)?;
/// assert_eq!(spectrum.values(), [4.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), descant::Error>(())
/// ```
#[derive(Clone)]
pub struct Compute {
    #[cfg(feature = "gpu")]
    gpu: Option<Context>,
}

/// An operation from one tensor to another, on each device.
trait Operation {
    fn result_shape(&self) -> &[usize];
    fn on_cpu(self, input: &[f32], output: &mut [f32]) -> descant_core::Result<()>;
    #[cfg(feature = "gpu")]
    async fn on_gpu(self, context: &Context, input: &GpuTensor, output: &GpuTensor) -> descant_gpu::Result<()>;
}

impl Compute {
    /// The CPU, on the current rayon pool.
    pub const CPU: Self = Self {
        #[cfg(feature = "gpu")]
        gpu: None,
    };

    /// Opens `device`. [`Device::Auto`] is the CPU, since one call does not repay a transfer.
    pub fn new(device: Device) -> Result<Self> {
        #[cfg(feature = "gpu")]
        return Ok(Self { gpu: wait(device.open())? });
        #[cfg(not(feature = "gpu"))]
        device.allow_cpu().map(|()| Self::CPU)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        if cfg!(target_arch = "wasm32") && self.is_gpu() { Err(cannot_wait().into()) } else { wait(work) }
    }

    fn is_gpu(&self) -> bool {
        #[cfg(feature = "gpu")]
        return self.gpu.is_some();
        #[cfg(not(feature = "gpu"))]
        false
    }

    async fn run(&self, operation: impl Operation, input: &Operand<'_>) -> Result<Tensor> {
        #[cfg(feature = "gpu")]
        if let Some(context) = &self.gpu {
            let input = input.upload(context).await?;
            let output = GpuTensor::empty(context, operation.result_shape()).await?;
            operation.on_gpu(context, &input, &output).await?;
            return Ok(output.download().await?);
        }
        let mut output = Tensor::zeros(operation.result_shape())?;
        operation.on_cpu(input.values(), output.values_mut())?;
        Ok(output)
    }
}

//! Where work runs.

#[cfg(feature = "gpu")]
use descant_gpu::{Context, ContextOptions, DeviceInfo, GpuTensor};

use crate::{Error, InputError};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Where work should run.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Device {
    /// The CPU, helped in long melody jobs by a real GPU for as long as that is right and faster. The CPU redoes
    /// whatever the GPU fails. A software adapter is never used.
    #[default]
    Auto,
    /// The tuned CPU path.
    Cpu,
    /// The best adapter, even a software one. It is an error if there is none.
    Gpu,
    /// A device that is already open, which may be the caller's own.
    #[cfg(feature = "gpu")]
    Shared(Context),
}

#[cfg(feature = "gpu")]
impl Device {
    /// Makes the choice now, so that many users share one device: the result is [`Cpu`](Self::Cpu) or
    /// [`Shared`](Self::Shared). [`Auto`](Self::Auto) takes a real GPU if there is one that runs kernels, whatever
    /// the work. That GPU's later faults are errors, so give an [`Extractor`](crate::Extractor) `Auto` itself.
    pub async fn resolve(self) -> Result<Self> {
        let context = if matches!(self, Self::Auto) { real_gpu().await.ok() } else { self.open().await? };
        Ok(context.map_or(Self::Cpu, Self::Shared))
    }

    /// The GPU that this names, if it names one.
    pub(crate) async fn open(self) -> Result<Option<Context>> {
        Ok(match self {
            Self::Auto | Self::Cpu => None,
            Self::Gpu => Some(Context::new(ContextOptions { allow_software: true, ..Default::default() }).await?),
            Self::Shared(context) => Some(context),
        })
    }
}

#[cfg(not(feature = "gpu"))]
impl Device {
    /// Makes the choice now, which in this build is the CPU.
    pub async fn resolve(self) -> Result<Self> {
        self.allow_cpu().map(|()| Self::Cpu)
    }

    /// Refuses a device that this build lacks.
    pub(crate) fn allow_cpu(self) -> Result<()> {
        if matches!(self, Self::Gpu) {
            return Err(InputError::parameter("device", "auto or cpu in a build without the gpu feature", "gpu").into());
        }
        Ok(())
    }
}

/// The best GPU that is not a software adapter.
#[cfg(feature = "gpu")]
pub(crate) async fn real_gpu() -> descant_gpu::Result<Context> {
    let context = Context::new(ContextOptions::default()).await?;
    // Any download proves that the driver runs kernels.
    GpuTensor::empty(&context, &[1]).await?.download().await?;
    Ok(context)
}

/// Every GPU adapter on this machine, software ones included. A browser cannot wait for the list, and gets none.
#[cfg(feature = "gpu")]
pub fn devices() -> Vec<DeviceInfo> {
    wait(async { Ok::<_, Error>(descant_gpu::devices().await) }).unwrap_or_default()
}

/// Finishes `work` on this thread.
#[cfg(all(feature = "gpu", not(target_arch = "wasm32")))]
pub(crate) fn wait<T, E>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    pollster::block_on(work)
}

/// Finishes `work` without blocking. The CPU's work never yields, and a browser's GPU always does.
#[cfg(not(all(feature = "gpu", not(target_arch = "wasm32"))))]
pub(crate) fn wait<T, E: From<InputError>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    use std::task::{Context, Poll, Waker};
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Err(cannot_wait().into()),
    }
}

pub(crate) fn cannot_wait() -> InputError {
    InputError::parameter("a call to a browser's GPU", "async", "blocking")
}

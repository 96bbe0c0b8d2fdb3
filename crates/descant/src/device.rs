//! Where work runs.

#[cfg(feature = "gpu")]
use descant_gpu::{Context, ContextOptions, DeviceInfo};

/// Where work should run.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Device {
    /// A real GPU when there is one and the work repays its start-up; otherwise the CPU. Never a software adapter.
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
    /// The GPU that this names, if it names one.
    pub(crate) fn open(self) -> crate::Result<Option<Context>> {
        Ok(match self {
            Self::Auto | Self::Cpu => None,
            Self::Gpu => {
                Some(pollster::block_on(Context::new(ContextOptions { allow_software: true, ..Default::default() }))?)
            }
            Self::Shared(context) => Some(context),
        })
    }
}

#[cfg(not(feature = "gpu"))]
impl Device {
    /// Refuses a device that this build lacks.
    pub(crate) fn allow_cpu(self) -> crate::Result<()> {
        if matches!(self, Self::Gpu) {
            return Err(descant_core::Error::parameter(
                "device",
                "auto or cpu in a build without the gpu feature",
                "gpu",
            )
            .into());
        }
        Ok(())
    }
}

#[cfg(feature = "gpu")]
pub(crate) fn real_gpu() -> Option<Context> {
    pollster::block_on(Context::new(ContextOptions::default())).ok()
}

/// Every GPU adapter on this machine, software ones included.
#[cfg(feature = "gpu")]
pub fn devices() -> Vec<DeviceInfo> {
    pollster::block_on(descant_gpu::devices())
}

//! What can go wrong on a device.

/// The result of a GPU call.
pub type Result<T> = std::result::Result<T, GpuError>;

/// Why GPU work failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The machine offers no adapter, or only a software one where a real GPU was asked for.
    #[error("no GPU adapter was found: install a Vulkan, Metal or DX12 driver, or use the CPU")]
    NoAdapter,
    /// The adapter would not open a device.
    #[error("the GPU could not be opened: {0}")]
    Open(String),
    /// The device was reset or destroyed, or its driver has stopped running kernels. Open a new [`Context`](crate::Context).
    #[error("the GPU was lost: {0}")]
    Lost(String),
    /// The device has too little free memory.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// The device refused a command, a buffer or a shader.
    #[error("the GPU refused the work: {0}")]
    Refused(String),
    /// A kernel that was checked gave a wrong result: this relative error, or this share of wrong frames.
    #[error("the GPU gave a wrong result, off by {0:.1e}")]
    Wrong(f32),
    /// The winners of tuning could not be written.
    #[error("the tuned variants could not be stored in {0}")]
    Store(String),
    /// A setting or shape was refused before it reached the device.
    #[error(transparent)]
    Input(#[from] descant_core::Error),
}

impl From<wgpu::Error> for GpuError {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            wgpu::Error::Validation { description, .. } | wgpu::Error::Internal { description, .. } => {
                Self::Refused(description)
            }
        }
    }
}

//! Everything that can go wrong.

/// The result of a Descant call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, shape or sample was refused.
    #[error(transparent)]
    Input(#[from] descant_core::Error),
    /// The GPU could not be opened, or failed.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Gpu(#[from] descant_gpu::GpuError),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A line of a label or estimate file is unreadable or ambiguous.
    #[cfg(feature = "formats")]
    #[error("line {line}: {cause}")]
    Track {
        /// The line at fault, counted from 1.
        line: usize,
        /// The cause, in words.
        cause: String,
    },
    /// Bytes are not a safetensors file.
    #[cfg(feature = "safetensors")]
    #[error("the safetensors file is unreadable: {0}")]
    Safetensors(String),
    /// A safetensors file does not match the layer that loads it.
    #[cfg(feature = "safetensors")]
    #[error("{name} {cause}")]
    StoredTensor {
        /// The tensor at fault.
        name: String,
        /// The cause, in words.
        cause: String,
    },
    /// A file is not audio that Descant can decode.
    #[cfg(feature = "audio")]
    #[error(transparent)]
    Audio(#[from] crate::audio::AudioError),
    /// A song, a query or an index was refused.
    #[cfg(feature = "search")]
    #[error(transparent)]
    Search(#[from] descant_search::SearchError),
}

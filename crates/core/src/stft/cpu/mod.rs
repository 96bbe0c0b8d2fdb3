//! The tuned CPU paths. Each runs on the current rayon pool, gives the same result for any number of threads, and keeps
//! its buffers from the first run.

mod analysis;
mod forward;
mod inverse;
mod spectrogram;

pub use forward::CpuStft;
pub use inverse::CpuIstft;
pub use spectrogram::CpuSpectrogram;

//! Devices, and the tensors and work that stay on them. The plans are in [`conv`](crate::conv),
//! [`harmonic`](crate::harmonic), [`fft`](mod@crate::fft) and [`convolver`](crate::convolver).
//!
//! Calls that wait for the device are `async`. In a browser they yield. Natively they block the calling thread, so
//! `pollster::block_on` is all the executor that they need.

pub use descant_gpu::{
    Context, ContextOptions, DeviceInfo, Elapsed, GpuError, GpuTensor, Knob, Result, Store, Trial, TuneOptions,
    Variants, Work, devices, hide_caught_panics, wgpu,
};
// For the benchmarks, which time the stages one by one.
#[doc(hidden)]
pub use descant_gpu::{conv, convolver, fft, neural, salience};

#[doc(hidden)]
pub use crate::extractor::auto::GpuStatus;
#[cfg(not(target_arch = "wasm32"))]
pub use crate::extractor::auto::background::{is_busy_in_background, wait_for_background};

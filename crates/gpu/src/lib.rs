//! Runs the plans of `descant-core` on any WebGPU device, within WebGPU's default limits. Most programs depend on the
//! `descant` crate instead.
//!
//! Calls that wait for the device are `async`. In a browser they yield. Natively, wgpu makes progress only while it is
//! polled, so they block the calling thread, and `pollster::block_on` is all the executor they need.

mod adapter;
mod buffers;
mod ceilings;
mod clock;
mod context;
pub mod conv;
pub mod convolver;
mod dispatch;
mod error;
mod faults;
pub mod fft;
pub mod harmonic;
pub mod neural;
mod params;
mod pipeline_cache;
mod pipelines;
mod pulse;
mod queue;
mod readback;
mod rows;
pub mod salience;
mod stage;
mod store;
mod tensor;
mod tune;
mod variants;
mod work;

pub use adapter::{DeviceInfo, devices};
pub use clock::Elapsed;
pub use context::{Context, ContextOptions};
pub use descant_shaders::{Knob, Variants};
pub use error::{GpuError, Result};
pub use faults::hide_caught_panics;
pub use store::Store;
pub use tensor::GpuTensor;
pub use tune::{Trial, TuneOptions};
pub use wgpu;
pub use work::Work;

//! Runs the plans of `descant-core` on any WebGPU device, within WebGPU's default limits. Most programs depend on the
//! `descant` crate instead.
//!
//! Calls that wait for the device are `async`. In a browser they yield. Natively, wgpu makes progress only while it is
//! polled, so they block the calling thread, and `pollster::block_on` is all the executor they need.

mod adapter;
mod buffers;
mod context;
mod dispatch;
mod error;
mod readback;
pub mod salience;

pub use adapter::{DeviceInfo, devices};
pub use context::{Context, ContextOptions};
pub use error::{GpuError, Result};
pub use wgpu;

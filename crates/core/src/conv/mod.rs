//! Convolution in 1 to 3 dimensions with PyTorch's meaning, and harmonic convolution, forward and backward.
//!
//! A [`ConvSpec`] is a checked problem. [`plan`] turns it into plain values that name the work, [`CpuConv`] runs those
//! on the CPU, and `descant-gpu` runs the same in WGSL. [`reference`](mod@reference) is the definition.

pub mod check;
mod cpu;
mod options;
pub mod plan;
pub mod reference;
mod spec;

pub use cpu::{CpuConv, CpuFixedConv};
pub use options::{Activation, Algorithm, ConvOptions, Padding, PaddingMode, Parameters, PerAxis};
pub use spec::{Axis, ConvSpec};

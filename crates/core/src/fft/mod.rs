//! Fourier transforms of any length over one to three axes, with NumPy's conventions.
//!
//! ```
//! use descant_core::fft::{CpuFft, FftKind, FftSpec};
//!
//! let mut rfft = CpuFft::new(FftSpec::new(FftKind::Rfft, &[4], 1)?)?;
//! let mut spectrum = [0.0; 6];
//! rfft.run(&[1.0, 1.0, 1.0, 1.0], &mut spectrum)?;
//! assert_eq!(spectrum, [4.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
//! # Ok::<(), descant_core::Error>(())
//! ```

mod chirp;
mod cpu;
mod lane_lines;
pub(crate) mod lanes;
pub(crate) mod lines;
pub(crate) mod real;
pub mod reference;
mod spec;
pub(crate) mod untangle;

pub use chirp::Chirp;
pub use cpu::CpuFft;
pub use spec::{FftKind, FftSpec, MAX_LENGTH};

//! Streaming convolution with a long filter, such as a reverb. Unlike `conv1d` this is a true, causal convolution: the
//! output, followed by its tail, equals `numpy.convolve(input, filter)`.
//!
//! ```
//! use descant_core::convolver::{ConvolverSpec, CpuConvolver};
//!
//! let mut echo = CpuConvolver::new(ConvolverSpec::new(&[&[1.0, 0.0, 0.5]], 1)?)?;
//! let (mut block, mut tail) = ([0.0; 2], vec![0.0; echo.tail_len()]);
//! echo.process(&[&[2.0, 4.0]], &mut [&mut block])?;
//! echo.process(&[&vec![0.0; tail.len()]], &mut [&mut tail])?;
//! assert_eq!((block, tail), ([2.0, 4.0], vec![1.0, 2.0]));
//! # Ok::<(), descant_core::Error>(())
//! ```

mod cpu;
mod head;
pub mod reference;
mod spec;
mod stage;

pub use cpu::CpuConvolver;
pub use spec::{ConvolverSpec, MAX_TAPS};

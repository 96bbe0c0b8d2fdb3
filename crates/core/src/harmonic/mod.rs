//! Where the harmonics of a frequency bin lie, and the operations that gather them: `lower` on a linear frequency axis
//! and `shift` on a logarithmic one. Harmonic *convolution* is in [`conv`](crate::conv), which reads the same tables.

mod cpu;
pub mod reference;
mod spec;
mod table;

pub use cpu::CpuLower;
pub use spec::{Anchors, Harmonics, LowerSpec, Scale};
pub use table::{RowTable, Term};

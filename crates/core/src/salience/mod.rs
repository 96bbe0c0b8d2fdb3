//! From samples to pitch candidates.

mod dense;

pub use dense::DenseSalience;

//! From pitch candidates to a melody.

mod curve;

pub use curve::{Melody, Pitch};

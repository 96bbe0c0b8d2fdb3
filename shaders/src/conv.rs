//! The tile of an FFT convolution's channel mixing.

use askama::Template;

use crate::{Knob, Variants};

/// The channel mixing of an FFT convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Template)]
#[template(path = "conv/mix.wgsl")]
pub struct Mix {
    rows: usize,
    columns: usize,
    frequencies: usize,
    invocations: usize,
}

impl Mix {
    /// The neighbouring invocations that take neighbouring frequencies of one tile.
    pub const RUN: usize = 32;

    /// For a product of so many rows and columns at each of `points`.
    pub fn new(rows: usize, columns: usize, points: usize, variants: &Variants) -> Self {
        let (side, frequencies) =
            (variants[Knob::MixTile], if points.is_multiple_of(2) { variants[Knob::MixVector] / 2 } else { 1 });
        Self {
            rows: rows.next_power_of_two().min(side),
            columns: columns.next_power_of_two().min(side / frequencies),
            frequencies,
            invocations: variants[Knob::MixWorkgroup],
        }
    }

    /// The WGSL type that holds an invocation's frequencies.
    fn kind(&self) -> &'static str {
        if self.frequencies == 1 { "vec2f" } else { "vec4f" }
    }

    /// The neighbouring frequencies of an invocation.
    pub fn frequencies(&self) -> usize {
        self.frequencies
    }

    /// The invocations in a workgroup.
    pub fn invocations(&self) -> usize {
        self.invocations
    }

    /// The rows and columns of an invocation.
    pub fn tile(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }
}

//! The templates of the kernels that have no tile to work out.

use askama::Template;

use crate::{BlendValue, window};

#[derive(Template)]
#[template(path = "ceilings/copy.wgsl")]
pub(crate) struct CopyMemory {}

#[derive(Template)]
#[template(path = "ceilings/multiply_add.wgsl")]
pub(crate) struct MultiplyAdd {}

#[derive(Template)]
#[template(path = "fft/overlap_add.wgsl")]
pub(crate) struct OverlapAdd {}

#[derive(Template)]
#[template(path = "fft/delay_line.wgsl")]
pub(crate) struct DelayLine {}

#[derive(Template)]
#[template(path = "conv/fold.wgsl")]
pub(crate) struct Fold {}

#[derive(Template)]
#[template(path = "rows/blend.wgsl")]
pub(crate) struct Blend {
    pub(crate) value: BlendValue,
}

#[derive(Template)]
#[template(path = "rows/reduce.wgsl")]
pub(crate) struct Reduce {
    pub(crate) dot: bool,
    pub(crate) subgroups: bool,
}

#[derive(Template)]
#[template(path = "rows/add_parts.wgsl")]
pub(crate) struct AddParts {}

impl BlendValue {
    /// The WGSL type of a source value.
    fn kind(self) -> &'static str {
        if self == Self::Real { "f32" } else { "vec2f" }
    }
}

//! The tile shapes of direct convolution, ordinary or harmonic. `docs/architecture.md` has a glossary and diagrams.

mod gather;
mod product;
mod row_tile;
mod samples;
mod staging;
mod weight_gradient;
mod weight_layout;
mod winograd;

pub use self::product::Product;
pub use self::row_tile::{RowTile, TimeAxis};
pub(crate) use self::samples::samples;
pub use self::weight_gradient::WeightGradient;
pub use self::weight_layout::WeightLayout;

/// The WGSL type of a cell of `width` floats.
fn cell_type(width: usize) -> &'static str {
    if width == 4 { "vec4f" } else { "f32" }
}

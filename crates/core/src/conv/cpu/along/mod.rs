//! Direct convolution with the vector lanes along time.
//!
//! All target rows are laid end to end as one stream, and cut into *strips*, so a tile spans rows and batch items
//! however short they are. For each strip the source rows are gathered, blended and perhaps transformed into a panel
//! that stays in cache. A lowered tensor never exists.

mod layout;
mod pack;
mod product;
mod weight_gradient;

pub(super) use product::{Product, register_tile};
pub(super) use weight_gradient::WeightGradient;

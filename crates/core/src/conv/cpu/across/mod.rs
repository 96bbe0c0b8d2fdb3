//! Direct convolution with the vector lanes across channels, for strides, short rows and many groups.
//!
//! A *box* of the source is copied with its padding, so that a term's place in it is the offset of its position plus
//! the offset of its channel and tap. Every pass is then one matrix product through two tables of offsets: the forward
//! pass and the input gradient sum over taps for each position, and the weight gradient over positions for each tap.

mod boxes;
mod columns;
mod cost;
mod kernel;
mod plan;
mod product;
mod stage;
mod sweep;
mod weight_gradient;

pub(super) use plan::Plan;
pub(super) use product::Product;
pub(super) use weight_gradient::WeightGradient;

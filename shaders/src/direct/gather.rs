//! The blocks of `wgsl/conv/gather.wgsl`.

use askama::Template;

use super::{RowTile, cell_type};
use crate::window;

/// The parameters that both direct kernels have.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "fields")]
pub(super) struct Fields {}

/// The functions that find and read source rows.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "functions")]
pub(super) struct Functions<'a> {
    pub(super) tile: &'a RowTile,
}

/// The functions that split a summed channel into a true channel and a tap.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "channels")]
pub(super) struct Channels {
    pub(super) folded: usize,
}

//! The blocks of `wgsl/conv/gather.wgsl`.

use askama::Template;

use crate::{RowTile, gather, window};

/// The parameters that both direct kernels have.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "fields")]
pub(crate) struct Fields {}

/// The functions that find and read source rows.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "functions")]
pub(crate) struct Functions<'a> {
    pub(crate) tile: &'a RowTile,
}

/// Where a segment reads, for the taps from `tap` on.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "places")]
pub(crate) struct Places<'a> {
    pub(crate) tile: &'a RowTile,
    pub(crate) tap: &'static str,
}

/// The sample at place `i`.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "sample")]
pub(crate) struct Sample<'a> {
    pub(crate) tile: &'a RowTile,
    pub(crate) i: usize,
}

/// The stores of a segment's samples to workgroup memory.
#[derive(Template)]
#[template(path = "conv/gather.wgsl", block = "stage")]
pub(crate) struct Stage<'a> {
    pub(crate) tile: &'a RowTile,
    pub(crate) memory: &'static str,
    pub(crate) at: &'static str,
    pub(crate) stride: &'static str,
}

//! The blocks of `wgsl/shared/window.wgsl`.

use askama::Template;

use crate::window;

/// The parameters of the window on a binding.
#[derive(Template)]
#[template(path = "shared/window.wgsl", block = "fields")]
pub(crate) struct Fields {
    pub(crate) name: &'static str,
}

/// The functions that read a binding whose values are of the WGSL type `kind`.
#[derive(Template)]
#[template(path = "shared/window.wgsl", block = "reader")]
pub(crate) struct Reader {
    pub(crate) name: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) windowed: bool,
}

/// The parameters of a [`Writer`].
#[derive(Template)]
#[template(path = "shared/window.wgsl", block = "writer_fields")]
pub(crate) struct WriterFields {}

/// The function that writes a result, through a leaky ReLU if `activated`.
#[derive(Template)]
#[template(path = "shared/window.wgsl", block = "writer")]
pub(crate) struct Writer {
    pub(crate) kind: &'static str,
    pub(crate) activated: bool,
}

//! How a workgroup copies strips of several channels to its own memory: the blocks of `wgsl/conv/staging.wgsl`.

use askama::Template;

use super::RowTile;

/// An array in workgroup memory and the loads that fill it. Neighbouring invocations load neighbouring cells.
#[derive(Clone, Copy)]
pub(super) struct Staging {
    /// The operand. Its array is `sh_NAME`, and the kernel provides `load_NAME`.
    pub(super) name: &'static str,
    /// The floats in a cell.
    pub(super) width: usize,
    pub(super) channels: usize,
    /// The channels in a layer, which is the array's first dimension. An invocation keeps to one or two places in
    /// every layer, so that the layer's index is a constant, which needs no clamp.
    pub(super) layer_channels: usize,
    /// The least length of the array's first dimension, for kernels that use the array again when they finish.
    pub(super) least_layers: usize,
    pub(super) segments: usize,
    pub(super) strip_segments: usize,
    /// The samples in a strip, and those from one segment to the next.
    strip_span: usize,
    segment_step: usize,
    invocations: usize,
}

/// Some neighbouring cells of every channel. Each invocation keeps to one cell, so it finds its row only once.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    first_cell: usize,
    cells: usize,
    /// The channels that the workgroup loads side by side.
    at_once: usize,
    /// The loads of each invocation.
    loads: usize,
}

impl Staging {
    /// The source rows of `tile`.
    pub(super) fn source(tile: &RowTile, channels: usize, segments: usize, invocations: usize) -> Self {
        let target = Self::gradient(tile, channels, segments, invocations);
        Self {
            name: "source",
            width: tile.source_width,
            strip_span: tile.span(target.strip_segments),
            segment_step: RowTile::SEGMENT * tile.stride,
            ..target
        }
    }

    /// The rows of the output's gradient.
    pub(super) fn gradient(tile: &RowTile, channels: usize, segments: usize, invocations: usize) -> Self {
        let strip_segments = tile.strip_segments.min(segments);
        Self {
            name: "gradient",
            width: tile.target_width,
            channels,
            layer_channels: 1,
            least_layers: 1,
            segments,
            strip_segments,
            strip_span: RowTile::SEGMENT * strip_segments,
            segment_step: RowTile::SEGMENT,
            invocations,
        }
    }

    /// With layers that suit `members` invocations, which read neighbouring channels side by side.
    pub(super) fn read_by(self, members: usize) -> Self {
        let stored_at_once = self.sweeps()[0].at_once;
        let layer_channels = if stored_at_once.is_power_of_two() { members.max(stored_at_once) } else { members };
        Self { layer_channels, ..self }
    }

    /// The WGSL indices of the channel that lies `member` beyond `first`.
    pub(super) fn channel(&self, first: usize, member: &str) -> String {
        format!("[{}][{member} + {}u]", first / self.layer_channels, first % self.layer_channels)
    }

    pub(super) fn strips(&self) -> usize {
        self.segments / self.strip_segments
    }

    fn strip_cells(&self) -> usize {
        self.strip_span.div_ceil(self.width)
    }

    /// The bits of a quad's index that are flipped against bank conflicts, where neighbours read different segments.
    fn swizzle(&self) -> usize {
        if self.layer_channels == 1 { self.segment_step / 4 - 1 } else { 0 }
    }

    /// The quads of one channel. Where neighbours read different channels, an odd number avoids bank conflicts.
    pub(super) fn quads(&self) -> usize {
        let quads = self.strips() * self.strip_span.div_ceil(4);
        if self.layer_channels == 1 { quads.next_multiple_of(self.swizzle() + 1) } else { quads | 1 }
    }

    pub(super) fn layers(&self) -> usize {
        (self.channels / self.layer_channels).max(self.least_layers)
    }

    pub(super) fn bytes(&self) -> usize {
        16 * self.layers() * self.layer_channels * self.quads()
    }

    /// The sweeps that cover a channel's cells with the fewest instructions.
    pub(super) fn sweeps(&self) -> Vec<Sweep> {
        self.sweeps_from(0)
    }

    fn sweeps_from(&self, first_cell: usize) -> Vec<Sweep> {
        let rest = self.strips() * self.strip_cells() - first_cell;
        let starting_with = |cells: usize| {
            let at_once = (self.invocations / cells).min(self.channels);
            let sweep = Sweep { first_cell, cells, at_once, loads: self.channels.div_ceil(at_once) };
            let later = if cells < rest { self.sweeps_from(first_cell + cells) } else { Vec::new() };
            [vec![sweep], later].concat()
        };
        if rest >= self.invocations {
            return starting_with(self.invocations);
        }
        // Finding a sweep's row costs about as much as two loads.
        let cost = |sweeps: &Vec<Sweep>| sweeps.iter().map(|sweep| sweep.loads + 2).sum::<usize>();
        std::cmp::min_by_key(starting_with(rest), starting_with(1 << rest.ilog2()), cost)
    }
}

macro_rules! blocks {
    ($($(#[$doc:meta])* $name:ident = $block:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Template)]
        #[template(path = "conv/staging.wgsl", block = $block)]
        pub(super) struct $name<'a> {
            pub(super) staging: &'a Staging,
        }
    )*};
}

blocks! {
    /// The array and the functions that index it.
    Declare = "declare";
    /// Which cell and channel an invocation stages in each sweep.
    Assign = "assign";
    /// The loads from global memory.
    Load = "load";
    /// The stores to workgroup memory.
    Store = "store";
}

/// Declares the values `prefix ~ N` for each N in `samples`, from one segment of one channel.
#[derive(Template)]
#[template(path = "conv/staging.wgsl", block = "read")]
pub(super) struct Read<'a> {
    pub(super) staging: &'a Staging,
    pub(super) prefix: String,
    /// The prefix of the numbered values that hold the index of each of the segment's quads.
    pub(super) quads: String,
    /// The WGSL indices of the channel.
    pub(super) channel: String,
    pub(super) samples: std::ops::Range<usize>,
}

//! The tile shapes of the convolution kernels.

use serde::Serialize;

/// How both direct kernels load source rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RowTile {
    taps: usize,
    /// The `vec4f`s that hold the samples of a segment.
    vectors: usize,
    /// The rows in each blend of a table, or 0 when rows are computed.
    pub terms: usize,
    /// Whether time's padding holds anything but zeros.
    pub padded: bool,
    /// Whether an operand may reach beyond its binding.
    pub windowed: bool,
}

impl RowTile {
    /// Results in a segment.
    pub const SEGMENT: usize = 8;

    /// For a kernel of `taps`. If they are `adjacent`, and results are too, up to 8 share the samples that they load.
    pub fn new(taps: usize, adjacent: bool) -> Self {
        let taps = if adjacent { taps.div_ceil(taps.div_ceil(8).max(1)).max(1) } else { 1 };
        Self { taps, vectors: (Self::SEGMENT + taps - 1).div_ceil(4), terms: 0, padded: false, windowed: false }
    }

    /// The taps in a run.
    pub fn taps(&self) -> usize {
        self.taps
    }
}

/// The forward pass or input gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Product {
    /// How it loads rows.
    pub tile: RowTile,
    channels: usize,
    team: usize,
    segments: usize,
    depth: usize,
}

impl Product {
    /// For so many source and target channels in a group.
    pub fn new(tile: RowTile, sources: usize, targets: usize) -> Self {
        let channels = targets.next_power_of_two().min(8);
        // With more taps, the weights of a wider team would not fit workgroup memory.
        let team = targets.div_ceil(channels).next_power_of_two().min(if tile.taps <= 4 { 8 } else { 4 });
        let segments = (128 / team).min(64);
        Self {
            tile,
            channels,
            team,
            segments,
            depth: sources.min(team.max(if tile.taps <= 3 && segments <= 32 { 8 } else { 2 })),
        }
    }

    /// The target channels, segments and source channels that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.team * self.channels, self.segments, self.depth]
    }
}

/// The weight gradient of a direct convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct WeightGradient {
    /// How it loads rows.
    pub tile: RowTile,
    channels: usize,
    sources: usize,
    target_members: usize,
    source_members: usize,
    teams: usize,
}

impl WeightGradient {
    /// For so many input and output channels in a group.
    pub fn new(tile: RowTile, inputs: usize, outputs: usize) -> Self {
        const WORKGROUP_VECTORS: usize = 1024;
        let channels = outputs.next_power_of_two().min(8);
        let sources = inputs.next_power_of_two().min(1 << (14 / tile.taps).ilog2());
        let target_members = outputs.div_ceil(channels).next_power_of_two().min(8);
        let source_members = inputs.div_ceil(sources).next_power_of_two().min(16);
        let cells = 2 * target_members * channels + tile.vectors * source_members * sources;
        let teams = (128 / (target_members * source_members)).min(1 << (WORKGROUP_VECTORS / cells).ilog2());
        Self { tile, channels, sources, target_members, source_members, teams }
    }

    /// The output channels, input channels and pieces that a workgroup takes at once.
    pub fn block(&self) -> [usize; 3] {
        [self.target_members * self.channels, self.source_members * self.sources, self.teams]
    }
}

/// The channel mixing of an FFT convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Mix {
    rows: usize,
    columns: usize,
}

impl Mix {
    /// For a product of so many rows and columns.
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { rows: rows.next_power_of_two().min(8), columns: columns.next_power_of_two().min(8) }
    }

    /// The rows and columns of an invocation.
    pub fn tile(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }
}

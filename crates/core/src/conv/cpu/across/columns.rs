//! Which target channel and phase each vector lane holds.

use crate::transpose::Rows;

/// The columns of a matrix product. They are cut into equal *blocks*, each with every phase of a few channels.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub(super) lanes: usize,
    /// Whether a vector holds one channel of several groups, and not several channels of one.
    pub(super) grouped: bool,
    pub(super) groups: usize,
    /// Target channels in a group.
    pub(super) targets: usize,
    /// The target channels in a block.
    pub(super) channels: usize,
    pub(super) phases: usize,
    /// The columns from one phase to the next. It is whole vectors, unless phases share them.
    pub(super) phase_stride: usize,
}

/// The target channels in one vector.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    /// Counted over all groups.
    pub(super) numbers: Rows,
    pub(super) count: usize,
}

impl Channels {
    /// Their rows in an array with `len` values for each channel, from `offset` on.
    #[inline(always)]
    pub(super) fn rows(&self, len: usize, offset: usize) -> Rows {
        Rows { first: self.numbers.first * len + offset, stride: self.numbers.stride * len }
    }
}

impl Columns {
    /// The groups that are worked on together, which is also the floats for each place of a box.
    pub(super) fn cell(&self) -> usize {
        if self.grouped { self.lanes } else { 1 }
    }

    /// The blocks of a group.
    fn shares(&self) -> usize {
        self.targets.div_ceil(self.channels)
    }

    pub(super) fn blocks(&self) -> usize {
        self.groups.div_ceil(self.cell()) * self.shares()
    }

    /// The columns of a block.
    pub(super) fn width(&self) -> usize {
        (self.phases * self.phase_stride).next_multiple_of(self.lanes)
    }

    /// A block's first group, and its first channel in that group.
    pub(super) fn origin(&self, block: usize) -> (usize, usize) {
        (block / self.shares() * self.cell(), block % self.shares() * self.channels)
    }

    /// The phase of a column, and its group and channel past the block's origin.
    pub(super) fn meaning(&self, column: usize) -> [usize; 3] {
        let rest = column % self.phase_stride;
        [column / self.phase_stride, rest % self.cell(), rest / self.cell()]
    }

    /// The vectors of a block's first phase that hold any channel.
    #[inline(always)]
    pub(super) fn vectors(&self, block: usize) -> impl Iterator<Item = Channels> {
        let (Self { lanes, grouped, groups, targets, channels, .. }, (group, first)) = (*self, self.origin(block));
        (first..targets.min(first + channels)).step_by(lanes / self.cell()).map(move |channel| {
            let (stride, left) = if grouped { (targets, groups - group) } else { (1, targets - channel) };
            Channels { numbers: Rows { first: group * targets + channel, stride }, count: left.min(lanes) }
        })
    }

    /// The first vector of each register tile, and how many it has. A tile spans phases only if its vectors do.
    pub(super) fn tiles(&self) -> impl Iterator<Item = (usize, usize)> {
        let period = if self.phase_stride.is_multiple_of(self.lanes) { self.phase_stride } else { self.width() };
        let (period, vectors, mut next) = (period / self.lanes, self.width() / self.lanes, 0);
        std::iter::from_fn(move || {
            let (first, left) = (next, period - next % period);
            let count = if left == 4 { 2 } else { left.min(3) };
            next += count;
            (first < vectors).then_some((first, count))
        })
    }
}

//! How the direct kernels read and write along time.

/// The facts about a convolution's last axis that decide how its rows are loaded.
#[derive(Clone, Copy, Debug)]
pub struct TimeAxis {
    /// The number of taps.
    pub taps: usize,
    /// The step between the samples of neighbouring results.
    pub stride: usize,
    /// The step between the samples of neighbouring taps.
    pub dilation: usize,
    /// Where the first tap of the first result reads.
    pub start: isize,
    /// The samples in a source row.
    pub source_len: usize,
    /// The results in a row.
    pub results: usize,
    /// Whether results fill their row with no gaps, unlike one phase of a strided input gradient.
    pub dense_results: bool,
    /// Whether the padding holds anything but zeros.
    pub padded: bool,
}

impl TimeAxis {
    /// An axis of `len` samples whose zero padding keeps its length.
    pub fn same(len: usize, taps: usize) -> Self {
        let start = -(taps as isize / 2);
        Self { taps, stride: 1, dilation: 1, start, source_len: len, results: len, dense_results: true, padded: false }
    }
}

/// How both direct kernels load source rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowTile {
    /// The taps in a run, which share the samples that they stage.
    pub(super) taps: usize,
    /// The staged samples from one result to the next.
    pub(super) stride: usize,
    /// The staged samples from one tap of a run to the next.
    pub(super) dilation: usize,
    /// Whether only the samples that a single tap reads are staged, although they lie a stride apart.
    pub(super) sparse: bool,
    /// The samples that are staged before the first that is needed, so that loads are aligned.
    pub(super) lead: usize,
    /// The floats in each load of the source.
    pub(super) source_width: usize,
    /// The floats in each store of a product, or in each load of the output's gradient.
    pub(super) target_width: usize,
    /// The most segments that a strip can have without much of the last strip lying beyond its row.
    pub(super) strip_segments: usize,
    pub(super) padded: bool,
    /// The source channels, if each tap of each counts as a channel of its own, or else 0. Folding gives a few
    /// channels with one tap to a run enough to multiply between barriers.
    pub(super) folded: usize,
    /// The rows in each blend of a table, or 0 when rows are computed.
    pub terms: usize,
    /// Whether an operand may reach beyond its binding.
    pub windowed: bool,
}

impl RowTile {
    /// Results in a segment.
    pub const SEGMENT: usize = 8;

    /// The tile for `time`, with so many source and target channels in a group.
    pub fn new(time: TimeAxis, sources: usize, targets: usize) -> Self {
        // An invocation holds the samples of a run in registers, which bounds the stride and the reach of its taps.
        let taps = match (time.stride, time.dilation) {
            (1 | 2, 1) => time.taps.div_ceil(time.taps.div_ceil(8).max(1)).max(1),
            (1 | 2, dilation) if time.taps.saturating_sub(1) * dilation <= 8 => time.taps.max(1),
            _ => 1,
        };
        // With few targets, loads set the pace however they are grouped.
        let folds = taps == 1 && time.taps > 1 && sources < 8 && targets >= 8;
        let sparse = taps == 1 && time.stride > 1;
        let runs_stay_aligned = time.taps <= taps || (taps * time.dilation).is_multiple_of(4);
        let aligned = time.source_len.is_multiple_of(4) && runs_stay_aligned && !time.padded && !sparse;
        Self {
            taps,
            stride: if sparse { 1 } else { time.stride },
            dilation: if taps == 1 { 1 } else { time.dilation },
            sparse,
            lead: if aligned { time.start.rem_euclid(4) as usize } else { 0 },
            source_width: if aligned { 4 } else { 1 },
            target_width: if time.dense_results && time.results.is_multiple_of(4) { 4 } else { 1 },
            strip_segments: strip_segments(time.results.div_ceil(Self::SEGMENT)),
            padded: time.padded,
            folded: if folds { sources } else { 0 },
            terms: 0,
            windowed: false,
        }
    }

    /// The taps in a run.
    pub fn taps(&self) -> usize {
        self.taps
    }

    /// The floats in each access to the source, and in each access to a tensor that is shaped like the target.
    pub fn widths(&self) -> [usize; 2] {
        [self.source_width, self.target_width]
    }

    /// The channels that a kernel sums over for so many true `sources` and `taps`, and the runs of taps of each.
    pub fn channels_and_runs(&self, sources: usize, taps: usize) -> (usize, usize) {
        if self.folded > 0 { (sources * taps, 1) } else { (sources, taps.div_ceil(self.taps)) }
    }

    /// Which of a segment's staged samples `tap` of the run multiplies for `result`.
    pub(super) fn sample(&self, result: usize, tap: usize) -> usize {
        self.lead + result * self.stride + tap * self.dilation
    }

    /// The staged samples of so many neighbouring `segments`.
    pub(super) fn span(&self, segments: usize) -> usize {
        self.sample(segments * Self::SEGMENT - 1, self.taps - 1) + 1
    }
}

/// The strip length that covers a row of `row_segments` with the least work.
fn strip_segments(row_segments: usize) -> usize {
    // The samples that a strip shares with the next are staged twice, which costs about a quarter of a segment.
    let quarters = |&strip: &usize| row_segments.div_ceil(strip) * (4 * strip + 1);
    [32, 16, 8, 4, 2, 1].into_iter().min_by_key(quarters).unwrap_or(1)
}

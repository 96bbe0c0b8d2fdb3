//! How a product is cut into strips.

use std::ops::Range;

use crate::conv::PaddingMode;
use crate::conv::plan::{Gather, RowMap};
use crate::winograd::Winograd;
use crate::workers::CACHE_LINE;

/// Taps that read one gathered copy of a row, at evenly spaced shifts.
#[derive(Clone, Copy)]
pub(super) struct TapGroup {
    pub(super) first: usize,
    pub(super) count: usize,
    /// The steps of a channel in earlier groups.
    pub(super) earlier_steps: usize,
}

/// The part of one row that lies in a range of the stream.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) item: usize,
    pub(super) row: usize,
    /// Its first result in the row.
    pub(super) first: usize,
    /// Where it starts in the range.
    pub(super) at: usize,
    pub(super) len: usize,
}

/// A *step* is one term of the sum: a slot, channel and tap, or under Winograd a slot and channel.
pub(in crate::conv::cpu) struct Layout {
    pub(in crate::conv::cpu) gather: Gather,
    pub(super) winograd: Option<Winograd>,
    pub(super) tap_groups: Vec<TapGroup>,
    /// The distance between a group's taps in the kernel, and in the gathered row.
    pub(super) tap_period: usize,
    pub(super) tap_gap: usize,
    /// The places that a strip reads past its end.
    pub(super) halo: usize,
    /// The distance between rows in the stream.
    pitch: usize,
    /// The zeros before a row that are left out of the stream, where Winograd's transform supplies them.
    lead: usize,
    /// Whether the stream goes through the batch before it moves to the next row.
    rows_outermost: bool,
    /// Whether rows come from memory and are too short for the processor to see them coming.
    pub(super) prefetches: bool,
    /// The source channels that are summed together. It divides those of a group.
    pub(super) depth: usize,
    /// Vector lanes in a strip.
    pub(in crate::conv::cpu) columns: usize,
}

impl Layout {
    /// Strips are a multiple of `block` columns, and near `columns`.
    pub(in crate::conv::cpu) fn new(gather: Gather, winograd: bool, block: usize, columns: usize) -> Self {
        let time = gather.time;
        let winograd = winograd.then(|| Winograd::new(time.taps));
        let (tap_period, tap_gap) = time.periods();
        // A long halo wastes the lanes between rows, and a short one gathers each row more often.
        let most_taps = if winograd.is_some() { time.taps } else { (time.count / 4).clamp(2, 256) / tap_gap + 1 };
        let (mut tap_groups, mut earlier_steps) = (Vec::new(), 0);
        for phase in 0..tap_period.min(time.taps) {
            for first in (phase..time.taps).step_by(most_taps * tap_period) {
                let count = (time.taps - first).div_ceil(tap_period).min(most_taps);
                tap_groups.push(TapGroup { first, count, earlier_steps });
                earlier_steps += count;
            }
        }
        let halo = tap_groups.first().map_or(0, |group| (group.count - 1) * tap_gap);
        // The zeros after one row can be the zeros before the next.
        let after = time.start + (time.count + halo) as isize - time.source_len as isize;
        let shareable = tap_groups.len() == 1 && time.stride == 1 && time.mode == PaddingMode::Zeros;
        let [before, after] =
            [-time.start, after].map(|zeros| if shareable { zeros.clamp(0, halo as isize) as usize } else { 0 });
        let (pitch, lead) = match winograd {
            // No tile of results may straddle two rows, or one batch item would spoil the next.
            Some(_) => ((time.count + halo.saturating_sub(before + after)).next_multiple_of(Winograd::RESULTS), before),
            None => (time.count + halo - before.min(after), 0),
        };

        let mut layout = Self {
            depth: gather.sources,
            gather,
            winograd,
            tap_groups,
            tap_period,
            tap_gap,
            halo,
            pitch,
            lead,
            rows_outermost: false,
            prefetches: false,
            columns: 0,
        };
        layout.columns = columns.min(layout.stream_len().div_ceil(layout.results_per_column())).next_multiple_of(block);
        // Rows of a table skip different slots, so a strip should hold few different ones. For longer rows, reading
        // memory in order is worth more.
        layout.rows_outermost = matches!(layout.gather.rows, RowMap::Table(_)) && pitch <= 48;
        let channels = layout.gather.groups * layout.gather.sources.max(layout.gather.targets);
        layout.prefetches = !layout.rows_outermost
            && (64..=1024).contains(&pitch)
            && layout.stream_len().saturating_mul(channels) > 1 << 22;
        layout
    }

    fn results_per_column(&self) -> usize {
        if self.winograd.is_some() { Winograd::RESULTS } else { 1 }
    }

    /// The separate products that a strip takes.
    pub(in crate::conv::cpu) fn points(&self) -> usize {
        self.winograd.as_ref().map_or(1, Winograd::points)
    }

    /// Places of the stream in a strip.
    pub(in crate::conv::cpu) fn width(&self) -> usize {
        self.columns * self.results_per_column()
    }

    fn stream_len(&self) -> usize {
        (self.gather.batch * self.gather.rows.rows()[1] - 1) * self.pitch + self.gather.time.count
    }

    pub(in crate::conv::cpu) fn strips(&self) -> usize {
        self.stream_len().div_ceil(self.width())
    }

    /// How many rows on the next strip lies, at least.
    pub(super) fn rows_ahead(&self) -> usize {
        self.width().div_ceil(self.pitch)
    }

    /// The rows that a strip touches, on average.
    pub(in crate::conv::cpu) fn segments_per_strip(&self) -> f64 {
        1.0 + self.width() as f64 / self.pitch as f64
    }

    /// The most rows that a strip touches.
    pub(super) fn most_segments(&self) -> usize {
        self.rows_ahead() + 1
    }

    /// The floats that hold one gathered row.
    pub(in crate::conv::cpu) fn row_len(&self) -> usize {
        // An odd number of cache lines spreads rows over the cache's sets.
        (self.width() + self.halo.max(Winograd::HALO)).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    /// The rows that are gathered for a strip, if no slot is empty.
    pub(in crate::conv::cpu) fn entries(&self) -> usize {
        self.gather.rows.slots() * self.depth * self.tap_groups.len()
    }

    /// The steps of each slot and channel.
    pub(super) fn channel_steps(&self) -> usize {
        if self.winograd.is_some() { 1 } else { self.gather.time.taps }
    }

    pub(in crate::conv::cpu) fn steps(&self) -> usize {
        self.gather.rows.slots() * self.depth * self.channel_steps()
    }

    /// Calls `visit` with each step in order, and the index of its first weight for target channel 0.
    #[inline(always)]
    pub(super) fn for_each_step(&self, group: usize, mut visit: impl FnMut(usize, usize)) {
        let (gather, mut step) = (&self.gather, 0);
        for slot in 0..gather.rows.slots() {
            for taps in &self.tap_groups {
                for source in 0..self.depth {
                    for tap in 0..taps.count.min(self.channel_steps()) {
                        visit(step, gather.weight_index(group, 0, source, slot, taps.first + tap * self.tap_period));
                        step += 1;
                    }
                }
            }
        }
    }

    /// The rows in a strip and its halo, with the places between their results and the next row.
    #[inline(always)]
    pub(super) fn source_segments(&self, strip: usize) -> impl Iterator<Item = Segment> + Clone {
        let places = strip * self.width()..(strip + 1) * self.width() + self.halo;
        self.segments(places, self.lead, self.pitch.min(self.gather.time.count + self.halo - self.lead))
    }

    /// Fills the `starts` and `ends` of a strip's [`OwnSamples`](crate::winograd::OwnSamples).
    #[inline(always)]
    pub(super) fn find_own_samples(&self, strip: usize, starts: &mut [f32], ends: &mut [f32]) {
        let (row_columns, step) = (self.pitch / Winograd::RESULTS, Winograd::RESULTS as i32);
        let (mut column, mut skipped) = (0, strip * self.columns % row_columns);
        while column < self.columns {
            let count = (row_columns - skipped).min(self.columns - column);
            let mut first = self.lead as i32 - step * skipped as i32;
            for (start, end) in starts[column..][..count].iter_mut().zip(&mut ends[column..][..count]) {
                (*start, *end) = (first as f32, first.wrapping_add(self.pitch as i32) as f32);
                first = first.wrapping_sub(step);
            }
            (column, skipped) = (column + count, 0);
        }
    }

    /// The results in a strip.
    #[inline(always)]
    pub(super) fn target_segments(&self, strip: usize) -> impl Iterator<Item = Segment> + Clone {
        self.segments(strip * self.width()..(strip + 1) * self.width(), 0, self.gather.time.count)
            .filter(|segment| segment.len > 0)
    }

    /// The parts of `places` that hold `row_len` places of each row, from `lead` on.
    #[inline(always)]
    fn segments(&self, places: Range<usize>, lead: usize, row_len: usize) -> impl Iterator<Item = Segment> + Clone {
        let (batch, rows, pitch, rows_outermost) =
            (self.gather.batch, self.gather.rows.rows()[1], self.pitch, self.rows_outermost);
        let (first_line, period) =
            (places.start.saturating_sub(lead) / pitch, if rows_outermost { batch } else { rows });
        let (mut outer, mut inner) = (first_line / period, first_line % period);
        (first_line..(places.end - lead).div_ceil(pitch).min(batch * rows)).map(move |line| {
            let (item, row) = if rows_outermost { (inner, outer) } else { (outer, inner) };
            (outer, inner) = if inner + 1 == period { (outer + 1, 0) } else { (outer, inner + 1) };
            let start = places.start.max(line * pitch + lead);
            let len = places.end.min(line * pitch + lead + row_len).saturating_sub(start);
            Segment { item, row, first: start - line * pitch, at: start - places.start, len }
        })
    }

    /// Where a segment's first result goes in the target, for a channel counted over all groups.
    #[inline(always)]
    pub(super) fn target_index(&self, segment: &Segment, channel: usize) -> usize {
        let Gather { groups, targets, rows, time, .. } = &self.gather;
        let row = (segment.item * groups * targets + channel) * rows.rows()[1] + segment.row;
        row * time.target_len + time.target_start + segment.first * time.target_step
    }
}

//! Gathers the source rows of a strip into a panel.

use fearless_simd::prelude::*;

use super::layout::Layout;
use crate::conv::cpu::line::Reading;
use crate::conv::cpu::step::Call;
use crate::conv::plan::Gather;
use crate::simd::prefetch;
use crate::transpose::Rows;
use crate::winograd::OwnSamples;
use crate::workers::CACHE_LINE;

/// Channels that are gathered together. They share the work of finding their rows, and still fit the first cache.
pub(super) const BATCH: usize = 16;

/// A step's place in the panel, and its number.
pub(super) type Step = [u32; 2];

/// Some of a strip's gathered rows at a time, with the steps that read them.
pub(super) struct Panel<'a> {
    layout: &'a Layout,
    capacity: usize,
    /// The rows at each point, [`point_stride`](Self::point_stride) apart.
    pub(super) values: &'a mut [f32],
    /// Rows that await Winograd's transform.
    gathered: &'a mut [f32],
    /// The `starts` and then the `ends` of the strip's [`OwnSamples`].
    own_samples: &'a mut [f32],
    steps: &'a mut [Step],
    step_count: usize,
    /// The slot, tap group and channel to gather next.
    next: [usize; 3],
}

impl<'a> Panel<'a> {
    /// The scratch floats for the values, the gathered rows, their own samples and the steps.
    fn parts(layout: &Layout, capacity: usize) -> [usize; 4] {
        let longest = layout.tap_groups.first().map_or(0, |taps| taps.count.min(layout.channel_steps()));
        let gathered = if layout.winograd.is_some() { BATCH.min(capacity) * layout.row_len() } else { 0 };
        [
            layout.points() * Self::stride(layout, capacity),
            gathered,
            if layout.winograd.is_some() { (2 * layout.columns).next_multiple_of(CACHE_LINE) } else { 0 },
            (2 * capacity * longest).next_multiple_of(CACHE_LINE),
        ]
    }

    fn entry_len(layout: &Layout) -> usize {
        if layout.winograd.is_some() { layout.columns } else { layout.row_len() }
    }

    fn stride(layout: &Layout, capacity: usize) -> usize {
        (capacity * Self::entry_len(layout)).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    /// The most rows in a panel: about `floats` at each point, in equal shares of a strip's rows.
    pub(super) fn capacity(layout: &Layout, floats: usize) -> usize {
        let entries = layout.entries().max(1);
        entries.div_ceil(entries.div_ceil((floats / Self::entry_len(layout)).max(1)))
    }

    pub(super) fn scratch_len(layout: &Layout, capacity: usize) -> usize {
        Self::parts(layout, capacity).iter().sum()
    }

    pub(super) fn new(layout: &'a Layout, capacity: usize, scratch: &'a mut [f32]) -> Self {
        let [values, gathered, own_samples, _] = Self::parts(layout, capacity);
        let (values, rest) = scratch.split_at_mut(values);
        let (gathered, rest) = rest.split_at_mut(gathered);
        let (own_samples, steps) = rest.split_at_mut(own_samples);
        Self {
            layout,
            capacity,
            values,
            gathered,
            own_samples,
            steps: bytemuck::cast_slice_mut(steps),
            step_count: 0,
            next: [0; 3],
        }
    }

    pub(super) fn point_stride(&self) -> usize {
        Self::stride(self.layout, self.capacity)
    }

    #[inline(always)]
    pub(super) fn steps(&self) -> &[Step] {
        &self.steps[..self.step_count]
    }

    /// Gathers the strip's next rows, of the layout's depth of channels from `first_channel` on. Returns `false` when
    /// there are none, and is then ready for another strip.
    pub(super) fn advance<S: Simd>(&mut self, simd: S, call: &Call, first_channel: usize, strip: usize) -> bool {
        simd.vectorize(
            #[inline(always)]
            || {
                let (layout, mut entries) = (self.layout, 0);
                let (depth, rows) = (layout.depth, &layout.gather.rows);
                self.step_count = 0;
                if layout.winograd.is_some() && self.next == [0; 3] {
                    let (starts, ends) = self.own_samples.split_at_mut(layout.columns);
                    layout.find_own_samples(strip, starts, ends);
                }
                while entries < self.capacity && self.next[0] < rows.slots() && !layout.tap_groups.is_empty() {
                    let [slot, tap_group, channel] = self.next;
                    let count = BATCH.min(depth - channel).min(self.capacity - entries);
                    if !self.gather(simd, call, first_channel, strip, entries, count) {
                        self.next = [slot + 1, 0, 0];
                        continue;
                    }
                    self.list_steps(entries, count);
                    entries += count;
                    self.next = match (channel + count < depth, tap_group + 1 < layout.tap_groups.len()) {
                        (true, _) => [slot, tap_group, channel + count],
                        (false, true) => [slot, tap_group + 1, 0],
                        (false, false) => [slot + 1, 0, 0],
                    };
                }
                if entries == 0 {
                    self.next = [0; 3];
                }
                entries > 0
            },
        )
    }

    /// Fills `count` entries from the next channels, unless their slot is empty in every row of the strip.
    #[inline(always)]
    fn gather<S: Simd>(
        &mut self,
        simd: S,
        call: &Call,
        first_channel: usize,
        strip: usize,
        entry: usize,
        count: usize,
    ) -> bool {
        let (layout, [slot, tap_group, channel], stride) = (self.layout, self.next, self.point_stride());
        let Gather { groups, sources, rows, time, .. } = &layout.gather;
        let (row_len, plane) = (layout.row_len(), rows.rows()[0] * time.source_len);
        let start = time.start + (layout.tap_groups[tap_group].first * time.dilation) as isize;
        let places =
            if layout.winograd.is_some() { &mut self.gathered[..] } else { &mut self.values[entry * row_len..] };
        let (places, mut filled) = (&mut places[..count * row_len], false);
        for segment in layout.source_segments(strip) {
            let reading = Reading::new(
                segment.len,
                start + (segment.first * time.stride) as isize,
                time.stride,
                time.source_len,
                time.mode,
            );
            let (mut spare, mut add) = (None, false);
            let channels = (segment.item * groups * sources + first_channel + channel) * plane;
            let later = segment.row + layout.rows_ahead();
            if layout.prefetches
                && later < rows.rows()[1]
                && let Some(term) = rows.terms(later, slot, &mut spare).last()
            {
                let first = channels + term.row as usize * time.source_len + segment.first;
                (0..count)
                    .for_each(|index| prefetch(call.first.as_ptr().wrapping_add(first + index * plane), segment.len));
            }
            for term in rows.terms(segment.row, slot, &mut spare) {
                let weight = term.mixed(call.mix);
                if weight == 0.0 {
                    continue;
                }
                if !std::mem::replace(&mut filled, true) {
                    places.fill(0.0);
                }
                let first = channels + term.row as usize * time.source_len;
                let (from, to) = (
                    (call.first, Rows { first, stride: plane }),
                    (&mut *places, Rows { first: segment.at, stride: row_len }),
                );
                if add {
                    reading.read_rows::<S, true>(simd, count, from, weight, to)
                } else {
                    reading.read_rows::<S, false>(simd, count, from, weight, to)
                }
                add = true;
            }
        }
        if let Some(winograd) = layout.winograd.as_ref().filter(|_| filled) {
            let (starts, ends) = self.own_samples[..2 * layout.columns].split_at(layout.columns);
            let own = OwnSamples { starts, ends };
            for (entry, row) in (entry..entry + count).zip(self.gathered.chunks_exact(row_len)) {
                winograd.transform_source(simd, row, own, &mut self.values[entry * layout.columns..], stride);
            }
        }
        filled
    }

    #[inline(always)]
    fn list_steps(&mut self, entry: usize, count: usize) {
        let (layout, [slot, tap_group, channel]) = (self.layout, self.next);
        let (taps, entry_len) = (layout.tap_groups[tap_group], Self::entry_len(layout));
        let each = taps.count.min(layout.channel_steps());
        let mut number = (slot * layout.channel_steps() + taps.earlier_steps) * layout.depth + channel * each;
        for entry in entry..entry + count {
            for (tap, step) in self.steps[self.step_count..][..each].iter_mut().enumerate() {
                *step = [(entry * entry_len + tap * layout.tap_gap) as u32, (number + tap) as u32];
            }
            self.step_count += each;
            number += each;
        }
    }
}

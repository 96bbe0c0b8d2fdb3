//! Copies what a box reads, with its padding.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::boxes::{Region, flatten, indices};
use super::plan::Plan;
use crate::conv::PaddingMode;
use crate::conv::cpu::line::{Reading, copy_with_spill};
use crate::transpose::{Rows, rows_to_vectors};

impl Plan {
    /// Zeroes what [`stage`](Self::stage) will leave unwritten.
    pub(super) fn clear(&self, region: &Region, staged: &mut [f32]) {
        let (covered, cell) = (self.boxes.covered(), self.columns.cell());
        let inside: [_; 4] = from_fn(|axis| {
            let (sweep, first) = (self.boxes.sweeps[axis], self.first_read(region, axis));
            Reading::new(sweep.covers(region[axis].len()), first, 1, sweep.source_len, self.mode).inside
        });
        if (0..4).all(|axis| inside[axis].len() == covered[axis]) {
            return;
        }
        if covered[3] * cell < 256 {
            return staged.fill(0.0);
        }
        for channel in staged.chunks_exact_mut(self.channel_stride()) {
            let rows = channel.chunks_exact_mut(covered[3] * cell);
            for (index, row) in indices([covered[0], covered[1], covered[2], 1]).zip(rows) {
                let kept =
                    if (0..3).all(|axis| inside[axis].contains(&index[axis])) { inside[3].clone() } else { 0..0 };
                row[..kept.start * cell].fill(0.0);
                row[kept.end * cell..].fill(0.0);
            }
        }
    }

    fn first_read(&self, region: &Region, axis: usize) -> isize {
        let sweep = &self.boxes.sweeps[axis];
        sweep.start + (region[axis].start * sweep.stride) as isize
    }

    /// Copies `channels` of `group`, or of the groups from there on if those fill the lanes.
    pub(super) fn stage<S: Simd>(
        &self,
        simd: S,
        source: &[f32],
        region: &Region,
        (group, channels): (usize, Range<usize>),
        staged: &mut [f32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (sweeps, columns, covered) = (&self.boxes.sweeps, &self.columns, self.boxes.covered());
                let firsts: [isize; 4] = from_fn(|axis| self.first_read(region, axis));
                let mut needed: [usize; 4] = from_fn(|axis| sweeps[axis].covers(region[axis].len()));
                let lens = sweeps.map(|sweep| sweep.source_len);
                let (places, plane) = (std::mem::replace(&mut needed[3], 1), lens[1] * lens[2] * lens[3]);
                let inside = Reading::new(places, firsts[3], 1, lens[3], self.mode).inside;
                let (cell, stride) = (columns.cell(), self.channel_stride());
                let (groups, group_stride) = (cell.min(columns.groups - group), self.sources * plane);
                for index in indices(needed) {
                    let resolve = |axis: usize| self.mode.resolve(firsts[axis] + index[axis] as isize, lens[axis]);
                    let (Some(outer), Some(inner)) = (resolve(1), resolve(2)) else { continue };
                    let channel =
                        ((region[0].start + index[0]) * columns.groups + group) * self.sources + channels.start;
                    let from = Rows { first: channel * plane + flatten([0, outer, inner, 0], lens), stride: plane };
                    let to = Rows { first: flatten(index, covered) * cell, stride };
                    for channel in (0..channels.len()).take_while(|_| !inside.is_empty()) {
                        let first = (from.at(channel) + inside.start).wrapping_add_signed(firsts[3]);
                        let row = &mut staged[to.at(channel) + inside.start * cell..];
                        if columns.grouped {
                            let rows = Rows { first, stride: group_stride };
                            rows_to_vectors(simd, (source, rows), groups, &mut row[..inside.len() * cell]);
                        } else {
                            copy_with_spill(simd, &source[first..], row, inside.len());
                        }
                    }
                    if self.mode == PaddingMode::Zeros {
                        continue;
                    }
                    for place in (0..inside.start).chain(inside.end..places) {
                        let sample = self.mode.resolve(firsts[3] + place as isize, lens[3]).unwrap_or(0);
                        for channel in 0..channels.len() {
                            for lane in 0..groups {
                                staged[to.at(channel) + place * cell + lane] =
                                    source[from.at(channel) + lane * group_stride + sample];
                            }
                        }
                    }
                }
            },
        );
    }
}

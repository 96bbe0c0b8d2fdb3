//! The forward pass and the input gradient: a register tile of target channels by time, summed over a panel's steps.

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use super::layout::Layout;
use super::pack::{Panel, Step};
use crate::Result;
use crate::conv::cpu::step::{Call, Needs};
use crate::conv::plan::Gather;
use crate::disjoint::Disjoint;
use crate::simd::{has_many_registers, lanes, load, splat, store};
use crate::tensor::zeros;
use crate::workers::{CACHE_LINE, lines_per_task, share_runs};

/// The target channels and vectors of time that are summed in registers. Each tile has at least the eight independent
/// sums that keep two multiply-add units busy.
pub(in crate::conv::cpu) fn register_tile(targets: usize, lanes: usize) -> [usize; 2] {
    match targets {
        1 => [1, 8],
        2 => [2, 4],
        _ if has_many_registers(lanes) && 8 * targets.next_multiple_of(8) <= 9 * targets.next_multiple_of(4) => [8, 3],
        _ => [4, 3],
    }
}

pub(in crate::conv::cpu) struct Product {
    layout: Layout,
    level: Level,
    /// Target channels in a register tile.
    tile: usize,
    /// Register tiles that share a strip's panel.
    block_tiles: usize,
    capacity: usize,
    /// By group, tile, point, step and channel of the tile.
    weights: Vec<f32>,
    fixed: bool,
    weights_ready: bool,
}

impl Product {
    /// Their sums fit the second cache.
    const BLOCK_CHANNELS: usize = 256;

    /// The strips that a product of `gather` takes.
    pub(in crate::conv::cpu) fn layout(gather: Gather, winograd: bool, lanes: usize) -> Layout {
        let [tile, vectors] = register_tile(gather.targets, lanes);
        // With few rows to gather, a wide strip spreads the cost of starting one, and writes longer runs.
        let rows = gather.sources * gather.rows.slots();
        let width = if rows <= 16 || tile < 4 { 768 } else { 192 };
        Layout::new(gather, winograd, vectors * lanes, if winograd { width / 4 } else { width })
    }

    pub(in crate::conv::cpu) fn new(gather: Gather, winograd: bool, fixed: bool, level: Level) -> Result<Self> {
        let [tile, _] = register_tile(gather.targets, lanes(level));
        let (groups, tiles) = (gather.groups, gather.targets.div_ceil(tile));
        let layout = Self::layout(gather, winograd, lanes(level));
        Ok(Self {
            weights: zeros(groups * tiles * layout.points() * layout.steps() * tile)?,
            block_tiles: tiles.div_ceil(tiles.div_ceil(Self::BLOCK_CHANNELS / tile)),
            capacity: Panel::capacity(&layout, if winograd { 6 << 10 } else { 16 << 10 }),
            layout,
            level,
            tile,
            fixed,
            weights_ready: false,
        })
    }

    /// The distance between the sums of one point and the next.
    fn sums_stride(&self) -> usize {
        (self.block_tiles * self.tile * self.layout.columns).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    pub(in crate::conv::cpu) fn weight_bytes(&self) -> usize {
        size_of_val(&self.weights[..])
    }

    /// Room for a row of results, and a list of its segments.
    fn spare_len(&self) -> usize {
        self.layout.row_len() + (3 * self.layout.most_segments()).next_multiple_of(CACHE_LINE)
    }

    pub(in crate::conv::cpu) fn needs(&self) -> Needs {
        let layout = &self.layout;
        let each_thread =
            layout.points() * self.sums_stride() + self.spare_len() + Panel::scratch_len(layout, self.capacity);
        Needs { shared: 0, each_thread }
    }

    pub(in crate::conv::cpu) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) {
        if !self.weights_ready {
            self.pack_weights(call.second);
            self.weights_ready = self.fixed;
        }
        let (layout, target) = (&self.layout, Disjoint::new(target));
        let (strips, blocks) = (layout.strips(), layout.gather.targets.div_ceil(self.block_tiles * self.tile));
        share_runs(scratch, self.needs().each_thread, layout.gather.groups * blocks * strips, |tasks, scratch| {
            let (sums, rest) = scratch.split_at_mut(layout.points() * self.sums_stride());
            let (spare, rest) = rest.split_at_mut(self.spare_len());
            let mut panel = Panel::new(layout, self.capacity, rest);
            for task in tasks {
                let (group, block, strip) = (task / strips / blocks, task / strips % blocks, task % strips);
                dispatch!(self.level, simd => {
                    let mut summed = false;
                    while layout.target_segments(strip).next().is_some() && panel.advance(simd, &call, group * layout.depth, strip) {
                        self.multiply(simd, &panel, group, block, sums, summed);
                        summed = true;
                    }
                    if !summed {
                        sums.fill(0.0);
                    }
                    self.store(simd, &call, [group, block, strip], sums, spare, &target);
                });
            }
        });
    }

    fn pack_weights(&mut self, weight: &[f32]) {
        let (layout, tile, level) = (&self.layout, self.tile, self.level);
        let tile_len = (layout.points() * layout.steps() * tile).max(1);
        self.weights.par_chunks_mut(tile_len).enumerate().with_min_len(lines_per_task(tile_len)).for_each(
            |(number, packed)| {
                dispatch!(level, _ => match tile {
                 8 => pack_tile::<8>(layout, weight, number, packed),
                 4 => pack_tile::<4>(layout, weight, number, packed),
                 2 => pack_tile::<2>(layout, weight, number, packed),
                 _ => pack_tile::<1>(layout, weight, number, packed),
                });
            },
        );
    }

    /// Sets the sums of a block of channels from the panel, or adds to them.
    fn multiply<S: Simd>(&self, simd: S, panel: &Panel, group: usize, block: usize, sums: &mut [f32], add: bool) {
        match self.tile {
            8 if has_many_registers(S::f32s::LEN) => {
                self.multiply_with::<S, 8, 3>(simd, panel, group, block, sums, add)
            }
            4 => self.multiply_with::<S, 4, 3>(simd, panel, group, block, sums, add),
            2 => self.multiply_with::<S, 2, 4>(simd, panel, group, block, sums, add),
            _ => self.multiply_with::<S, 1, 8>(simd, panel, group, block, sums, add),
        }
    }

    fn multiply_with<S: Simd, const CHANNELS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        panel: &Panel,
        group: usize,
        block: usize,
        sums: &mut [f32],
        add: bool,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (layout, lanes) = (&self.layout, S::f32s::LEN);
                let (tiles, points, steps, columns) =
                    (layout.gather.targets.div_ceil(CHANNELS), layout.points(), layout.steps(), layout.columns);
                let (weights, first) = (self.weights.as_chunks::<CHANNELS>().0, block * self.block_tiles);
                for point in 0..points {
                    for column in (0..columns).step_by(VECTORS * lanes) {
                        let values = &panel.values[point * panel.point_stride() + column..];
                        for tile in 0..self.block_tiles.min(tiles - first) {
                            let weights =
                                &weights[((group * tiles + first + tile) * points + point) * steps..][..steps];
                            let totals = sum_steps::<S, CHANNELS, VECTORS>(simd, values, weights, panel.steps());
                            for (channel, totals) in totals.iter().enumerate() {
                                let sums = &mut sums
                                    [point * self.sums_stride() + (tile * CHANNELS + channel) * columns + column..]
                                    [..VECTORS * lanes];
                                for (vector, &total) in totals.iter().enumerate() {
                                    store::<S>(
                                        if add { total + load(simd, sums, vector * lanes) } else { total },
                                        sums,
                                        vector * lanes,
                                    );
                                }
                            }
                        }
                    }
                }
            },
        );
    }

    fn store<S: Simd>(
        &self,
        simd: S,
        call: &Call,
        [group, block, strip]: [usize; 3],
        sums: &[f32],
        spare: &mut [f32],
        target: &Disjoint,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (layout, block_channels) = (&self.layout, self.block_tiles * self.tile);
                let Gather { targets, ref rows, time, .. } = layout.gather;
                let (row, runs) = spare.split_at_mut(layout.row_len());
                let (plane, step) = (rows.rows()[1] * time.target_len, time.target_step);
                // Each segment's place in channel 0 of the target and in the strip, and its length.
                let (runs, mut count) = (bytemuck::cast_slice_mut::<_, u32>(runs).as_chunks_mut::<3>().0, 0);
                for (run, segment) in runs.iter_mut().zip(layout.target_segments(strip)) {
                    *run = [layout.target_index(&segment, 0), segment.at, segment.len].map(|value| value as u32);
                    count += 1;
                }
                let runs = || runs[..count].iter().map(|run| run.map(|value| value as usize));
                for local in 0..block_channels.min(targets - block * block_channels) {
                    let channel = group * targets + block * block_channels + local;
                    let mut results = &sums[local * layout.columns..];
                    if let Some(winograd) = &layout.winograd {
                        winograd.results(simd, results, self.sums_stride(), &mut row[..layout.width()]);
                        results = row;
                    }
                    if layout.prefetches {
                        runs()
                            .for_each(|[first, _, len]| target.prefetch(channel * plane + first + layout.width(), len));
                    }
                    let finish = call.finish(channel);
                    for [first, at, len] in runs() {
                        #[expect(unsafe_code, reason = "strips of different channels interleave in the target")]
                        // SAFETY: a segment of a channel belongs to one task, and the ranges of a row's segments do not overlap.
                        let line = unsafe { target.part(channel * plane + first, (len - 1) * step + 1) };
                        if step == 1 {
                            finish.write(simd, &results[at..], line);
                        } else {
                            line.iter_mut()
                                .step_by(step)
                                .zip(&results[at..])
                                .for_each(|(value, &sum)| finish.put(value, sum));
                        }
                    }
                }
            },
        );
    }
}

/// Rearranges, and perhaps transforms, the weights of one register tile. Surplus channels repeat the last.
#[inline(always)]
fn pack_tile<const CHANNELS: usize>(layout: &Layout, weight: &[f32], number: usize, packed: &mut [f32]) {
    let Gather { targets, weight_strides: [_, target_stride], time, .. } = layout.gather;
    let (tiles, steps, packed) = (targets.div_ceil(CHANNELS), layout.steps(), packed.as_chunks_mut::<CHANNELS>().0);
    let offsets: [usize; CHANNELS] =
        std::array::from_fn(|channel| (number % tiles * CHANNELS + channel).min(targets - 1) * target_stride);
    let mut taps = [[0.0; CHANNELS]; 7];
    let taps = &mut taps[..if layout.winograd.is_some() { time.taps } else { 1 }];
    layout.for_each_step(
        number / tiles,
        #[inline(always)]
        |step, start| {
            for (tap, values) in taps.iter_mut().enumerate() {
                let first = start.wrapping_add_signed(tap as isize * time.tap_step);
                values.iter_mut().zip(offsets).for_each(|(value, offset)| *value = weight[first + offset]);
            }
            let Some(winograd) = &layout.winograd else { return packed[step] = taps[0] };
            for point in 0..winograd.points() {
                let mut sums = [0.0; CHANNELS];
                for (values, factors) in taps.iter().zip(&winograd.tap_factors) {
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factors[point] * value);
                }
                packed[point * steps + step] = sums;
            }
        },
    );
}

#[inline(always)]
fn sum_steps<S: Simd, const CHANNELS: usize, const VECTORS: usize>(
    simd: S,
    values: &[f32],
    weights: &[[f32; CHANNELS]],
    steps: &[Step],
) -> [[S::f32s; VECTORS]; CHANNELS] {
    let (lanes, zero) = (S::f32s::LEN, splat(simd, 0.0));
    let mut totals = [[zero; VECTORS]; CHANNELS];
    for &[place, number] in steps {
        let (line, mut vectors) = (&values[place as usize..place as usize + VECTORS * lanes], [zero; VECTORS]);
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = load(simd, line, index * lanes);
        }
        for (totals, &weight) in totals.iter_mut().zip(&weights[number as usize]) {
            for (total, vector) in totals.iter_mut().zip(vectors) {
                *total = vector.mul_add(weight, *total);
            }
        }
    }
    totals
}

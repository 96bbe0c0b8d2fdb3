//! The weight gradient: dot products along a strip, between the output's gradient and each step of the forward pass.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::layout::Layout;
use super::pack::{BATCH, Panel};
use crate::conv::PaddingMode;
use crate::conv::cpu::line::Reading;
use crate::conv::cpu::parts::Parts;
use crate::conv::cpu::step::{Call, Needs};
use crate::conv::plan::Gather;
use crate::simd::{has_many_registers, lanes, load, splat};
use crate::transpose::Rows;
use crate::workers::{CACHE_LINE, share_runs};

pub(in crate::conv::cpu) struct WeightGradient {
    layout: Layout,
    level: Level,
    /// Output channels in a register tile.
    tile: usize,
    /// Register tiles that share a strip's panel.
    block_tiles: usize,
    parts: Parts,
    capacity: usize,
}

impl WeightGradient {
    /// Long enough that adding up the lanes of each dot product costs little.
    const COLUMNS: usize = 256;

    pub(in crate::conv::cpu) fn new(gather: Gather, winograd: bool, budget: usize, level: Level) -> Self {
        let tile = if gather.targets < 3 { 1 } else { 4 };
        let (groups, tiles, weights) = (gather.groups, gather.targets.div_ceil(tile), gather.weight_len());
        let columns = if tile == 1 && !winograd { 4 * Self::COLUMNS } else { Self::COLUMNS };
        let mut layout = Layout::new(gather, winograd, lanes(level), columns);
        // Each block gathers its own rows of both operands, so it should be about square, and stay in the second cache.
        while layout.depth.is_multiple_of(2) && layout.depth > 16 && layout.steps() > layout.columns {
            layout.depth /= 2;
        }
        let room = (3 << 17).min(budget / 4) / (layout.points() * (layout.steps() + layout.columns) * tile);
        let blocks = tiles.div_ceil(room.clamp(1, 32));
        let tasks = groups * blocks * layout.gather.sources / layout.depth;
        let parts = Parts::new(weights, tasks, layout.strips(), budget);
        Self {
            capacity: Panel::capacity(&layout, 8 << 10),
            block_tiles: tiles.div_ceil(blocks),
            layout,
            level,
            tile,
            parts,
        }
    }

    /// The distance between the gradient's rows at one point and the next.
    fn gradient_stride(&self) -> usize {
        (self.block_tiles * self.tile * self.layout.columns).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    /// The totals lie by point, tile, step and channel of the tile.
    fn totals_len(&self) -> usize {
        self.layout.points() * self.point_stride()
    }

    fn point_stride(&self) -> usize {
        (self.block_tiles * self.layout.steps() * self.tile).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    pub(in crate::conv::cpu) fn needs(&self) -> Needs {
        let layout = &self.layout;
        Needs {
            shared: self.parts.scratch_len(),
            each_thread: self.totals_len()
                + layout.points() * self.gradient_stride()
                + BATCH * layout.row_len()
                + Panel::scratch_len(layout, self.capacity),
        }
    }

    pub(in crate::conv::cpu) fn run(&self, call: Call, target: &mut [f32], scratch: &mut [f32]) {
        let (layout, parts) = (&self.layout, self.parts.count());
        let Gather { groups, sources, targets, weight_strides: [source_stride, target_stride], .. } = layout.gather;
        let (block_channels, slices) = (self.block_tiles * self.tile, sources / layout.depth);
        let blocks = targets.div_ceil(block_channels);
        self.parts.add_up(target, scratch, |results, scratch| {
            share_runs(scratch, self.needs().each_thread, groups * parts * blocks * slices, |tasks, scratch| {
                for task in tasks {
                    let (source, task) = (task % slices * layout.depth, task / slices);
                    let (group, part, block) = (task / blocks / parts, task / blocks % parts, task % blocks);
                    let channels = group * targets + block * block_channels
                        ..group * targets + targets.min((block + 1) * block_channels);
                    let totals = self.sum_part(&call, part, group * sources + source, channels.clone(), scratch);
                    for (local, channel) in channels.enumerate() {
                        let start = channel * target_stride + source * source_stride;
                        #[expect(unsafe_code, reason = "the blocks of a weight interleave")]
                        // SAFETY: these input channels of this output channel and part belong to this task alone.
                        let result = unsafe { results.part(part, start, layout.depth * source_stride) };
                        if part > 0 || !call.accumulate {
                            result.fill(0.0);
                        }
                        self.add_totals(totals, local, result);
                    }
                }
            });
        });
    }

    /// The totals of a block of input channels from `source` on, and of output `channels`, over one part of the strips.
    fn sum_part<'a>(
        &self,
        call: &Call,
        part: usize,
        source: usize,
        channels: Range<usize>,
        scratch: &'a mut [f32],
    ) -> &'a [f32] {
        let layout = &self.layout;
        let (totals, rest) = scratch.split_at_mut(self.totals_len());
        let (gradient, rest) = rest.split_at_mut(layout.points() * self.gradient_stride());
        let (rows, rest) = rest.split_at_mut(BATCH * layout.row_len());
        let mut panel = Panel::new(layout, self.capacity, rest);
        totals.fill(0.0);
        gradient.fill(0.0);
        for strip in self.parts.share(part) {
            dispatch!(self.level, simd => {
                self.pack_gradient(simd, call.second, strip, channels.clone(), rows, gradient);
                while panel.advance(simd, call, source, strip) {
                    self.multiply(simd, &panel, gradient, channels.len().div_ceil(self.tile), totals);
                }
            });
        }
        if let Some(winograd) = &layout.winograd {
            dispatch!(self.level, simd => winograd.points_to_taps(simd, totals, self.point_stride(), layout.gather.time.taps));
        }
        totals
    }

    /// Lays the strip's part of the output's gradient beside the panel's columns, with zeros between rows.
    fn pack_gradient<S: Simd>(
        &self,
        simd: S,
        source: &[f32],
        strip: usize,
        channels: Range<usize>,
        rows: &mut [f32],
        gradient: &mut [f32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let layout = &self.layout;
                let (row_len, plane) = (layout.row_len(), layout.gather.rows.rows()[1] * layout.gather.time.count);
                for local in (0..channels.len()).step_by(BATCH) {
                    let count = BATCH.min(channels.len() - local);
                    let (places, stride) = match layout.winograd {
                        Some(_) => (&mut *rows, row_len),
                        None => (&mut gradient[local * layout.columns..], layout.columns),
                    };
                    places[..count * stride].fill(0.0);
                    for segment in layout.target_segments(strip) {
                        let from = Rows { first: layout.target_index(&segment, channels.start + local), stride: plane };
                        let reading = Reading::new(segment.len, 0, 1, segment.len, PaddingMode::Zeros);
                        reading.read_rows::<S, false>(
                            simd,
                            count,
                            (source, from),
                            1.0,
                            (places, Rows { first: segment.at, stride }),
                        );
                    }
                    let Some(winograd) = &layout.winograd else { continue };
                    for (local, row) in (local..local + count).zip(rows.chunks_exact(row_len)) {
                        winograd.transform_gradient(
                            simd,
                            &row[..layout.width()],
                            &mut gradient[local * layout.columns..],
                            self.gradient_stride(),
                        );
                    }
                }
            },
        );
    }

    fn multiply<S: Simd>(&self, simd: S, panel: &Panel, gradient: &[f32], tiles: usize, totals: &mut [f32]) {
        match self.tile {
            1 => self.multiply_with::<S, 1, 8>(simd, panel, gradient, tiles, totals),
            _ if has_many_registers(S::f32s::LEN) => {
                self.multiply_with::<S, 4, 4>(simd, panel, gradient, tiles, totals)
            }
            _ => self.multiply_with::<S, 4, 2>(simd, panel, gradient, tiles, totals),
        }
    }

    fn multiply_with<S: Simd, const CHANNELS: usize, const STEPS: usize>(
        &self,
        simd: S,
        panel: &Panel,
        gradient: &[f32],
        tiles: usize,
        totals: &mut [f32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (layout, columns) = (&self.layout, self.layout.columns);
                for point in 0..layout.points() {
                    let values = &panel.values[point * panel.point_stride()..];
                    for tile in 0..tiles {
                        let gradient = &gradient[point * self.gradient_stride() + tile * CHANNELS * columns..];
                        let channels: [&[f32]; CHANNELS] =
                            std::array::from_fn(|channel| &gradient[channel * columns..][..columns]);
                        let totals = totals[point * self.point_stride() + tile * layout.steps() * CHANNELS..]
                            .as_chunks_mut::<CHANNELS>()
                            .0;
                        for steps in panel.steps().chunks(STEPS) {
                            // A short last group repeats its last step, and drops the surplus.
                            let rows: [&[f32]; STEPS] = std::array::from_fn(|step| {
                                &values[steps[step.min(steps.len() - 1)][0] as usize..][..columns]
                            });
                            let dots = dot_products(simd, channels, rows, columns);
                            for (&[_, number], dots) in steps.iter().zip(dots.as_chunks::<CHANNELS>().0) {
                                let total = &mut totals[number as usize];
                                *total = std::array::from_fn(|channel| total[channel] + dots[channel]);
                            }
                        }
                    }
                }
            },
        );
    }

    /// Adds the totals of one of a block's output channels to `result`, its part of the weight gradient.
    fn add_totals(&self, totals: &[f32], channel: usize, result: &mut [f32]) {
        let (layout, tile) = (&self.layout, self.tile);
        let totals = &totals[channel / tile * layout.steps() * tile + channel % tile..];
        let taps = if layout.winograd.is_some() { layout.gather.time.taps } else { 1 };
        layout.for_each_step(0, |step, start| {
            for (tap, sum) in result[start..][..taps].iter_mut().enumerate() {
                *sum += totals[tap * self.point_stride() + step * tile];
            }
        });
    }
}

/// The dot product of each of `rows` with each of `channels`, channel fastest. There are 8 or 16 of them.
#[inline(always)]
fn dot_products<S: Simd, const CHANNELS: usize, const STEPS: usize>(
    simd: S,
    channels: [&[f32]; CHANNELS],
    rows: [&[f32]; STEPS],
    columns: usize,
) -> [f32; 16] {
    let (lanes, zero) = (S::f32s::LEN, splat(simd, 0.0));
    let (mut sums, mut column) = ([zero; 16], 0);
    while column + lanes <= columns {
        let mut gradients = [zero; CHANNELS];
        for (gradient, channel) in gradients.iter_mut().zip(channels) {
            *gradient = load(simd, channel, column);
        }
        for (step, row) in rows.iter().enumerate() {
            let values = load(simd, row, column);
            for (channel, gradient) in gradients.iter().enumerate() {
                sums[step * CHANNELS + channel] = gradient.mul_add(values, sums[step * CHANNELS + channel]);
            }
        }
        column += lanes;
    }
    // Each round adds neighbouring lanes and packs two vectors into one, until every sum is one lane.
    halve::<S, 8>(&mut sums);
    halve::<S, 4>(&mut sums);
    if lanes > 4 {
        halve::<S, 2>(&mut sums);
    }
    if lanes > 8 {
        halve::<S, 1>(&mut sums);
    }
    let mut dots = [0.0; 16];
    for (dots, sum) in dots.chunks_exact_mut(lanes).zip(sums) {
        sum.store_slice(dots);
    }
    dots
}

#[inline(always)]
fn halve<S: Simd, const COUNT: usize>(sums: &mut [S::f32s; 16]) {
    for index in 0..COUNT {
        let (even, odd) = sums[2 * index].deinterleave(sums[2 * index + 1]);
        sums[index] = even + odd;
    }
}

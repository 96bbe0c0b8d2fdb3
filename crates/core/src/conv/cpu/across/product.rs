//! The forward pass and the input gradient.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use super::boxes::{Region, flatten, indices};
use super::kernel::{MOST_ROWS, Tiles};
use super::plan::Plan;
use crate::Result;
use crate::conv::cpu::step::{Call, Needs};
use crate::conv::plan::Pass;
use crate::disjoint::Disjoint;
use crate::simd::MAX_LANES;
use crate::tensor::zeros;
use crate::transpose::{Turned, rows_to_vectors};
use crate::workers::{CACHE_LINE, Workers, lines_per_task, share_runs};

pub(in crate::conv::cpu) struct Product {
    plan: Plan,
    level: Level,
    positions: Vec<u32>,
    /// For each place that a box gives, where the sum of its first channel lies.
    places: Vec<u32>,
    tiles: Vec<Tile>,
    /// By block, vector, source channel, tap of the vector's tile, and lane.
    weights: Workers,
    block_len: usize,
    fixed: bool,
    weights_ready: bool,
}

/// Up to three vectors of a block. It skips the taps that feed none of their phases.
struct Tile {
    first: usize,
    vectors: usize,
    taps: usize,
    steps: Vec<u32>,
    /// Where its weights start in the block's.
    start: usize,
    /// In an input gradient: where each weight lies past the block's first, by vector, tap and lane.
    picks: Vec<u32>,
}

impl Tile {
    fn new(plan: &Plan, kernel: &[(u32, usize)], (first, vectors): (usize, usize), start: usize) -> Self {
        let (columns, lanes) = (&plan.columns, plan.columns.lanes);
        let phases = columns.meaning(first * lanes)[0]..=columns.meaning((first + vectors) * lanes - 1)[0];
        let feeding = || kernel.iter().enumerate().filter(|(_, (_, phase))| phases.contains(phase));
        let mut taps: Vec<u32> = feeding().map(|(_, &(offset, _))| offset).collect();
        taps.sort_unstable();
        taps.dedup();
        let mut picks = Vec::new();
        if plan.pass == Pass::InputGradient {
            picks.resize(vectors * taps.len() * lanes, u32::MAX);
            for (number, &(offset, phase)) in feeding() {
                let tap = taps.partition_point(|&other| other < offset);
                let of_phase = (phase * columns.phase_stride).max(first * lanes)..(phase + 1) * columns.phase_stride;
                for column in of_phase.take_while(|column| column / lanes < first + vectors) {
                    let [_, group, channel] = columns.meaning(column);
                    let weight = (group * plan.sources * columns.targets + channel).saturating_mul(kernel.len());
                    picks[((column / lanes - first) * taps.len() + tap) * lanes + column % lanes] =
                        u32::try_from(weight.saturating_add(number)).unwrap_or(u32::MAX);
                }
            }
        }
        Self { first, vectors, taps: taps.len(), steps: plan.step_offsets(&taps), start, picks }
    }
}

impl Product {
    pub(in crate::conv::cpu) fn new(plan: Plan, fixed: bool, level: Level) -> Result<Self> {
        let (Plan { boxes, columns, .. }, kernel) = (plan, plan.tap_offsets());
        let (mut tiles, mut block_len) = (Vec::new(), 0);
        for vectors in columns.tiles() {
            let tile = Tile::new(&plan, &kernel, vectors, block_len);
            block_len += tile.vectors * plan.sources * tile.taps * columns.lanes;
            tiles.push(tile);
        }
        let phases = boxes.sweeps.map(|sweep| sweep.phases);
        let mut places = zeros(boxes.given().iter().product())?;
        for (position, index) in indices(boxes.extents).enumerate() {
            for (phase, within) in indices(phases).enumerate() {
                let place = flatten(from_fn(|axis| index[axis] * phases[axis] + within[axis]), boxes.given());
                places[place] = (position * columns.width() + phase * columns.phase_stride) as u32;
            }
        }
        let (positions, mut weights) = (plan.position_offsets(), Workers::default());
        weights.scratch(columns.blocks().saturating_mul(block_len))?;
        Ok(Self { plan, level, positions, places, tiles, weights, block_len, fixed, weights_ready: false })
    }

    pub(in crate::conv::cpu) fn weight_bytes(&self) -> usize {
        self.weights.bytes() + self.tiles.iter().map(|tile| size_of_val(&tile.picks[..])).sum::<usize>()
    }

    /// The scratch floats for the sums, the staged slice, and results on their way to the target.
    fn parts(&self) -> [usize; 3] {
        let sums = (self.plan.boxes.positions() + MOST_ROWS) * self.plan.columns.width() + MAX_LANES;
        [sums.next_multiple_of(CACHE_LINE), self.plan.depth * self.plan.channel_stride(), Turned::LEN]
    }

    pub(in crate::conv::cpu) fn needs(&self) -> Needs {
        Needs { shared: 0, each_thread: self.parts().iter().sum() }
    }

    pub(in crate::conv::cpu) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) -> Result<()> {
        let (mut memory, blocks) = (std::mem::take(&mut self.weights), self.plan.columns.blocks());
        let weights = memory.scratch(blocks * self.block_len)?;
        if !self.weights_ready {
            let each = weights.par_chunks_mut(self.block_len).enumerate().with_min_len(lines_per_task(self.block_len));
            each.for_each(|(block, packed)| self.pack(call.second, block, packed));
        }
        let (plan, target, parts) = (&self.plan, Disjoint::new(target), self.parts());
        let boxes = plan.boxes.count();
        share_runs(scratch, parts.iter().sum(), blocks * boxes, |tasks, scratch| {
            let (sums, rest) = scratch.split_at_mut(parts[0]);
            let (staged, turned) = rest.split_at_mut(parts[1]);
            for task in tasks {
                let (block, region) = (task / boxes, plan.boxes.region(task % boxes));
                let weights = &weights[block * self.block_len..][..self.block_len];
                dispatch!(self.level, simd => {
                    self.sum(simd, (call.first, weights), block, &region, staged, sums);
                    self.store(simd, &call, (block, &region), sums, turned, &target);
                });
            }
        });
        (self.weights, self.weights_ready) = (memory, self.fixed);
        Ok(())
    }

    fn pack(&self, weight: &[f32], block: usize, packed: &mut [f32]) {
        let Plan { pass, columns, sources, .. } = self.plan;
        let (taps, lanes) = (self.plan.taps(), columns.lanes);
        if pass == Pass::Forward {
            for (channels, packed) in columns.vectors(block).zip(packed.chunks_mut(sources * taps * lanes)) {
                let rows = channels.rows(sources * taps, 0);
                dispatch!(self.level, simd => rows_to_vectors(simd, (weight, rows), channels.count, packed));
            }
            return;
        }
        let (group, channel) = columns.origin(block);
        for tile in self.tiles.iter().filter(|tile| tile.taps > 0) {
            let len = tile.taps * lanes;
            for source in 0..sources {
                let weight = &weight[((group * sources + source) * columns.targets + channel) * taps..];
                for (vector, picks) in tile.picks.chunks(len).enumerate() {
                    let packed = &mut packed[tile.start + (vector * sources + source) * len..][..len];
                    for (value, &pick) in packed.iter_mut().zip(picks) {
                        *value = weight.get(pick as usize).copied().unwrap_or(0.0);
                    }
                }
            }
        }
    }

    fn sum<S: Simd>(
        &self,
        simd: S,
        (source, weights): (&[f32], &[f32]),
        block: usize,
        region: &Region,
        staged: &mut [f32],
        sums: &mut [f32],
    ) {
        let Plan { boxes, columns, sources, depth, .. } = &self.plan;
        self.plan.clear(region, staged);
        for first in (0..*sources).step_by(*depth) {
            let depth = (sources - first).min(*depth);
            self.plan.stage(simd, source, region, (columns.origin(block).0, first..first + depth), staged);
            for tile in &self.tiles {
                let tiles = Tiles {
                    staged,
                    grouped: columns.grouped,
                    rows: &self.positions,
                    count: boxes.used(region),
                    steps: &tile.steps[..depth * tile.taps],
                    factors: &weights[tile.start + first * tile.taps * columns.lanes..],
                    vectors: tile.vectors,
                    factor_stride: sources * tile.taps * columns.lanes,
                    width: columns.width(),
                    add: first > 0,
                };
                tiles.run(simd, &mut sums[tile.first * columns.lanes..]);
            }
        }
    }

    fn store<S: Simd>(
        &self,
        simd: S,
        call: &Call,
        (block, region): (usize, &Region),
        sums: &[f32],
        turned: &mut [f32],
        target: &Disjoint,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let Plan { boxes, columns, .. } = &self.plan;
                for (vector, channels) in columns.vectors(block).enumerate() {
                    for run in boxes.runs(region) {
                        let mut rows = self.plan.target_rows(channels, run);
                        for places in self.places[run.in_box..][..run.len].chunks(Turned::MOST) {
                            let results = Turned::new(simd, &sums[vector * columns.lanes..], places, turned);
                            for lane in 0..channels.count {
                                #[expect(unsafe_code, reason = "boxes of different channels interleave in the target")]
                                // SAFETY: a run of a channel belongs to one box and one block, and so to one task.
                                let line = unsafe { target.part(rows.at(lane), places.len()) };
                                call.finish(channels.numbers.at(lane)).write(simd, results.row(lane), line);
                            }
                            rows.first += places.len();
                        }
                    }
                }
            },
        );
    }
}

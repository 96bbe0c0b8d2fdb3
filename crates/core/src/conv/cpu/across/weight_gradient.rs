//! The weight gradient. The boxes are cut into parts that depend on the shapes alone, so runs repeat.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::boxes::Region;
use super::kernel::{MOST_ROWS, Tiles};
use super::plan::Plan;
use crate::conv::cpu::line::Finish;
use crate::conv::cpu::parts::Parts;
use crate::conv::cpu::step::{Call, Needs};
use crate::transpose::{Turned, rows_to_vectors};
use crate::workers::{CACHE_LINE, share_runs};

pub(in crate::conv::cpu) struct WeightGradient {
    plan: Plan,
    level: Level,
    positions: Vec<u32>,
    /// The offset of each channel and tap of a slice, with slack.
    steps: Vec<u32>,
    /// Where the sums of each lie.
    places: Vec<u32>,
    parts: Parts,
}

impl WeightGradient {
    pub(in crate::conv::cpu) fn new(plan: Plan, budget: usize, level: Level) -> Self {
        let (columns, taps) = (&plan.columns, Vec::from_iter(plan.tap_offsets().into_iter().map(|tap| tap.0)));
        let mut steps = plan.step_offsets(&taps);
        let places = (0..steps.len()).map(|step| (step * columns.width()) as u32).collect();
        steps.extend([0; MOST_ROWS]);
        let weights = columns.groups * columns.targets * plan.sources * taps.len();
        let parts = Parts::new(weights, columns.blocks() * plan.slices(), plan.boxes.count(), budget);
        Self { positions: plan.position_offsets(), plan, level, steps, places, parts }
    }

    /// The scratch floats for the sums, the staged slice, and the output's gradient or the results on their way.
    fn lens(&self) -> [usize; 3] {
        let (plan, width) = (&self.plan, self.plan.columns.width());
        let turned = (3 * plan.boxes.positions() * plan.columns.lanes).max(Turned::LEN);
        [self.steps.len() * width, plan.depth * plan.channel_stride(), turned]
            .map(|len| len.next_multiple_of(CACHE_LINE))
    }

    pub(in crate::conv::cpu) fn needs(&self) -> Needs {
        Needs { shared: self.parts.scratch_len(), each_thread: self.lens().iter().sum() }
    }

    pub(in crate::conv::cpu) fn run(&self, call: Call, target: &mut [f32], scratch: &mut [f32]) {
        let (plan, lens) = (&self.plan, self.lens());
        let (slices, blocks, taps) = (plan.slices(), plan.columns.blocks(), plan.taps());
        self.parts.add_up(target, scratch, |results, scratch| {
            share_runs(scratch, lens.iter().sum(), self.parts.count() * blocks * slices, |tasks, scratch| {
                let (sums, rest) = scratch.split_at_mut(lens[0]);
                let (staged, turned) = rest.split_at_mut(lens[1]);
                for task in tasks {
                    let (part, block, first) =
                        (task / slices / blocks, task / slices % blocks, task % slices * plan.depth);
                    let sources = first..plan.sources.min(first + plan.depth);
                    sums.fill(0.0);
                    dispatch!(self.level, simd => {
                        for region in self.parts.share(part).map(|number| plan.boxes.region(number)) {
                            self.sum(simd, &call, (block, sources.clone()), &region, (staged, turned), sums);
                        }
                        let finish = Finish { accumulate: part == 0 && call.accumulate, ..Finish::PLAIN };
                        for (vector, channels) in plan.columns.vectors(block).enumerate() {
                            let mut rows = channels.rows(plan.sources * taps, first * taps);
                            for places in self.places[..sources.len() * taps].chunks(Turned::MOST) {
                                let totals = Turned::new(simd, &sums[vector * plan.columns.lanes..], places, turned);
                                for lane in 0..channels.count {
                                    #[expect(unsafe_code, reason = "the blocks of a weight interleave")]
                                    // SAFETY: these input channels of this output channel and part are this task's alone.
                                    let line = unsafe { results.part(part, rows.at(lane), places.len()) };
                                    finish.write(simd, totals.row(lane), line);
                                }
                                rows.first += places.len();
                            }
                        }
                    });
                }
            });
        });
    }

    fn sum<S: Simd>(
        &self,
        simd: S,
        call: &Call,
        (block, sources): (usize, Range<usize>),
        region: &Region,
        (staged, turned): (&mut [f32], &mut [f32]),
        sums: &mut [f32],
    ) {
        let Plan { boxes, columns, .. } = &self.plan;
        let (used, lanes, count) = (boxes.used(region), columns.lanes, sources.len() * self.plan.taps());
        self.plan.clear(region, staged);
        self.plan.stage(simd, call.first, region, (columns.origin(block).0, sources), staged);
        if used > region.iter().map(Range::len).product() {
            turned.fill(0.0);
        }
        let mut channels = columns.vectors(block);
        for (first, vectors) in columns.tiles() {
            for (turned, channels) in turned.chunks_mut(used * lanes).take(vectors).zip(&mut channels) {
                for run in boxes.runs(region) {
                    let rows = self.plan.target_rows(channels, run);
                    let turned = &mut turned[run.in_box * lanes..][..run.len * lanes];
                    rows_to_vectors(simd, (call.second, rows), channels.count, turned);
                }
            }
            let tiles = Tiles {
                staged,
                grouped: columns.grouped,
                rows: &self.steps,
                count,
                steps: &self.positions[..used],
                factors: turned,
                vectors,
                factor_stride: used * lanes,
                width: columns.width(),
                add: true,
            };
            tiles.run(simd, &mut sums[first * lanes..]);
        }
    }
}

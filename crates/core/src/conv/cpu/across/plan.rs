//! The sizes of a pass's pieces.

use std::array::from_fn;

use super::boxes::{Boxes, Run, flatten, indices};
use super::columns::{Channels, Columns};
use super::kernel::MOST_ROWS;
use super::sweep::Sweep;
use crate::conv::plan::Pass;
use crate::conv::{Axis, ConvSpec, PaddingMode};
use crate::transpose::Rows;
use crate::workers::CACHE_LINE;

#[derive(Clone, Copy)]
pub(in crate::conv::cpu) struct Plan {
    pub(super) pass: Pass,
    pub(super) mode: PaddingMode,
    pub(super) boxes: Boxes,
    pub(super) columns: Columns,
    /// Source channels in a group.
    pub(super) sources: usize,
    /// Those that are staged together, which make a *slice*.
    pub(super) depth: usize,
}

impl Plan {
    /// The most floats of sums, and of a staged slice. Both stay in the second cache.
    const SUMS: usize = 64 << 10;
    const STAGED: usize = 64 << 10;
    /// Fewer tasks than this leave threads idle.
    const TASKS: usize = 8;

    /// The cheaper of the two ways to fill the lanes, with its cost, if either suits.
    pub(in crate::conv::cpu) fn cheapest(spec: &ConvSpec, pass: Pass, lanes: usize) -> Option<(f64, Self)> {
        let ways =
            [false, true].into_iter().filter(|&grouped| spec.harmonics.is_none() && (!grouped || spec.groups > 1));
        let plans = ways.filter_map(|grouped| Self::with(spec, pass, lanes, grouped));
        plans.map(|plan| (plan.cost(), plan)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub(in crate::conv::cpu) fn with(spec: &ConvSpec, pass: Pass, lanes: usize, grouped: bool) -> Option<Self> {
        let ([depth, height, time], backward) = (spec.merged_axes(), pass == Pass::InputGradient);
        let [sources, targets] =
            if backward { [spec.out_channels, spec.in_channels] } else { [spec.in_channels, spec.out_channels] };
        let axes = [Axis::pointwise(spec.batch), depth, height, time];
        let phases =
            if backward { axes.iter().try_fold(1usize, |all, axis| all.checked_mul(axis.stride))? } else { 1 };
        let shared = !grouped && phases > 1 && targets < lanes;
        let sweeps = axes.map(|axis| if backward { Sweep::backward(axis, shared) } else { Sweep::forward(axis) });
        let positions = sweeps.iter().map(|sweep| sweep.count).fold(1, usize::saturating_mul);

        let (each, cell) = if grouped { (1, lanes) } else { (lanes, 1) };
        let (vectors, sets) = (targets.div_ceil(each), spec.groups.div_ceil(cell));
        // A wide block spreads the cost of staging, but with few positions it is blocks that threads must share.
        let widest = if pass != Pass::WeightGradient && sets.saturating_mul(positions) < 1024 { 128 } else { 192 };
        let most = (widest / lanes / phases).max(3).min(vectors);
        let vectors = (most.div_ceil(2)..=most).rev().min_by_key(|&block| vectors.next_multiple_of(block))?;
        let phase_stride = if shared { targets } else { vectors * lanes };
        let columns =
            Columns { lanes, grouped, groups: spec.groups, targets, channels: vectors * each, phases, phase_stride };
        if phases.saturating_mul(phase_stride) > Self::SUMS / 16 {
            return None;
        }

        let share = columns.blocks().saturating_mul(positions) / Self::TASKS;
        let most_positions = match pass {
            Pass::WeightGradient if grouped => 1024,
            Pass::WeightGradient => 384,
            _ => (Self::SUMS / columns.width()).min(share.clamp(96, 1024)),
        };
        let boxes = Boxes::new(
            sweeps,
            columns.channels.min(targets) as f64 / sources as f64,
            most_positions,
            Self::STAGED / cell,
        )?;
        let mode = if backward { PaddingMode::Zeros } else { spec.padding_mode };
        let mut plan = Self { pass, mode, boxes, columns, sources, depth: 1 };
        let most_steps = if pass == Pass::WeightGradient { (Self::SUMS / columns.width()).min(640) } else { 1024 };
        let depth = (most_steps / plan.tile_taps().ceil() as usize).min(Self::STAGED / plan.channel_stride()).max(1);
        plan.depth = sources.div_ceil(sources.div_ceil(depth));
        (plan.taps().saturating_mul(columns.width()) <= 16 * Self::SUMS).then_some(plan)
    }

    /// The kernel's taps over all axes.
    pub(super) fn taps(&self) -> usize {
        self.boxes.sweeps.iter().map(Sweep::taps).product()
    }

    /// The mean of those that a register tile sums.
    pub(super) fn tile_taps(&self) -> f64 {
        if self.columns.phase_stride.is_multiple_of(self.columns.lanes) {
            return self.taps() as f64 / self.columns.phases as f64;
        }
        self.boxes.sweeps.iter().map(|sweep| sweep.span.min(sweep.taps()) as f64).product()
    }

    pub(super) fn slices(&self) -> usize {
        self.sources.div_ceil(self.depth)
    }

    /// The floats between channels of a staged slice. An odd number of cache lines spreads them over the cache's sets.
    pub(super) fn channel_stride(&self) -> usize {
        let places: usize = self.boxes.covered().iter().product();
        (places * self.columns.cell() + CACHE_LINE).next_multiple_of(CACHE_LINE) | CACHE_LINE
    }

    /// The offset of each position of a box in a staged channel, with slack.
    pub(super) fn position_offsets(&self) -> Vec<u32> {
        let Boxes { sweeps, extents } = self.boxes;
        let offsets = indices(extents).map(|index| self.offset(from_fn(|axis| index[axis] * sweeps[axis].stride)));
        offsets.chain([0; MOST_ROWS]).collect()
    }

    /// For each tap of the kernel, the offset that it adds and the phase that it feeds.
    pub(super) fn tap_offsets(&self) -> Vec<(u32, usize)> {
        let sweeps = self.boxes.sweeps;
        let tap = |index: [usize; 4]| {
            let along: [_; 4] = from_fn(|axis| sweeps[axis].tap(index[axis]));
            (self.offset(along.map(|tap| tap.0)), flatten(along.map(|tap| tap.1), sweeps.map(|sweep| sweep.phases)))
        };
        indices(sweeps.map(|sweep| sweep.taps())).map(tap).collect()
    }

    /// The offsets of `taps` in each channel of a slice.
    pub(super) fn step_offsets(&self, taps: &[u32]) -> Vec<u32> {
        let channels = (0..self.depth).map(|channel| (channel * self.channel_stride()) as u32);
        channels.flat_map(|channel| taps.iter().map(move |tap| channel + tap)).collect()
    }

    /// Where a run starts in each of `channels`, in the target or in the output's gradient.
    #[inline(always)]
    pub(super) fn target_rows(&self, channels: Channels, run: Run) -> Rows {
        let plane: usize = self.boxes.sweeps[1..].iter().map(|sweep| sweep.target_len).product();
        channels.rows(plane, run.item * self.columns.groups * self.columns.targets * plane + run.in_plane)
    }

    fn offset(&self, place: [usize; 4]) -> u32 {
        (flatten(place, self.boxes.covered()) * self.columns.cell()) as u32
    }
}

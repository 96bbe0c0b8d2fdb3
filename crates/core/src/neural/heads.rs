//! From rows to the probability that a melody sounds.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::cpu::series::{State, relu};
use super::weights::Weights;
use super::{BINS, Row, STATE, Series};
use crate::Result;

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

fn added(a: &State, b: State) -> State {
    std::array::from_fn(|channel| a[channel] + b[channel])
}

/// Judges a frame from the past alone.
pub(super) struct LiveHead {
    entry: Series,
    blocks: Vec<Series>,
    exit: Series,
}

/// The recent inputs of each block of a [`LiveHead`], newest first.
#[derive(Default)]
pub(super) struct LiveMemory(Vec<VecDeque<State>>);

impl LiveHead {
    const WIDTH: usize = 24;

    pub(super) fn new(weights: &mut Weights) -> Result<Self> {
        let block = |(index, apart): (usize, isize)| {
            weights.series(&format!("live.blocks.{index}"), Self::WIDTH, Self::WIDTH, &[2 * apart, apart, 0])
        };
        Ok(Self {
            blocks: [1, 3, 9].into_iter().enumerate().map(block).collect::<Result<_>>()?,
            entry: weights.series("live.entry", Row::EMBEDDING, Self::WIDTH, &[0])?,
            exit: weights.series("live.exit", Self::WIDTH, 2, &[0])?,
        })
    }

    pub(super) fn step(&self, memory: &mut LiveMemory, row: &Row) -> f32 {
        memory.0.resize(self.blocks.len(), VecDeque::new());
        dispatch!(Level::new(), simd => {
            let mut state = relu(self.entry.apply(simd, |_| Some(row.embedding())));
            for (block, past) in self.blocks.iter().zip(&mut memory.0) {
                past.truncate(block.reach());
                past.push_front(state);
                state = added(&state, relu(block.apply(simd, |lag| past.get(lag as usize).map(|state| &state[..]))));
            }
            sigmoid(self.exit.apply(simd, |_| Some(&state[..]))[0])
        })
    }
}

/// Judges a frame from the seconds on both sides. It knows, for one, that an instrument is no melody beside a singer.
pub(super) struct OfflineHead {
    entry: Series,
    before: Vec<Series>,
    surroundings: Series,
    after: Vec<Series>,
    exit: Series,
}

impl OfflineHead {
    /// Surroundings are pooled in groups of this many frames, counted from the start of the recording.
    pub(super) const GROUP: usize = 32;
    /// The groups on each side of a frame's own.
    const GROUPS_AROUND: usize = 12;
    /// The embedding, then the relative level, the pitch and its change.
    const INPUTS: usize = Row::EMBEDDING + 3;

    pub(super) fn new(weights: &mut Weights) -> Result<Self> {
        let mut blocks = |name: &str, spacings: &[isize]| {
            let block = |(index, &apart): (usize, &isize)| {
                weights.series(&format!("offline.{name}.{index}"), STATE, STATE, &[apart, 0, -apart])
            };
            spacings.iter().enumerate().map(block).collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            before: blocks("before", &[1, 2, 4, 8, 16])?,
            after: blocks("after", &[27, 9, 3, 1])?,
            entry: weights.series("offline.entry", Self::INPUTS, STATE, &[0])?,
            surroundings: weights.series("offline.surroundings", 3 * STATE, STATE, &[0])?,
            exit: weights.series("offline.exit", STATE, 2, &[0])?,
        })
    }

    /// The frames on each side that can affect a frame's result: a whole number of groups.
    pub(super) fn reach(&self) -> usize {
        let blocks: usize = self.before.iter().chain(&self.after).map(Series::reach).sum();
        2 * (Self::GROUPS_AROUND + 1) * Self::GROUP + (blocks + 1).next_multiple_of(Self::GROUP)
    }

    pub(super) fn run(&self, rows: &[Row]) -> Vec<f32> {
        let loudest = around(&rows.iter().map(|row| [row.level]).collect::<Vec<_>>());
        let mut states = each(&self.entry, rows.len(), |frame, input| {
            let (row, [[loudest], _]) = (&rows[frame], loudest[frame / Self::GROUP]);
            let change = (row.top_bin - rows[frame.saturating_sub(1)].top_bin).abs().min(9.0);
            input.extend_from_slice(row.embedding());
            input.extend([
                0.5 * (row.level / (loudest + 1e-12) + 1e-3).ln(),
                row.top_bin / BINS as f32 * 2.0,
                change / 4.0,
            ]);
        });
        self.before.iter().for_each(|block| add_block(block, &mut states));
        let pooled = around(&states);
        let wide = each(&self.surroundings, rows.len(), |frame, input| {
            input.extend_from_slice(&states[frame]);
            input.extend_from_slice(pooled[frame / Self::GROUP].as_flattened());
        });
        states.iter_mut().zip(wide).for_each(|(state, wide)| *state = added(state, wide));
        self.after.iter().for_each(|block| add_block(block, &mut states));
        let exit = |state: &State| dispatch!(Level::new(), simd => self.exit.apply(simd, |_| Some(&state[..]))[0]);
        states.iter().map(exit).map(sigmoid).collect()
    }
}

/// Frames that are worth another thread.
const TASK_FRAMES: usize = 1024;

/// The ReLU of a layer with one lag, on inputs that `fill` writes.
fn each(layer: &Series, frames: usize, fill: impl Fn(usize, &mut Vec<f32>) + Sync) -> Vec<State> {
    let level = Level::new();
    let apply = |input: &mut Vec<f32>, frame: usize| {
        input.clear();
        fill(frame, input);
        dispatch!(level, simd => relu(layer.apply(simd, |_| Some(&input[..]))))
    };
    (0..frames).into_par_iter().with_min_len(TASK_FRAMES).map_init(Vec::new, apply).collect()
}

fn add_block(block: &Series, states: &mut Vec<State>) {
    let level = Level::new();
    let apply = |(frame, state): (usize, &State)| {
        let read = |lag: isize| states.get(frame.wrapping_add_signed(-lag)).map(|state| &state[..]);
        dispatch!(level, simd => added(state, relu(block.apply(simd, read))))
    };
    *states = states.par_iter().enumerate().with_min_len(TASK_FRAMES).map(apply).collect();
}

/// For each group, the maximum and the mean of the frames around it, none of which is negative.
fn around<const N: usize>(frames: &[[f32; N]]) -> Vec<[[f32; N]; 2]> {
    let combine = |[most, sum]: [[f32; N]; 2], [high, more]: [[f32; N]; 2]| {
        [std::array::from_fn(|at| most[at].max(high[at])), std::array::from_fn(|at| sum[at] + more[at])]
    };
    let (size, radius) = (OfflineHead::GROUP, OfflineHead::GROUPS_AROUND);
    let groups: Vec<_> =
        frames.chunks(size).map(|group| group.iter().map(|&frame| [frame; 2]).fold([[0.0; N]; 2], combine)).collect();
    let window = |group: usize| {
        let (first, end) = (group.saturating_sub(radius), groups.len().min(group + radius + 1));
        let [most, sum] = groups[first..end].iter().copied().fold([[0.0; N]; 2], combine);
        [most, sum.map(|sum| sum / (frames.len().min(end * size) - first * size) as f32)]
    };
    (0..groups.len()).map(window).collect()
}

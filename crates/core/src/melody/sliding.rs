//! Sums over a window that slides, in time that does not depend on its width.

use std::ops::Range;

use rayon::prelude::*;

/// Running totals, from which the sum of any range is one subtraction.
#[derive(Default)]
pub(super) struct Totals(Vec<f64>);

impl Totals {
    pub(super) fn refill(&mut self, values: impl Iterator<Item = f32>) {
        let mut total = 0.0;
        self.0.clear();
        self.0.push(total);
        self.0.extend(values.map(|value| {
            total += f64::from(value);
            total
        }));
    }

    /// The mean of the values within `radius` of `centre`.
    pub(super) fn mean_around(&self, centre: usize, radius: usize) -> f32 {
        let (start, end) = (centre.saturating_sub(radius), (centre + radius + 1).min(self.0.len() - 1));
        (self.0[end] - self.0[start]) as f32 / (end - start) as f32
    }
}

/// A quantity that changes slowly, kept once for each cell of several frames.
pub(super) struct Slow {
    cell_frames: usize,
    cells: Vec<f32>,
}

impl Slow {
    pub(super) fn at(&self, frame: usize) -> f32 {
        self.cells[frame / self.cell_frames]
    }

    pub(super) fn mean_over(&self, frames: Range<usize>) -> f32 {
        let cells = &self.cells[frames.start / self.cell_frames..=(frames.end - 1) / self.cell_frames];
        cells.iter().sum::<f32>() / cells.len() as f32
    }

    pub(super) fn combine(mut self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        self.cells.iter_mut().zip(&other.cells).for_each(|(ours, theirs)| *ours = combine(*ours, *theirs));
        self
    }
}

/// Gathers weighted values, and yields their mean under a sliding triangular window.
pub(super) struct SlidingMean {
    cell_frames: usize,
    /// The weighted sum and the weight of each cell.
    cells: Vec<[f64; 2]>,
}

impl SlidingMean {
    /// Cells on each side of the window's centre. Each window is summed afresh, as running totals would lose a quiet
    /// passage in the rounding of a loud one.
    const RADIUS: usize = 12;

    pub(super) fn new(frames: usize, window_frames: usize) -> Self {
        let cell_frames = (window_frames / (2 * Self::RADIUS)).max(1);
        Self { cell_frames, cells: vec![[0.0; 2]; frames.div_ceil(cell_frames)] }
    }

    /// Adds `value` with `weight` in each of `frames`.
    pub(super) fn add(&mut self, frames: Range<usize>, value: f64, weight: f64) {
        let (mut start, mut cell) = (frames.start, frames.start / self.cell_frames);
        while start < frames.end {
            let end = frames.end.min((cell + 1) * self.cell_frames);
            let weight = weight * (end - start) as f64;
            self.cells[cell][0] += value * weight;
            self.cells[cell][1] += weight;
            (start, cell) = (end, cell + 1);
        }
    }

    /// `finish` of the mean, and 0 where the window holds no weight.
    pub(super) fn means(&self, finish: impl Fn(f64) -> f64 + Sync) -> Slow {
        let mean = |centre: usize| {
            let (mut sum, mut weight) = (0.0, 0.0);
            for cell in centre.saturating_sub(Self::RADIUS)..self.cells.len().min(centre + Self::RADIUS + 1) {
                let taper = (Self::RADIUS + 1 - cell.abs_diff(centre)) as f64;
                sum += taper * self.cells[cell][0];
                weight += taper * self.cells[cell][1];
            }
            if weight > 0.0 { finish(sum / weight) as f32 } else { 0.0 }
        };
        Slow {
            cell_frames: self.cell_frames,
            cells: (0..self.cells.len()).into_par_iter().with_min_len(512).map(mean).collect(),
        }
    }
}

//! The FFT of a tile over up to three axes. Lines that are known zeros, or that are not stored, are never transformed.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use rustfft::{Fft, FftPlanner};

use crate::conv::plan::Spectral;
use crate::fft::lanes::{LaneFft, from_interleaved, get, put, to_interleaved};
use crate::simd::MAX_LANES;

/// Tile sizes are few, so their tables are kept for every later plan.
static PLANNER: LazyLock<Mutex<FftPlanner<f32>>> = LazyLock::new(|| Mutex::new(FftPlanner::new()));

/// The cosines and the sines of a plan's twists, each with a vector of slack.
pub(super) type Twists = [Vec<f32>; 2];

pub(super) struct Transform {
    sizes: [usize; 3],
    outer: [LaneFft; 2],
    /// Along time, forward and inverse.
    lines: [Arc<dyn Fft<f32>>; 2],
    pub(super) twists: Twists,
}

impl Transform {
    pub(super) fn new(plan: &Spectral) -> Self {
        let sizes = plan.sizes;
        let (cosines, sines) = plan.twists().chain([[0.0; 2]; MAX_LANES]).map(|[cos, sin]| (cos, sin)).unzip();
        let mut planner = PLANNER.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            sizes,
            twists: [cosines, sines],
            outer: [0, 1].map(|axis| LaneFft::new(sizes[axis]).expect("tile sizes have small factors")),
            lines: [planner.plan_fft_forward(sizes[2]), planner.plan_fft_inverse(sizes[2])],
        }
    }

    /// Transforms `tile`, which holds whole lines within `extents` and is spoilt, into `spectrum`.
    #[inline(always)]
    pub(super) fn forward<S: Simd>(
        &self,
        simd: S,
        extents: [usize; 3],
        tile: &mut [f32],
        spectrum: &mut [f32],
        scratch: &mut [f32],
    ) {
        self.along_time(false, extents, tile, spectrum, scratch);
        for axis in [1, 0] {
            self.along_outer(simd, axis, false, extents, spectrum, scratch);
        }
    }

    /// The reverse, unscaled.
    #[inline(always)]
    pub(super) fn inverse<S: Simd>(
        &self,
        simd: S,
        extents: [usize; 3],
        spectrum: &mut [f32],
        tile: &mut [f32],
        scratch: &mut [f32],
    ) {
        for axis in [0, 1] {
            self.along_outer(simd, axis, true, extents, spectrum, scratch);
        }
        self.along_time(true, extents, spectrum, tile, scratch);
    }

    fn along_time(
        &self,
        inverse: bool,
        extents: [usize; 3],
        source: &mut [f32],
        target: &mut [f32],
        scratch: &mut [f32],
    ) {
        let len = 2 * extents[0] * extents[1] * self.sizes[2];
        let [source, target, scratch] = [&mut source[..len], &mut target[..len], scratch].map(cast_slice_mut);
        self.lines[usize::from(inverse)].process_outofplace_with_scratch(source, target, scratch);
    }

    /// In place. Each matrix grows from its extent to its size, or in the inverse shrinks.
    fn along_outer<S: Simd>(
        &self,
        simd: S,
        axis: usize,
        inverse: bool,
        extents: [usize; 3],
        values: &mut [f32],
        block: &mut [f32],
    ) {
        let (fft, width, [_, height, length]) = (&self.outer[axis], 2 * S::f32s::LEN, self.sizes);
        if fft.len() == 1 {
            return;
        }
        let (matrices, row_len) = if axis == 1 { (extents[0], 2 * length) } else { (1, 2 * height * length) };
        let [read, written] = if inverse { [fft.len(), extents[axis]] } else { [extents[axis], fft.len()] };
        simd.vectorize(
            #[inline(always)]
            || {
                for index in 0..matrices {
                    // A matrix may overwrite only those that are done.
                    let matrix = if inverse { index } else { matrices - 1 - index };
                    for column in (0..row_len).step_by(width) {
                        for row in 0..read {
                            put::<S>(
                                from_interleaved(simd, &values[(matrix * read + row) * row_len + column..]),
                                block,
                                row,
                            );
                        }
                        block[read * width..fft.len() * width].fill(0.0);
                        fft.run(simd, block);
                        for row in 0..written {
                            let line = &mut values[(matrix * written + row) * row_len + column..];
                            to_interleaved::<S>(
                                get(simd, block, fft.place(row, inverse)),
                                &mut line[..width.min(row_len - column)],
                            );
                        }
                    }
                }
            },
        );
    }
}

//! The FFT of a tile over up to three axes.
//!
//! Each axis in turn is made contiguous and transformed, and the spectrum is left in that rotated order, since the
//! inverse undoes it. Lines that are known zeros, or that are not stored, are never transformed.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use crate::transpose::transpose;

/// Tile sizes are few, so their tables are kept for every later plan.
static PLANNER: LazyLock<Mutex<FftPlanner<f32>>> = LazyLock::new(|| Mutex::new(FftPlanner::new()));

pub(super) struct Transform {
    sizes: [usize; 3],
    forward: [Arc<dyn Fft<f32>>; 3],
    inverse: [Arc<dyn Fft<f32>>; 3],
}

impl Transform {
    pub(super) fn new(sizes: [usize; 3]) -> Self {
        let mut planner = PLANNER.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            sizes,
            forward: sizes.map(|size| planner.plan_fft_forward(size)),
            inverse: sizes.map(|size| planner.plan_fft_inverse(size)),
        }
    }

    /// The matrices that are transposed to make an outer axis contiguous, and their columns.
    fn matrices(&self, axis: usize, extents: [usize; 3]) -> (usize, usize) {
        if axis == 1 { (extents[0], self.sizes[2]) } else { (1, self.sizes[2] * self.sizes[1]) }
    }

    /// Transforms `tile`, which holds whole lines within `extents`, into `spectrum`.
    pub(super) fn forward(
        &self,
        extents: [usize; 3],
        tile: &mut [Complex32],
        spectrum: &mut [Complex32],
        scratch: &mut [Complex32],
    ) {
        lines(&*self.forward[2], tile, spectrum, extents[0] * extents[1] * self.sizes[2], scratch);
        for axis in [1, 0].into_iter().filter(|&axis| self.sizes[axis] > 1) {
            let ((matrices, columns), rows, size) = (self.matrices(axis, extents), extents[axis], self.sizes[axis]);
            for (source, target) in spectrum.chunks(rows * columns).zip(tile.chunks_mut(columns * size)).take(matrices)
            {
                if rows < size {
                    target.fill(Complex32::ZERO);
                }
                transpose((source, columns), (target, size), [rows, columns]);
            }
            lines(&*self.forward[axis], tile, spectrum, matrices * columns * size, scratch);
        }
    }

    /// The reverse, unscaled.
    pub(super) fn inverse(
        &self,
        extents: [usize; 3],
        spectrum: &mut [Complex32],
        tile: &mut [Complex32],
        scratch: &mut [Complex32],
    ) {
        for axis in [0, 1].into_iter().filter(|&axis| self.sizes[axis] > 1) {
            let ((matrices, columns), rows, size) = (self.matrices(axis, extents), extents[axis], self.sizes[axis]);
            lines(&*self.inverse[axis], spectrum, tile, matrices * columns * size, scratch);
            for (source, target) in tile.chunks(columns * size).zip(spectrum.chunks_mut(rows * columns)).take(matrices)
            {
                transpose((source, size), (target, columns), [columns, rows]);
            }
        }
        lines(&*self.inverse[2], spectrum, tile, extents[0] * extents[1] * self.sizes[2], scratch);
    }
}

/// Transforms the lines in the first `len` points of `source`, which it spoils.
fn lines(
    fft: &dyn Fft<f32>,
    source: &mut [Complex32],
    target: &mut [Complex32],
    len: usize,
    scratch: &mut [Complex32],
) {
    fft.process_outofplace_with_scratch(&mut source[..len], &mut target[..len], scratch);
}

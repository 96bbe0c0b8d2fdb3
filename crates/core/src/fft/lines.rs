//! The transform of contiguous lines.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch};
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::FftKind;
use super::lane_lines::LaneLines;
use super::real::{RealForward, RealInverse};
use crate::simd::{MAX_LANES, lanes};
use crate::workers::lines_per_task;

enum Transform {
    Complex(Arc<dyn Fft<f32>>),
    FromReal(RealForward),
    ToReal(RealInverse),
    Lanes(LaneLines),
}

pub(crate) struct Lines {
    transform: Transform,
    level: Level,
    /// The floats in one line of the input.
    pub(crate) input_line: usize,
    /// The floats in one line of the output.
    pub(crate) output_line: usize,
}

impl Lines {
    /// For `count` lines in all, of `len` points or real samples.
    pub(crate) fn new(kind: FftKind, len: usize, count: usize, level: Level) -> Self {
        let in_lanes = (count >= MAX_LANES).then(|| LaneLines::new(kind, len, lanes(level))).flatten();
        let transform = in_lanes.map(Transform::Lanes).unwrap_or_else(|| match kind {
            FftKind::Fft => Transform::Complex(FftPlanner::new().plan_fft_forward(len)),
            FftKind::Ifft => Transform::Complex(FftPlanner::new().plan_fft_inverse(len)),
            FftKind::Rfft => Transform::FromReal(RealForward::new(len, level)),
            FftKind::Irfft { .. } => Transform::ToReal(RealInverse::new(len, level)),
        });
        let (input_line, output_line) = match kind {
            FftKind::Fft | FftKind::Ifft => (2 * len, 2 * len),
            FftKind::Rfft => (len, len / 2 * 2 + 2),
            FftKind::Irfft { .. } => (len / 2 * 2 + 2, len),
        };
        Self { transform, level, input_line, output_line }
    }

    /// About what its tables take at most, which is for a length with a large prime factor.
    pub(crate) fn table_bytes(&self) -> usize {
        self.input_line.saturating_mul(32)
    }

    /// How many lines are transformed together.
    pub(crate) fn together(&self) -> usize {
        if matches!(self.transform, Transform::Lanes(_)) { MAX_LANES } else { 1 }
    }

    /// How many are worth taking from a queue.
    pub(crate) fn per_task(&self) -> usize {
        lines_per_task(self.input_line).next_multiple_of(self.together())
    }

    pub(crate) fn scratch_len(&self) -> usize {
        match &self.transform {
            Transform::Complex(fft) => fft.get_immutable_scratch_len(),
            Transform::FromReal(fft) => fft.scratch_len(),
            Transform::ToReal(fft) => fft.scratch_len(),
            Transform::Lanes(fft) => fft.scratch_len() / 2,
        }
    }

    /// Only an inverse may have a `scale` other than 1.
    pub(crate) fn run(&self, input: &[f32], scale: f32, output: &mut [f32], scratch: &mut [Complex32]) {
        let lines = input.chunks(self.input_line).zip(output.chunks_mut(self.output_line));
        match &self.transform {
            Transform::FromReal(fft) => lines.for_each(|(line, bins)| fft.run(line, cast_slice_mut(bins), scratch)),
            Transform::ToReal(fft) => lines.for_each(|(bins, line)| fft.run(cast_slice(bins), scale, line, scratch)),
            Transform::Lanes(fft) => {
                dispatch!(self.level, simd => fft.run(simd, input, scale, output, cast_slice_mut(scratch)))
            }
            Transform::Complex(fft) => {
                fft.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), scratch);
                if scale != 1.0 {
                    output.iter_mut().for_each(|value| *value *= scale);
                }
            }
        }
    }
}

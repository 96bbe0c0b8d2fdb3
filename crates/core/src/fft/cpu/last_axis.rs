//! The pass along the contiguous axis, which also applies the whole transform's scale.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use crate::Result;
use crate::fft::real::{RealForward, RealInverse};
use crate::fft::{FftKind, FftSpec};
use crate::workers::{Workers, lines_per_task};

enum Transform {
    Complex(Arc<dyn Fft<f32>>),
    FromReal(RealForward),
    ToReal(RealInverse),
}

pub(super) struct LastAxis {
    transform: Transform,
    /// The floats in one line of the input.
    input_line: usize,
    /// The floats in one line of the output.
    output_line: usize,
    scale: f32,
}

impl LastAxis {
    pub(super) fn new(spec: &FftSpec, planner: &mut FftPlanner<f32>, level: Level) -> Self {
        let (len, complex) = (spec.last_length(), 2 * spec.bins());
        let (transform, input_line, output_line) = match spec.kind() {
            FftKind::Fft => (Transform::Complex(planner.plan_fft_forward(len)), complex, complex),
            FftKind::Ifft => (Transform::Complex(planner.plan_fft_inverse(len)), complex, complex),
            FftKind::Rfft => (Transform::FromReal(RealForward::new(len, level)), len, complex),
            FftKind::Irfft { .. } => (Transform::ToReal(RealInverse::new(len, level)), complex, len),
        };
        Self { transform, input_line, output_line, scale: spec.scale() as f32 }
    }

    pub(super) fn run(&self, workers: &mut Workers, input: &[f32], output: &mut [f32]) -> Result<()> {
        let scratch_len = match &self.transform {
            Transform::Complex(fft) => fft.get_immutable_scratch_len(),
            Transform::FromReal(fft) => fft.scratch_len(),
            Transform::ToReal(fft) => fft.scratch_len(),
        };
        let lines = lines_per_task(self.input_line);
        let tasks = input.chunks(lines * self.input_line).zip(output.chunks_mut(lines * self.output_line));
        workers.run(input.len(), scratch_len, tasks, |(input, output), scratch| self.transform(input, output, scratch))
    }

    fn transform(&self, input: &[f32], output: &mut [f32], scratch: &mut [Complex32]) {
        let lines = input.chunks(self.input_line).zip(output.chunks_mut(self.output_line));
        match &self.transform {
            Transform::FromReal(fft) => lines.for_each(|(line, bins)| fft.run(line, cast_slice_mut(bins), scratch)),
            Transform::ToReal(fft) => {
                lines.for_each(|(bins, line)| fft.run(cast_slice(bins), self.scale, line, scratch))
            }
            Transform::Complex(fft) => {
                fft.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), scratch);
                if self.scale != 1.0 {
                    output.iter_mut().for_each(|value| *value *= self.scale);
                }
            }
        }
    }
}

//! The tuned CPU path: one pass for each axis, with threads across lines.

mod last_axis;
mod outer_axis;

use fearless_simd::Level;
use num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

use self::last_axis::LastAxis;
use self::outer_axis::OuterAxis;
use super::{FftKind, FftSpec};
use crate::Result;
use crate::tensor::zeros;
use crate::workers::Workers;

/// Runs an [`FftSpec`] on the current rayon pool. The result does not depend on the number of threads, and buffers are
/// kept from the first run.
pub struct CpuFft {
    spec: FftSpec,
    last_axis: LastAxis,
    outer_axes: Vec<OuterAxis>,
    workers: Workers,
    /// Where `Irfft` inverts its outer axes, since its input must not change and its output is too small.
    spectrum: Vec<Complex32>,
    /// Columns on their way between threads.
    staging: Vec<Complex32>,
}

impl CpuFft {
    /// Prepares the transform, for the best instruction set of this processor.
    pub fn new(spec: FftSpec) -> Result<Self> {
        let direction = if spec.kind().is_inverse() { FftDirection::Inverse } else { FftDirection::Forward };
        let mut planner = FftPlanner::new();
        let outer_axes: Vec<_> = spec
            .outer_axes()
            .filter(|&(length, _)| length > 1)
            .map(|(length, stride)| OuterAxis::new(planner.plan_fft(length, direction), stride))
            .collect();
        let copies_input = matches!(spec.kind(), FftKind::Irfft { .. }) && !outer_axes.is_empty();
        let spectrum = zeros(if copies_input { spec.input_shape().iter().product::<usize>() / 2 } else { 0 })?;
        let last_axis = LastAxis::new(&spec, &mut planner, Level::new());
        Ok(Self { spec, last_axis, outer_axes, workers: Workers::default(), spectrum, staging: Vec::new() })
    }

    /// What it computes.
    pub fn spec(&self) -> &FftSpec {
        &self.spec
    }

    /// Overwrites `output` with the transform of `input`.
    pub fn run(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let Self { spec, last_axis, outer_axes, workers, spectrum, staging } = self;
        spec.check_operands(input.len(), output.len())?;
        if spectrum.is_empty() {
            last_axis.run(workers, input, output)?;
            outer_axes.iter().try_for_each(|axis| axis.run(workers, bytemuck::cast_slice_mut(output), staging))
        } else {
            spectrum.copy_from_slice(bytemuck::cast_slice(input));
            outer_axes.iter().try_for_each(|axis| axis.run(workers, spectrum, staging))?;
            last_axis.run(workers, bytemuck::cast_slice(spectrum), output)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fft::reference;
    use crate::tensor::{TOLERANCE, Tensor, relative_error};

    #[test]
    fn every_instruction_set_matches_the_reference() {
        for len in (60..=132).step_by(2) {
            for (kind, shape) in [(FftKind::Rfft, vec![len]), (FftKind::Irfft { len }, vec![len / 2 + 1, 2])] {
                let spec = FftSpec::new(kind, &shape, 1).unwrap();
                let input = Tensor::uniform(&shape, 1.0, 1).unwrap();
                let want = reference::fft(&spec, input.values());
                for level in crate::simd::levels() {
                    let mut got = vec![f32::NAN; want.len()];
                    let last_axis = LastAxis::new(&spec, &mut FftPlanner::new(), level);
                    last_axis.run(&mut Workers::default(), input.values(), &mut got).unwrap();
                    assert!(relative_error(&got, &want) < TOLERANCE, "{level:?}: {spec:?}");
                }
            }
        }
    }
}

//! The tuned CPU path: one pass for each axis, with threads across lines.

mod long;
mod outer_axis;

use fearless_simd::Level;

use self::long::Long;
use self::outer_axis::OuterAxis;
use super::lines::Lines;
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
    spectrum: Vec<f32>,
}

impl CpuFft {
    /// Prepares the transform, for the best instruction set of this processor.
    pub fn new(spec: FftSpec) -> Result<Self> {
        Self::build(spec, Level::new())
    }

    fn build(spec: FftSpec, level: Level) -> Result<Self> {
        let long_axes = spec.outer_axes().filter(|&(length, _)| length > 1);
        let outer_axes: Vec<_> =
            long_axes.map(|sizes| OuterAxis::new(sizes.into(), spec.kind().is_inverse(), level)).collect();
        let (len, values) = (spec.last_length(), spec.input_shape().iter().product());
        let copies_input = matches!(spec.kind(), FftKind::Irfft { .. }) && !outer_axes.is_empty();
        let count = values / if spec.kind() == FftKind::Rfft { len } else { 2 * spec.bins() };
        // Four or more lines share their tables, and keep threads busy.
        let long = (count < 4).then(|| Long::new(spec.kind(), len, level));
        let last_axis = match long.transpose()?.flatten() {
            Some(long) => LastAxis::Long(Box::new(long)),
            None => LastAxis::Lines(Lines::new(spec.kind(), len, count, level)),
        };
        let spectrum = zeros(if copies_input { values } else { 0 })?;
        Ok(Self { spec, last_axis, outer_axes, workers: Workers::default(), spectrum })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &FftSpec {
        &self.spec
    }

    /// About how much memory it holds, after its runs so far.
    pub fn held_bytes(&self) -> usize {
        let tables = match &self.last_axis {
            LastAxis::Lines(lines) => lines.table_bytes(),
            LastAxis::Long(long) => 8 * long.line_lens()[0],
        };
        let outer: usize = self.spec.outer_axes().map(|(length, _)| 64 * length).sum();
        tables.saturating_add(outer + size_of_val(&self.spectrum[..]) + self.workers.bytes())
    }

    /// Overwrites `output` with the transform of `input`.
    pub fn run(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let Self { spec, last_axis, outer_axes, workers, spectrum } = self;
        spec.check_operands(input.len(), output.len())?;
        if spectrum.is_empty() {
            last_axis.run(workers, input, spec.scale() as f32, output)?;
            return outer_axes.iter().try_for_each(|axis| axis.run(workers, None, output));
        }
        for (index, axis) in outer_axes.iter().enumerate() {
            axis.run(workers, (index == 0).then_some(input), spectrum)?;
        }
        last_axis.run(workers, spectrum, spec.scale() as f32, output)
    }
}

enum LastAxis {
    Lines(Lines),
    Long(Box<Long>),
}

impl LastAxis {
    fn run(&mut self, workers: &mut Workers, input: &[f32], scale: f32, output: &mut [f32]) -> Result<()> {
        match self {
            Self::Lines(lines) => {
                let [from, to] = [lines.input_line, lines.output_line].map(|len| len * lines.per_task());
                workers.run(input.len(), lines.scratch_len(), (output, 1, to), |[_, task], output, scratch| {
                    lines.run(&input[task * from..input.len().min((task + 1) * from)], scale, output, scratch)
                })
            }
            Self::Long(long) => {
                let [from, to] = long.line_lens();
                let mut lines = input.chunks(from).zip(output.chunks_mut(to));
                lines.try_for_each(|(input, output)| long.run(workers, input, scale, output))
            }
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
        // Single lines go to rustfft. So do rows and columns with a large prime factor, and others go in lanes.
        let lines = (60..=132).step_by(2).map(|len| (1, len));
        for (rows, len) in lines.chain((1..=42).map(|len| (17 + len % 5, len))).chain([(16, 420), (343, 5), (512, 4)]) {
            let complex = [FftKind::Fft, FftKind::Ifft].map(|kind| (kind, vec![rows, len, 2]));
            let real = [(FftKind::Rfft, vec![rows, len]), (FftKind::Irfft { len }, vec![rows, len / 2 + 1, 2])];
            for (kind, shape) in complex.into_iter().chain(real) {
                let (spec, input) = (FftSpec::new(kind, &shape, 2).unwrap(), Tensor::uniform(&shape, 1.0, 1).unwrap());
                let want = reference::fft(&spec, input.values());
                for level in crate::simd::levels() {
                    let mut got = vec![f32::NAN; want.len()];
                    CpuFft::build(spec.clone(), level).unwrap().run(input.values(), &mut got).unwrap();
                    assert!(relative_error(&got, &want) < TOLERANCE, "{level:?}: {spec:?}");
                }
            }
        }
    }

    #[test]
    fn long_lines_match_rustfft() {
        for len in [1 << 18, 264_600, 2 * 9 * 125 * 343] {
            let complex = [FftKind::Fft, FftKind::Ifft].map(|kind| (kind, vec![2, len, 2]));
            let real = [(FftKind::Rfft, vec![2, len]), (FftKind::Irfft { len }, vec![2, len / 2 + 1, 2])];
            for (kind, shape) in complex.into_iter().chain(real) {
                let (spec, input) = (FftSpec::new(kind, &shape, 1).unwrap(), Tensor::uniform(&shape, 1.0, 1).unwrap());
                let mut want = vec![f32::NAN; spec.output_shape().iter().product()];
                let mut plain = LastAxis::Lines(Lines::new(kind, len, 2, Level::new()));
                plain.run(&mut Workers::default(), input.values(), spec.scale() as f32, &mut want).unwrap();
                for level in crate::simd::levels() {
                    let (mut fft, mut got) = (CpuFft::build(spec.clone(), level).unwrap(), vec![f32::NAN; want.len()]);
                    assert!(matches!(fft.last_axis, LastAxis::Long(_)));
                    fft.run(input.values(), &mut got).unwrap();
                    assert!(relative_error(&got, &want) < 2e-6, "{level:?}: {spec:?}");
                }
            }
        }
    }
}

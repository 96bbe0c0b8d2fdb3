//! Passes that go through a lowered or padded copy of a few batch items.

use fearless_simd::Level;
use rayon::prelude::*;

use super::step::{Call, Needs, Step};
use crate::Result;
use crate::conv::plan::{Form, Pass, Staged};
use crate::conv::{Axis, PaddingMode};
use crate::harmonic::CpuLower;
use crate::workers::CACHE_LINE;

pub(super) struct CpuStaged {
    conversion: Conversion,
    pub(super) inner: Step,
    pass: Pass,
    chunks: usize,
    stored_len: usize,
}

enum Conversion {
    Lower(CpuLower),
    Fold([Axis; 3], PaddingMode),
}

impl CpuStaged {
    pub(super) fn new(staged: Staged, pass: Pass, fixed_weights: bool, level: Level) -> Result<Self> {
        let Staged { form, spec, route, chunks } = staged;
        let conversion = match form {
            Form::Lowered(lower) => Conversion::Lower(CpuLower::new(lower)),
            Form::Padded(axes, mode) => Conversion::Fold(axes, mode),
        };
        let inner = Step::new(&spec, route, pass, fixed_weights, level)?;
        Ok(Self { conversion, inner, pass, chunks, stored_len: spec.input_shape().iter().product() })
    }

    pub(super) fn needs(&self) -> Needs {
        let inner = self.inner.needs();
        Needs { shared: inner.shared + self.stored_len.next_multiple_of(CACHE_LINE), ..inner }
    }

    pub(super) fn run(&mut self, call: Call, target: &mut [f32], scratch: &mut [f32]) -> Result<()> {
        let (stored, scratch) = scratch.split_at_mut(self.stored_len.next_multiple_of(CACHE_LINE));
        let stored = &mut stored[..self.stored_len];
        let inner = Call { mix: None, ..call };
        for chunk in 0..self.chunks {
            let part = |len: usize| len / self.chunks * chunk..len / self.chunks * (chunk + 1);
            let (first, targets) = (&call.first[part(call.first.len())], part(target.len()));
            match (&self.conversion, self.pass) {
                (Conversion::Lower(lower), Pass::Forward) => {
                    lower.forward(first, call.mix, stored)?;
                    self.inner.run(Call { first: stored, ..inner }, &mut target[targets], scratch)?;
                }
                (Conversion::Lower(lower), Pass::WeightGradient) => {
                    lower.forward(first, call.mix, stored)?;
                    let second = &call.second[part(call.second.len())];
                    self.inner.run(Call { first: stored, second, accumulate: chunk > 0, ..inner }, target, scratch)?;
                }
                (Conversion::Lower(lower), Pass::InputGradient) => {
                    self.inner.run(Call { first, ..inner }, stored, scratch)?;
                    lower.adjoint(stored, call.mix, &mut target[targets])?;
                }
                (Conversion::Fold(axes, mode), _) => {
                    self.inner.run(Call { first, ..inner }, stored, scratch)?;
                    fold(axes, *mode, stored, &mut target[targets]);
                }
            }
        }
        Ok(())
    }
}

/// Adds each value of `padded` to the sample that its place repeats.
fn fold(axes: &[Axis; 3], mode: PaddingMode, padded: &[f32], target: &mut [f32]) {
    let [depth, height, width] = axes.map(|axis| axis.input + axis.before + axis.after);
    let source = |axis: usize, place: usize| {
        mode.resolve(place as isize - axes[axis].before as isize, axes[axis].input).unwrap_or(0)
    };
    let planes = target.par_chunks_mut(axes.iter().map(|axis| axis.input).product());
    planes.zip(padded.par_chunks(depth * height * width)).for_each(|(plane, padded)| {
        plane.fill(0.0);
        for (row, line) in padded.chunks(width).enumerate() {
            let Axis { input, before, .. } = axes[2];
            let sums =
                &mut plane[(source(0, row / height) * axes[1].input + source(1, row % height)) * input..][..input];
            sums.iter_mut().zip(&line[before..]).for_each(|(sum, value)| *sum += value);
            (0..before).chain(before + input..width).for_each(|place| sums[source(2, place)] += line[place]);
        }
    });
}

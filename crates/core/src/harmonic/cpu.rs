//! `lower`, `shift` and their adjoint on the CPU: each output row is a blend of a few input rows.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{LowerSpec, RowTable};
use crate::Result;

/// Runs a [`LowerSpec`] on the current rayon pool.
pub struct CpuLower {
    spec: LowerSpec,
    table: RowTable,
    transposed: RowTable,
}

impl CpuLower {
    /// Values in a parallel task.
    const TASK_VALUES: usize = 1 << 15;

    /// Builds the tables.
    pub fn new(spec: LowerSpec) -> Self {
        let table = RowTable::new(&spec.harmonics, spec.bins, spec.count);
        Self { transposed: table.transposed(), table, spec }
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &LowerSpec {
        &self.spec
    }

    /// Fills `output` with the lowered `input`. `mix` weighs the anchors, if they are mixed.
    pub fn forward(&self, input: &[f32], mix: Option<&[f32]>, output: &mut [f32]) -> Result<()> {
        self.spec.check(input.len(), output.len(), mix.map(<[f32]>::len))?;
        let LowerSpec { bins, count, .. } = self.spec;
        self.blend(input, output, |row| {
            let (plane, slot, bin) = (row / (count * bins), row / bins % count, row % bins);
            self.table.terms(bin, slot).iter().map(move |term| (plane * bins + term.row as usize, term.mixed(mix)))
        });
        Ok(())
    }

    /// Fills `grad_input` with the adjoint of `grad_output`.
    pub fn adjoint(&self, grad_output: &[f32], mix: Option<&[f32]>, grad_input: &mut [f32]) -> Result<()> {
        self.spec.check(grad_input.len(), grad_output.len(), mix.map(<[f32]>::len))?;
        let LowerSpec { bins, count, .. } = self.spec;
        self.blend(grad_output, grad_input, |row| {
            (0..count).flat_map(move |slot| {
                let first = (row / bins * count + slot) * bins;
                self.transposed
                    .terms(row % bins, slot)
                    .iter()
                    .map(move |term| (first + term.row as usize, term.mixed(mix)))
            })
        });
        Ok(())
    }

    fn blend<I: Iterator<Item = (usize, f32)>>(
        &self,
        source: &[f32],
        target: &mut [f32],
        terms: impl Fn(usize) -> I + Sync,
    ) {
        let (steps, level) = (self.spec.steps, Level::new());
        let task_rows = Self::TASK_VALUES.div_ceil(steps);
        target.par_chunks_mut(task_rows * steps).enumerate().for_each(|(task, rows)| {
            dispatch!(level, _ => {
                for (row, line) in (task * task_rows..).zip(rows.chunks_exact_mut(steps)) {
                    line.fill(0.0);
                    for (from, weight) in terms(row) {
                        line.iter_mut().zip(&source[from * steps..]).for_each(|(sum, value)| *sum += weight * value);
                    }
                }
            });
        });
    }
}

//! The tuned CPU path: SIMD within a frame, and threads across frames.

mod harmonic_sum;
mod peaks;
mod spectrum;

use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use self::harmonic_sum::HarmonicSum;
use self::peaks::Peaks;
pub(crate) use self::spectrum::{Spectrum, Transform};
use super::{Batch, BatchOutput, FrameSummary, SaliencePlan};

/// Runs a [`SaliencePlan`] on the current rayon pool. The result does not depend on the number of threads.
pub struct CpuSalience {
    plan: Arc<SaliencePlan>,
    transform: Transform,
    level: Level,
}

/// One thread's buffers.
struct Workspace {
    spectrum: Spectrum,
    peaks: Peaks,
    sum: HarmonicSum,
}

impl CpuSalience {
    /// Frames in a task: about 0.1 ms of work, so that threads finish a batch together.
    const TASK_FRAMES: usize = 32;

    /// Prepares the transform, for the best instruction set of this processor.
    pub fn new(plan: Arc<SaliencePlan>) -> Self {
        Self { transform: Transform::new(plan.settings.fft_size), plan, level: Level::new() }
    }

    /// Analyses every frame of `batch`, which a [`Framer`](super::Framer) of the same plan filled.
    pub fn run(&self, batch: &Batch, dense: bool, output: &mut BatchOutput) {
        let (plan, frames) = (&*self.plan, batch.starts().len());
        output.rows.resize(frames * plan.row_len(), [0.0; 2]);
        output.dense.resize(if dense { frames * plan.bins } else { 0 }, 0.0);
        let mut columns = output.dense.chunks_mut(Self::TASK_FRAMES * plan.bins);
        let rows = output.rows.chunks_mut(Self::TASK_FRAMES * plan.row_len());
        let tasks: Vec<_> =
            batch.starts().chunks(Self::TASK_FRAMES).zip(rows).map(|task| (task, columns.next())).collect();
        let workspace = || Workspace {
            spectrum: Spectrum::new(&self.transform),
            peaks: Peaks::new(plan),
            sum: HarmonicSum::new(plan),
        };
        tasks.into_par_iter().with_max_len(2).for_each_init(workspace, |workspace, ((starts, rows), mut columns)| {
            for (index, (&start, row)) in starts.iter().zip(rows.chunks_mut(plan.row_len())).enumerate() {
                let frame = &batch.samples()[start as usize..][..plan.settings.frame_size];
                dispatch!(self.level, simd => self.analyze(simd, workspace, frame, row));
                if let Some(columns) = &mut columns {
                    columns[index * plan.bins..][..plan.bins].copy_from_slice(&workspace.sum.salience[1..=plan.bins]);
                }
            }
        });
    }

    #[inline(always)]
    fn analyze<S: Simd>(&self, simd: S, workspace: &mut Workspace, frame: &[f32], row: &mut [[f32; 2]]) {
        let (plan, Workspace { spectrum, peaks, sum }) = (&*self.plan, workspace);
        let magnitudes = spectrum.of(simd, &self.transform, &plan.window, plan.peak_bins.end, frame);
        let noisiness = peaks.find_partials(simd, plan, magnitudes);
        let total = sum.of(simd, plan, peaks.places(), peaks.heights());
        row[0] = bytemuck::cast(FrameSummary { total, noisiness });
        peaks.find_candidates(simd, plan, &sum.salience, bytemuck::cast_slice_mut(&mut row[1..]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::salience::{Framer, SalienceSettings, reference};

    #[test]
    fn every_instruction_set_matches_the_reference() {
        let odd = SalienceSettings {
            frame_size: 501,
            fft_size: 512,
            min_hz: 80.0,
            max_hz: 7000.0,
            max_peaks: 7,
            max_candidates: 3,
            ..Default::default()
        };
        for settings in [SalienceSettings::default(), SalienceSettings::paper(), odd] {
            let plan = Arc::new(SaliencePlan::new(settings).unwrap());
            let (mut framer, mut batch) = (Framer::new(&plan, 22_050).unwrap(), Batch::default());
            framer.push(&crate::synth::song(1, 1.0, 22_050).samples, &mut batch).unwrap();
            framer.finish(&mut batch);
            for level in crate::simd::levels() {
                let mut output = BatchOutput::default();
                CpuSalience { level, ..CpuSalience::new(plan.clone()) }.run(&batch, true, &mut output);
                let strays = reference::differing_frames(&plan, &batch, &output);
                assert!(strays.len() <= 1, "{level:?}: frames {strays:?} differ with {:?}", plan.settings);
            }
        }
    }
}

//! The tuned CPU path: SIMD within a frame, and threads across stretches of frames.

mod grid;
mod plane;
mod readout;
mod ring;
pub(super) mod series;
mod spectra;
mod tile;
mod trunk;

use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use self::spectra::Spectra;
pub(super) use self::trunk::Trunk;
use super::refine::refine;
use super::{BINS, INPUT_BINS, Model, Row};
use crate::Result;
use crate::salience::{Batch, BatchOutput, Framer};

/// Runs a [`Model`]'s trunk on the current rayon pool. The result does not depend on the number of threads.
pub struct CpuNetwork {
    model: Model,
    level: Level,
    spare: Mutex<Vec<Trunk>>,
}

impl CpuNetwork {
    /// A stretch that starts within a recording first repeats some 50 frames' work, so none is cut shorter than this.
    const LEAST_STRETCH: usize = 128;

    /// For the best instruction set of this processor.
    pub fn new(model: Model) -> Self {
        Self { model, level: Level::new(), spare: Mutex::default() }
    }

    /// Gives a [`Row`] for every frame of `batch`, which a [`Framer`] of the model's framing filled.
    pub fn run(&self, batch: &Batch, dense: bool, output: &mut BatchOutput) {
        let bins = if dense { BINS } else { 0 };
        output.rows.resize(batch.frames() * size_of::<Row>() / size_of::<[f32; 2]>(), [0.0; 2]);
        output.dense.resize(batch.frames() * bins, 0.0);
        let (mut rows, mut shares) = (bytemuck::cast_slice_mut::<_, Row>(&mut output.rows), &mut output.dense[..]);
        let longest = batch.frames().div_ceil(rayon::current_num_threads()).max(2 * Self::LEAST_STRETCH);
        let mut tasks = Vec::new();
        for run in batch.runs() {
            let len = run.len().div_ceil(run.len().div_ceil(longest));
            for first in run.clone().step_by(len) {
                let frames = len.min(run.end - first);
                let parts = rows.split_off_mut(..frames).zip(shares.split_off_mut(..frames * bins));
                tasks.push((first, parts.expect("the runs add up to the batch")));
            }
        }
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let samples = |frame: usize| &batch.samples()[batch.starts()[frame] as usize..];
        let history = self.model.framing().history;
        tasks.into_par_iter().with_max_len(1).for_each(|(first, (rows, shares))| {
            let kept = spare().pop();
            let mut trunk = kept.unwrap_or_else(|| Trunk::new(&self.model));
            trunk.reset();
            for early in (1..=history.min(batch.ages()[first] as usize)).rev() {
                trunk.warm_up(self.level, &self.model, samples(first - early), early);
            }
            for (index, row) in rows.iter_mut().enumerate() {
                *row = trunk.step(self.level, &self.model, samples(first + index), &mut shares[index * bins..][..bins]);
                refine(batch, first + index, row);
            }
            spare().push(trunk);
        });
    }
}

/// The network's input for mono `samples`, by frame, bin and window, and the level of each frame. This is what training
/// reads. The frames run on past the end by the look-ahead.
pub fn features(samples: &[f32], sample_rate: u32) -> Result<(Vec<f32>, Vec<f32>)> {
    let (model, mut batch, mut spectra) = (Model::built_in(), Batch::default(), Spectra::new());
    let mut framer = Framer::with_framing(model.framing(), sample_rate)?;
    framer.push(samples, &mut batch)?;
    framer.finish(&mut batch);
    let (mut features, mut levels) = (crate::tensor::zeros(batch.frames() * 2 * INPUT_BINS)?, Vec::new());
    for (&start, features) in batch.starts().iter().zip(features.chunks_exact_mut(2 * INPUT_BINS)) {
        let frame = &batch.samples()[start as usize..];
        dispatch!(Level::new(), simd => spectra.step(simd, model.front_end(), frame, features));
        levels.push(spectra.level(0));
    }
    Ok((features, levels))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neural::reference;

    #[test]
    fn every_instruction_set_matches_the_reference() {
        let (model, mut batch) = (Model::built_in(), Batch::default());
        let mut framer = Framer::with_framing(model.framing(), 22_050).unwrap();
        framer.push(&crate::synth::song(1, 1.2, 22_050).samples, &mut batch).unwrap();
        framer.finish(&mut batch);
        for level in crate::simd::levels() {
            let mut output = BatchOutput::default();
            CpuNetwork { level, ..CpuNetwork::new(model.clone()) }.run(&batch, true, &mut output);
            let worst = reference::worst_difference(&model, &batch, &output);
            assert!(worst < 1e-4, "{level:?} is off by {worst}");
        }
    }
}

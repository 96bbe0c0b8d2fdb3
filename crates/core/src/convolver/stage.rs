//! Overlap-save with partitions of one size. A stage's taps start one block into the filter, so the block of input that
//! has just ended is the last that the next block of output needs.
//!
//! Spectra are stored split: a vector of real parts, then a vector of imaginary parts, and so on.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use num_complex::Complex32;

use super::head::TICK;
use crate::Result;
use crate::fft::real::{RealForward, RealInverse};
use crate::simd::{MAX_LANES, load, store};
use crate::tensor::zeros;

/// What the channels share.
pub(super) struct Stage {
    block: usize,
    partitions: usize,
    forward: RealForward,
    inverse: RealInverse,
    /// For each filter, the spectrum of each partition.
    filters: Vec<Vec<f32>>,
    /// An interleaved spectrum, padded to whole vectors.
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

/// One channel's past.
pub(super) struct StageState {
    /// The last block of input, then this one.
    input: Vec<f32>,
    /// Its second half is this block's output.
    output: Vec<f32>,
    /// A ring of input spectra. Older ones follow the slot that this block will fill.
    history: Vec<f32>,
    slot: usize,
    /// The spectrum of the next block's output, so far.
    sum: Vec<f32>,
    filled: usize,
}

impl Stage {
    /// Applies taps `block..end` of each filter.
    pub(super) fn new(filters: &[Vec<f32>], block: usize, end: usize, level: Level) -> Result<Self> {
        let (forward, inverse) = (RealForward::new(2 * block, level), RealInverse::new(2 * block, level));
        let (spectrum, scratch) = (zeros(block + MAX_LANES)?, zeros(forward.scratch_len().max(inverse.scratch_len()))?);
        let partitions = (end - block).div_ceil(block);
        let mut stage = Self { block, partitions, forward, inverse, filters: Vec::new(), spectrum, scratch };
        let mut padded = zeros(2 * block)?;
        for filter in filters {
            let mut spectra = zeros(partitions * stage.spectrum_len())?;
            for (taps, spectrum) in filter[block..end].chunks(block).zip(spectra.chunks_mut(stage.spectrum_len())) {
                padded[..taps.len()].copy_from_slice(taps);
                padded[taps.len()..].fill(0.0);
                dispatch!(level, simd => stage.analyze(simd, &padded, spectrum));
            }
            stage.filters.push(spectra);
        }
        Ok(stage)
    }

    pub(super) fn silent_state(&self) -> Result<StageState> {
        let (input, output) = (zeros(2 * self.block)?, zeros(2 * self.block)?);
        let (history, sum) = (zeros(self.partitions * self.spectrum_len())?, zeros(self.spectrum_len())?);
        Ok(StageState { input, output, history, slot: 0, sum, filled: 0 })
    }

    /// Takes a tick of `input`, and adds this stage's share of the next tick to `output`.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        filter: usize,
        state: &mut StageState,
        input: &[f32],
        output: &mut [f32],
    ) {
        let (block, tick) = (self.block, state.filled / TICK);
        state.input[block + state.filled..][..TICK].copy_from_slice(input);
        state.filled += TICK;
        // Only the first partition needs the block that is filling, so the others are spread over its ticks.
        let done_by = |tick: usize| 1 + (self.partitions - 1) * tick / (block / TICK);
        for partition in done_by(tick)..done_by(tick + 1) {
            self.accumulate(simd, filter, partition, state);
        }
        if state.filled == block {
            let len = self.spectrum_len();
            self.analyze(simd, &state.input, &mut state.history[state.slot * len..][..len]);
            self.accumulate(simd, filter, 0, state);
            self.synthesize(simd, &state.sum, &mut state.output);
            state.sum.fill(0.0);
            state.input.copy_within(block.., 0);
            (state.slot, state.filled) = ((state.slot + self.partitions - 1) % self.partitions, 0);
        }
        output.iter_mut().zip(&state.output[block + state.filled..]).for_each(|(sum, sample)| *sum += sample);
    }

    fn spectrum_len(&self) -> usize {
        2 * self.spectrum.len()
    }

    #[inline(always)]
    fn accumulate<S: Simd>(&self, simd: S, filter: usize, partition: usize, state: &mut StageState) {
        let (lanes, len) = (S::f32s::LEN, self.spectrum_len());
        let taps = self.filters[filter][partition * len..][..len].chunks_exact(2 * lanes);
        let input = state.history[(state.slot + partition) % self.partitions * len..][..len].chunks_exact(2 * lanes);
        for ((sum, taps), input) in state.sum.chunks_exact_mut(2 * lanes).zip(taps).zip(input) {
            let (re, im) = (load(simd, input, 0), load(simd, input, lanes));
            let (tap_re, tap_im) = (load(simd, taps, 0), load(simd, taps, lanes));
            store::<S>(re.mul_add(tap_re, (-im).mul_add(tap_im, load(simd, sum, 0))), sum, 0);
            store::<S>(re.mul_add(tap_im, im.mul_add(tap_re, load(simd, sum, lanes))), sum, lanes);
        }
    }

    #[inline(always)]
    fn analyze<S: Simd>(&mut self, simd: S, samples: &[f32], split: &mut [f32]) {
        self.forward.run(samples, &mut self.spectrum[..=self.block], &mut self.scratch);
        let (lanes, spectrum) = (S::f32s::LEN, cast_slice(&self.spectrum));
        for (bins, split) in spectrum.chunks_exact(2 * lanes).zip(split.chunks_exact_mut(2 * lanes)) {
            let (re, im) = load(simd, bins, 0).deinterleave(load(simd, bins, lanes));
            store::<S>(re, split, 0);
            store::<S>(im, split, lanes);
        }
    }

    #[inline(always)]
    fn synthesize<S: Simd>(&mut self, simd: S, split: &[f32], samples: &mut [f32]) {
        let (lanes, spectrum) = (S::f32s::LEN, cast_slice_mut(&mut self.spectrum));
        for (bins, split) in spectrum.chunks_exact_mut(2 * lanes).zip(split.chunks_exact(2 * lanes)) {
            let (first, second) = load(simd, split, 0).interleave(load(simd, split, lanes));
            store::<S>(first, bins, 0);
            store::<S>(second, bins, lanes);
        }
        self.inverse.run(&self.spectrum[..=self.block], 1.0 / samples.len() as f32, samples, &mut self.scratch);
    }
}

impl StageState {
    pub(super) fn reset(&mut self) {
        for buffer in [&mut self.input, &mut self.output, &mut self.history, &mut self.sum] {
            buffer.fill(0.0);
        }
        (self.slot, self.filled) = (0, 0);
    }
}

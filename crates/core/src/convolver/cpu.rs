//! The convolver: a direct head, then stages of ever longer partitions.

use fearless_simd::{Level, Simd, dispatch};

use super::ConvolverSpec;
use super::head::{Head, TICK};
use super::stage::{Stage, StageState};
use crate::Result;

/// The partition size of each stage.
const BLOCKS: [usize; 4] = [TICK, 512, 4096, 16_384];

/// A stage's transforms pay off only if the filter is more than this many of its blocks long.
const MIN_BLOCKS: usize = 4;

/// Convolves a stream with no latency. [`process`](Self::process) runs on the caller's thread and neither allocates nor
/// locks, so an audio callback may call it. The output does not depend on how the stream is cut into blocks.
///
/// The first 64 taps are applied directly, and the rest by FFT in partitions of 64, 512, 4,096 and 16,384 samples, as
/// far as the filter's length makes each worthwhile.
///
/// # The worst call
///
/// Products of spectra, the only work that grows with the filter, are spread evenly over time. Transforms are not: the
/// call in which the longest partition ends adds, for each channel and each partition size, a real FFT of twice that
/// size, its inverse and one product. For a filter of over 65,536 taps that is 42,112 points each way for each channel,
/// once in 16,384 samples; for one of over 16,384 taps it is 9,344 points, once in 4,096 samples.
pub struct CpuConvolver {
    spec: ConvolverSpec,
    level: Level,
    stages: Vec<Stage>,
    channels: Vec<Channel>,
    /// Samples so far in this tick.
    offset: usize,
}

struct Channel {
    filter: usize,
    head: Head,
    states: Vec<StageState>,
}

impl CpuConvolver {
    /// Transforms the filters, and allocates all that processing needs.
    pub fn new(spec: ConvolverSpec) -> Result<Self> {
        Self::with_level(spec, Level::new())
    }

    fn with_level(spec: ConvolverSpec, level: Level) -> Result<Self> {
        let is_used = |&block: &usize| spec.taps() > if block == TICK { TICK } else { MIN_BLOCKS * block };
        let edges: Vec<usize> = BLOCKS.into_iter().filter(is_used).chain([spec.taps()]).collect();
        let stages = edges.windows(2).map(|edges| Stage::new(spec.filters(), edges[0], edges[1], level));
        let stages: Vec<Stage> = stages.collect::<Result<_>>()?;
        let channel = |filter: usize| {
            let states = stages.iter().map(Stage::silent_state).collect::<Result<_>>()?;
            Ok(Channel { filter, head: Head::new(&spec.filters()[filter]), states })
        };
        let channels = (0..spec.channels()).map(|index| channel(spec.filter_of(index))).collect::<Result<_>>()?;
        let mut convolver = Self { spec, level, stages, channels, offset: 0 };
        // Writing to the buffers now keeps their page faults out of the audio callback.
        convolver.reset();
        Ok(convolver)
    }

    /// The convolver's filters and channels.
    pub fn spec(&self) -> &ConvolverSpec {
        &self.spec
    }

    /// The samples by which the output lags the convolution: none, at any block size.
    pub fn latency(&self) -> usize {
        0
    }

    /// How many zeros to feed after the input, to get the rest of the output.
    pub fn tail_len(&self) -> usize {
        self.spec.tail_len()
    }

    /// Forgets all input, without allocating.
    pub fn reset(&mut self) {
        for channel in &mut self.channels {
            channel.head.reset();
            channel.states.iter_mut().for_each(StageState::reset);
        }
        self.offset = 0;
    }

    /// Convolves the next block, of any length: one slice for each channel, in and out. A sample that is not finite
    /// spoils its channel for the filter's length and up to two partitions more, or until a reset.
    pub fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()> {
        let len = self.spec.check_block(inputs, outputs)?;
        dispatch!(self.level, simd => self.advance(simd, len, inputs, outputs));
        Ok(())
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, len: usize, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) {
        let mut start = 0;
        while start < len {
            let end = len.min(start + TICK - self.offset);
            let next_offset = (self.offset + end - start) % TICK;
            for ((channel, input), output) in self.channels.iter_mut().zip(inputs).zip(outputs.iter_mut()) {
                channel.head.process(simd, self.offset, &input[start..end], &mut output[start..end]);
                if next_offset == 0 {
                    let (tick, later) = channel.head.end_tick();
                    for (stage, state) in self.stages.iter_mut().zip(&mut channel.states) {
                        stage.step(simd, channel.filter, state, tick, later);
                    }
                }
            }
            (start, self.offset) = (end, next_offset);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::convolver::reference;
    use crate::tensor::{TOLERANCE, Tensor, relative_error};

    #[test]
    fn every_instruction_set_matches_the_reference() {
        let [signal, filter] = [1, 2].map(|seed| Tensor::uniform(&[3000], 1.0, seed).unwrap().into_values());
        let want = reference::convolve(&signal, &filter);
        for level in crate::simd::levels() {
            let mut convolver = CpuConvolver::with_level(ConvolverSpec::new(&[&filter], 1).unwrap(), level).unwrap();
            let mut got = vec![f32::NAN; signal.len()];
            convolver.process(&[&signal], &mut [&mut got]).unwrap();
            assert!(relative_error(&got, &want[..got.len()]) < TOLERANCE, "{level:?}");
        }
    }
}

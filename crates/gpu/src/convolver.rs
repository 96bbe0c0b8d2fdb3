//! Streaming convolution with a long filter, in uniform partitions.

use descant_core::convolver::ConvolverSpec;
use descant_core::tensor::{Tensor, zeros};
use descant_shaders::{Access, Kernel};

use crate::fft::axis::{Axis, Side};
use crate::params::params;
use crate::tensor::check_finite;
use crate::work::{Launch, MAX_TURNS};
use crate::{Context, GpuTensor, Result};

/// Runs a [`ConvolverSpec`] on a device, with no latency: a block that is not yet full is convolved as it stands, and
/// again when more of it arrives. Each call waits for the device, so it suits blocks of thousands of samples, and an
/// audio callback should use the CPU's convolver.
pub struct GpuConvolver {
    spec: ConvolverSpec,
    /// Samples in a block and in a partition.
    block: usize,
    partitions: usize,
    forward: Axis,
    inverse: Axis,
    filters: GpuTensor,
    /// The spectra of recent blocks, each with the block before it.
    ring: GpuTensor,
    /// The slot of the block that is being filled.
    head: usize,
    /// For each channel, the last full block and what there is of the next.
    recent: Vec<Vec<f32>>,
}

impl GpuConvolver {
    /// Blocks in one trip to the device.
    const BATCH: usize = 32;

    /// Transforms the filters.
    pub async fn new(context: &Context, spec: ConvolverSpec) -> Result<Self> {
        let block =
            spec.taps().next_power_of_two().clamp(256, 2048).max(spec.taps().div_ceil(MAX_TURNS).next_power_of_two());
        let (size, partitions) = (2 * block, spec.taps().div_ceil(block));
        let axis = |load, store, inverse| {
            Axis::new(context, [1, size, 1], Side::dense(load, size, 1), Side::dense(store, size, 1), inverse)
        };
        let (forward, inverse) = context
            .checked(|| (axis(Access::Complex, Access::Complex, false), axis(Access::Complex, Access::Real, true)))
            .await?;
        let (forward, inverse) = (forward?, inverse?);

        let mut padded = Tensor::zeros(&[spec.filters().len() * partitions, size, 2])?;
        let parts = spec.filters().iter().flat_map(|filter| filter.chunks(block));
        padded.values_mut().chunks_mut(2 * size).zip(parts).for_each(|(line, taps)| spread(taps, line));
        let (taps, filters) =
            (GpuTensor::upload(context, &padded).await?, GpuTensor::empty(context, padded.shape()).await?);
        let transform = context
            .bind(&[&taps], &[&filters], |builder| {
                forward.emit_slabs(builder, padded.shape()[0], taps.view(), filters.view())
            })
            .await?;
        transform.submit().await?;

        let ring = GpuTensor::empty(context, &[partitions + Self::BATCH, spec.channels(), size, 2]).await?;
        ring.view().whole("the floats in the spectra of a convolver's history")?;
        let mut convolver =
            Self { spec, block, partitions, forward, inverse, filters, ring, head: 0, recent: Vec::new() };
        convolver.reset().await?;
        Ok(convolver)
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &ConvolverSpec {
        &self.spec
    }

    /// The samples by which the output lags the convolution: none.
    pub fn latency(&self) -> usize {
        0
    }

    /// The samples by which the convolution outlasts the signal.
    pub fn tail_len(&self) -> usize {
        self.spec.tail_len()
    }

    /// Forgets the signal so far.
    pub async fn reset(&mut self) -> Result<()> {
        (self.head, self.recent) = (0, vec![vec![0.0; self.block]; self.spec.channels()]);
        self.ring.write(&zeros(self.ring.len())?).await
    }

    /// Convolves the next samples of each channel. To get the tail, follow the signal with `tail_len` zeros.
    pub async fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()> {
        let len = self.spec.check_block(inputs, outputs)?;
        inputs.iter().try_for_each(|input| check_finite(input))?;
        let (block, channels, slots, mut done) = (self.block, inputs.len(), self.ring.shape()[0], 0);
        while done < len {
            let waiting = self.recent[0].len() - block;
            let count = (len - done).min(Self::BATCH.min(slots - self.head) * block - waiting);
            self.recent.iter_mut().zip(inputs).for_each(|(recent, input)| recent.extend(&input[done..done + count]));
            let results = self.convolve((waiting + count).div_ceil(block)).await?;
            for (channel, output) in outputs.iter_mut().enumerate() {
                // Overlap-save: the second half of each transform is that block's output.
                let halves =
                    results.values().chunks(2 * block).skip(channel).step_by(channels).flat_map(|line| &line[block..]);
                output[done..done + count]
                    .iter_mut()
                    .zip(halves.skip(waiting))
                    .for_each(|(sample, result)| *sample = *result);
            }
            let full = (waiting + count) / block;
            self.recent.iter_mut().for_each(|recent| drop(recent.drain(..full * block)));
            (self.head, done) = ((self.head + full) % slots, done + count);
        }
        Ok(())
    }

    /// The results of the first `blocks` in `recent`, as `[block, channel, size]`.
    async fn convolve(&self, blocks: usize) -> Result<Tensor> {
        let (context, size, channels) = (self.ring.context(), 2 * self.block, self.recent.len());
        let (lines, count) = (blocks * channels, blocks * channels * size);
        let mut windows = Tensor::zeros(&[lines, size, 2])?;
        for (index, line) in windows.values_mut().chunks_mut(2 * size).enumerate() {
            spread(&self.recent[index % channels][index / channels * self.block..], line);
        }
        let (windows, results) =
            (GpuTensor::upload(context, &windows).await?, GpuTensor::empty(context, &[lines, size]).await?);
        let work = context
            .bind(&[&windows, &self.filters], &[&self.ring, &results], |builder| {
                self.forward.emit_slabs(
                    builder,
                    lines,
                    windows.view(),
                    self.ring.view().skip(2 * self.head * channels * size),
                )?;
                let (sums, partitions) = (builder.scratch(2 * count)?, self.partitions);
                let params = params!(
                    count,
                    size,
                    channels,
                    partitions,
                    filters = self.spec.filters().len(),
                    slots = self.ring.shape()[0],
                    head = self.head
                );
                let launch = Launch {
                    kernel: Kernel::DelayLine {},
                    params,
                    workgroups: count.div_ceil(256),
                    cost: 4.0 * count as f64 * partitions as f64,
                };
                builder.push(
                    &launch,
                    [&self.ring, &self.filters, &sums]
                        .map(|tensor| tensor.view().whole("a convolver's spectra"))
                        .into_iter()
                        .collect::<Result<_>>()?,
                );
                self.inverse.emit_slabs(builder, lines, sums.view(), results.view())
            })
            .await?;
        work.submit().await?;
        results.download().await
    }
}

/// Copies as many of `samples` as fit into the real parts of `line`.
fn spread(samples: &[f32], line: &mut [f32]) {
    line.iter_mut().step_by(2).zip(samples).for_each(|(real, sample)| *real = *sample);
}

//! Framing, windowing and transforming, for any result that has one column for each frame. Time is the output's
//! contiguous axis, so a strip of frames is computed frame by frame and then transposed.

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::Level;
use num_complex::Complex32;

use crate::Result;
use crate::fft::FftKind;
use crate::fft::lines::Lines;
use crate::stft::StftSpec;
use crate::tensor::zeros;
use crate::transpose::{BLOCK, transpose};
use crate::workers::Workers;

/// The size of a strip, which should stay in the cache until it is transposed.
const STRIP_BYTES: usize = 2 << 20;

pub(super) struct Analysis<T> {
    fft: Lines,
    workers: Workers,
    rows: usize,
    /// A strip holds several whole signals, or some frames of one.
    strip_signals: usize,
    strip_frames: usize,
    strip: Vec<T>,
}

impl<T: Pod + Send + Sync> Analysis<T> {
    /// For columns of `rows` values.
    pub(super) fn new(spec: &StftSpec, rows: usize) -> Result<Self> {
        let columns = (STRIP_BYTES / size_of::<T>() / rows).max(BLOCK);
        let (strip_signals, strip_frames) =
            ((columns / spec.frames()).clamp(1, spec.batch()), columns.min(spec.frames()));
        let fft = Lines::new(FftKind::Rfft, spec.options().n_fft, spec.frames(), Level::new());
        let strip = zeros(strip_signals * strip_frames * rows)?;
        Ok(Self { fft, workers: Workers::default(), rows, strip_signals, strip_frames, strip })
    }

    /// `fill` turns a frame's spectrum into its column, and is lent a spare float for each bin.
    pub(super) fn run(
        &mut self,
        spec: &StftSpec,
        input: &[f32],
        output: &mut [T],
        fill: impl Fn(&[Complex32], &mut [f32], &mut [T]) + Sync,
    ) -> Result<()> {
        let Self { ref fft, ref mut workers, rows, strip_signals, strip_frames, ref mut strip } = *self;
        let (len, frames, n_fft, bins) =
            (spec.signal_len(), spec.frames(), spec.options().n_fft, spec.options().bins());
        let (task_frames, together) = (fft.per_task(), fft.together());
        let line = (together * bins).next_multiple_of(BLOCK);
        for (signals, output) in input.chunks(strip_signals * len).zip(output.chunks_mut(strip_signals * rows * frames))
        {
            for first in (0..frames).step_by(strip_frames) {
                let count = strip_frames.min(frames - first);
                let columns = signals.len() / len * count;
                let (strip, samples) = (&mut strip[..columns * rows], columns.saturating_mul(n_fft));
                let tasks = strip.chunks_mut(task_frames * rows).enumerate();
                workers.run(samples, 2 * line + fft.scratch_len(), tasks, |(task, columns), scratch| {
                    let (lines, scratch) = scratch.split_at_mut(2 * line);
                    let (windowed, spectra) = lines.split_at_mut(line);
                    for (columns, start) in
                        columns.chunks_mut(together * rows).zip((task * task_frames..).step_by(together))
                    {
                        let windowed = &mut cast_slice_mut(windowed)[..columns.len() / rows * n_fft];
                        let spectra = &mut spectra[..columns.len() / rows * bins];
                        for (frame, index) in windowed.chunks_mut(n_fft).zip(start..) {
                            window_frame(spec, &signals[index / count * len..][..len], first + index % count, frame);
                        }
                        fft.run(windowed, 1.0, cast_slice_mut(spectra), scratch);
                        for (spectrum, column) in spectra.chunks(bins).zip(columns.chunks_mut(rows)) {
                            fill(spectrum, &mut windowed[..bins], column);
                        }
                    }
                })?;
                let blocks =
                    output.chunks_mut(rows * frames).zip(strip.chunks(count * rows)).flat_map(|(output, strip)| {
                        output.chunks_mut(BLOCK.min(rows) * frames).zip((0..).step_by(BLOCK).map(|row| &strip[row..]))
                    });
                workers.run(strip.len(), 0, blocks, |(block, strip), _| {
                    let block_rows = block.len() / frames;
                    transpose((strip, rows), (&mut block[first..], frames), [count, block_rows]);
                })?;
            }
        }
        Ok(())
    }
}

fn window_frame(spec: &StftSpec, signal: &[f32], frame: usize, windowed: &mut [f32]) {
    let options = spec.options();
    let start = (frame * options.hop_length).checked_sub(options.padding());
    let weighted = windowed.iter_mut().zip(spec.window());
    match start.and_then(|start| signal.get(start..start + options.n_fft)) {
        Some(inside) => weighted.zip(inside).for_each(|((value, weight), sample)| *value = weight * sample),
        None => weighted.enumerate().for_each(|(at, (value, weight))| *value = weight * signal[spec.source(frame, at)]),
    }
}

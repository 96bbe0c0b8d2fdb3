//! Framing, windowing and transforming, for any result that has one column for each frame. Time is the output's
//! contiguous axis, so a strip of frames is computed frame by frame and then transposed.

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::Level;
use num_complex::Complex32;

use crate::Result;
use crate::disjoint::Disjoint;
use crate::fft::FftKind;
use crate::fft::lines::Lines;
use crate::stft::StftSpec;
use crate::workers::{CACHE_LINE, Workers, share_runs, threads_for};

/// The size of a strip, which stays in one core's cache until it is transposed.
const STRIP_BYTES: usize = 256 << 10;

pub(super) struct Analysis {
    fft: Lines,
    workers: Workers,
}

impl Analysis {
    pub(super) fn new(spec: &StftSpec) -> Self {
        Self {
            fft: Lines::new(FftKind::Rfft, spec.options().n_fft, spec.frames(), Level::new()),
            workers: Workers::default(),
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.fft.table_bytes() + self.workers.bytes()
    }

    /// `fill` turns a frame's spectrum into its column, and is lent a spare float for each bin.
    pub(super) fn run<T: Pod>(
        &mut self,
        spec: &StftSpec,
        input: &[f32],
        output: &mut [T],
        fill: impl Fn(&[Complex32], &mut [f32], &mut [T]) + Sync,
    ) -> Result<()> {
        let (fft, len, frames, n_fft, bins) =
            (&self.fft, spec.signal_len(), spec.frames(), spec.options().n_fft, spec.options().bins());
        let (rows, floats, together) = (output.len() / spec.batch() / frames, size_of::<T>() / 4, fft.together());
        // At least a cache line of each row, and few enough that threads can share a short signal.
        let strip_frames = (STRIP_BYTES / size_of::<T>() / rows).min(spec.batch() * frames / 8).max(1);
        let strip_frames = strip_frames.next_multiple_of(together.max(CACHE_LINE / floats)).min(frames);
        let [line, strip_len, spare] = [2 * together * bins, floats * strip_frames * rows, 2 * fft.scratch_len()]
            .map(|len| len.next_multiple_of(CACHE_LINE));
        let (strips, each) = (frames.div_ceil(strip_frames), 2 * line + strip_len + spare);
        let threads = threads_for((spec.batch() * frames).saturating_mul(n_fft)).min(spec.batch() * strips);
        let (scratch, output) = (self.workers.scratch(threads * each)?, Disjoint::new(cast_slice_mut(output)));
        share_runs(scratch, each, spec.batch() * strips, |tasks, scratch| {
            let ((windowed, rest), spare) = (scratch.split_at_mut(line), 2 * fft.scratch_len());
            let (spectra, rest) = rest.split_at_mut(line);
            let (strip, rest) = rest.split_at_mut(strip_len);
            for (signal, first) in tasks.map(|task| (task / strips, task % strips * strip_frames)) {
                let count = strip_frames.min(frames - first);
                let strip: &mut [T] = &mut cast_slice_mut(strip)[..count * rows];
                for (columns, start) in strip.chunks_mut(together * rows).zip((first..).step_by(together)) {
                    let (windowed, spectra) = (
                        &mut windowed[..columns.len() / rows * n_fft],
                        &mut spectra[..columns.len() / rows * 2 * bins],
                    );
                    for (frame, index) in windowed.chunks_mut(n_fft).zip(start..) {
                        window_frame(spec, &input[signal * len..][..len], index, frame);
                    }
                    fft.run(windowed, 1.0, spectra, cast_slice_mut(&mut rest[..spare]));
                    for (spectrum, column) in cast_slice_mut(spectra).chunks(bins).zip(columns.chunks_mut(rows)) {
                        fill(spectrum, &mut windowed[..bins], column);
                    }
                }
                for row in 0..rows {
                    #[expect(unsafe_code, reason = "strips interleave in the output")]
                    // SAFETY: these frames of this signal belong to this task alone.
                    let values =
                        unsafe { output.part(floats * ((signal * rows + row) * frames + first), floats * count) };
                    cast_slice_mut(values)
                        .iter_mut()
                        .zip(strip.chunks_exact(rows))
                        .for_each(|(value, column): (&mut T, _)| *value = column[row]);
                }
            }
        });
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

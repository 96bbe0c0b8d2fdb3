//! Overlap-add. Each task owns a stretch of the output and inverts every frame that reaches it, so no sum is shared.

use fearless_simd::Level;
use num_complex::Complex32;

use crate::Result;
use crate::fft::FftKind;
use crate::fft::lines::Lines;
use crate::stft::IstftSpec;
use crate::tensor::check_len;
use crate::transpose::transpose;
use crate::workers::{Workers, lines_per_task};

/// How many frames to move together: enough to use whole cache lines of the spectrum.
const BLOCK: usize = 16;

/// Runs an [`IstftSpec`] on the current rayon pool. The result does not depend on the number of threads.
pub struct CpuIstft {
    spec: IstftSpec,
    fft: Lines,
    workers: Workers,
}

impl CpuIstft {
    /// Frame lengths in a task, at least. Frames across its ends are inverted twice, which adds one more.
    const TASK_FRAME_LENGTHS: usize = 16;

    /// Prepares the transform.
    pub fn new(spec: IstftSpec) -> Result<Self> {
        let len = spec.options().n_fft;
        Ok(Self {
            fft: Lines::new(FftKind::Irfft { len }, len, spec.frames(), Level::new()),
            spec,
            workers: Workers::default(),
        })
    }

    /// The problem that this plan computes.
    pub fn spec(&self) -> &IstftSpec {
        &self.spec
    }

    /// About how much memory it holds, after its runs so far.
    pub fn held_bytes(&self) -> usize {
        self.fft.table_bytes() + self.workers.bytes() + size_of_val(self.spec.reciprocal_envelope())
    }

    /// Overwrites `output` with the signal whose spectrum is `input`.
    pub fn run(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let Self { spec, fft, workers } = self;
        check_len("input", input.len(), spec.input_shape())?;
        check_len("output", output.len(), spec.output_shape())?;
        let (n_fft, bins) = (spec.options().n_fft, spec.options().bins());
        let stretch = n_fft * lines_per_task(n_fft).max(Self::TASK_FRAME_LENGTHS);
        let (spectra, spectrum_len) = (bytemuck::cast_slice(input), bins * spec.frames());
        let scratch_len = (BLOCK.min(spec.frames()) + fft.together()) * bins + fft.scratch_len();
        workers.run(input.len(), scratch_len, (output, spec.batch(), stretch), |[signal, part], samples, scratch| {
            let (spectrum, start) = (&spectra[signal * spectrum_len..][..spectrum_len], part * stretch);
            overlap_add(spec, fft, spectrum, start + spec.options().padding(), samples, scratch);
            samples.iter_mut().zip(&spec.reciprocal_envelope()[start..]).for_each(|(sample, gain)| *sample *= gain);
        })
    }
}

/// Fills `sums`, which begins at `start` in the padded signal.
fn overlap_add(
    spec: &IstftSpec,
    fft: &Lines,
    spectrum: &[Complex32],
    start: usize,
    sums: &mut [f32],
    scratch: &mut [Complex32],
) {
    let (options, bins) = (spec.options(), spec.options().bins());
    let (scratch, rest) = scratch.split_at_mut(fft.scratch_len());
    let (samples, block) = rest.split_at_mut(fft.together() * bins);
    let frames = spec.frames_over(start..start + sums.len());
    sums.fill(0.0);
    for first in frames.clone().step_by(BLOCK) {
        let count = BLOCK.min(frames.end - first);
        transpose((&spectrum[first..], spec.frames()), (block, bins), [bins, count]);
        for (first, columns) in
            (first..).step_by(fft.together()).zip(block[..count * bins].chunks(fft.together() * bins))
        {
            let samples = &mut bytemuck::cast_slice_mut(samples)[..columns.len() / bins * options.n_fft];
            fft.run(bytemuck::cast_slice(columns), 1.0 / options.n_fft as f32, samples, scratch);
            for (frame, samples) in (first..).zip(samples.chunks(options.n_fft)) {
                let frame_start = frame * options.hop_length;
                let skipped = start.saturating_sub(frame_start);
                let terms = samples[skipped..].iter().zip(&spec.window()[skipped..]);
                for (sum, (sample, weight)) in sums[frame_start.saturating_sub(start)..].iter_mut().zip(terms) {
                    *sum += sample * weight;
                }
            }
        }
    }
}

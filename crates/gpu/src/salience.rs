//! The melody analysis in two kernels: samples to spectral peaks, and those to salience peaks.

use std::sync::Arc;

use descant_core::salience::{Batch, BatchOutput, SaliencePlan};
use descant_shaders::{HarmonicSum, Kernel, SpectralPeaks, WorkgroupFft};

use crate::buffers::{Pooled, STORAGE};
use crate::dispatch::Dispatch;
use crate::faults::Faults;
use crate::params::params;
use crate::readback::Readback;
use crate::stage::Stage;
use crate::work::SUBMIT_COST;
use crate::{Context, Result, Work};

/// Runs a [`SaliencePlan`] on a device. Only the salience peaks come back, unless the dense salience is asked for.
pub struct GpuSalience {
    context: Context,
    plan: Arc<SaliencePlan>,
    peaks: Stage,
    sum: Stage,
}

/// A batch that the device is working on.
#[must_use]
pub struct Submitted<'a> {
    context: &'a Context,
    row_floats: usize,
    /// Each piece's frames and results.
    pieces: Vec<(usize, Readback)>,
    faults: Faults,
}

impl GpuSalience {
    /// Frames in a submission: some milliseconds on a small GPU, and within default limits at any settings.
    const PIECE_FRAMES: usize = 16_384;

    /// Compiles the kernels and uploads the tables.
    pub async fn new(context: &Context, plan: Arc<SaliencePlan>) -> Result<Self> {
        let (peaks, sum) = context.checked(|| (peak_stage(context, &plan), sum_stage(context, &plan))).await?;
        Ok(Self { context: context.clone(), plan, peaks, sum })
    }

    /// The device it runs on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Starts on every frame of `batch`, which a `Framer` of the same plan filled, and returns at once.
    pub fn submit(&self, batch: &Batch, dense: bool) -> Submitted<'_> {
        Submitted::new(&self.context, 2 * self.plan.row_len(), || {
            let (mut pieces, mut rest) = (Vec::new(), batch.starts());
            while !rest.is_empty() {
                let starts = rest.split_off(..self.piece_frames(rest)).expect("a piece is within the batch");
                pieces.push((starts.len(), self.submit_piece(batch.samples(), starts, dense)));
            }
            pieces
        })
    }

    /// How many of these frames fit one dispatch and its bindings.
    fn piece_frames(&self, starts: &[u32]) -> usize {
        let (floats, settings) = (self.context.binding_floats(), &self.plan.settings);
        let widest_row = (2 * self.plan.row_len() + self.plan.bins).max(2 * settings.max_peaks + 2);
        let fitting = starts.partition_point(|start| (start - starts[0]) as usize + settings.frame_size <= floats);
        fitting.min(floats / widest_row).clamp(1, Self::PIECE_FRAMES)
    }

    fn submit_piece(&self, samples: &[f32], starts: &[u32], dense: bool) -> Readback {
        let (context, plan, frames) = (&self.context, &*self.plan, starts.len());
        let (find_peaks, [_samples, _starts, partials]) = self.find_peaks(samples, starts);
        let sizes = [2 * plan.row_len() * frames, plan.bins * frames];
        let results: Vec<Pooled> =
            sizes[..1 + usize::from(dense)].iter().map(|&floats| context.borrow_buffer(floats, STORAGE)).collect();
        let dense_pipeline =
            dense.then(|| context.pipeline(&Kernel::HarmonicSum(HarmonicSum::new(plan.axis_bins, true))));
        let sum =
            self.sum.dispatch(context, dense_pipeline.as_deref(), [&partials].into_iter().chain(&results), frames);

        let mut encoder = context.device().create_command_encoder(&Default::default());
        Dispatch::record([&find_peaks, &sum], &mut encoder);
        context.submit_and_read(
            encoder,
            &results.iter().zip(sizes).map(|(buffer, floats)| (&**buffer, 0, floats)).collect::<Vec<_>>(),
        )
    }

    /// Both kernels on the first piece of `batch`, with no upload or download, and the buffers that they need.
    pub(crate) fn kernels_alone(&self, batch: &Batch) -> (Work, Vec<Pooled>) {
        let starts = &batch.starts()[..self.piece_frames(batch.starts())];
        let (find_peaks, [samples, starts_buffer, partials]) = self.find_peaks(batch.samples(), starts);
        let rows = self.context.borrow_buffer(2 * self.plan.row_len() * starts.len(), STORAGE);
        let sum = self.sum.dispatch(&self.context, None, [&partials, &rows], starts.len());
        let dispatches = [find_peaks, sum].map(|dispatch| (dispatch, SUBMIT_COST / 8.0)).into();
        (Work::unowned(&self.context, dispatches), vec![samples, starts_buffer, partials, rows])
    }

    /// The first kernel, with its samples, frame starts and output.
    fn find_peaks(&self, samples: &[f32], starts: &[u32]) -> (Dispatch, [Pooled; 3]) {
        let (context, settings, frames) = (&self.context, &self.plan.settings, starts.len());
        let samples =
            context.upload_pooled(&samples[starts[0] as usize..starts[frames - 1] as usize + settings.frame_size]);
        let starts = context.upload_pooled(&starts.iter().map(|start| start - starts[0]).collect::<Vec<_>>());
        let partials = context.borrow_buffer(2 * (settings.max_peaks + 1) * frames, STORAGE);
        (self.peaks.dispatch(context, None, [&samples, &starts, &partials], frames), [samples, starts, partials])
    }
}

impl<'a> Submitted<'a> {
    /// `submit` gives each piece's frames and results: a row for each frame, and then any dense salience.
    pub(crate) fn new(
        context: &'a Context,
        row_floats: usize,
        submit: impl FnOnce() -> Vec<(usize, Readback)>,
    ) -> Self {
        let (pieces, faults) = context.guarded(submit);
        Self { context, row_floats, pieces, faults }
    }

    /// Waits for the results.
    pub async fn finish(self, output: &mut BatchOutput) -> Result<()> {
        self.faults.check().await?;
        output.rows.clear();
        output.dense.clear();
        for (frames, readback) in self.pieces {
            let consume = |floats: &[f32]| {
                let (rows, dense) = floats.split_at(self.row_floats * frames);
                output.rows.extend_from_slice(bytemuck::cast_slice(rows));
                output.dense.extend_from_slice(dense);
            };
            readback.read(self.context, consume).await?;
        }
        Ok(())
    }
}

fn peak_stage(context: &Context, plan: &SaliencePlan) -> Stage {
    let settings = &plan.settings;
    let kernel = SpectralPeaks::new(settings.frame_size, settings.fft_size, plan.peak_bins.end, context.variants());
    let mut tables = kernel.fft.twiddles().into_flattened();
    // Each table is padded with zeros to the whole transform, and its offset counts pairs.
    let mut append = |values: &[f32]| {
        let offset = tables.len();
        tables.extend(values);
        tables.resize(offset + settings.fft_size, 0.0);
        offset / 2
    };
    let roots: Vec<f32> =
        (0..settings.fft_size / 2).flat_map(|bin| WorkgroupFft::root(bin, settings.fft_size)).collect();
    let params = params!(
        window = append(&plan.window),
        roots = append(&roots),
        loudness = append(&plan.loudness),
        top_bin = plan.peak_bins.end,
        max_peaks = settings.max_peaks,
        peak_floor = plan.peak_floor,
        silence = SaliencePlan::SILENCE,
        compression = settings.compression,
        bins_per_octave = plan.bins_per_octave,
        axis_shift = plan.axis_shift,
    );
    Stage::new(context, &Kernel::SpectralPeaks(kernel), &params, Some(context.table(&tables)))
}

fn sum_stage(context: &Context, plan: &SaliencePlan) -> Stage {
    let settings = &plan.settings;
    let params = params!(
        max_peaks = settings.max_peaks,
        max_candidates = settings.max_candidates,
        harmonic_taps = plan.harmonic_taps.len(),
        smoothing_taps = plan.smoothing_taps.len(),
        sum_bins = plan.sum_bins(),
        bins = plan.bins,
        lowest_cents = plan.lowest_cents(),
        cents_per_bin = settings.cents_per_bin,
        candidate_floor = settings.candidate_floor,
    );
    let taps: Vec<_> = plan
        .harmonic_taps
        .iter()
        .chain(&plan.smoothing_taps)
        .map(|tap| [tap.offset as u32, tap.weight.to_bits()])
        .collect();
    let kernel = Kernel::HarmonicSum(HarmonicSum::new(plan.axis_bins, false));
    Stage::new(context, &kernel, &params, Some(context.table(&taps)))
}

#[cfg(test)]
mod tests {
    use descant_core::salience::{Framer, SalienceSettings, reference};
    use pollster::block_on;

    use super::*;
    use crate::ContextOptions;

    /// The whole pipeline is compared in `tests/gpu_salience.rs`; this narrows a fault to the first kernel.
    #[test]
    fn spectral_peaks_match_the_reference() {
        let context = block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap();
        for settings in [SalienceSettings { max_peaks: 20, ..Default::default() }, SalienceSettings::paper()] {
            let plan = Arc::new(SaliencePlan::new(settings).unwrap());
            let (mut framer, mut batch) = (Framer::new(&plan, 16_000).unwrap(), Batch::default());
            framer.push(&descant_core::synth::song(2, 0.2, 16_000).samples, &mut batch).unwrap();
            framer.finish(&mut batch);
            let gpu = block_on(GpuSalience::new(&context, plan.clone())).unwrap();
            let (dispatch, [_samples, _starts, partials]) = gpu.find_peaks(batch.samples(), batch.starts());
            let mut encoder = context.device().create_command_encoder(&Default::default());
            Dispatch::record([&dispatch], &mut encoder);
            let (row, mut rows) = (plan.settings.max_peaks + 1, Vec::<[f32; 2]>::new());
            let readback = context.submit_and_read(encoder, &[(&partials, 0, 2 * row * batch.starts().len())]);
            block_on(readback.read(&context, |floats| rows.extend(bytemuck::cast_slice::<_, [f32; 2]>(floats))))
                .unwrap();

            for (&start, row) in batch.starts().iter().zip(rows.chunks(row)) {
                let spectrum =
                    reference::spectrum(&plan, &batch.samples()[start as usize..][..plan.settings.frame_size]);
                let (want, summary) = reference::spectral_peaks(&plan, &spectrum);
                let mut got: Vec<_> = row[1..].iter().filter(|partial| partial[1] > 0.0).collect();
                got.sort_by(|a, b| a[0].total_cmp(&b[0]));
                assert!(!want.is_empty() && got.len() == want.len(), "{} peaks, not {}", got.len(), want.len());
                assert!((row[0][1] - summary.noisiness).abs() < 1e-3);
                for (got, want) in got.iter().zip(want) {
                    assert!(
                        (got[0] - want.position).abs() < 0.02 && (got[1] / want.strength - 1.0).abs() < 1e-3,
                        "{got:?} {want:?}"
                    );
                }
            }
        }
    }
}

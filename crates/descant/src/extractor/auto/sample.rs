//! Frames with the CPU's results, against which a GPU is checked.

use std::mem::offset_of;
use std::ops::Range;

use descant_core::neural::Row;
use descant_core::salience::{Batch, BatchOutput, FrameSummary};
use descant_gpu::GpuError;

use crate::extractor::plan::Plan;

/// A frame sounds if a sample is louder than this. Any device gets silence right by doing nothing.
const QUIET: f32 = 1e-5;
/// With fewer frames that sound, near-ties could make a good GPU seem wrong.
const LEAST_SOUNDING_FRAMES: usize = 64;
/// Values agree within this share of the largest value of their kind.
const TOLERANCE: f32 = 2e-3;
/// Rounding decides near-ties, so this share of the frames that sound may differ.
const MOST_WRONG: f32 = 0.1;

pub(super) struct Sample {
    pub(super) batch: Batch,
    rows: Vec<f32>,
    dense: Vec<f32>,
    sounding_frames: usize,
    /// The place in a row of the best candidate's pitch. Its salience and the other candidates follow.
    best_pitch: usize,
}

impl Sample {
    /// The first `frames` of `batch` with their part of `output`, unless they are too silent to prove anything.
    pub(super) fn new(plan: &Plan, batch: &Batch, output: &BatchOutput, frames: usize) -> Option<Self> {
        let head = |values: &[f32]| values[..values.len() / batch.frames() * frames].to_vec();
        let rows = head(output.rows.as_flattened());
        let dense = head(&output.dense);
        let batch = batch.head(frames);

        let frame_size = plan.framing().frame_size;
        let sounds = |&(&start, row): &(&u32, &[f32])| {
            let samples = &batch.samples()[start as usize..][..frame_size];
            samples.iter().any(|sample| sample.abs() > QUIET) && row.iter().any(|&value| value != 0.0)
        };
        let starts = &batch.starts()[batch.starts().len() - frames..];
        let sounding_frames = starts.iter().zip(rows.chunks(rows.len() / frames)).filter(sounds).count();
        let bytes_before_candidates = match plan {
            Plan::Classic(_) => size_of::<FrameSummary>(),
            Plan::Neural(_) => offset_of!(Row, candidates),
        };
        let best_pitch = bytes_before_candidates / size_of::<f32>();
        (sounding_frames >= LEAST_SOUNDING_FRAMES).then_some(Self { batch, rows, dense, sounding_frames, best_pitch })
    }

    pub(super) fn is_dense(&self) -> bool {
        !self.dense.is_empty()
    }

    /// Compares a GPU's `output` for the batch with the CPU's.
    pub(super) fn check(&self, output: &BatchOutput) -> Result<(), GpuError> {
        let frames = self.batch.frames();
        // Lesser candidates of equal salience may swap places, so only their saliences are compared.
        let is_lesser_pitch = |column: usize| column > self.best_pitch && (column - self.best_pitch).is_multiple_of(2);
        let columns = (0..self.rows.len() / frames).filter(|&column| !is_lesser_pitch(column));
        let rows = Table::new(output.rows.as_flattened(), &self.rows, frames);
        let mut wrong = columns.map(|column| rows.wrong_frames(column..column + 1)).max().unwrap_or(0);
        if self.is_dense() {
            let dense = Table::new(&output.dense, &self.dense, frames);
            wrong = wrong.max(dense.wrong_frames(0..dense.width));
        }
        let share = wrong as f32 / self.sounding_frames as f32;
        if share <= MOST_WRONG { Ok(()) } else { Err(GpuError::Wrong(share.min(1.0))) }
    }
}

/// The results of both devices, with a row for each frame.
struct Table<'a> {
    got: &'a [f32],
    want: &'a [f32],
    width: usize,
    /// A column that is nearly zero throughout holds only the rounding of larger values.
    least_tolerance: f32,
}

impl<'a> Table<'a> {
    fn new(got: &'a [f32], want: &'a [f32], frames: usize) -> Self {
        Self { got, want, width: want.len() / frames, least_tolerance: 1e-6 * largest(want) }
    }

    fn wrong_frames(&self, columns: Range<usize>) -> usize {
        let cells = |values: &'a [f32]| values.chunks(self.width).map(|row| &row[columns.clone()]);
        let tolerance = self.least_tolerance.max(TOLERANCE * largest(cells(self.want).flatten()));
        let agree = |got: &[f32], want: &[f32]| got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance);
        cells(self.got).zip(cells(self.want)).filter(|(got, want)| !agree(got, want)).count()
    }
}

fn largest<'a>(values: impl IntoIterator<Item = &'a f32>) -> f32 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}

#[cfg(test)]
mod tests {
    use descant_core::salience::Framer;
    use descant_gpu::{Context, ContextOptions};
    use pollster::block_on;

    use super::*;
    use crate::extractor::engine::{Cpu, Gpu};
    use crate::{Settings, synth};

    const RATE: u32 = 16_000;

    fn plans() -> [Plan; 2] {
        [Settings::default(), Settings::classic()].map(|settings| Plan::new(&settings).unwrap())
    }

    /// The sample of the first 80 frames of `samples`.
    fn sample(plan: &Plan, samples: &[f32]) -> Option<Sample> {
        let (mut batch, mut output) = (Batch::default(), BatchOutput::default());
        let mut framer = Framer::with_framing(plan.framing(), RATE).unwrap();
        framer.push(samples, &mut batch).unwrap();
        framer.finish(&mut batch);
        Cpu::new(plan).run(&batch, true, &mut output);
        Sample::new(plan, &batch, &output, 80)
    }

    #[test]
    fn silence_proves_nothing() {
        let late_tone = [vec![0.0; RATE as usize], synth::tone(220.0, 2.0, RATE)].concat();
        for plan in plans() {
            assert!(sample(&plan, &[0.0; 2 * RATE as usize]).is_none() && sample(&plan, &late_tone).is_none());
        }
    }

    #[test]
    fn a_good_gpu_passes_on_any_sound() {
        let context = block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let signal = |value: &mut dyn FnMut(usize) -> f32| (0..2 * RATE as usize).map(value).collect::<Vec<_>>();
        let song = synth::song(1, 2.0, RATE).samples;
        let sounds = [
            ("a song", song.clone()),
            ("a quiet song", signal(&mut |at| 1e-3 * song[at])),
            ("a tone", synth::tone(220.0, 2.0, RATE)),
            ("a sinusoid", signal(&mut |at| (at as f32 * 0.2).sin())),
            ("noise", signal(&mut |_| random.f32() - 0.5)),
            ("clicks", signal(&mut |at| f32::from(at % 4000 == 0))),
            ("an offset", signal(&mut |_| 0.5)),
        ];
        for plan in plans() {
            let gpu = block_on(Gpu::new(&context, &plan)).unwrap();
            let samples: Vec<_> =
                sounds.iter().filter_map(|(name, sound)| Some((name, sample(&plan, sound)?))).collect();
            assert!(samples.len() >= 5);
            for (name, sample) in samples {
                let mut output = BatchOutput::default();
                block_on(gpu.start(&sample.batch, true).finish(&mut output)).unwrap();
                assert_eq!(sample.check(&output), Ok(()), "{name}");
            }
        }
    }

    #[test]
    fn each_kind_of_wrong_result_fails() {
        for plan in plans() {
            let sample = sample(&plan, &synth::song(1, 2.0, RATE).samples).unwrap();
            let right = BatchOutput { rows: sample.rows.as_chunks().0.to_vec(), dense: sample.dense.clone() };
            assert_eq!(sample.check(&right), Ok(()));
            let (pairs, best) = (right.rows.len() / 80, sample.best_pitch / 2);
            let faults: [&dyn Fn(&mut BatchOutput); 5] = [
                &|output| output.rows.fill([0.0; 2]),
                &|output| output.rows[60 * pairs..].fill([f32::NAN; 2]),
                &|output| output.rows.rotate_left(20 * pairs),
                &|output| output.rows.chunks_mut(pairs).for_each(|row| row[best][0] *= 1.01),
                &|output| output.dense.fill(0.0),
            ];
            for (number, spoil) in faults.iter().enumerate() {
                let mut output = right.clone();
                spoil(&mut output);
                assert!(matches!(sample.check(&output), Err(GpuError::Wrong(_))), "fault {number}");
            }
        }
    }
}

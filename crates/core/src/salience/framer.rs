//! Cuts a stream of samples into frames, so that any number of recordings can share one batch.

use std::ops::Range;

use super::SaliencePlan;
use crate::resample::Resampler;
use crate::{Error, Result};

/// How an analysis wants its frames.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Framing {
    /// The rate of the analysis.
    pub sample_rate: u32,
    /// Samples in a frame.
    pub frame_size: usize,
    /// The time between frames.
    pub hop_ms: f64,
    /// Earlier frames that can affect a frame's result.
    pub history: usize,
    /// Frames to add after the end.
    pub look_ahead: usize,
}

/// Frames of one or more recordings, at the analysis rate. If the first continues from an earlier batch, its history is
/// repeated before it, so that every batch can be analysed alone.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    samples: Vec<f32>,
    starts: Vec<u32>,
    ages: Vec<u32>,
    repeated: usize,
}

impl Batch {
    /// The samples, in which overlapping frames share their overlap.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Where in [`samples`](Self::samples) each frame starts, in rising order. Repeated frames come first.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// For each start, how many of those before it belong to its recording.
    pub fn ages(&self) -> &[u32] {
        &self.ages
    }

    /// The frames that have results, which are those not repeated.
    pub fn frames(&self) -> usize {
        self.starts.len() - self.repeated
    }

    /// A batch of only the first `frames` that have results. It panics if there are fewer.
    pub fn head(&self, frames: usize) -> Self {
        let end = self.repeated + frames;
        // All frames have one size, and the last one ends with the samples.
        let left_out = self.starts.last().zip(self.starts[..end].last()).map_or(0, |(last, kept)| last - kept);
        let samples = self.samples[..self.samples.len() - left_out as usize].to_vec();
        Self { samples, starts: self.starts[..end].to_vec(), ages: self.ages[..end].to_vec(), repeated: self.repeated }
    }

    /// The starts of each recording's frames that have results.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.ages[self.repeated..].chunk_by(|_, &age| age > 0).scan(self.repeated, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
    }

    /// One array, to send to a thread that shares no memory.
    pub fn to_words(&self) -> Vec<u32> {
        let head = [self.repeated as u32, self.starts.len() as u32];
        [&head[..], &self.starts, &self.ages, bytemuck::cast_slice(&self.samples)].concat()
    }

    /// The reverse of [`to_words`](Self::to_words). It panics on any other array.
    pub fn from_words(words: &[u32]) -> Self {
        let (starts, rest) = words[2..].split_at(words[1] as usize);
        let (ages, samples) = rest.split_at(starts.len());
        let samples = bytemuck::cast_slice(samples).to_vec();
        Self { samples, starts: starts.to_vec(), ages: ages.to_vec(), repeated: words[0] as usize }
    }

    /// Empties the batch and keeps its memory.
    pub fn clear(&mut self) {
        self.samples.clear();
        self.starts.clear();
        self.ages.clear();
        self.repeated = 0;
    }
}

/// Checks, resamples and frames one recording. Frame `m` is centred on `m` hops, with silence beyond both ends. No other
/// recording may be added to a batch until this one is finished.
pub struct Framer {
    resampler: Resampler,
    input_rate: f64,
    samples_read: u64,
    /// Frames wait until this many are ready, because each group repeats its overlap with the last.
    group: u64,
    grid: Grid,
}

/// The resampled audio that frames still need.
struct Grid {
    framing: Framing,
    hop_samples: f64,
    next_frame: u64,
    pending: Vec<f32>,
    /// The position of `pending[0]`, counted from the start of frame 0.
    origin: u64,
}

impl Framer {
    /// Larger samples could overflow a power spectrum. Audio scaled as 32-bit integers is far below.
    const LARGEST_SAMPLE: f32 = 1e12;

    /// A framer for the classic analysis of a recording at `sample_rate`.
    pub fn new(plan: &SaliencePlan, sample_rate: u32) -> Result<Self> {
        Self::with_framing(plan.framing(), sample_rate)
    }

    /// A framer for any analysis of a recording at `sample_rate`.
    pub fn with_framing(framing: Framing, sample_rate: u32) -> Result<Self> {
        Ok(Self::build(framing, sample_rate, Resampler::new(sample_rate, framing.sample_rate)?, 128))
    }

    /// Gives each frame as soon as it can, and repeats none.
    pub(crate) fn prompt(framing: Framing, sample_rate: u32) -> Result<Self> {
        let resampler = Resampler::prompt(sample_rate, framing.sample_rate)?;
        Ok(Self::build(Framing { history: 0, ..framing }, sample_rate, resampler, 1))
    }

    fn build(framing: Framing, sample_rate: u32, resampler: Resampler, group: u64) -> Self {
        let hop_samples = framing.hop_ms * f64::from(framing.sample_rate) / 1000.0;
        let grid = Grid { framing, hop_samples, next_frame: 0, pending: vec![0.0; framing.frame_size / 2], origin: 0 };
        Self { resampler, input_rate: f64::from(sample_rate), samples_read: 0, group, grid }
    }

    /// Takes the next samples, and adds to `batch` frames that are now complete.
    pub fn push(&mut self, samples: &[f32], batch: &mut Batch) -> Result<()> {
        self.check(samples)?;
        self.samples_read += samples.len() as u64;
        let grid = &mut self.grid;
        self.resampler.push(samples, &mut grid.pending);
        let filled = grid.origin + grid.pending.len() as u64;
        if let Some(last_start) = filled.checked_sub(grid.framing.frame_size as u64) {
            let ready = (last_start as f64 / grid.hop_samples) as u64 + 1;
            if ready >= grid.next_frame + self.group {
                grid.emit(ready, batch);
            }
        }
        Ok(())
    }

    /// Adds the remaining frames to `batch`, and returns the recording's length in seconds.
    pub fn finish(mut self, batch: &mut Batch) -> f64 {
        let seconds = self.samples_read as f64 / self.input_rate;
        let grid = &mut self.grid;
        self.resampler.finish(&mut grid.pending);
        // The allowance keeps rounding from adding a frame at the very end.
        let frames = (seconds / (grid.framing.hop_ms / 1000.0) - 1e-6).ceil() as u64 + grid.framing.look_ahead as u64;
        if frames > grid.next_frame {
            grid.pending.resize(grid.start(frames) + grid.framing.frame_size, 0.0);
            grid.emit(frames, batch);
        }
        seconds
    }

    pub(crate) fn check(&self, samples: &[f32]) -> Result<()> {
        let usable = |sample: &f32| sample.abs() <= Self::LARGEST_SAMPLE;
        // A fold with no early exit is vectorised; the search runs only for bad audio.
        if samples.iter().fold(true, |all, sample| all & usable(sample)) {
            return Ok(());
        }
        let index = samples.iter().take_while(|sample| usable(sample)).count();
        let seconds = (self.samples_read + index as u64) as f64 / self.input_rate;
        if !samples[index].is_finite() {
            return Err(Error::NonFiniteSample { seconds });
        }
        let allowed = format_args!("at most {:e} in size", Self::LARGEST_SAMPLE);
        Err(Error::parameter("a sample", allowed, format_args!("{:e} at {seconds:.4} s", samples[index])))
    }
}

impl Grid {
    fn start(&self, frame: u64) -> usize {
        ((frame as f64 * self.hop_samples + 0.5) as u64 - self.origin) as usize
    }

    /// Moves the frames before `end` into `batch`.
    fn emit(&mut self, end: u64, batch: &mut Batch) {
        let (history, mut first) = (self.framing.history as u64, self.next_frame);
        if batch.starts.is_empty() {
            first = first.saturating_sub(history);
            batch.repeated = (self.next_frame - first) as usize;
        }
        let age = batch.ages.last().filter(|_| first > 0).map_or(0, |age| age + 1);
        batch.ages.extend(age..age + (end - first) as u32);
        let (base, from) = (batch.samples.len(), self.start(first));
        batch.starts.extend((first..end).map(|frame| (base + self.start(frame) - from) as u32));
        batch.samples.extend_from_slice(&self.pending[from..self.start(end - 1) + self.framing.frame_size]);
        let spent = self.start(end.saturating_sub(history)).min(self.pending.len());
        self.pending.drain(..spent);
        self.origin += spent as u64;
        self.next_frame = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::salience::SalienceSettings;

    #[test]
    fn frames_are_centred_on_their_times_however_the_input_is_cut() {
        let ramp: Vec<f32> = (1..=100_000).map(|i| i as f32).collect();
        for (hop_ms, frame_size, piece) in [(10.0, 1024, 100_000), (2.902, 1024, 777), (50.0, 128, 1)] {
            let settings = SalienceSettings { hop_ms, frame_size, min_hz: 400.0, ..Default::default() };
            let mut framer = Framer::new(&SaliencePlan::new(settings).unwrap(), 16_000).unwrap();
            let mut batch = Batch::default();
            ramp.chunks(piece).for_each(|piece| framer.push(piece, &mut batch).unwrap());
            assert_eq!(framer.finish(&mut batch), 6.25);
            assert_eq!(batch.starts().len(), (6250.0 / hop_ms).ceil() as usize);
            for (frame, &start) in batch.starts().iter().enumerate() {
                let first = (frame as f64 * hop_ms * 16.0).round() as isize - frame_size as isize / 2;
                let want = (first..).map(|i| ramp.get(i as usize).copied().unwrap_or(0.0)).take(frame_size);
                assert!(want.eq(batch.samples()[start as usize..][..frame_size].iter().copied()), "frame {frame}");
            }
        }
    }

    #[test]
    fn bad_samples_are_refused_with_their_time() {
        let plan = SaliencePlan::new(SalienceSettings::default()).unwrap();
        for (bad, cause) in [(f32::NAN, "not a finite"), (f32::NEG_INFINITY, "not a finite"), (1e30, "at most 1e12")] {
            let (mut framer, mut batch) = (Framer::new(&plan, 8000).unwrap(), Batch::default());
            framer.push(&[0.0; 3999], &mut batch).unwrap();
            let message = framer.push(&[0.0, bad], &mut batch).unwrap_err().to_string();
            assert!(message.contains("0.5000 s") && message.contains(cause), "{message}");
        }
    }
}

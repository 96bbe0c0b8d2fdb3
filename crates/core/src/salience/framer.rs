//! Cuts a stream of samples into frames, so that any number of recordings can share one batch.

use super::SaliencePlan;
use crate::resample::Resampler;
use crate::{Error, Result};

/// Frames of one or more recordings, at the analysis rate.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    samples: Vec<f32>,
    starts: Vec<u32>,
}

impl Batch {
    /// The samples, in which overlapping frames share their overlap.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Where in [`samples`](Self::samples) each frame starts, in rising order.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// Empties the batch and keeps its memory.
    pub fn clear(&mut self) {
        self.samples.clear();
        self.starts.clear();
    }
}

/// Checks, resamples and frames one recording. Frame `m` is centred on `m` hops, with silence beyond both ends.
pub struct Framer {
    resampler: Resampler,
    input_rate: f64,
    samples_read: u64,
    grid: Grid,
}

/// The resampled audio that frames still need.
struct Grid {
    frame_size: usize,
    hop_samples: f64,
    hop_seconds: f64,
    next_frame: u64,
    pending: Vec<f32>,
    /// The position of `pending[0]`, counted from the start of frame 0.
    origin: u64,
}

impl Framer {
    /// Larger samples could overflow a power spectrum. Audio scaled as 32-bit integers is far below.
    const LARGEST_SAMPLE: f32 = 1e12;
    /// Frames wait until this many are ready, because each group repeats its overlap with the last.
    const GROUP: u64 = 128;

    /// For a recording at `sample_rate`.
    pub fn new(plan: &SaliencePlan, sample_rate: u32) -> Result<Self> {
        let settings = &plan.settings;
        let grid = Grid {
            frame_size: settings.frame_size,
            hop_samples: settings.hop_ms * f64::from(settings.sample_rate) / 1000.0,
            hop_seconds: settings.hop_ms / 1000.0,
            next_frame: 0,
            pending: vec![0.0; settings.frame_size / 2],
            origin: 0,
        };
        let resampler = Resampler::new(sample_rate, settings.sample_rate)?;
        Ok(Self { resampler, input_rate: f64::from(sample_rate), samples_read: 0, grid })
    }

    /// Takes the next samples, and adds to `batch` frames that are now complete.
    pub fn push(&mut self, samples: &[f32], batch: &mut Batch) -> Result<()> {
        self.check(samples)?;
        self.samples_read += samples.len() as u64;
        let grid = &mut self.grid;
        self.resampler.push(samples, &mut grid.pending);
        if let Some(last_start) = (grid.origin + grid.pending.len() as u64).checked_sub(grid.frame_size as u64) {
            let ready = (last_start as f64 / grid.hop_samples) as u64;
            if ready >= grid.next_frame + Self::GROUP {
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
        grid.pending.resize(grid.pending.len() + grid.frame_size, 0.0);
        // The allowance keeps rounding from adding a frame at the very end.
        let frames = (seconds / grid.hop_seconds - 1e-6).ceil() as u64;
        if frames > grid.next_frame {
            grid.emit(frames, batch);
        }
        seconds
    }

    fn check(&self, samples: &[f32]) -> Result<()> {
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
        let base = batch.samples.len();
        batch.starts.extend((self.next_frame..end).map(|frame| (base + self.start(frame)) as u32));
        batch.samples.extend_from_slice(&self.pending[..self.start(end - 1) + self.frame_size]);
        let spent = self.start(end).min(self.pending.len());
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

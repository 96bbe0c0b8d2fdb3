//! The melody of audio that is still being played.

use std::collections::VecDeque;

use fearless_simd::Level;

use super::cpu::Trunk;
use super::heads::LiveMemory;
use super::refine::refine_row;
use super::{FRAME_SECONDS, FrontEnd, LOOK_AHEAD, Model};
use crate::melody::path::{Path, Point};
use crate::melody::{Method, Pitch, Settings};
use crate::resample::Resampler;
use crate::salience::{Batch, Framer, in_range};
use crate::{Error, Result};

/// One frame of a [`LiveMelody`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LivePitch {
    /// The time since the first sample.
    pub seconds: f64,
    /// The melody then.
    pub pitch: Pitch,
}

/// Follows a melody as its samples arrive, on the calling thread and in constant memory. The result does not depend on
/// the sizes of the blocks.
///
/// ```
/// # use descant_core::{melody::Settings, neural::LiveMelody, synth};
/// let mut live = LiveMelody::new(Settings::default(), 48_000)?;
/// let mut heard = Vec::new();
/// for block in synth::tone(220.0, 1.0, 48_000).chunks(128) {
///     heard.extend_from_slice(live.push(block)?);
/// }
/// assert!((heard[50].pitch.voiced_hz() - 220.0).abs() < 1.0);
/// # Ok::<(), descant_core::Error>(())
/// ```
pub struct LiveMelody {
    framer: Framer,
    batch: Batch,
    follower: Follower,
}

/// From frames of samples to pitches.
struct Follower {
    model: Model,
    settings: Settings,
    trunk: Trunk,
    memory: LiveMemory,
    path: Path,
    /// The samples of the frames that no row has described yet.
    waiting: VecDeque<[f32; FrontEnd::FRAME_SIZE]>,
    /// Frames that the trunk has seen.
    frames: usize,
    latest: Point,
    /// Pitches given out so far, and those of the latest call.
    given: u64,
    ready: Vec<LivePitch>,
}

impl LiveMelody {
    /// A pitch is returned by the push that brings the sample this long after it, or by an earlier one.
    pub const DELAY_SECONDS: f64 = (LOOK_AHEAD + 1) as f64 * FRAME_SECONDS
        + 0.5 * FrontEnd::FRAME_SIZE as f64 / FrontEnd::SAMPLE_RATE as f64
        + Resampler::PROMPT_DELAY_SECONDS;
    /// Keeps the batch small however large a block is.
    const PIECE: usize = 1 << 14;

    /// For mono audio at `sample_rate`, from 8,000 Hz up. The method must be [`Method::Neural`].
    pub fn new(settings: Settings, sample_rate: u32) -> Result<Self> {
        if settings.method != Method::Neural {
            return Err(Error::parameter("method", "neural for live use", "classic"));
        }
        settings.check()?;
        let model = settings.model.clone().unwrap_or_default();
        let framer = Framer::prompt(model.framing(), sample_rate)?;
        let follower = Follower {
            trunk: Trunk::new(&model),
            model,
            settings,
            memory: LiveMemory::default(),
            path: Path::default(),
            waiting: VecDeque::new(),
            frames: 0,
            latest: Point::default(),
            given: 0,
            ready: Vec::new(),
        };
        Ok(Self { framer, batch: Batch::default(), follower })
    }

    /// Takes the next samples, and returns the pitches that they complete. A refused block changes nothing.
    pub fn push(&mut self, samples: &[f32]) -> Result<&[LivePitch]> {
        self.framer.check(samples)?;
        self.follower.ready.clear();
        for piece in samples.chunks(Self::PIECE) {
            self.framer.push(piece, &mut self.batch)?;
            self.follower.follow(&mut self.batch);
        }
        Ok(&self.follower.ready)
    }

    /// The pitches that were still to come, as if silence followed.
    pub fn finish(self) -> Vec<LivePitch> {
        let Self { framer, mut batch, mut follower } = self;
        follower.ready.clear();
        let seconds = framer.finish(&mut batch);
        follower.follow(&mut batch);
        let last = follower.frames.saturating_sub(LOOK_AHEAD + 1);
        follower.give(follower.latest, last + 1);
        follower.ready.retain(|ready| ready.seconds < seconds - 1e-9);
        follower.ready
    }
}

impl Follower {
    fn follow(&mut self, batch: &mut Batch) {
        let hz_range = (self.settings.salience.min_hz, self.settings.salience.max_hz);
        for &start in batch.starts() {
            let samples = batch.samples()[start as usize..].first_chunk().expect("a batch holds whole frames");
            self.waiting.push_back(*samples);
            let mut row = self.trunk.step(Level::new(), &self.model, samples, &mut []);
            self.frames += 1;
            if let Some(frame) = self.frames.checked_sub(LOOK_AHEAD + 1) {
                refine_row(&mut row, &self.waiting.pop_front().expect("a frame was just added"));
                let voicing = self.model.live().step(&mut self.memory, &row);
                let found: Vec<_> = in_range(&row.in_cents(), hz_range).collect();
                self.path.advance(&found, voicing, &self.settings.tracking);
                self.give(Point::new(&found, self.path.best(), voicing, row.amplitude()), frame);
            }
        }
        batch.clear();
    }

    /// Gives out the pitches up to `frame`, where the melody is at `point`.
    fn give(&mut self, point: Point, frame: usize) {
        loop {
            let seconds = self.given as f64 * (self.settings.salience.hop_ms / 1000.0);
            let share = seconds / FRAME_SECONDS + 1.0 - frame as f64;
            if share > 1.0 + 1e-6 {
                break;
            }
            let pitch = self.latest.toward(&point, share.min(1.0) as f32, &self.settings.tracking);
            self.ready.push(LivePitch { seconds, pitch });
            self.given += 1;
        }
        self.latest = point;
    }
}

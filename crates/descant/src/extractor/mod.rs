//! Melody extraction for one recording or many, on the device that suits the work.

mod engine;
mod pipeline;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use descant_core::melody::{Melody, Settings, TrackingSettings};
use descant_core::salience::{Candidates, DenseSalience, SaliencePlan};
use rayon::prelude::*;

use self::engine::Engines;
use self::pipeline::Pipeline;
use crate::{Device, Result, Samples, Source};

/// Everything that extraction finds in a recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The pitch curve.
    pub melody: Melody,
    /// The salience peaks behind it. [`track`](crate::track) turns them into a melody with other settings.
    pub candidates: Candidates,
    /// The salience of every pitch, if [`Extractor::keep_salience`] asked for it.
    pub salience: Option<DenseSalience>,
}

/// Extracts melodies. Build one and reuse it: it holds the tables, and the GPU with its pipelines and buffers. Work
/// runs on the current rayon pool, and the result does not depend on the number of threads.
///
/// ```
/// use descant::{Device, Extractor, Settings};
///
/// let samples = descant::synth::tone(220.0, 1.0, 44_100);
/// let melody = Extractor::new(Settings::default(), Device::Auto)?.extract(&samples, 44_100)?;
/// assert!((melody.frames[50].voiced_hz() - 220.0).abs() < 1.0);
/// # Ok::<(), descant::Error>(())
/// ```
pub struct Extractor {
    plan: Arc<SaliencePlan>,
    tracking: TrackingSettings,
    engines: Engines,
    salience_columns: Option<usize>,
}

impl Extractor {
    /// Checks `settings`. [`Device::Gpu`] opens its adapter here, and [`Device::Auto`] when there is enough work.
    pub fn new(settings: Settings, device: Device) -> Result<Self> {
        settings.tracking.check()?;
        let plan = Arc::new(SaliencePlan::new(settings.salience)?);
        Ok(Self { engines: Engines::new(&plan, device)?, plan, tracking: settings.tracking, salience_columns: None })
    }

    /// Also returns the dense salience, pooled in time to at most `max_columns`. `usize::MAX` keeps every frame.
    #[must_use]
    pub fn keep_salience(self, max_columns: usize) -> Self {
        Self { salience_columns: Some(max_columns), ..self }
    }

    /// The melody of mono `samples`.
    pub fn extract(&self, samples: &[f32], sample_rate: u32) -> Result<Melody> {
        Ok(self.analyze(Samples::new(samples, sample_rate))?.melody)
    }

    /// Analyses one recording, reading it a piece at a time.
    pub fn analyze<S: Source>(&self, source: S) -> Result<Analysis> {
        let (source, result) = (Mutex::new(Some(source)), Mutex::new(None));
        self.analyze_all(
            1,
            |_| Ok(source.lock().unwrap_or_else(PoisonError::into_inner).take().expect("a recording is opened once")),
            |_, analysis| *result.lock().unwrap_or_else(PoisonError::into_inner) = Some(analysis),
        );
        result.into_inner().unwrap_or_else(PoisonError::into_inner).expect("every recording is reported")
    }

    /// Analyses `count` recordings, of which short ones share GPU dispatches. `open` and then `done` are called once
    /// for each index, from any thread and in any order. One recording's failure does not stop the others.
    pub fn analyze_all<S: Source>(
        &self,
        count: usize,
        open: impl Fn(usize) -> Result<S> + Sync,
        done: impl Fn(usize, Result<Analysis>) + Sync,
    ) {
        let taken = AtomicUsize::new(0);
        let next = || {
            Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count).map(|index| (index, open(index)))
        };
        let workers = count.min(rayon::current_num_threads());
        (0..workers).into_par_iter().for_each(|_| Pipeline { extractor: self, count, next: &next, done: &done }.run());
    }

    /// The device of the latest work, in words.
    pub fn device_used(&self) -> String {
        self.engines.describe()
    }
}

//! Melody extraction for one recording or many, on the device that suits the work.

mod collected;
mod engine;

#[cfg(not(target_arch = "wasm32"))]
mod pipeline;
mod plan;
mod stream;

use std::sync::{Arc, Mutex, PoisonError};

use descant_core::melody::{Melody, Settings};
use descant_core::salience::{Candidates, DenseSalience};

use self::engine::Engines;
use self::plan::Plan;
pub use self::stream::MelodyStream;
use crate::device::wait;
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
/// runs on the current rayon pool, and the result does not depend on the number of threads. Clones share all that.
///
/// ```
/// use descant::{Device, Extractor, Settings};
///
/// let samples = descant::synth::tone(220.0, 1.0, 44_100);
/// let melody = Extractor::new(Settings::default(), Device::Auto)?.extract(&samples, 44_100)?;
/// assert!((melody.frames[50].voiced_hz() - 220.0).abs() < 1.0);
/// # Ok::<(), descant::Error>(())
/// ```
#[derive(Clone)]
pub struct Extractor {
    plan: Arc<Plan>,
    settings: Settings,
    engines: Arc<Engines>,
    salience_columns: Option<usize>,
}

impl Extractor {
    /// Checks `settings`. [`Device::Gpu`] opens its adapter here, and [`Device::Auto`] when there is enough work.
    pub fn new(settings: Settings, device: Device) -> Result<Self> {
        wait(Self::build(settings, device))
    }

    /// [`new`](Self::new) without blocking, as a browser's GPU needs. It [resolves](Device::resolve) `device` at once.
    pub async fn open(settings: Settings, device: Device) -> Result<Self> {
        Self::build(settings, device.resolve().await?).await
    }

    #[cfg_attr(
        target_arch = "wasm32",
        allow(clippy::arc_with_non_send_sync, reason = "a browser's GPU has one thread")
    )]
    async fn build(settings: Settings, device: Device) -> Result<Self> {
        let plan = Arc::new(Plan::new(&settings)?);
        let engines = Arc::new(Engines::new(&plan, device).await?);
        Ok(Self { engines, plan, settings, salience_columns: None })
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
        #[cfg(not(target_arch = "wasm32"))]
        pipeline::run_all(self, count, &open, &done);
        #[cfg(target_arch = "wasm32")]
        (0..count).for_each(|index| done(index, open(index).and_then(|source| wait(self.analyze_async(source)))));
    }

    /// [`analyze`](Self::analyze) through a [`MelodyStream`], so without blocking.
    pub async fn analyze_async(&self, mut source: impl Source) -> Result<Analysis> {
        let (mut stream, mut block) = (self.stream(source.sample_rate())?, Vec::new());
        while source.read(&mut block)? {
            if block.len() >= stream.batch_samples() {
                stream.push(&block).await?;
                block.clear();
            }
        }
        stream.push(&block).await?;
        stream.finish().await
    }

    /// Begins a recording whose samples the caller will push.
    pub fn stream(&self, sample_rate: u32) -> Result<MelodyStream> {
        MelodyStream::new(self.clone(), sample_rate)
    }

    /// The device of the latest work, in words.
    pub fn device_used(&self) -> String {
        self.engines.describe()
    }
}

//! Melody extraction for one recording or many, on the device that suits the work.

#[cfg(feature = "gpu")]
pub(crate) mod auto;
mod collected;
mod engine;
mod engines;
#[cfg(not(target_arch = "wasm32"))]
mod pipeline;
mod plan;
mod stream;

use std::sync::{Arc, Mutex, PoisonError};

use descant_core::melody::{Melody, Settings};
use descant_core::salience::{Candidates, DenseSalience};

use self::engines::Engines;
use self::plan::Plan;
pub use self::stream::MelodyStream;
use crate::device::wait;
use crate::{Device, Error, Result, Samples, Source};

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
    engines: Engines,
    salience_columns: Option<usize>,
}

impl Extractor {
    /// Checks `settings`. [`Device::Gpu`] opens its adapter here. [`Device::Auto`] opens one in the background, when a
    /// job is long enough.
    pub fn new(settings: Settings, device: Device) -> Result<Self> {
        wait(Self::open(settings, device))
    }

    /// [`new`](Self::new) without blocking, as a browser's GPU needs.
    pub async fn open(settings: Settings, device: Device) -> Result<Self> {
        let plan = Arc::new(Plan::new(&settings)?);
        let engines = Engines::new(&plan, device).await?;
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
        {
            let blocking = Self { engines: self.engines.for_blocking_call(), ..self.clone() };
            for index in 0..count {
                done(index, open(index).and_then(|source| wait(blocking.analyze_async(source))));
            }
        }
    }

    /// [`analyze`](Self::analyze) through a [`MelodyStream`], so without blocking.
    pub async fn analyze_async(&self, mut source: impl Source) -> Result<Analysis> {
        let (mut stream, mut block) = (self.stream(source.sample_rate())?, Vec::new());
        stream.expect(source.seconds_hint().unwrap_or(0.0), 1);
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

    /// The devices of the latest job, in words.
    pub fn device_used(&self) -> String {
        self.engines.describe()
    }

    /// Why [`Device::Auto`] has given up its GPU, to tell the user. It is returned once. No job fails because of it.
    pub fn take_gpu_fault(&self) -> Option<Error> {
        #[cfg(feature = "gpu")]
        return self.engines.auto()?.take_fault().map(Error::from);
        #[cfg(not(feature = "gpu"))]
        None
    }

    /// Nothing, unless the device is [`Device::Auto`].
    #[cfg(feature = "gpu")]
    #[doc(hidden)]
    pub fn gpu_status(&self) -> Option<auto::GpuStatus> {
        self.engines.auto().map(|auto| auto.status())
    }
}

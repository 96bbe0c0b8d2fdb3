//! Melody extraction that the caller feeds, and that yields while a GPU works.

use descant_core::salience::{Batch, BatchOutput, Candidates, DenseSalience, Framer};

use super::collected::Collected;
use super::engines::Job;
use super::{Analysis, Extractor};
use crate::{InputError, Result};

/// One recording under analysis, from [`Extractor::stream`]. On one device the result is that of
/// [`Extractor::analyze`], however the samples are cut into blocks. After an error, or a call that was dropped half way,
/// it refuses all further work.
pub struct MelodyStream {
    framer: Framer,
    sample_rate: u32,
    seconds_pushed: f64,
    interrupted: bool,
    analyzer: Analyzer,
}

/// Turns batches into collected frames.
struct Analyzer {
    extractor: Extractor,
    batch: Batch,
    collected: Collected,
}

impl MelodyStream {
    /// Small enough to stay in cache while it is checked and resampled.
    const PIECE: usize = 1 << 14;

    pub(super) fn new(extractor: Extractor, sample_rate: u32) -> Result<Self> {
        let (framer, collected) =
            (Framer::with_framing(extractor.plan.framing(), sample_rate)?, Collected::new(&extractor));
        extractor.engines.begin_job();
        let analyzer = Analyzer { extractor, batch: Batch::default(), collected };
        Ok(Self { framer, sample_rate, seconds_pushed: 0.0, interrupted: false, analyzer })
    }

    /// The samples that fill one batch. Shorter blocks give results sooner, and make more trips to a GPU.
    pub fn batch_samples(&self) -> usize {
        let seconds = self.analyzer.batch_frames() as f64 * self.analyzer.extractor.plan.framing().hop_ms / 1000.0;
        (seconds * f64::from(self.sample_rate)) as usize
    }

    /// Analyses the next mono `samples`. The last frames of a block may wait for the next one.
    pub async fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.begin()?;
        self.count(samples);
        self.expect(0.0, 1);
        for piece in samples.chunks(Self::PIECE) {
            self.framer.push(piece, &mut self.analyzer.batch)?;
            if self.analyzer.batch.frames() >= self.analyzer.batch_frames() {
                self.analyzer.run().await?;
            }
        }
        self.analyzer.run().await?;
        self.interrupted = false;
        Ok(())
    }

    /// The candidates so far, in which [`track`](crate::track) finds a provisional melody.
    pub fn candidates(&self) -> &Candidates {
        self.analyzer.collected.candidates()
    }

    /// Removes the salience so far, if [`Extractor::keep_salience`] asked for any, so that it need not be kept whole.
    pub fn take_salience(&mut self) -> Option<DenseSalience> {
        let Analyzer { extractor, collected, .. } = &mut self.analyzer;
        std::mem::replace(&mut collected.salience, Collected::new(extractor).salience)
    }

    /// Ends the recording. The analysis holds only the salience that was not taken.
    pub async fn finish(mut self) -> Result<Analysis> {
        self.begin()?;
        let Self { framer, mut analyzer, .. } = self;
        let seconds = framer.finish(&mut analyzer.batch);
        analyzer.run().await?;
        analyzer.collected.conclude(&analyzer.extractor, seconds)
    }

    fn count(&mut self, samples: &[f32]) {
        self.seconds_pushed += samples.len() as f64 / f64::from(self.sample_rate);
    }

    /// A call that stops early loses frames, which would shift all later times.
    fn begin(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.interrupted, true) {
            return Err(InputError::parameter("the stream", "whole", "cut short by an earlier failure").into());
        }
        Ok(())
    }
}

/// The steps of `push`, for the JavaScript package, which sends batches to workers.
#[doc(hidden)]
impl MelodyStream {
    /// Announces `seconds` of audio that are still to come, whose batches `workers` will share.
    pub fn expect(&self, seconds: f64, workers: usize) {
        let Extractor { engines, salience_columns, .. } = &self.analyzer.extractor;
        engines.expect(Job {
            audio_seconds: self.seconds_pushed + seconds,
            threads: workers.max(rayon::current_num_threads()),
            lanes: workers,
            dense: salience_columns.is_some(),
        });
    }

    pub fn cut(&mut self, samples: &[f32]) -> Result<Batch> {
        self.count(samples);
        samples.chunks(Self::PIECE).try_for_each(|piece| self.framer.push(piece, &mut self.analyzer.batch))?;
        Ok(std::mem::take(&mut self.analyzer.batch))
    }

    pub fn extractor(&self) -> &Extractor {
        &self.analyzer.extractor
    }

    pub fn accept(&mut self, batch: &Batch, output: &BatchOutput) {
        self.analyzer.accept(batch.frames(), output);
    }
}

impl Extractor {
    /// If the batch falls to the CPU, `worker` is awaited for its results. When it gives none, this thread does the work.
    #[doc(hidden)]
    pub async fn analyze_batch(
        &self,
        batch: &Batch,
        worker: impl Future<Output = Option<BatchOutput>>,
    ) -> Result<BatchOutput> {
        let mut output = BatchOutput::default();
        self.engines.start(batch, self.salience_columns.is_some()).finish_with(worker, &mut output).await?;
        Ok(output)
    }
}

impl Analyzer {
    fn batch_frames(&self) -> usize {
        self.extractor.engines.batch_frames()[1]
    }

    async fn run(&mut self) -> Result<()> {
        if self.batch.frames() > 0 {
            let output = self.extractor.analyze_batch(&self.batch, std::future::ready(None)).await?;
            self.accept(self.batch.frames(), &output);
            self.batch.clear();
        }
        Ok(())
    }

    fn accept(&mut self, frames: usize, output: &BatchOutput) {
        self.collected.extend(&self.extractor, output, 0..frames);
        self.collected.catch_up();
    }
}

#[cfg(test)]
mod tests {
    use crate::device::wait;
    use crate::{Device, Extractor, Samples, Settings, synth};

    #[test]
    fn a_stream_gives_what_a_whole_analysis_does() {
        let samples = synth::song(3, 4.0, 22_050).samples;
        for device in [Device::Cpu, Device::Gpu].into_iter().take(1 + usize::from(cfg!(feature = "gpu"))) {
            let extractor = wait(Extractor::open(Settings::default(), device)).unwrap().keep_salience(usize::MAX);
            let whole = extractor.analyze(Samples::new(&samples, 22_050)).unwrap();
            assert_eq!(wait(extractor.analyze_async(Samples::new(&samples, 22_050))).unwrap(), whole);

            let (mut stream, mut salience) = (extractor.stream(22_050).unwrap(), Vec::new());
            for block in samples.chunks(7777) {
                wait(stream.push(block)).unwrap();
                salience.extend(stream.take_salience().unwrap().values);
            }
            assert!(stream.candidates().frames() > 100);
            let rest = wait(stream.finish()).unwrap();
            salience.extend(rest.salience.unwrap().values);
            assert_eq!((rest.melody, salience), (whole.melody, whole.salience.unwrap().values));
        }
    }

    #[test]
    fn a_stream_that_lost_samples_refuses_more() {
        let mut stream = Extractor::new(Settings::default(), Device::Cpu).unwrap().stream(8000).unwrap();
        assert!(wait(stream.push(&[f32::NAN])).unwrap_err().to_string().contains("not a finite"));
        assert!(wait(stream.push(&[0.0])).unwrap_err().to_string().contains("earlier failure"));
        assert!(wait(stream.finish()).is_err());
    }
}

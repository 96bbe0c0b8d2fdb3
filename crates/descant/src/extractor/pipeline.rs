//! One worker's loop: while a batch of frames is analysed, the next is decoded.

use std::sync::atomic::{AtomicUsize, Ordering};

use descant_core::salience::{Batch, BatchOutput, Framer};
use rayon::prelude::*;

use super::collected::Collected;
use super::engines::{Job, Outcome};
use super::{Analysis, Extractor};
use crate::device::wait;
use crate::{Result, Source};

/// Shares `count` recordings among the threads of the current pool.
pub(super) fn run_all<S: Source>(
    extractor: &Extractor,
    count: usize,
    open: &(dyn Fn(usize) -> Result<S> + Sync),
    done: &(dyn Fn(usize, Result<Analysis>) + Sync),
) {
    let taken = AtomicUsize::new(0);
    let next =
        || Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count).map(|index| (index, open(index)));
    let workers = count.min(rayon::current_num_threads());
    extractor.engines.begin_job();
    (0..workers).into_par_iter().for_each(|_| Pipeline { extractor, count, workers, next: &next, done }.run());
}

struct Pipeline<'a, S> {
    extractor: &'a Extractor,
    /// Recordings in the whole job, of which this worker takes some.
    count: usize,
    workers: usize,
    next: &'a (dyn Fn() -> Option<(usize, Result<S>)> + Sync),
    done: &'a (dyn Fn(usize, Result<Analysis>) + Sync),
}

/// A batch, with the recordings that its frames belong to.
#[derive(Default)]
struct Load {
    batch: Batch,
    spans: Vec<Span>,
}

struct Span {
    recording: usize,
    frames: usize,
    /// Set in a recording's last span: its length in seconds, or why it could not be read.
    end: Option<Result<f64>>,
}

struct Reading<S> {
    recording: usize,
    source: S,
    framer: Framer,
}

/// The reading side, which carries an unfinished recording from one batch to the next.
struct Reader<S> {
    reading: Option<Reading<S>>,
    piece: Vec<f32>,
}

impl<S: Source> Pipeline<'_, S> {
    fn run(&self) {
        let mut reader = Reader { reading: self.open_next(), piece: Vec::new() };
        let Some(first) = &reader.reading else { return };
        let (engines, dense) = (&self.extractor.engines, self.extractor.salience_columns.is_some());
        let job =
            |audio_seconds| Job { audio_seconds, threads: rayon::current_num_threads(), lanes: self.workers, dense };
        engines.expect(job(first.source.seconds_hint().unwrap_or(0.0) * self.count as f64));
        let mut seconds_read = 0.0;

        let (mut load, mut next_load) = (Load::default(), Load::default());
        let (mut output, mut collected) = (BatchOutput::default(), Ok(Collected::new(self.extractor)));
        let [mut frames, _] = engines.batch_frames();
        self.fill(&mut reader, &mut load, frames);
        while !load.spans.is_empty() {
            // The first recording may have been a poor guide to the job, or of unknown length.
            seconds_read += load.batch.frames() as f64 * self.extractor.plan.framing().hop_ms / 1000.0;
            engines.expect(job(seconds_read * self.workers as f64));
            frames = engines.batch_frames()[1].min(2 * frames);
            let started = engines.start(&load.batch, dense);
            let finish = || {
                let outcome = wait(started.finish(&mut output));
                self.collect(&mut load.spans, outcome.map(|()| &output), &mut collected);
            };
            rayon::join(|| self.fill(&mut reader, &mut next_load, frames), finish);
            if collected.is_err() {
                reader.abandon(&mut next_load);
            }
            std::mem::swap(&mut load, &mut next_load);
        }
    }

    fn open_next(&self) -> Option<Reading<S>> {
        loop {
            let (recording, source) = (self.next)()?;
            let begin = |source: S| {
                let framer = Framer::with_framing(self.extractor.plan.framing(), source.sample_rate())?;
                Ok(Reading { recording, source, framer })
            };
            match source.and_then(begin) {
                Ok(reading) => return Some(reading),
                Err(error) => (self.done)(recording, Err(error)),
            }
        }
    }

    /// Reads until `load` holds at least `frames`, or the recordings run out.
    fn fill(&self, reader: &mut Reader<S>, load: &mut Load, frames: usize) {
        let Load { batch, spans } = load;
        batch.clear();
        while batch.frames() < frames {
            let Some(mut reading) = reader.reading.take().or_else(|| self.open_next()) else { return };
            let (recording, before) = (reading.recording, batch.frames());
            let end = match reading.read(&mut reader.piece, batch, frames) {
                Ok(true) => {
                    reader.reading = Some(reading);
                    None
                }
                Ok(false) => Some(Ok(reading.framer.finish(batch))),
                Err(error) => Some(Err(error)),
            };
            spans.push(Span { recording, frames: batch.frames() - before, end });
        }
    }

    /// Hands each span its share of `output`, and reports the recordings that end here.
    fn collect(&self, spans: &mut Vec<Span>, output: Outcome<&BatchOutput>, collected: &mut Result<Collected>) {
        let mut first = 0;
        for span in spans.drain(..) {
            let frames = first..first + span.frames;
            first = frames.end;
            match (&output, &mut *collected) {
                (Ok(output), Ok(collected)) => collected.extend(self.extractor, output, frames),
                (Ok(_), Err(_)) => {}
                (Err(error), _) => *collected = Err(error.clone().into()),
            }
            if let Some(end) = span.end {
                let whole = std::mem::replace(collected, Ok(Collected::new(self.extractor)));
                (self.done)(span.recording, end.and_then(|seconds| whole?.conclude(self.extractor, seconds)));
            }
        }
    }
}

impl<S> Reader<S> {
    /// Ends the recording that `load` starts with, if it would go on beyond it. Its result is an error already.
    fn abandon(&mut self, load: &mut Load) {
        if let [Span { end: end @ None, .. }] = &mut load.spans[..] {
            (*end, self.reading) = (Some(Ok(0.0)), None);
        }
    }
}

impl<S: Source> Reading<S> {
    /// Reads until `batch` holds `frames`. Returns whether there may be more.
    fn read(&mut self, piece: &mut Vec<f32>, batch: &mut Batch, frames: usize) -> Result<bool> {
        while batch.frames() < frames {
            piece.clear();
            if !self.source.read(piece)? {
                return Ok(false);
            }
            self.framer.push(piece, batch)?;
        }
        Ok(true)
    }
}

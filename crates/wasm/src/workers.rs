//! Shares the CPU's analysis between web workers. A batch of frames stands alone, so they share no memory, and a page
//! needs no special headers.

use std::collections::VecDeque;

use descant::{MelodyStream, Method};
use descant_core::salience::{Batch, BatchOutput};
use futures_channel::oneshot;
use js_sys::{Array, Float32Array, Function, Promise, Uint32Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use crate::error::Result;
use crate::extraction::Descant;
use crate::settings::{GivenSettings, settings};
use crate::values::{copy, field};

/// More would only wait for the thread that resamples.
const MOST_BY_DEFAULT: usize = 8;

/// The workers to use. Outside a browser, idle ones would keep the program from ending.
pub(crate) fn count(wanted: Option<usize>) -> usize {
    let global = |name: &str| field(&js_sys::global(), name);
    if global("Worker").is_undefined() || !global("Deno").is_undefined() || !global("Bun").is_undefined() {
        return 1;
    }
    let cores = field(&global("navigator"), "hardwareConcurrency").as_f64().unwrap_or(1.0);
    wanted.unwrap_or((cores as usize).clamp(1, MOST_BY_DEFAULT))
}

/// What the workers need to know of one recording.
#[derive(Clone)]
pub(crate) struct Workers {
    /// `share` of `pool.ts`.
    pub(crate) share: Function,
    pub(crate) count: usize,
    pub(crate) settings: JsValue,
    pub(crate) method: Method,
    pub(crate) salience: bool,
}

/// Batches under way, oldest first.
pub(crate) struct Jobs<'a> {
    workers: &'a Workers,
    queue: VecDeque<oneshot::Receiver<(Batch, descant::Result<BatchOutput>)>>,
}

impl Workers {
    /// The samples of each job, or nothing if a block of `len` is over before a worker would have started.
    pub(crate) fn piece(&self, len: usize, sample_rate: u32) -> Option<usize> {
        let least = sample_rate as usize * if self.method == Method::Neural { 4 } else { 10 };
        let pieces = len.div_ceil(4 * least).next_multiple_of(self.count).min(len / least);
        (pieces > 1).then(|| len.div_ceil(pieces))
    }

    pub(crate) fn jobs(&self) -> Jobs<'_> {
        Jobs { workers: self, queue: VecDeque::new() }
    }

    /// A worker's results for `batch`. There are none where a page's policy or origin forbids workers.
    async fn analyze(&self, batch: &Batch) -> Option<BatchOutput> {
        let job = Array::of3(&self.settings, &self.salience.into(), &Uint32Array::from(&batch.to_words()[..]));
        let answer = self.share.call3(&JsValue::UNDEFINED, &wasm_bindgen::module(), &self.count.into(), &job).ok()?;
        let answer = JsFuture::from(Promise::resolve(&answer)).await.ok()?;
        let part = |index: &str| copy(&field(&answer, index).dyn_into().ok()?).ok();
        Some(BatchOutput { rows: part("0")?.as_chunks().0.to_vec(), dense: part("1")? })
    }
}

impl Jobs<'_> {
    /// Sends off the next mono `samples`. It waits when each worker has a job in hand and another to go on with.
    pub(crate) async fn push(&mut self, stream: &mut MelodyStream, samples: &[f32]) -> Result<()> {
        let batch = stream.cut(samples)?;
        let (workers, extractor) = (self.workers.clone(), stream.extractor().clone());
        let (sender, job) = oneshot::channel();
        // Each job is a task, so that the GPU can take some while the workers do others, and each is timed as it ends.
        spawn_local(async move {
            let output = extractor.analyze_batch(&batch, workers.analyze(&batch)).await;
            drop(sender.send((batch, output)));
        });
        self.queue.push_back(job);
        // The task starts only once this one yields.
        drop(JsFuture::from(Promise::resolve(&JsValue::UNDEFINED)).await);
        self.wait_until(stream, 2 * self.workers.count).await
    }

    /// Gives `stream` its results in order, until only `left` jobs are under way.
    pub(crate) async fn wait_until(&mut self, stream: &mut MelodyStream, left: usize) -> Result<()> {
        for job in self.queue.drain(..self.queue.len().saturating_sub(left)) {
            let (batch, output) = job.await.expect("every task answers");
            stream.accept(&batch, &output?);
        }
        Ok(())
    }
}

/// In a worker: the rows and the salience of one batch.
#[wasm_bindgen(js_name = runJob, unchecked_return_type = "Float32Array<ArrayBuffer>[]")]
pub async fn run_job(
    descant: &Descant,
    given: Option<GivenSettings>,
    salience: bool,
    words: Vec<u32>,
) -> Result<Array> {
    let output = descant
        .extractor(&settings(given)?, salience)
        .await?
        .analyze_batch(&Batch::from_words(&words), std::future::ready(None))
        .await?;
    Ok(Array::of2(&Float32Array::from(output.rows.as_flattened()), &Float32Array::from(&output.dense[..])))
}

//! Shares the CPU's analysis between web workers. A batch of frames stands alone, so they share no memory, and a page
//! needs no special headers.

use std::collections::VecDeque;

use descant::{MelodyStream, Method};
use descant_core::salience::{Batch, BatchOutput};
use js_sys::{Array, Float32Array, Function, Promise, Uint32Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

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
    queue: VecDeque<(Batch, JsValue)>,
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
}

impl Jobs<'_> {
    /// Sends off the next mono `samples`. It waits when each worker has a job in hand and another to go on with.
    pub(crate) async fn push(&mut self, stream: &mut MelodyStream, samples: &[f32]) -> Result<()> {
        let (Workers { share, count, settings, salience, .. }, batch) = (self.workers, stream.cut(samples)?);
        let job = Array::of3(settings, &(*salience).into(), &Uint32Array::from(&batch.to_words()[..]));
        let answer = share.call3(&JsValue::UNDEFINED, &wasm_bindgen::module(), &(*count).into(), &job);
        self.queue.push_back((batch, answer.unwrap_or_default()));
        self.wait_until(stream, 2 * count).await
    }

    /// Gives `stream` its results in order, until only `left` jobs are under way.
    pub(crate) async fn wait_until(&mut self, stream: &mut MelodyStream, left: usize) -> Result<()> {
        for (batch, answer) in self.queue.drain(..self.queue.len().saturating_sub(left)) {
            let answer = JsFuture::from(Promise::resolve(&answer)).await.unwrap_or_default();
            let part = |index: &str| field(&answer, index).dyn_into::<Float32Array>().ok();
            let output = match part("0").zip(part("1")) {
                Some((rows, dense)) => BatchOutput { rows: copy(&rows)?.as_chunks().0.to_vec(), dense: copy(&dense)? },
                // A page's policy or origin can forbid workers.
                None => stream.extractor().analyze_batch(&batch).await?,
            };
            stream.accept(&batch, &output);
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
    let output =
        descant.extractor(&settings(given)?, salience).await?.analyze_batch(&Batch::from_words(&words)).await?;
    Ok(Array::of2(&Float32Array::from(output.rows.as_flattened()), &Float32Array::from(&output.dense[..])))
}

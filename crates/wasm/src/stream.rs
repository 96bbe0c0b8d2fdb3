//! Melody extraction, of a whole recording or of one that arrives in blocks.

use std::cell::RefCell;

use descant::{Candidates, DenseSalience, Extractor, TrackingSettings, track};
use descant_core::downmix::Downmix;
use serde::Deserialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::audio::Channels;
use crate::error::{Failure, Result};
use crate::extraction::Descant;
use crate::melody::Melody;
use crate::salience::Salience;
use crate::settings::{GivenSettings, portable, settings};
use crate::values::{options, parse};
use crate::workers::Workers;

/// What a stream keeps.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct StreamOptions {
    /// Keep the salience for `takeSalience`.
    salience: bool,
}

/// How to follow the melody again, without a new analysis.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct TrackOptions {
    /// Leave out the pitches under this.
    min_hz: Option<f32>,
    /// Leave out the pitches over this.
    max_hz: Option<f32>,
    /// In place of the stream's own.
    #[tsify(type = "DeepPartial<Settings[\"tracking\"]>")]
    tracking: Option<TrackingSettings>,
}

/// One recording under analysis. Await each call before the next, and `free` it when it is no longer needed.
#[wasm_bindgen]
pub struct MelodyStream {
    tracking: TrackingSettings,
    sample_rate: u32,
    workers: Option<Workers>,
    state: RefCell<State>,
}

#[derive(Default)]
enum State {
    Open(Box<descant::MelodyStream>, Downmix),
    Finished(Candidates, Option<DenseSalience>),
    /// While a call waits for the GPU, and after one has failed.
    #[default]
    Unavailable,
}

#[wasm_bindgen]
impl Descant {
    /// The melody of a recording: mono samples, or an array of channels.
    pub async fn melody(
        &self,
        #[wasm_bindgen(unchecked_param_type = "Float32Array | Float32Array[]")] audio: JsValue,
        #[wasm_bindgen(js_name = sampleRate, unchecked_param_type = "number")] sample_rate: JsValue,
        settings: Option<GivenSettings>,
    ) -> Result<Ts<Melody>> {
        let stream = self.begin(&sample_rate, settings, false).await?;
        stream.push(audio).await?;
        stream.finish().await
    }

    /// The salience of a recording, with every frame. For a long one, take it from a `stream` piece by piece.
    pub async fn salience(
        &self,
        #[wasm_bindgen(unchecked_param_type = "Float32Array | Float32Array[]")] audio: JsValue,
        #[wasm_bindgen(js_name = sampleRate, unchecked_param_type = "number")] sample_rate: JsValue,
        settings: Option<GivenSettings>,
    ) -> Result<Ts<Salience>> {
        let stream = self.begin(&sample_rate, settings, true).await?;
        stream.push(audio).await?;
        stream.finish().await?;
        stream.take_salience()
    }

    /// Begins a recording that will arrive in blocks.
    pub async fn stream(
        &self,
        #[wasm_bindgen(js_name = sampleRate, unchecked_param_type = "number")] sample_rate: JsValue,
        settings: Option<GivenSettings>,
        options: Option<Ts<StreamOptions>>,
    ) -> Result<MelodyStream> {
        self.begin(&sample_rate, settings, self::options(options)?.salience).await
    }

    async fn begin(&self, sample_rate: &JsValue, given: Option<GivenSettings>, salience: bool) -> Result<MelodyStream> {
        let (sample_rate, settings) = (parse("sampleRate", sample_rate)?, settings(given)?);
        let workers = self.share.clone().filter(|_| self.threads() > 1).map(|share| Workers {
            share,
            count: self.threads(),
            settings: portable(&settings),
            method: settings.method,
            salience,
        });
        let extractor = self.extractor(&settings, salience).await?;
        let state = State::Open(Box::new(extractor.stream(sample_rate)?), Downmix::looking_ahead(sample_rate)).into();
        Ok(MelodyStream { tracking: settings.tracking, sample_rate, workers, state })
    }
}

#[wasm_bindgen]
impl MelodyStream {
    /// Analyses the next block: mono samples, or an array of channels.
    pub async fn push(
        &self,
        #[wasm_bindgen(unchecked_param_type = "Float32Array | Float32Array[]")] audio: JsValue,
    ) -> Result<()> {
        let channels = Channels::new(audio)?;
        let (mut stream, mut downmix) = self.take_open()?;
        let shared = self
            .workers
            .as_ref()
            .and_then(|workers| Some((workers.piece(channels.len(), self.sample_rate)?, workers.jobs())));
        let (block, mut jobs) = shared.unzip();
        let sharers = self.workers.as_ref().filter(|_| jobs.is_some()).map_or(1, |workers| workers.count);
        stream.expect(channels.len() as f64 / f64::from(self.sample_rate), sharers);
        let (block, mut mono) = (block.unwrap_or(stream.batch_samples()).next_multiple_of(Channels::PIECE), Vec::new());
        for start in (0..channels.len()).step_by(block) {
            channels.mix(start..channels.len().min(start + block), &mut downmix, &mut mono);
            match &mut jobs {
                Some(jobs) => jobs.push(&mut stream, &mono).await?,
                None => stream.push(&mono).await?,
            }
        }
        if let Some(jobs) = &mut jobs {
            jobs.wait_until(&mut stream, 0).await?;
        }
        report_gpu_fault(stream.extractor());
        self.state.replace(State::Open(stream, downmix));
        Ok(())
    }

    /// Ends the recording, and gives its melody.
    pub async fn finish(&self) -> Result<Ts<Melody>> {
        let (mut stream, mut downmix) = self.take_open()?;
        let mut held_back = Vec::new();
        downmix.flush(&mut held_back);
        stream.push(&held_back).await?;
        let extractor = stream.extractor().clone();
        let analysis = stream.finish().await?;
        report_gpu_fault(&extractor);
        self.state.replace(State::Finished(analysis.candidates, analysis.salience));
        Ok(Melody::export(&analysis.melody))
    }

    /// The melody of what has been analysed, before or after `finish`. It is cheap beside the analysis.
    pub async fn track(&self, options: Option<Ts<TrackOptions>>) -> Result<Ts<Melody>> {
        let (TrackOptions { min_hz, max_hz, tracking }, state) = (self::options(options)?, self.state.borrow());
        let candidates = match &*state {
            State::Open(stream, _) => stream.candidates(),
            State::Finished(candidates, _) => candidates,
            State::Unavailable => return Err(state.refusal()),
        };
        let narrowed = candidates.narrow(min_hz.unwrap_or(0.0), max_hz.unwrap_or(f32::INFINITY))?;
        Ok(Melody::export(&track(&narrowed, tracking.as_ref().unwrap_or(&self.tracking))?))
    }

    /// The frames of salience since the last call, which the stream then forgets.
    #[wasm_bindgen(js_name = takeSalience)]
    pub fn take_salience(&self) -> Result<Ts<Salience>> {
        let salience = match &mut *self.state.borrow_mut() {
            State::Open(stream, _) => stream.take_salience(),
            State::Finished(_, salience) => salience.as_mut().map(|kept| {
                let (values, frames) = (std::mem::take(&mut kept.values), std::mem::take(&mut kept.frames));
                DenseSalience { values, frames, ..*kept }
            }),
            state => return Err(state.refusal()),
        };
        Ok(Salience::export(
            &salience.ok_or_else(|| Failure::input("the stream was begun without { salience: true }"))?,
        ))
    }

    fn take_open(&self) -> Result<(Box<descant::MelodyStream>, Downmix)> {
        match self.state.take() {
            State::Open(stream, downmix) => Ok((stream, downmix)),
            other => {
                self.state.replace(other);
                Err(self.state.borrow().refusal())
            }
        }
    }
}

fn report_gpu_fault(extractor: &Extractor) {
    if let Some(descant::Error::Gpu(fault)) = extractor.take_gpu_fault() {
        crate::device::report(&fault);
    }
}

impl State {
    fn refusal(&self) -> Failure {
        Failure::input(match self {
            Self::Finished(..) => "the stream has finished",
            _ => "the stream's last call failed, or has not been awaited",
        })
    }
}

//! The melody of audio that is still being played.

use descant::{LivePitch, Pitch};
use js_sys::{Float32Array, Float64Array};
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::settings::{GivenSettings, settings};
use crate::values::{copy, export, floats, parse};

/// The frames that one call completed, which may be none.
#[derive(Serialize, Tsify)]
pub struct LiveFrames {
    /// The time since the first sample.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    seconds: Float64Array,
    /// The pitch, or 0 in an unvoiced frame.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    hz: Float32Array,
    /// The best guess at the pitch in every frame, or 0 where there is none.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    guess_hz: Float32Array,
    /// The probability that a melody sounds within 50 cents of the guess.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    confidence: Float32Array,
    /// The strength of its harmonics, proportional to their amplitude.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    level: Float32Array,
}

/// Follows a melody as its samples arrive, on the CPU and in constant memory. It comes from `live`.
#[wasm_bindgen]
pub struct LiveMelody(Option<descant::LiveMelody>);

/// Begins to follow a melody. The module must be loaded first, which `live` sees to.
#[wasm_bindgen(js_name = beginLive)]
pub fn begin_live(
    #[wasm_bindgen(js_name = sampleRate, unchecked_param_type = "number")] sample_rate: JsValue,
    given: Option<GivenSettings>,
) -> Result<LiveMelody> {
    Ok(LiveMelody(Some(descant::LiveMelody::new(settings(given)?, parse("sampleRate", &sample_rate)?)?)))
}

#[wasm_bindgen]
impl LiveMelody {
    /// A frame is returned by the push that brings the sample this long after it, or by an earlier one.
    #[wasm_bindgen(getter = delaySeconds)]
    pub fn delay_seconds(&self) -> f64 {
        descant::LiveMelody::DELAY_SECONDS
    }

    /// Takes any number of mono samples, and gives the frames that they complete. A refused block changes nothing.
    pub fn push(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Float32Array")] samples: JsValue,
    ) -> Result<Ts<LiveFrames>> {
        let live = self.0.as_mut().ok_or_else(finished)?;
        Ok(LiveFrames::export(live.push(&copy(&floats("samples", samples)?)?)?))
    }

    /// Ends the audio, and gives the frames that were still to come.
    pub fn finish(&mut self) -> Result<Ts<LiveFrames>> {
        Ok(LiveFrames::export(&self.0.take().ok_or_else(finished)?.finish()))
    }
}

fn finished() -> Failure {
    Failure::input("the live melody has finished")
}

impl LiveFrames {
    fn export(frames: &[LivePitch]) -> Ts<Self> {
        let column = |value: fn(&Pitch) -> f32| {
            Float32Array::from(&frames.iter().map(|frame| value(&frame.pitch)).collect::<Vec<_>>()[..])
        };
        export(&Self {
            seconds: frames.iter().map(|frame| frame.seconds).collect::<Vec<_>>()[..].into(),
            hz: column(Pitch::voiced_hz),
            guess_hz: column(|pitch| pitch.hz),
            confidence: column(|pitch| pitch.confidence),
            level: column(|pitch| pitch.level),
        })
    }
}

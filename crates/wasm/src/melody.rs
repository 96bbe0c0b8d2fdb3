//! Melodies as plain objects of typed arrays, which can be posted between threads.

use descant::Pitch;
use js_sys::Float32Array;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::values::{copy, export, field, floats};

/// A pitch curve. Frame `i` is centred on `i * hop_seconds`.
#[derive(Serialize, Tsify)]
pub struct Melody {
    hop_seconds: f64,
    duration_seconds: f64,
    /// The pitch, or 0 in an unvoiced frame.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    hz: Float32Array,
    /// The best guess at the pitch in every frame, or 0 where there is none.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    guess_hz: Float32Array,
    /// The probability that a melody sounds within 50 cents of the guess. The classic method's only ranks frames.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    confidence: Float32Array,
    /// The strength of its harmonics, proportional to their amplitude.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    level: Float32Array,
}

impl Melody {
    pub(crate) fn export(melody: &descant::Melody) -> Ts<Self> {
        export(&Self::new(melody))
    }

    pub(crate) fn new(melody: &descant::Melody) -> Self {
        let column = |value: fn(&Pitch) -> f32| (&melody.frames.iter().map(value).collect::<Vec<_>>()[..]).into();
        Self {
            hop_seconds: melody.hop_seconds,
            duration_seconds: melody.duration_seconds,
            hz: column(Pitch::voiced_hz),
            guess_hz: column(|pitch| pitch.hz),
            confidence: column(|pitch| pitch.confidence),
            level: column(|pitch| pitch.level),
        }
    }

    pub(crate) fn import(melody: &Ts<Self>) -> Result<descant::Melody> {
        let melody = melody.js_value();
        let column = |key: &str| {
            let values = copy(&floats(&format!("melody.{key}"), field(&melody, key))?)?;
            if values.iter().all(|value| (0.0..f32::INFINITY).contains(value)) {
                return Ok(values);
            }
            Err(Failure::input(format!("melody.{key} must hold finite numbers from 0 up")))
        };
        let (hz, guess, confidence, level) =
            (column("hz")?, column("guess_hz")?, column("confidence")?, column("level")?);
        if [&guess, &confidence, &level].iter().any(|column| column.len() != hz.len()) {
            return Err(Failure::input("the arrays of a melody must have one length"));
        }
        let seconds = |key: &str| field(&melody, key).as_f64().unwrap_or(f64::NAN);
        let (hop_seconds, duration_seconds) = (seconds("hop_seconds"), seconds("duration_seconds"));
        descant::InputError::check_range("melody.hop_seconds", hop_seconds, 1e-6..=10.0)?;
        let longest = (hz.len() + 1) as f64 * hop_seconds;
        descant::InputError::check_range("melody.duration_seconds", duration_seconds, 0.0..=longest)?;
        let pitch = |frame: usize| {
            let voiced = hz[frame] > 0.0;
            let hz = if voiced { hz[frame] } else { guess[frame] };
            Pitch { hz, voiced, confidence: confidence[frame], level: level[frame] }
        };
        Ok(descant::Melody { hop_seconds, duration_seconds, frames: (0..hz.len()).map(pitch).collect() })
    }
}

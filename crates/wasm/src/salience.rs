//! Salience as a plain object, which can be posted between threads.

use descant::DenseSalience;
use js_sys::Float32Array;
use serde::Serialize;
use tsify::{Ts, Tsify};

use crate::values::export;

/// The strength of every pitch over time. The neural method's is the probability of a melody in that bin.
#[derive(Serialize, Tsify)]
pub struct Salience {
    /// The pitch of bin 0.
    lowest_hz: f32,
    cents_per_bin: f32,
    bins: usize,
    hop_seconds: f64,
    frames: usize,
    /// One frame after another, lowest pitch first.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    values: Float32Array,
}

impl Salience {
    pub(crate) fn export(salience: &DenseSalience) -> Ts<Self> {
        let &DenseSalience { lowest_hz, cents_per_bin, bins, hop_seconds, frames, .. } = salience;
        export(&Self { lowest_hz, cents_per_bin, bins, hop_seconds, frames, values: salience.values[..].into() })
    }
}

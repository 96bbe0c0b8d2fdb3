//! Audio in JavaScript's memory, which is read a block at a time.

use std::ops::Range;

use js_sys::{Array, Float32Array};
use wasm_bindgen::prelude::*;

use crate::downmix::Downmix;
use crate::error::{Failure, Result};
use crate::values::floats;

/// One or more channels of one length.
pub(crate) struct Channels(Vec<Float32Array>);

impl Channels {
    /// As long as a decoder's packets, over which the downmix judges polarity.
    const PIECE: usize = 4096;

    pub(crate) fn new(audio: JsValue) -> Result<Self> {
        let channels = match audio.dyn_ref::<Array>() {
            Some(channels) => {
                channels.iter().map(|each| floats("each channel of audio", each)).collect::<Result<_>>()?
            }
            None => vec![floats("audio", audio)?],
        };
        if channels.is_empty() || channels.iter().any(|each| each.length() != channels[0].length()) {
            return Err(Failure::input("audio must have one or more channels, all of one length"));
        }
        Ok(Self(channels))
    }

    pub(crate) fn len(&self) -> usize {
        self.0[0].length() as usize
    }

    /// Appends the mix of some `samples` to `mono`, as the command would mix them.
    pub(crate) fn mix(&self, samples: Range<usize>, sample_rate: u32, downmix: &mut Downmix, mono: &mut Vec<f32>) {
        let mut pieces = vec![vec![0.0; Self::PIECE]; self.0.len()];
        for start in samples.clone().step_by(Self::PIECE) {
            let len = Self::PIECE.min(samples.end - start);
            for (channel, piece) in self.0.iter().zip(&mut pieces) {
                let source = channel.subarray(start as u32, (start + len) as u32);
                // The caller may have given its buffer away while the GPU worked.
                piece.resize(source.length() as usize, 0.0);
                source.copy_to(piece);
                piece.resize(len, f32::NAN);
            }
            downmix.append(&pieces, 0..len, sample_rate, mono);
        }
    }
}

//! Audio in JavaScript's memory, which is read a block at a time.

use std::ops::Range;

use descant_core::downmix::Downmix;
use js_sys::{Array, Float32Array};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::values::floats;

/// One or more channels of one length.
pub(crate) struct Channels(Vec<Float32Array>);

impl Channels {
    /// As long as a decoder's packets, over which the downmix judges polarity. Blocks are whole pieces, so that
    /// the mix does not depend on their length.
    pub(crate) const PIECE: usize = 4096;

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

    /// Sets `mono` to the mix of some `samples`, as the command would mix them.
    pub(crate) fn mix(&self, samples: Range<usize>, downmix: &mut Downmix, mono: &mut Vec<f32>) {
        mono.clear();
        if let [channel] = &self.0[..] {
            // Earlier blocks may have had more channels.
            downmix.flush(mono);
            return append(channel, samples, mono);
        }
        let mut pieces = vec![Vec::new(); self.0.len()];
        for start in samples.clone().step_by(Self::PIECE) {
            let end = samples.end.min(start + Self::PIECE);
            for (channel, piece) in self.0.iter().zip(&mut pieces) {
                piece.clear();
                append(channel, start..end, piece);
            }
            downmix.append(&pieces, 0..end - start, mono);
        }
    }
}

fn append(channel: &Float32Array, samples: Range<usize>, target: &mut Vec<f32>) {
    let start = target.len();
    target.resize(start + samples.len(), 0.0);
    let target = &mut target[start..];
    if samples.end <= channel.length() as usize {
        channel.subarray(samples.start as u32, samples.end as u32).copy_to(target);
    } else {
        // The caller gave its buffer away while the GPU worked. The analysis refuses these.
        target.fill(f32::NAN);
    }
}

//! The AAC that Symphonia refuses, which is mostly that with more than two channels.

use rusty_aac::config::{self, StreamConfig};
use rusty_aac::decode::Decoder;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::packet::Packet;

use super::{Codec, aac, channel_count, split};
use crate::audio::MAX_CHANNELS;
use crate::audio::error::{damaged, unsupported};
use crate::{Error, Result};

pub(super) struct Surround(Decoder);

impl Surround {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        let config = match &parameters.extra_data {
            Some(bytes) => config::parse(bytes).map_err(refusal)?,
            // ADTS numbers its layouts by their channels, except that 7 has eight. Layout 0 is described in the packets.
            None => {
                let layout = channel_count(parameters).min(7) as u8;
                StreamConfig::lc(aac::LOW_COMPLEXITY, parameters.sample_rate.unwrap_or(0), layout)
            }
        };
        descant_core::Error::check_range("the number of channels", config.channels(), 0..=MAX_CHANNELS)?;
        let core = StreamConfig { sbr: false, sbr_explicitly_absent: true, ps: false, ..config };
        Ok(Self(Decoder::with_stream_config(core).map_err(refusal)?))
    }
}

fn refusal(error: rusty_aac::Error) -> Error {
    match error {
        rusty_aac::Error::Unsupported(what) => unsupported(format!("this variant of AAC ({what})")),
        other => damaged(other.to_string()),
    }
}

impl Codec for Surround {
    fn sample_rate(&self) -> u32 {
        self.0.stream_config().sample_rate
    }

    fn delay(&self) -> u32 {
        aac::USUAL_DELAY
    }

    fn decode(&mut self, packet: &Packet, channels: &mut Vec<Vec<f32>>) -> Option<()> {
        let decoded = self.0.decode(&packet.data, None).ok()?;
        let count = usize::from(decoded.channels);
        (count <= MAX_CHANNELS).then(|| split(&decoded.samples, count, channels, |sample| sample))
    }
}

//! Opus, in any container. RFC 7845 lays out its header.

use opus_pure::OpusMSDecoder;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::packet::Packet;

use super::{Codec, split};
use crate::Result;
use crate::audio::error::{damaged, unsupported};

/// Opus counts time at this rate, whatever was encoded.
const SAMPLE_RATE: u32 = 48_000;

pub(super) struct Opus {
    decoder: OpusMSDecoder,
    pre_skip: u16,
    interleaved: Vec<f32>,
}

impl Opus {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        let header = parameters.extra_data.as_deref().and_then(|header| header.strip_prefix(b"OpusHead"));
        let Some(&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1, family, ref table @ ..]) = header
        else {
            return Err(damaged("its Opus header is missing or cut short"));
        };
        // Symphonia hands over MP4's form of the header, which is version 0, still big-endian.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let has_usual_streams = |decoder: &OpusMSDecoder| {
            let layout = decoder.layout();
            family == 0 || table.starts_with(&[layout.nb_streams as u8, layout.nb_coupled_streams as u8])
        };
        // The order of the channels, which the rest of the table gives, does not matter to a mix.
        let decoder = OpusMSDecoder::new(SAMPLE_RATE as i32, channels.into(), family).ok().filter(has_usual_streams);
        let mut decoder = decoder.ok_or_else(|| unsupported(format!("Opus in this layout of {channels} channels")))?;
        for stream in decoder.streams_mut() {
            stream.gain_q8 = (number([gain_0, gain_1]) as i16).into();
        }
        Ok(Self { decoder, pre_skip: number([skip_0, skip_1]), interleaved: Vec::new() })
    }
}

impl Codec for Opus {
    fn sample_rate(&self) -> u32 {
        SAMPLE_RATE
    }

    fn delay(&self) -> u32 {
        self.pre_skip.into()
    }

    fn decode(&mut self, packet: &Packet, channels: &mut Vec<Vec<f32>>) -> Option<()> {
        let (count, frames) = (self.decoder.channels(), opus_pure::packet::samples_48k(&packet.data).ok()?);
        self.interleaved.resize(frames * count, 0.0);
        let frames = self.decoder.decode(&packet.data, frames, &mut self.interleaved).ok()?;
        let kept = (frames as u64).saturating_sub(packet.trim_end.get()) as usize;
        split(&self.interleaved[..kept * count], count, channels, |sample| sample);
        Some(())
    }
}

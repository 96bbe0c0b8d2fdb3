//! The codecs that Symphonia decodes.

use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::packet::Packet;

use super::{Codec, aac, channel_count, split};
use crate::Result;
use crate::audio::error::{from_symphonia, unsupported};

pub(super) struct Symphonic {
    id: AudioCodecId,
    decoder: Box<dyn AudioDecoder>,
    channel_count: usize,
    sample_rate: u32,
}

impl Symphonic {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        let (id, codecs) = (parameters.codec, symphonia::default::get_codecs());
        if codecs.get_audio_decoder(id).is_none() {
            return Err(unsupported(missing_codec_name(id)));
        }
        let decoder = codecs.make_audio_decoder(parameters, &AudioDecoderOptions::default());
        let decoder = decoder.map_err(|error| from_symphonia("sound track", error))?;
        // The codec's own header outranks the container's: MP4 has no room for rates above 65,535 Hz.
        let sample_rate = match decoder.last_decoded().spec().rate() {
            0 => parameters.sample_rate.unwrap_or(0),
            rate => rate,
        };
        Ok(Self { id, decoder, channel_count: channel_count(parameters), sample_rate })
    }
}

impl Codec for Symphonic {
    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    fn delay(&self) -> u32 {
        match self.id {
            CODEC_ID_AAC => aac::USUAL_DELAY,
            CODEC_ID_MP3 => 1105,
            _ => 0,
        }
    }

    fn decode(&mut self, packet: &Packet, channels: &mut Vec<Vec<f32>>) -> Option<()> {
        let (data, count) = (&packet.data[..], self.channel_count);
        // Symphonia reads PCM a sample at a time, which would take much of a whole analysis.
        match self.id {
            CODEC_ID_PCM_S16LE => {
                split(data.as_chunks().0, count, channels, |bytes| f32::from(i16::from_le_bytes(bytes)) / 32_768.0);
            }
            CODEC_ID_PCM_S24LE => split(data.as_chunks().0, count, channels, |[a, b, c]| {
                i32::from_le_bytes([0, a, b, c]) as f32 / 2_147_483_648.0
            }),
            CODEC_ID_PCM_F32LE => split(data.as_chunks().0, count, channels, f32::from_le_bytes),
            _ => {
                let decoded = self.decoder.decode(packet).ok()?;
                (decoded.spec().rate() == self.sample_rate).then(|| decoded.copy_to_vecs_planar(channels))?;
            }
        }
        Some(())
    }
}

fn missing_codec_name(id: AudioCodecId) -> &'static str {
    match id {
        CODEC_ID_OPUS => "Opus in a build without the opus feature",
        CODEC_ID_SPEEX => "Speex",
        CODEC_ID_AC3 => "AC-3",
        CODEC_ID_EAC3 => "E-AC-3",
        CODEC_ID_DCA => "DTS",
        CODEC_ID_TRUEHD => "Dolby TrueHD",
        CODEC_ID_MP1 => "MPEG Layer I",
        CODEC_ID_MP2 => "MPEG Layer II",
        CODEC_ID_WMA => "Windows Media Audio",
        CODEC_ID_WAVPACK => "WavPack",
        _ => "the codec of this sound track",
    }
}

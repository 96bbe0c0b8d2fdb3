//! Turns the packets of one track into a vector of samples for each channel.

use descant_core::resample::SAMPLE_RATES;
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::packet::Packet;

use super::MAX_CHANNELS;
use super::error::{from_symphonia, unsupported};
use crate::Result;

pub(super) struct Codec {
    id: AudioCodecId,
    decoder: Box<dyn AudioDecoder>,
    channels: Vec<Vec<f32>>,
    pub sample_rate: u32,
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        let (id, codecs) = (parameters.codec, symphonia::default::get_codecs());
        if codecs.get_audio_decoder(id).is_none() {
            return Err(unsupported(missing_codec_name(id)));
        }
        let channels = parameters.channels.as_ref().map_or(0, |channels| channels.count());
        descant_core::Error::check_range("the number of channels", channels, 0..=MAX_CHANNELS)?;
        let decoder =
            codecs.make_audio_decoder(parameters, &AudioDecoderOptions::default()).map_err(|error| {
                match (id, error) {
                    (CODEC_ID_AAC, SymphoniaError::Unsupported(_)) => {
                        unsupported("AAC other than mono or stereo AAC-LC")
                    }
                    (_, error) => from_symphonia(error),
                }
            })?;
        // The codec's own header outranks the container's: MP4 has no room for rates above 65,535 Hz.
        let sample_rate = match decoder.last_decoded().spec().rate() {
            0 => parameters.sample_rate.unwrap_or(0),
            rate => rate,
        };
        descant_core::Error::check_range("the sample rate", sample_rate, SAMPLE_RATES)?;
        Ok(Self { id, decoder, channels: vec![Vec::new(); channels], sample_rate })
    }

    /// The samples that usual encoders put before the recording, for files that do not say.
    pub fn usual_delay(&self) -> i64 {
        match self.id {
            CODEC_ID_AAC => 1024,
            CODEC_ID_MP3 => 1105,
            _ => 0,
        }
    }

    /// The samples in `packet`, or `None` if it is damaged.
    pub fn decode(&mut self, packet: &Packet) -> Option<&[Vec<f32>]> {
        let (data, channels) = (&packet.data[..], &mut self.channels);
        // Symphonia reads PCM a sample at a time, which would take much of a whole analysis.
        match self.id {
            CODEC_ID_PCM_S16LE => split(data, channels, |bytes| f32::from(i16::from_le_bytes(bytes)) / 32_768.0),
            CODEC_ID_PCM_S24LE => {
                split(data, channels, |[a, b, c]| i32::from_le_bytes([0, a, b, c]) as f32 / 2_147_483_648.0);
            }
            CODEC_ID_PCM_F32LE => split(data, channels, f32::from_le_bytes),
            _ => {
                let decoded = self.decoder.decode(packet).ok()?;
                (decoded.spec().rate() == self.sample_rate).then(|| decoded.copy_to_vecs_planar(channels))?;
            }
        }
        Some(&self.channels)
    }
}

/// Converts interleaved samples. Mono and stereo have loops of fixed stride, which the compiler vectorises.
fn split<const BYTES: usize>(data: &[u8], channels: &mut [Vec<f32>], convert: impl Fn([u8; BYTES]) -> f32) {
    let (samples, count) = (data.as_chunks::<BYTES>().0, channels.len());
    for (index, channel) in channels.iter_mut().enumerate() {
        channel.clear();
        match (count, index) {
            (1, _) => channel.extend(samples.iter().map(|&sample| convert(sample))),
            (2, 0) => channel.extend(samples.as_chunks().0.iter().map(|&[left, _]| convert(left))),
            (2, _) => channel.extend(samples.as_chunks().0.iter().map(|&[_, right]| convert(right))),
            _ => channel.extend(samples.chunks_exact(count).map(|frame| convert(frame[index]))),
        }
    }
}

fn missing_codec_name(id: AudioCodecId) -> &'static str {
    match id {
        CODEC_ID_OPUS => "Opus",
        CODEC_ID_SPEEX => "Speex",
        CODEC_ID_AC3 => "AC-3",
        CODEC_ID_EAC3 => "E-AC-3",
        CODEC_ID_DCA => "DTS",
        CODEC_ID_TRUEHD => "Dolby TrueHD",
        CODEC_ID_MP1 => "MPEG Layer I",
        CODEC_ID_MP2 => "MPEG Layer II",
        CODEC_ID_WMA => "Windows Media Audio",
        CODEC_ID_WAVPACK => "WavPack",
        _ => "the codec of its sound track",
    }
}

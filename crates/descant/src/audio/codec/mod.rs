//! Turns the packets of one track into a vector of samples for each channel.

mod aac;
#[cfg(feature = "opus")]
mod opus;
mod symphonic;

use descant_core::resample::SAMPLE_RATES;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known;
use symphonia::core::packet::Packet;

use self::symphonic::Symphonic;
use super::MAX_CHANNELS;
use crate::Result;

/// A decoder of packets.
pub(super) trait Codec: Send + Sync {
    fn sample_rate(&self) -> u32;

    /// The samples that the encoder put before the recording: by the codec's header, or else as usual encoders do.
    fn delay(&self) -> u32;

    /// Replaces `channels` with the samples in `packet`. `None` means that it is damaged.
    fn decode(&mut self, packet: &Packet, channels: &mut Vec<Vec<f32>>) -> Option<()>;
}

pub(super) fn open(parameters: &AudioCodecParameters) -> Result<Box<dyn Codec>> {
    descant_core::Error::check_range("the number of channels", channel_count(parameters), 0..=MAX_CHANNELS)?;
    let codec: Box<dyn Codec> = match parameters.codec {
        well_known::CODEC_ID_AAC => Box::new(aac::open(parameters)?),
        #[cfg(feature = "opus")]
        well_known::CODEC_ID_OPUS => Box::new(opus::Opus::new(parameters)?),
        _ => Box::new(Symphonic::new(parameters)?),
    };
    descant_core::Error::check_range("the sample rate", codec.sample_rate(), SAMPLE_RATES)?;
    Ok(codec)
}

/// Zero if the container does not say.
fn channel_count(parameters: &AudioCodecParameters) -> usize {
    parameters.channels.as_ref().map_or(0, |channels| channels.count())
}

/// Converts interleaved samples. Mono and stereo have loops of fixed stride, which the compiler vectorises.
pub(super) fn split<T: Copy>(samples: &[T], count: usize, channels: &mut Vec<Vec<f32>>, convert: impl Fn(T) -> f32) {
    channels.resize_with(count, Vec::new);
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

//! Chooses the track to decode.

use symphonia::core::formats::TrackType;

use super::AudioError;
use super::codec::{self, Codec};
use super::container::Container;
use super::error::unsupported;
use super::timeline::Timeline;
use crate::Result;

/// The sound track that a player would play.
pub(super) struct SoundTrack {
    pub id: u32,
    pub codec: Box<dyn Codec>,
    pub timeline: Timeline,
    /// The length that the container states for this track, or else for its longest.
    pub seconds: Option<f64>,
}

impl SoundTrack {
    pub fn new(container: &Container) -> Result<Self> {
        let packets = &container.packets;
        let mut tracks = packets.tracks().iter().filter(|track| track.track_type() == Some(TrackType::Audio));
        let track = tracks.clone().find(|track| !container.secondary_tracks.contains(&track.id)).or(tracks.next());
        let Some(track) = track else {
            // Symphonia gives no type to a track whose codec it does not know.
            let has = |kind| packets.tracks().iter().any(|track| track.track_type() == kind);
            return Err(if has(None) {
                unsupported(format!("the codec in this {} file", container.format.name()))
            } else if has(Some(TrackType::Video)) {
                AudioError::NoSoundTrack.into()
            } else {
                AudioError::NotAudio.into()
            });
        };
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio());
        let mut parameters = parameters.ok_or(AudioError::NotAudio)?.clone();
        if let Some(codec) = container.mp4_index.as_ref().and_then(|index| index.big_endian_codec(track.id)) {
            parameters.codec = codec;
        }
        let codec = codec::open(&parameters)?;
        let media = packets.media_info();
        let duration = track.time_base.zip(track.duration).or(media.time_base.zip(media.duration));
        let seconds = duration.and_then(|(base, ticks)| base.calc_duration(ticks)).map(|time| time.as_secs_f64());
        // A fragmented MP4 states a length of zero.
        let seconds = seconds.filter(|&seconds| seconds > 0.0 && container.has_true_length);
        Ok(Self { id: track.id, timeline: Timeline::new(container, track, &*codec), codec, seconds })
    }
}

//! The streaming decoder.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::TrackType;
use symphonia::core::io::{MediaSource, ReadOnlySource};

use super::AudioError;
use super::Downmix;
use super::codec::{self, Codec};
use super::container::Container;
use super::error::{damaged, from_symphonia, unsupported};
use super::signature::Format;
use super::timeline::Timeline;
use crate::{Result, Source};

/// Samples to a piece: enough to make a call cheap, and few enough to stay in cache.
const PIECE: usize = 1 << 14;

/// An audio file as a mono [`Source`], decoded a piece at a time.
///
/// A packet that cannot be decoded becomes silence of the same length, and a file that is cut short ends there.
/// Reading fails if more than a quarter of the packets are bad.
pub struct Decoder {
    container: Container,
    track: SoundTrack,
    /// The latest packet.
    channels: Vec<Vec<f32>>,
    downmix: Downmix,
    /// Silence, and then samples, that are decoded but not yet read.
    held_silence: usize,
    held_samples: Vec<f32>,
    good_packets: u64,
    bad_packets: u64,
    ended: bool,
}

impl Decoder {
    /// Opens a file and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Box::new(File::open(path)?))
    }

    /// Reads the header from a stream that cannot seek, such as standard input.
    pub fn from_reader(reader: impl Read + Send + Sync + 'static) -> Result<Self> {
        Self::new(Box::new(ReadOnlySource::new(reader)))
    }

    fn new(input: Box<dyn MediaSource>) -> Result<Self> {
        guarded(|| {
            let container = Container::open(input)?;
            let track = SoundTrack::new(&container)?;
            Ok(Self {
                downmix: Downmix::new(track.codec.sample_rate()),
                track,
                container,
                channels: Vec::new(),
                held_silence: 0,
                held_samples: Vec::new(),
                good_packets: 0,
                bad_packets: 0,
                ended: false,
            })
        })
    }

    /// Appends some of what is held back, or else decodes a packet.
    fn advance(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        if self.held_silence > 0 {
            let count = self.held_silence.min(PIECE);
            samples.resize(samples.len() + count, 0.0);
            self.held_silence -= count;
        } else if !self.held_samples.is_empty() {
            samples.append(&mut self.held_samples);
        } else {
            self.decode_packet(samples)?;
        }
        Ok(())
    }

    fn decode_packet(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        let mut packet = match self.container.packets.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track.id => packet,
            Ok(Some(other)) => {
                self.track.timeline.pass_over(&other, self.container.packets.tracks());
                return Ok(());
            }
            Ok(None) => return self.end(),
            Err(SymphoniaError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => return self.end(),
            Err(SymphoniaError::ResetRequired) => return self.start_chained_stream(),
            Err(error) => return Err(from_symphonia(error)),
        };
        let SoundTrack { codec, timeline, .. } = &mut self.track;
        timeline.prepare(&mut packet);
        if codec.decode(&packet, &mut self.channels).is_none() {
            timeline.lose();
            self.bad_packets += 1;
            return Ok(());
        }
        self.good_packets += 1;
        let placement = timeline.place(&packet, self.channels.first().map_or(0, Vec::len))?;
        self.held_silence = placement.silence_before;
        let destination = if self.held_silence > 0 { &mut self.held_samples } else { samples };
        self.downmix.append(&self.channels, placement.frames, destination);
        Ok(())
    }

    /// An Ogg file may hold several recordings, one after another.
    fn start_chained_stream(&mut self) -> Result<()> {
        let next = SoundTrack::new(&self.container)?;
        if next.codec.sample_rate() != self.sample_rate() {
            return Err(unsupported("a change of sample rate within a file"));
        }
        self.track = next;
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.ended = true;
        let packets = self.good_packets + self.bad_packets;
        if 4 * self.bad_packets > packets {
            return Err(damaged(format!("{} of its {packets} packets cannot be decoded", self.bad_packets)));
        }
        // Streaming writers of WAV state a length before they know it.
        if packets == 0 && self.container.format != Format::Wav && self.track.seconds.is_some_and(|length| length > 0.0)
        {
            return Err(damaged("it holds none of the sound that its header announces"));
        }
        Ok(())
    }
}

impl Source for Decoder {
    fn sample_rate(&self) -> u32 {
        self.track.codec.sample_rate()
    }

    fn seconds_hint(&self) -> Option<f64> {
        // A fragmented MP4 states a length of zero.
        self.track.seconds.filter(|&seconds| seconds > 0.0).or(self.container.seconds_by_size)
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let start = samples.len();
        guarded(|| {
            while !self.ended && samples.len() - start < PIECE {
                self.advance(samples)?;
            }
            Ok(samples.len() > start)
        })
    }
}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Decoder");
        fields.field("format", &self.container.format).field("sample_rate", &self.sample_rate()).finish_non_exhaustive()
    }
}

/// The track being decoded.
struct SoundTrack {
    id: u32,
    codec: Box<dyn Codec>,
    timeline: Timeline,
    seconds: Option<f64>,
}

impl SoundTrack {
    fn new(container: &Container) -> Result<Self> {
        let packets = &container.packets;
        let mut tracks = packets.tracks().iter().filter(|track| track.track_type() == Some(TrackType::Audio));
        let track = tracks.clone().find(|track| !container.secondary_tracks.contains(&track.id)).or(tracks.next());
        let track = track.ok_or(AudioError::NotAudio)?;
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio());
        let mut parameters = parameters.ok_or(AudioError::NotAudio)?.clone();
        if let Some(codec) = container.mp4_index.as_ref().and_then(|index| index.big_endian_codec(track.id)) {
            parameters.codec = codec;
        }
        let codec = codec::open(&parameters)?;
        let media = packets.media_info();
        let duration = track.time_base.zip(track.duration).or(media.time_base.zip(media.duration));
        let seconds = duration.and_then(|(base, ticks)| base.calc_duration(ticks)).map(|time| time.as_secs_f64());
        Ok(Self { id: track.id, timeline: Timeline::new(container, track, &*codec), codec, seconds })
    }
}

/// Symphonia panics on a few malformed headers, and one bad file must not end a batch.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged("it holds values that no decoder expects")))
}

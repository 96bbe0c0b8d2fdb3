//! Decodes the packets of a container, and of those joined to it, into mono samples.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use symphonia::core::errors::Error as SymphoniaError;

use super::container::Container;
use super::error::{damaged, unsupported};
use super::signature::Format;
use super::track::SoundTrack;
use super::{AudioWarning, Downmix};
use crate::Result;

/// Samples to a piece: enough to make a call cheap, and few enough to stay in cache.
const PIECE: usize = 1 << 14;
/// So many bad packets in a row suggest a change of layout or codec in mid-stream, rather than damage.
const LONG_BAD_RUN: u64 = 16;

/// The built-in decoders at work on one input. It is read in parts, each with a sample rate of its own.
pub(super) struct BuiltIn {
    container: Container,
    track: SoundTrack,
    /// Why the current part has no more packets, once that is so.
    part_end: Option<PartEnd>,
    /// The latest packet.
    channels: Vec<Vec<f32>>,
    downmix: Downmix,
    /// Silence, and then samples, that are decoded but not yet read.
    held_silence: usize,
    held_samples: Vec<f32>,
    good_packets: u64,
    bad_packets: u64,
    bad_packets_in_a_row: u64,
    /// The length that has been read, and where the current part began.
    seconds: f64,
    part_start_seconds: f64,
    /// The furthest time to which the header of any part has promised sound.
    stated_seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PartEnd {
    /// The container ended as it should.
    Complete,
    /// The bytes ran out. That is also how some containers of unstated size end.
    OutOfBytes,
    /// An Ogg file goes on with another recording.
    Chained,
}

impl BuiltIn {
    pub fn new(open: impl FnOnce() -> Result<Container>) -> Result<Self> {
        guarded(|| {
            let container = open()?;
            let track = SoundTrack::new(&container)?;
            let mut built_in = Self {
                downmix: Downmix::looking_ahead(track.codec.sample_rate()),
                track,
                container,
                part_end: None,
                channels: Vec::new(),
                held_silence: 0,
                held_samples: Vec::new(),
                good_packets: 0,
                bad_packets: 0,
                bad_packets_in_a_row: 0,
                seconds: 0.0,
                part_start_seconds: 0.0,
                stated_seconds: 0.0,
            };
            // Symphonia opens some files, such as a partly copied MP4, only to fail at their first packet.
            let mut first_samples = Vec::new();
            built_in.advance(&mut first_samples)?;
            built_in.held_samples.append(&mut first_samples);
            Ok(built_in)
        })
    }

    /// The rate of the latest piece, or before any that of the first.
    pub fn sample_rate(&self) -> u32 {
        self.track.codec.sample_rate()
    }

    pub fn seconds_hint(&self) -> Option<f64> {
        self.track.seconds.or(self.container.seconds_by_size)
    }

    /// The length that has been read.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// Whether the latest piece ended because packets keep failing. Reading on leaves silence for them.
    pub fn is_stuck(&self) -> bool {
        self.bad_packets_in_a_row == LONG_BAD_RUN
    }

    /// Appends the next piece, which may be empty. Returns `false`, having appended nothing, at the end.
    pub fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        guarded(|| {
            if let Some(end) = self.part_end {
                return self.start_next_part(end);
            }
            let start = samples.len();
            self.advance(samples)?;
            while self.part_end.is_none() && !self.is_stuck() && samples.len() - start < PIECE {
                self.advance(samples)?;
            }
            self.seconds += (samples.len() - start) as f64 / f64::from(self.sample_rate());
            Ok(true)
        })
    }

    /// Judges the input once it has been read to its end.
    pub fn verdict(&self) -> Result<Vec<AudioWarning>> {
        let packets = self.good_packets + self.bad_packets;
        let loss = format!("{} of its {packets} packets cannot be decoded", self.bad_packets);
        if 4 * self.bad_packets > packets {
            return Err(damaged(loss));
        }
        // Streaming writers of WAV state a length before they know it.
        if packets == 0 && self.container.format != Format::Wav && self.track.seconds.is_some() {
            return Err(damaged("it holds none of the sound that its header announces"));
        }
        let cut_short = AudioWarning::cut_short(self.seconds, self.stated_seconds);
        // The cut may have gone through the last packet.
        let cut_packets = u64::from(cut_short.is_some() && self.bad_packets_in_a_row > 0);
        Ok(cut_short
            .into_iter()
            .chain((self.bad_packets > cut_packets).then_some(AudioWarning::Damaged(loss)))
            .collect())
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
            self.part_end = self.decode_packet(samples)?;
            if self.part_end.is_some() {
                self.downmix.flush(samples);
            }
        }
        Ok(())
    }

    fn decode_packet(&mut self, samples: &mut Vec<f32>) -> Result<Option<PartEnd>> {
        let packet = match self.container.packets.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track.id => packet,
            Ok(Some(other)) => {
                self.track.timeline.pass_over(&other, self.container.packets.tracks());
                return Ok(None);
            }
            Ok(None) => return Ok(Some(PartEnd::Complete)),
            Err(SymphoniaError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                return Ok(Some(PartEnd::OutOfBytes));
            }
            Err(SymphoniaError::ResetRequired) => return Ok(Some(PartEnd::Chained)),
            Err(error) => return Err(self.container.refusal(error)),
        };
        let SoundTrack { codec, timeline, .. } = &mut self.track;
        timeline.prepare(&packet);
        if codec.decode(&packet, &mut self.channels).is_none() {
            timeline.lose();
            self.bad_packets += 1;
            self.bad_packets_in_a_row += 1;
            return Ok(None);
        }
        self.good_packets += 1;
        self.bad_packets_in_a_row = 0;
        let placement = timeline.place(&packet, self.channels.first().map_or(0, Vec::len))?;
        self.held_silence = placement.silence_before;
        if self.held_silence > 0 {
            self.downmix.flush(samples);
        }
        let destination = if self.held_silence > 0 { &mut self.held_samples } else { samples };
        self.downmix.append(&self.channels, placement.frames, destination);
        Ok(None)
    }

    /// Returns whether there is another part.
    fn start_next_part(&mut self, end: PartEnd) -> Result<bool> {
        let stated_seconds = match self.container.format {
            Format::Wav => self.container.stated_seconds,
            Format::Aiff | Format::Flac | Format::Mp3 => self.track.seconds,
            Format::Mp4 if end == PartEnd::OutOfBytes => self.track.seconds,
            // Matroska states the last timestamp of any track, and a video may rightly outlast its sound.
            Format::Matroska if end == PartEnd::OutOfBytes => {
                self.track.seconds.map(|last| self.seconds + last - self.track.timeline.reached_seconds())
            }
            _ => None,
        };
        self.stated_seconds = self.stated_seconds.max(self.part_start_seconds + stated_seconds.unwrap_or(0.0));
        if end != PartEnd::Chained {
            let Some(following) = self.container.open_following()? else { return Ok(false) };
            self.container = following;
        }
        self.track = SoundTrack::new(&self.container)?;
        self.downmix = Downmix::looking_ahead(self.sample_rate());
        self.part_start_seconds = self.seconds;
        self.part_end = None;
        Ok(true)
    }
}

/// Symphonia panics on a few unusual headers, and one such file must not end a batch.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(unsupported("the unusual values in this file")))
}

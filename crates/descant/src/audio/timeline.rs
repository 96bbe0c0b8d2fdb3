//! Places decoded packets at their true times: cuts what an encoder added, and leaves silence for what was lost.

use std::ops::Range;

use symphonia::core::formats::Track;
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use super::codec::Codec;
use super::container::Container;
use super::error::damaged;
use super::signature::Format;
use crate::Result;

/// More missing time than this, in all, means that the timestamps are wrong.
const MAX_SILENCE_SECONDS: f64 = 600.0;

/// Positions are in samples from time 0 of the recording.
pub(super) struct Timeline {
    format: Format,
    sample_rate: f64,
    samples_per_tick: f64,
    /// Where timestamp 0 lies, if the file says.
    origin: Option<f64>,
    delay: f64,
    /// The earliest timestamp of other tracks before this one began.
    others_start: f64,
    /// The timestamp, in seconds, up to which the packets of any track have reached.
    reached_seconds: f64,
    /// Whether the first packet may be stretched to wait for a video's reordered frames, and is the only one so far.
    may_be_stretched: bool,
    /// Where the recording ends, if an edit list says.
    end: Option<f64>,
    /// Where the previous packet ended.
    cursor: Option<f64>,
    lost_packet: bool,
    silence_so_far: f64,
}

/// What to make of a decoded packet.
pub(super) struct Placement {
    pub silence_before: usize,
    pub frames: Range<usize>,
}

impl Timeline {
    pub fn new(container: &Container, track: &Track, codec: &dyn Codec) -> Self {
        let sample_rate = f64::from(codec.sample_rate());
        let edit = container.mp4_index.as_ref().and_then(|index| index.edit(track.id));
        let edited_origin = edit.map(|edit| (edit.lead_seconds - edit.cut_seconds) * sample_rate);
        Self {
            format: container.format,
            sample_rate,
            samples_per_tick: track.time_base.map_or(1.0, |base| sample_rate * seconds_per_tick(base)),
            origin: edited_origin.or(container.has_true_timestamps.then_some(0.0)),
            delay: codec.delay().into(),
            end: edit.and_then(|edit| Some(((edit.lead_seconds + edit.seconds?) * sample_rate).round())),
            others_start: f64::INFINITY,
            reached_seconds: 0.0,
            may_be_stretched: container.format == Format::Mp4 && edit.is_none(),
            cursor: None,
            lost_packet: false,
            silence_so_far: 0.0,
        }
    }

    /// Takes in a packet of another of the `tracks`.
    pub fn pass_over(&mut self, packet: &Packet, tracks: &[Track]) {
        let track = tracks.iter().find(|track| track.id == packet.track_id);
        if let Some(tick_seconds) = track.and_then(|track| track.time_base).map(seconds_per_tick) {
            self.others_start = self.others_start.min(packet.pts.get() as f64 * tick_seconds * self.sample_rate);
            self.reach(packet, tick_seconds);
        }
    }

    pub fn reached_seconds(&self) -> f64 {
        self.reached_seconds
    }

    fn reach(&mut self, packet: &Packet, tick_seconds: f64) {
        let end = packet.pts.get() as f64 + packet.dur.get() as f64;
        self.reached_seconds = self.reached_seconds.max(end * tick_seconds);
    }

    /// Takes in a packet before it is decoded.
    pub fn prepare(&mut self, packet: &Packet) {
        self.reach(packet, self.samples_per_tick / self.sample_rate);
        let first = packet.pts.get() as f64 * self.samples_per_tick;
        self.origin.get_or_insert(match self.format {
            // Matroska rounds the delay to its ticks.
            Format::Matroska if first < 0.0 && (first + self.delay).abs() < self.samples_per_tick => {
                -first - self.delay
            }
            // A negative timestamp is the file's own account of the delay.
            _ if first < 0.0 => 0.0,
            // A piece cut from a longer stream keeps its timestamps.
            Format::Ogg | Format::Flac => -first - self.delay,
            Format::Mp4 | Format::Matroska => -first.min(self.others_start.max(0.0)) - self.delay,
            _ => -self.delay,
        });
    }

    /// Notes that the prepared packet could not be decoded.
    pub fn lose(&mut self) {
        self.lost_packet = true;
    }

    /// Places the prepared packet, which gave `frames` samples in each channel.
    pub fn place(&mut self, packet: &Packet, frames: usize) -> Result<Placement> {
        if frames == 0 {
            return Ok(Placement { silence_before: 0, frames: 0..0 });
        }
        let ticks = packet.pts.get() as f64 + packet.trim_start.get() as f64;
        let mut stamped = (self.origin.unwrap_or(0.0) + ticks * self.samples_per_tick).round();
        let cursor = self.cursor.unwrap_or(stamped.min(0.0));
        if self.cursor.is_some() && std::mem::take(&mut self.may_be_stretched) && !self.lost_packet && stamped > cursor
        {
            (self.origin, stamped) = (self.origin.map(|origin| origin + cursor - stamped), cursor);
        }
        let jitter = if std::mem::take(&mut self.lost_packet) { 0.0 } else { self.jitter() };
        let start = if stamped > cursor + jitter { stamped } else { cursor };
        if self.format == Format::Ogg && jitter > 0.0 && start > cursor {
            // Symphonia stamps the page after a lost one as if nothing were lost, so its times are already wrong.
            return Err(damaged(format!("an Ogg page is missing shortly before {:.1} s", start / self.sample_rate)));
        }
        self.cursor = Some(start + frames as f64);
        // Matroska need not give the duration of a packet.
        self.reached_seconds =
            self.reached_seconds.max((ticks * self.samples_per_tick + frames as f64) / self.sample_rate);

        let within = |position: f64| position.min(self.end.unwrap_or(f64::INFINITY)).max(0.0);
        let silence = within(start) - within(cursor);
        let index = |position: f64| ((within(position) - start) as usize).min(frames);
        let frames = index(start)..index(start + frames as f64);
        self.silence_so_far += silence;
        if self.silence_so_far > MAX_SILENCE_SECONDS * self.sample_rate {
            return Err(damaged(format!("its timestamps skip more than {MAX_SILENCE_SECONDS} s")));
        }
        Ok(Placement { silence_before: silence as usize, frames })
    }

    /// How far a timestamp may run ahead although nothing is missing.
    fn jitter(&self) -> f64 {
        match self.format {
            Format::Ogg => 0.1 * self.sample_rate,
            // The first timestamp of an MP4 track is exact; Matroska's are rounded to milliseconds.
            Format::Mp4 if self.cursor.is_none() => 0.0,
            Format::Mp4 | Format::Matroska => 0.03 * self.sample_rate,
            _ => 0.0,
        }
    }
}

fn seconds_per_tick(base: TimeBase) -> f64 {
    f64::from(base.numer.get()) / f64::from(base.denom.get())
}

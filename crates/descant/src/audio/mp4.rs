//! Reads what Symphonia ignores in the index of an MP4 file: where the recording starts, and the byte order of PCM.

use std::io::{Read, Seek, SeekFrom};

use symphonia::core::codecs::audio::AudioCodecId;
use symphonia::core::codecs::audio::well_known::*;

use super::error::{damaged, from_io};
use crate::Result;

/// The index of a day of video is smaller.
const MAX_INDEX_BYTES: u64 = 128 << 20;

/// How one track is placed in time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edit {
    /// The silence before the track.
    pub lead_seconds: f64,
    /// How much of the track's start is cut, such as an encoder's delay.
    pub cut_seconds: f64,
    /// How long the track then plays.
    pub seconds: Option<f64>,
}

/// The `moov` box, which describes every track.
pub(super) struct Index(Vec<u8>);

impl Index {
    /// Searches the boxes that follow the position of `input`.
    pub fn read(input: &mut (impl Read + Seek)) -> Result<Self> {
        loop {
            let (start, mut header) = (input.stream_position()?, Vec::new());
            input.by_ref().take(16).read_to_end(&mut header)?;
            let missing = || damaged("its MP4 index is missing, as when a recording or copy is cut short");
            let (id, header_bytes, size) = box_header(&header).ok_or_else(missing)?;
            if &id == b"moov" {
                if size > MAX_INDEX_BYTES {
                    return Err(damaged(format!("its MP4 index claims {size} bytes")));
                }
                let mut body = vec![0; size as usize - header_bytes];
                input.seek(SeekFrom::Start(start + header_bytes as u64))?;
                input.read_exact(&mut body).map_err(from_io)?;
                return Ok(Self(body));
            }
            input.seek(SeekFrom::Start(start.saturating_add(size))).map_err(|_| missing())?;
        }
    }

    /// The tracks that are not enabled, which is how a second language is marked.
    pub fn secondary_tracks(&self) -> Vec<u32> {
        let is_disabled =
            |track: &&[u8]| children(track, b"tkhd").any(|body| body.get(3).is_some_and(|flags| flags & 1 == 0));
        let disabled = children(&self.0, b"trak").filter(is_disabled);
        disabled.filter_map(|track| Some(after_dates(track, b"tkhd")? as u32)).collect()
    }

    /// The placing of a track, counted from the start of the earliest one.
    pub fn edit(&self, track_id: u32) -> Option<Edit> {
        let leads = children(&self.0, b"trak").map(|track| self.placing(track).map_or(0.0, |edit| edit.lead_seconds));
        let (edit, earliest) = (self.placing(self.track(track_id)?)?, leads.fold(f64::INFINITY, f64::min));
        Some(Edit { lead_seconds: edit.lead_seconds - earliest, ..edit })
    }

    /// From the track's edit list, or else from iTunes' tag.
    fn placing(&self, track: &[u8]) -> Option<Edit> {
        let media_scale = after_dates(children(track, b"mdia").next()?, b"mdhd").filter(|&scale| scale > 0)? as f64;
        let listed = self.listed_edit(track, media_scale);
        listed.filter(|edit| edit.cut_seconds > 0.0).or_else(|| self.itunes_edit(media_scale)).or(listed)
    }

    /// The big-endian codec of a track, if it has one of QuickTime's that Symphonia always takes as little-endian.
    pub fn big_endian_codec(&self, track_id: u32) -> Option<AudioCodecId> {
        let path = [b"mdia", b"minf", b"stbl", b"stsd"];
        let descriptions =
            path.into_iter().try_fold(self.track(track_id)?, |parent, id| children(parent, id).next())?;
        let codec = match descriptions.get(12..16)? {
            b"in24" => CODEC_ID_PCM_S24BE,
            b"in32" => CODEC_ID_PCM_S32BE,
            b"fl32" => CODEC_ID_PCM_F32BE,
            b"fl64" => CODEC_ID_PCM_F64BE,
            _ => return None,
        };
        let is_little_endian = descriptions.windows(6).any(|bytes| bytes == b"enda\0\x01");
        (!is_little_endian).then_some(codec)
    }

    fn track(&self, id: u32) -> Option<&[u8]> {
        children(&self.0, b"trak").find(|track| after_dates(track, b"tkhd") == Some(id.into()))
    }

    fn listed_edit(&self, track: &[u8], media_scale: f64) -> Option<Edit> {
        let movie_scale = after_dates(&self.0, b"mvhd").filter(|&scale| scale > 0)? as f64;
        let list = children(children(track, b"edts").next()?, b"elst").next()?;
        let width = if *list.first()? == 1 { 8 } else { 4 };
        let (mut lead_seconds, mut entries) = (0.0, list.get(8..)?.chunks_exact(2 * width + 4));
        loop {
            let entry = entries.next()?;
            let (seconds, media_time) = (big_endian(&entry[..width]) as f64 / movie_scale, &entry[width..2 * width]);
            if media_time[0] < 0x80 {
                // Later edits would splice the track. It is read whole instead.
                let seconds = (seconds > 0.0 && entries.len() == 0).then_some(seconds);
                return Some(Edit { lead_seconds, cut_seconds: big_endian(media_time) as f64 / media_scale, seconds });
            }
            // A negative time marks an empty edit.
            lead_seconds += seconds;
        }
    }

    /// The tag is hexadecimal text: zero, the delay, the padding and the true length, in samples.
    fn itunes_edit(&self, media_scale: f64) -> Option<Edit> {
        let meta = children(children(&self.0, b"udta").next()?, b"meta").next()?;
        let tag = children(children(meta.get(4..)?, b"ilst").next()?, b"----")
            .find(|tag| children(tag, b"name").any(|name| name.ends_with(b"iTunSMPB")))?;
        let text = str::from_utf8(children(tag, b"data").next()?.get(8..)?).ok()?;
        let field =
            |index| Some(u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok()? as f64 / media_scale);
        Some(Edit { lead_seconds: 0.0, cut_seconds: field(1)?, seconds: field(3).filter(|&seconds| seconds > 0.0) })
    }
}

/// The type of a box, the size of its header, and its whole size.
fn box_header(bytes: &[u8]) -> Option<([u8; 4], usize, u64)> {
    let (header_bytes, size) = match big_endian(bytes.get(..4)?) {
        1 => (16, big_endian(bytes.get(8..16)?)),
        size => (8, size),
    };
    (size >= header_bytes as u64).then_some((*bytes[4..].first_chunk()?, header_bytes, size))
}

/// The bodies of the boxes of one type in `parent`.
fn children<'a>(mut parent: &'a [u8], wanted: &'a [u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let boxes = std::iter::from_fn(move || {
        let (id, header_bytes, size) = box_header(parent)?;
        let (whole, rest) = parent.split_at_checked(size.try_into().ok()?)?;
        parent = rest;
        Some((id, &whole[header_bytes..]))
    });
    boxes.filter(move |(id, _)| id == wanted).map(|(_, body)| body)
}

/// The field after the two dates of a header box: the number in `tkhd`, or the ticks a second in `mvhd` and `mdhd`.
fn after_dates(parent: &[u8], id: &[u8; 4]) -> Option<u64> {
    let body = children(parent, id).next()?;
    let offset = if *body.first()? == 1 { 20 } else { 12 };
    body.get(offset..offset + 4).map(big_endian)
}

pub(super) fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

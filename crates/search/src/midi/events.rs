//! The events of a standard MIDI file that bear on its melody.
//!
//! midly drops the rest of a track, and reports nothing, at three things that real files hold and players accept: running
//! status across a meta event, a data byte over 127, and a system message.

use super::is_midi;
use crate::error::{Result, SearchError};

/// The name and length of the first chunk, then the format, the number of tracks and the time division.
const HEADER_BYTES: usize = 14;
const TRACK_NAME: &[u8] = b"MTrk";

#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    Name(&'a [u8]),
    /// A lyric, or plain text, which is how karaoke files keep their syllables.
    Words,
    Tempo {
        beat_micros: u32,
    },
    Program {
        channel: u8,
        program: u8,
    },
    Key {
        channel: u8,
        key: u8,
        is_down: bool,
    },
    End,
    Other,
}

/// Each event with its tick.
pub(super) type Track<'a> = Vec<(u64, Event<'a>)>;

#[derive(Clone, Copy)]
pub(super) enum Timing {
    TicksPerBeat(f64),
    TicksPerSecond(f64),
}

fn unreadable(cause: &str) -> SearchError {
    SearchError::Midi(cause.into())
}

/// The tracks, all of which start at tick 0.
pub(super) fn read(bytes: &[u8]) -> Result<(Timing, Vec<Track<'_>>)> {
    let start = bytes.windows(4).position(|word| word == b"MThd").filter(|_| is_midi(bytes));
    let file = &bytes[start.ok_or_else(|| unreadable("it has no MIDI header"))?..];
    let Some((&[.., format, count_high, count_low, high, low], rest)) = file.split_first_chunk::<HEADER_BYTES>() else {
        return Err(unreadable("it is cut short"));
    };
    let (tracks, has_other_bytes) = read_tracks(rest)?;
    // Some programs miscount their tracks, so only bytes that are no track show that one was lost.
    let count = usize::from(u16::from_be_bytes([count_high, count_low]));
    if has_other_bytes && tracks.len() < count {
        return Err(unreadable(&format!("only {} of its {count} tracks can be found", tracks.len())));
    }
    let timing = match high as i8 {
        0.. => Timing::TicksPerBeat(u16::from_be_bytes([high, low]).into()),
        -29 => Timing::TicksPerSecond(30.0 / 1.001 * f64::from(low)),
        frames @ (-24 | -25 | -30) => Timing::TicksPerSecond(-f64::from(frames) * f64::from(low)),
        _ => return Err(unreadable("its frame rate is invalid")),
    };
    if let Timing::TicksPerBeat(0.0) | Timing::TicksPerSecond(0.0) = timing {
        return Err(unreadable("its time division is 0"));
    }
    Ok((timing, if format == 2 { vec![in_sequence(tracks)] } else { tracks }))
}

fn in_sequence(tracks: Vec<Track<'_>>) -> Track<'_> {
    tracks.into_iter().fold(Vec::new(), |mut joined, track| {
        let start = joined.last().map_or(0, |&(tick, _)| tick);
        joined.extend(track.into_iter().map(|(tick, event)| (start + tick, event)));
        joined
    })
}

/// Every track, and whether any bytes lay outside them. Real files have wrong lengths and padding between chunks.
fn read_tracks(mut rest: &[u8]) -> Result<(Vec<Track<'_>>, bool)> {
    let (mut tracks, mut has_other_bytes) = (Vec::new(), false);
    while !rest.is_empty() {
        let stated = split_chunk(rest).filter(|(_, next)| next.is_empty() || split_chunk(next).is_some());
        let Some(body) = rest.strip_prefix(TRACK_NAME).and_then(|after| after.get(4..)) else {
            has_other_bytes = true;
            rest = stated.map_or_else(|| &rest[1 + next_track(&rest[1..])..], |(_, next)| next);
            continue;
        };
        // A length is believed if it leads to another chunk, or to the end of the file.
        let len = stated.map_or_else(|| next_track(body), |(stated, _)| stated.len());
        let mut unread = &body[..len];
        let track = read_track(&mut unread);
        let has_end = track.as_ref().is_ok_and(|track| matches!(track.last(), Some((_, Event::End))));
        if stated.is_none() && len == body.len() && !has_end {
            // Only its length can tell this last track from the padding after it.
            let (mut stated, _) = split_chunk(rest).ok_or_else(|| unreadable("it is cut short"))?;
            tracks.push(read_track(&mut stated)?);
            return Ok((tracks, true));
        }
        tracks.push(track?);
        rest = &body[len - unread.len()..];
    }
    Ok((tracks, has_other_bytes))
}

/// The body of the chunk that `bytes` start with, by its stated length, and what follows it.
fn split_chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&[a, b, c, d, len @ ..], after) = bytes.split_first_chunk::<8>()?;
    let has_name = [a, b, c, d].iter().all(u8::is_ascii_alphanumeric);
    after.split_at_checked(u32::from_be_bytes(len) as usize).filter(|_| has_name)
}

/// The offset of the next track's name, or else of the end.
fn next_track(bytes: &[u8]) -> usize {
    bytes.windows(TRACK_NAME.len()).position(|word| word == TRACK_NAME).unwrap_or(bytes.len())
}

/// Takes events from `bytes`, up to and including the one that ends a track.
fn read_track<'a>(bytes: &mut &'a [u8]) -> Result<Track<'a>> {
    let (mut track, mut tick, mut running_status) = (Vec::new(), 0, None);
    while let Some(delta) = number(bytes)
        && let Some(&first) = bytes.first()
    {
        tick += delta as u64;
        let status = if first < 0x80 { running_status } else { bytes.split_off_first().copied() };
        let status = status.ok_or_else(|| unreadable("an event has no status"))?;
        running_status = Some(status).filter(|&status| status < 0xf0).or(running_status);
        if status == 0xff && bytes.first() == Some(&0x2f) {
            *bytes = bytes.get(2..).unwrap_or_default();
            track.push((tick, Event::End));
            break;
        }
        let event = event(status, bytes).ok_or_else(|| unreadable("an event runs past the end of its track"))?;
        track.push((tick, event));
    }
    Ok(track)
}

fn event<'a>(status: u8, bytes: &mut &'a [u8]) -> Option<Event<'a>> {
    let kind = if status == 0xff { *bytes.split_off_first()? } else { 0 };
    let len = match status {
        0xf0 | 0xf7 | 0xff => number(bytes)?,
        0xc0..=0xdf | 0xf1 | 0xf3 => 1,
        ..=0xef | 0xf2 => 2,
        _ => 0,
    };
    let channel = status & 0x0f;
    Some(match (status, kind, bytes.split_off(..len)?) {
        (0xff, 0x03, name) => Event::Name(name),
        (0xff, 0x01 | 0x05, _) => Event::Words,
        (0xff, 0x51, &[a, b, c]) => Event::Tempo { beat_micros: u32::from_be_bytes([0, a, b, c]) },
        (0xc0..=0xcf, _, &[program]) => Event::Program { channel, program: program.min(127) },
        (0x80..=0x9f, _, &[key, force]) => {
            Event::Key { channel, key: key.min(127), is_down: status >= 0x90 && force > 0 }
        }
        _ => Event::Other,
    })
}

/// Seven bits a byte, in up to four bytes.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let len = 1 + bytes.iter().take(3).take_while(|&&byte| byte >= 0x80).count();
    Some(bytes.split_off(..len)?.iter().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
}

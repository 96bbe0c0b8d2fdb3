//! The events of a standard MIDI file that bear on its melody.
//!
//! midly drops the rest of a track, and reports nothing, at three things that real files hold and players accept: running
//! status across a meta event, a data byte over 127, and a system message.

use super::is_midi;
use crate::error::{Result, SearchError};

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
    let mut rest = &bytes[start.ok_or_else(|| unreadable("it has no MIDI header"))?..];
    let (mut header, mut tracks) = (None, Vec::new());
    while let Some((&[a, b, c, d, size @ ..], after)) = rest.split_first_chunk::<8>() {
        let (kind, chunk) = (&[a, b, c, d], after.split_at_checked(u32::from_be_bytes(size) as usize));
        match (kind, chunk) {
            (b"MThd", Some((body, _))) => header = header.or(body.first_chunk::<6>()),
            (b"MTrk", Some((body, _))) => tracks.push(read_track(body)?),
            (b"MThd" | b"MTrk", None) => return Err(unreadable("it is cut short")),
            _ => {}
        }
        rest = chunk.map_or(&[], |(_, next)| next);
    }
    let &[_, format, _, _, high, low] = header.ok_or_else(|| unreadable("it is cut short"))?;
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

fn read_track(mut bytes: &[u8]) -> Result<Track<'_>> {
    let (mut track, mut tick, mut running_status) = (Vec::new(), 0, None);
    while let Some(delta) = number(&mut bytes)
        && let Some(&first) = bytes.first()
    {
        tick += delta as u64;
        let status = if first < 0x80 { running_status } else { bytes.split_off_first().copied() };
        let status = status.ok_or_else(|| unreadable("an event has no status"))?;
        running_status = Some(status).filter(|&status| status < 0xf0).or(running_status);
        let is_end = status == 0xff && bytes.first() == Some(&0x2f);
        match event(status, &mut bytes) {
            _ if is_end => return Ok([track, vec![(tick, Event::Other)]].concat()),
            Some(event) => track.push((tick, event)),
            None => return Err(unreadable("an event runs past the end of its track")),
        }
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

//! Reads the notes of each channel of each track, in seconds.

use std::collections::BTreeMap;

use super::Note;
use super::events::{self, Event, Timing, Track};
use super::line::LEGATO_SECONDS;
use super::role::Role;
use crate::MAX_SONG_SECONDS;
use crate::error::{Result, SearchError};

/// General MIDI's channel 10.
const DRUMS: u8 = 9;
/// A note sounds for at least this long, since some programs write notes of no length.
const MIN_NOTE_SECONDS: f64 = 0.05;

/// What one channel of one track plays.
#[derive(Default)]
pub(super) struct Part {
    /// What the track's name says that it plays.
    pub role: Option<Role>,
    /// The General MIDI instrument, counted from 0.
    pub program: u8,
    /// In order of start, and never empty.
    pub notes: Vec<Note>,
}

#[derive(Default)]
pub(super) struct Score {
    pub parts: Vec<Part>,
    /// When each syllable of the lyrics is sung.
    pub syllables: Vec<f64>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Score> {
    let (timing, tracks) = events::read(bytes)?;
    let clock = Clock::new(timing, &tracks);
    let mut score = Score::default();
    tracks.iter().for_each(|track| read_track(track, &clock, &mut score));
    if score.parts.iter().flat_map(|part| &part.notes).any(|note| note.end > MAX_SONG_SECONDS) {
        return Err(SearchError::LongSong);
    }
    score.syllables.sort_by(f64::total_cmp);
    Ok(score)
}

fn read_track(track: &Track, clock: &Clock, score: &mut Score) {
    let mut parts: BTreeMap<u8, Part> = BTreeMap::new();
    // The number in its part of the note that each channel and key is playing, and whether the key was already down.
    let mut held: BTreeMap<(u8, u8), (usize, bool)> = BTreeMap::new();
    let (mut role, mut now) = (None, 0.0);
    for &(tick, event) in track {
        now = clock.seconds(tick);
        match event {
            Event::Name(text) => role = Role::from_name(&String::from_utf8_lossy(&text[..text.len().min(100)])),
            Event::Words if tick > 0 => score.syllables.push(now),
            Event::Program { channel, program } => parts.entry(channel).or_default().program = program,
            Event::Key { channel, key, is_down } if channel != DRUMS => {
                let (part, slot) = (parts.entry(channel).or_default(), (channel, key));
                if is_down {
                    held.insert(slot, (part.notes.len(), held.contains_key(&slot)));
                    part.notes.push(Note { start: now, end: f64::INFINITY, key });
                } else if let Some((number, is_restruck)) = held.remove(&slot) {
                    let note = &mut part.notes[number];
                    // A repeated note may be struck just before the one before it is released.
                    if is_restruck && now - note.start < LEGATO_SECONDS {
                        held.insert(slot, (number, false));
                    } else {
                        note.end = now;
                    }
                }
            }
            _ => {}
        }
    }
    for mut part in parts.into_values().filter(|part| !part.notes.is_empty()) {
        // A note that is never released ends when the next one starts.
        let mut next_start = now;
        for chord in part.notes.chunk_by_mut(|a, b| a.start == b.start).rev() {
            for note in &mut *chord {
                note.end = if note.end.is_finite() { note.end } else { next_start }.max(note.start + MIN_NOTE_SECONDS);
            }
            next_start = chord[0].start;
        }
        score.parts.push(Part { role, ..part });
    }
}

/// A stretch of one tempo.
#[derive(Clone, Copy)]
struct Pace {
    first_tick: u64,
    first_seconds: f64,
    tick_seconds: f64,
}

impl Pace {
    fn seconds(&self, tick: u64) -> f64 {
        self.first_seconds + (tick - self.first_tick) as f64 * self.tick_seconds
    }
}

/// Turns ticks into seconds.
struct Clock(Vec<Pace>);

impl Clock {
    fn new(timing: Timing, tracks: &[Track]) -> Self {
        let tick_seconds = match timing {
            Timing::TicksPerBeat(ticks) => 0.5 / ticks,
            Timing::TicksPerSecond(ticks) => 1.0 / ticks,
        };
        let mut paces = vec![Pace { first_tick: 0, first_seconds: 0.0, tick_seconds }];
        if let Timing::TicksPerBeat(ticks_per_beat) = timing {
            let mut changes: Vec<(u64, u32)> = (tracks.iter().flatten())
                .filter_map(|&(tick, event)| match event {
                    Event::Tempo { beat_micros } if beat_micros > 0 => Some((tick, beat_micros)),
                    _ => None,
                })
                .collect();
            changes.sort_by_key(|&(tick, _)| tick);
            for (first_tick, beat_micros) in changes {
                let tick_seconds = f64::from(beat_micros) / 1e6 / ticks_per_beat;
                paces.push(Pace {
                    first_tick,
                    first_seconds: paces[paces.len() - 1].seconds(first_tick),
                    tick_seconds,
                });
            }
        }
        Self(paces)
    }

    fn seconds(&self, tick: u64) -> f64 {
        self.0[self.0.partition_point(|pace| pace.first_tick <= tick) - 1].seconds(tick)
    }
}

//! Notes as a Standard MIDI File.

use std::io::{BufWriter, Write};

use descant_core::Error;
use midly::num::u28;
use midly::{Format, Header, MetaMessage, MidiMessage, PitchBend, Smf, Timing, TrackEvent, TrackEventKind};
use serde::Serialize;

use crate::notes::{Note, Transcription, hz_to_midi};
use crate::{Melody, Result};

const TICKS_PER_BEAT: u16 = 960;
/// General MIDI's default, so bends sound right even where the declared range is ignored.
const BEND_RANGE_SEMITONES: u8 = 2;
/// Controllers and values that select registered parameter 0, the bend range, set it, and deselect it.
const DECLARE_BEND_RANGE: [(u8, u8); 6] =
    [(101, 0), (100, 0), (6, BEND_RANGE_SEMITONES), (38, 0), (101, 127), (100, 127)];
const QUIETEST_VELOCITY: f32 = 32.0;
const LOUDEST_VELOCITY: f32 = 112.0;

/// How notes are written as MIDI.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MidiSettings {
    /// The tempo to store. It sets an editor's grid: notes sound at the same times in seconds whatever it is.
    pub bpm: f64,
    /// Whether pitch bends trace the curve within each note, tuning and vibrato included.
    pub pitch_bends: bool,
}

impl Default for MidiSettings {
    fn default() -> Self {
        Self { bpm: 120.0, pitch_bends: false }
    }
}

impl MidiSettings {
    /// Refuses a setting that is out of range, naming it.
    pub fn check(&self) -> Result<()> {
        Ok(Error::check_range("bpm", self.bpm, 10.0..=1000.0)?)
    }
}

/// Writes the notes as one track on the first channel. `melody` supplies the length and any pitch bends.
pub fn write_midi(
    out: impl Write,
    melody: &Melody,
    transcription: &Transcription,
    settings: &MidiSettings,
) -> Result<()> {
    settings.check()?;
    let mut track = Track::new(settings.bpm);
    let end = transcription.notes.iter().fold(melody.duration_seconds, |end, note| end.max(note.offset_seconds));
    Error::check_range("the length of a MIDI file in seconds, at this tempo,", end, 0.0..=track.max_seconds())?;

    if settings.pitch_bends {
        for (controller, value) in DECLARE_BEND_RANGE {
            track.send(0.0, MidiMessage::Controller { controller: controller.into(), value: value.into() });
        }
    }
    let loudest = transcription.notes.iter().fold(0.0, |loudest, note| note.level.max(loudest));
    for note in &transcription.notes {
        let key = note.pitch.into();
        let mut bends = if settings.pitch_bends { bends(melody, note) } else { Vec::new() }.into_iter();
        // The first bend goes ahead of the note, which would otherwise start with the last note's.
        if let Some((_, bend)) = bends.next() {
            track.send(note.onset_seconds, MidiMessage::PitchBend { bend });
        }
        track.send(note.onset_seconds, MidiMessage::NoteOn { key, vel: velocity(note.level, loudest).into() });
        bends.for_each(|(seconds, bend)| track.send(seconds, MidiMessage::PitchBend { bend }));
        track.send(note.offset_seconds, MidiMessage::NoteOff { key, vel: 0.into() });
    }
    if settings.pitch_bends {
        track.send(end, MidiMessage::PitchBend { bend: PitchBend::mid_raw_value() });
    }
    track.add(end, TrackEventKind::Meta(MetaMessage::EndOfTrack));

    let header = Header::new(Format::SingleTrack, Timing::Metrical(TICKS_PER_BEAT.into()));
    let mut out = BufWriter::new(out);
    Smf { header, tracks: vec![track.events] }.write_std(&mut out)?;
    Ok(out.flush()?)
}

/// The times at which the curve's distance from `note` changes, to the nearest cent.
fn bends(melody: &Melody, note: &Note) -> Vec<(f64, PitchBend)> {
    let [first, end] = [note.onset_seconds, note.offset_seconds].map(|at| (at / melody.hop_seconds).round() as usize);
    let voiced = melody.frames.iter().enumerate().take(end).skip(first).filter(|(_, pitch)| pitch.voiced);
    let mut bends: Vec<_> = voiced
        .map(|(frame, pitch)| {
            let cents = (100.0 * (hz_to_midi(pitch.hz) - f32::from(note.pitch))).round();
            (melody.seconds(frame), PitchBend::from_f32(cents / (100.0 * f32::from(BEND_RANGE_SEMITONES))))
        })
        .collect();
    bends.dedup_by_key(|(_, bend)| *bend);
    bends
}

/// Synthesisers make amplitude follow the square of the velocity.
fn velocity(level: f32, loudest: f32) -> u8 {
    let share = if loudest > 0.0 { level / loudest } else { 1.0 };
    (LOUDEST_VELOCITY * share.sqrt()).max(QUIETEST_VELOCITY) as u8
}

/// Events placed by their times in seconds.
struct Track {
    events: Vec<TrackEvent<'static>>,
    ticks_per_second: f64,
    tick: u32,
}

impl Track {
    fn new(bpm: f64) -> Self {
        let beat_microseconds = (60e6 / bpm).round();
        let ticks_per_second = f64::from(TICKS_PER_BEAT) * 1e6 / beat_microseconds;
        let mut track = Self { events: Vec::new(), ticks_per_second, tick: 0 };
        track.add(0.0, TrackEventKind::Meta(MetaMessage::TrackName(b"Melody")));
        track.add(0.0, TrackEventKind::Meta(MetaMessage::Tempo((beat_microseconds as u32).into())));
        track
    }

    /// The length within which any wait between events can be stored.
    fn max_seconds(&self) -> f64 {
        (f64::from(u28::max_value().as_int()) / self.ticks_per_second).floor()
    }

    /// Rounds the time, and not the wait since the last event, so that errors do not add up.
    fn add(&mut self, seconds: f64, kind: TrackEventKind<'static>) {
        let tick = ((seconds * self.ticks_per_second).round() as u32).max(self.tick);
        self.events.push(TrackEvent { delta: (tick - self.tick).into(), kind });
        self.tick = tick;
    }

    fn send(&mut self, seconds: f64, message: MidiMessage) {
        self.add(seconds, TrackEventKind::Midi { channel: 0.into(), message });
    }
}

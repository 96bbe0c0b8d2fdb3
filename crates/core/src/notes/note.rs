//! A note, and the scale on which its pitch is counted.

use serde::Serialize;

/// One written note.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Note {
    /// When it starts.
    pub onset_seconds: f64,
    /// When it ends, which is never after the next one starts.
    pub offset_seconds: f64,
    /// Its MIDI note number, with the recording's tuning allowed for: 60 is middle C.
    pub pitch: u8,
    /// The centre of the pitch as it was performed.
    pub hz: f32,
    /// The mean confidence of its frames, from 0 to 1.
    pub confidence: f32,
    /// The highest level of its frames.
    pub level: f32,
}

/// The MIDI note number of a frequency, with a fraction, at A4 = 440 Hz.
pub fn hz_to_midi(hz: f32) -> f32 {
    69.0 + 12.0 * (hz / 440.0).log2()
}

/// The frequency of a MIDI note number, at A4 = 440 Hz.
pub fn midi_to_hz(pitch: f32) -> f32 {
    440.0 * ((pitch - 69.0) / 12.0).exp2()
}

/// The name of a MIDI note number, spelled with sharps: 60 is `C4` and 61 is `C#4`.
pub fn note_name(pitch: u8) -> String {
    const CLASSES: [&str; 12] = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];
    format!("{}{}", CLASSES[usize::from(pitch % 12)], i32::from(pitch / 12) - 1)
}

//! The result of melody extraction.

/// The melody in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pitch {
    /// The pitch in Hz. In an unvoiced frame it is the best guess, or 0 when there is none.
    pub hz: f32,
    /// Whether the melody sounds in this frame.
    pub voiced: bool,
    /// The probability that a melody sounds within 50 cents of `hz`. The classic method's only ranks frames, from 0 to 1.
    pub confidence: f32,
    /// The strength of the harmonics of `hz`, proportional to their amplitude.
    pub level: f32,
}

impl Pitch {
    /// The pitch in Hz, or 0 when unvoiced.
    pub fn voiced_hz(&self) -> f32 {
        if self.voiced { self.hz } else { 0.0 }
    }

    /// The pitch in Hz, with the best guess negated when unvoiced, as MIREX writes it.
    pub fn signed_hz(&self) -> f32 {
        if self.voiced || self.hz == 0.0 { self.hz } else { -self.hz }
    }
}

/// A pitch curve: one [`Pitch`] every hop, the first at time 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Melody {
    /// The time from one frame to the next.
    pub hop_seconds: f64,
    /// The length of the recording.
    pub duration_seconds: f64,
    /// The frames, in order.
    pub frames: Vec<Pitch>,
}

impl Melody {
    /// The time in the recording on which a frame is centred.
    pub fn seconds(&self, frame: usize) -> f64 {
        frame as f64 * self.hop_seconds
    }
}

//! A curve as alternating rises and falls, which is how vibrato and tremolo are recognised.

/// A rise or fall from one extreme of a curve to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Swing {
    pub(super) start: usize,
    /// The frame of the second extreme, where the next swing starts.
    pub(super) end: usize,
    pub(super) from: f32,
    pub(super) to: f32,
}

impl Swing {
    pub(super) fn frames(&self) -> usize {
        self.end - self.start
    }

    pub(super) fn middle(&self) -> f32 {
        (self.from + self.to) / 2.0
    }

    pub(super) fn amplitude(&self) -> f32 {
        (self.to - self.from).abs() / 2.0
    }

    /// The swing's part of `curve`, scaled so that its lower extreme is -1 and its upper 1.
    pub(super) fn shape(&self, curve: &[f32]) -> impl Iterator<Item = f32> {
        let (middle, scale) = (self.middle(), self.amplitude().recip());
        curve[self.start..self.end].iter().map(move |value| (value - middle) * scale)
    }
}

/// Splits `curve` at its extremes, ignoring any wiggle for which `stands_out(low, high)` is false.
pub(super) fn swings(curve: &[f32], stands_out: impl Fn(f32, f32) -> bool) -> Vec<Swing> {
    let mut swings: Vec<Swing> = Vec::new();
    let (mut lowest, mut highest) = (0, 0);
    let between = |start: usize, end: usize| Swing { start, end, from: curve[start], to: curve[end] };
    for (frame, &value) in curve.iter().enumerate() {
        let Some(swing) = swings.last_mut() else {
            lowest = if value < curve[lowest] { frame } else { lowest };
            highest = if value > curve[highest] { frame } else { highest };
            if stands_out(curve[lowest], curve[highest]) {
                swings.push(between(lowest.min(highest), frame));
            }
            continue;
        };
        let (goes_on, turns) = if swing.to > swing.from {
            (value > swing.to, stands_out(value, swing.to))
        } else {
            (value < swing.to, stands_out(swing.to, value))
        };
        if goes_on {
            (swing.end, swing.to) = (frame, value);
        } else if turns {
            let turn = swing.end;
            swings.push(between(turn, frame));
        }
    }
    swings
}

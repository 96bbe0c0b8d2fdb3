//! Where times and pitches lie in the picture, and the labels that say so.

use super::canvas::{Canvas, text_width};
use super::palette::{INK, MELODY, SHADES};
use crate::notes::{hz_to_midi, midi_to_hz, note_name};
use crate::{DenseSalience, Melody};

pub(super) const PLOT_WIDTH: usize = 1600;
pub(super) const PLOT_HEIGHT: usize = 720;
pub(super) const LEFT: usize = 72;
pub(super) const TOP: usize = 44;
const RIGHT: usize = LEFT + PLOT_WIDTH;
const BOTTOM: usize = TOP + PLOT_HEIGHT;
pub(super) const WIDTH: usize = RIGHT + 80;
pub(super) const HEIGHT: usize = BOTTOM + 60;

const TICK: usize = 6;
/// From the plot to a label beside it.
const LABEL_GAP: usize = 12;
const MIN_LABEL_SPACING: f32 = 20.0;
const MAX_TIME_LABELS: f64 = 16.0;
/// The time shown for an empty recording.
const MIN_SECONDS: f64 = 0.01;

/// The ranges that the plot shows. Pitches are fractional MIDI note numbers.
pub(super) struct Axes {
    seconds: f64,
    lowest_key: u8,
    highest_key: u8,
}

impl Axes {
    /// The pitch range is widened to whole keys, so that even a narrow one has a label.
    pub(super) fn new(melody: &Melody, salience: &DenseSalience) -> Self {
        let lowest = hz_to_midi(salience.lowest_hz);
        let highest = lowest + salience.bins.saturating_sub(1) as f32 * salience.cents_per_bin / 100.0;
        let lowest_key = lowest.round() as u8;
        let highest_key = (highest.round() as u8).max(lowest_key);
        Self { seconds: melody.duration_seconds.max(MIN_SECONDS), lowest_key, highest_key }
    }

    /// The time at a distance from the plot's left edge.
    pub(super) fn seconds_at(&self, x: f64) -> f64 {
        x * self.seconds / PLOT_WIDTH as f64
    }

    /// The pitch at a distance from the plot's top edge.
    pub(super) fn pitch_at(&self, y: f32) -> f32 {
        f32::from(self.highest_key) + 0.5 - y / self.key_height()
    }

    /// The column of the canvas for a time, kept within the plot.
    pub(super) fn x(&self, seconds: f64) -> usize {
        LEFT + ((seconds / self.seconds_at(1.0)) as usize).min(PLOT_WIDTH - 1)
    }

    /// The row of the canvas for a pitch, kept within the plot.
    pub(super) fn y(&self, pitch: f32) -> usize {
        TOP + (((self.pitch_at(0.0) - pitch) * self.key_height()) as usize).min(PLOT_HEIGHT - 1)
    }

    fn key_height(&self) -> f32 {
        PLOT_HEIGHT as f32 / (f32::from(self.highest_key - self.lowest_key) + 1.0)
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        self.draw_times(canvas);
        self.draw_pitches(canvas);
        draw_legend(canvas);
    }

    fn draw_times(&self, canvas: &mut Canvas) {
        let least_step = self.seconds / MAX_TIME_LABELS;
        let exponent = least_step.log10().floor();
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * 10f64.powf(exponent));
        let step = steps.into_iter().find(|&step| step >= least_step).unwrap_or(10.0 * steps[0]);
        let decimals = (-step.log10() - 1e-9).ceil() as usize;
        for index in 0..=(self.seconds / step + 1e-9) as usize {
            let seconds = index as f64 * step;
            let (x, label) = (self.x(seconds), format!("{seconds:.decimals$}"));
            canvas.fill(x..x + 1, BOTTOM..BOTTOM + TICK, INK);
            canvas.text(&label, x.saturating_sub(text_width(&label) / 2), BOTTOM + 18);
        }
        canvas.text("seconds", (LEFT + RIGHT - text_width("seconds")) / 2, BOTTOM + 42);
    }

    fn draw_pitches(&self, canvas: &mut Canvas) {
        // Every key, the C major chord, or C alone: as many as there is room for.
        let is_labelled = |key: u8| match MIN_LABEL_SPACING / self.key_height() {
            ..=1.0 => true,
            ..=3.0 => matches!(key % 12, 0 | 4 | 7),
            _ => key.is_multiple_of(12),
        };
        for key in self.lowest_key..=self.highest_key {
            let y = self.y(key.into());
            let tick = if is_labelled(key) { TICK } else { TICK / 3 };
            canvas.fill(LEFT - tick..LEFT, y..y + 1, INK);
            canvas.fill(RIGHT..RIGHT + tick, y..y + 1, INK);
            if is_labelled(key) {
                let name = note_name(key);
                canvas.text(&name, LEFT - LABEL_GAP - text_width(&name), y);
                canvas.text(&format!("{:.0}", midi_to_hz(key.into())), RIGHT + LABEL_GAP, y);
            }
        }
        canvas.text("note", LEFT - LABEL_GAP - text_width("note"), TOP / 2);
        canvas.text("Hz", RIGHT + LABEL_GAP, TOP / 2);
    }
}

fn draw_legend(canvas: &mut Canvas) {
    let (middle, swatch) = (TOP / 2, usize::from(SHADES) / 2);
    let [melody, salience] = [WIDTH / 2 - 200, WIDTH / 2 + 20];
    canvas.fill(melody..melody + swatch, middle - 1..middle + 1, MELODY);
    canvas.text("melody", melody + swatch + LABEL_GAP, middle);
    for (x, shade) in (salience..).zip((0..SHADES).step_by(2)) {
        canvas.fill(x..x + 1, middle - 7..middle + 7, shade);
    }
    canvas.text("salience", salience + swatch + LABEL_GAP, middle);
}

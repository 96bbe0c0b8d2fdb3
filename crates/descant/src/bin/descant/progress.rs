//! The progress bar. Workers redraw it as they read, so it needs no thread of its own.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use descant::Source;
use indicatif::{ProgressBar, ProgressStyle};

const STEPS_PER_FILE: u64 = 1000;
/// Quicker work shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Progress {
    /// It draws only on a terminal.
    bar: ProgressBar,
    steps: AtomicU64,
    audio_microseconds: AtomicU64,
}

impl Progress {
    pub fn new(files: usize, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(files as u64 * STEPS_PER_FILE) };
        bar.set_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}").expect("the template is valid"));
        Self { bar, steps: AtomicU64::new(0), audio_microseconds: AtomicU64::new(0) }
    }

    /// Counts one file as `source` is read, or at once if it could not be opened.
    pub fn watch<S: Source>(&self, source: descant::Result<S>) -> descant::Result<Watched<'_, S>> {
        let source = source.inspect_err(|_| self.advance(STEPS_PER_FILE, 0.0))?;
        Ok(Watched { total_seconds: source.seconds_hint(), source, progress: self, seconds: 0.0, steps: 0 })
    }

    /// Takes the bar off the terminal while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        if self.is_shown() { self.bar.suspend(print) } else { print() }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
    }

    fn is_shown(&self) -> bool {
        !self.bar.is_hidden() && self.bar.elapsed() >= PATIENCE
    }

    fn advance(&self, steps: u64, seconds: f64) {
        let position = self.steps.fetch_add(steps, Ordering::Relaxed) + steps;
        let microseconds = self.audio_microseconds.fetch_add((seconds * 1e6) as u64, Ordering::Relaxed);
        if self.is_shown() {
            // The time read moves even when the length is unknown.
            let read = microseconds / 1_000_000;
            self.bar.set_position(position);
            self.bar.set_message(format!("{}:{:02}:{:02} of audio", read / 3600, read / 60 % 60, read % 60));
        }
    }
}

/// A source that moves the bar.
pub struct Watched<'a, S> {
    source: S,
    progress: &'a Progress,
    total_seconds: Option<f64>,
    seconds: f64,
    steps: u64,
}

impl<S: Source> Source for Watched<'_, S> {
    fn sample_rate(&self) -> u32 {
        self.source.sample_rate()
    }

    fn seconds_hint(&self) -> Option<f64> {
        self.source.seconds_hint()
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> descant::Result<bool> {
        let before = samples.len();
        let more = self.source.read(samples)?;
        let seconds = (samples.len() - before) as f64 / f64::from(self.sample_rate());
        self.seconds += seconds;
        let share = self.total_seconds.map_or(0.0, |total| (self.seconds / total).min(1.0));
        let steps = ((share * STEPS_PER_FILE as f64) as u64).saturating_sub(self.steps);
        self.steps += steps;
        self.progress.advance(steps, seconds);
        Ok(more)
    }
}

impl<S> Drop for Watched<'_, S> {
    fn drop(&mut self) {
        self.progress.advance(STEPS_PER_FILE - self.steps, 0.0);
    }
}

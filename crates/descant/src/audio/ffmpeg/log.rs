//! Takes the length of a file, and what went wrong with it, from ffmpeg's messages.

use std::io::{BufRead, BufReader};
use std::process::ChildStderr;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use super::tracks::Tracks;
use crate::audio::AudioWarning;

/// ffmpeg gives no stated length for a cut file in these formats, but a whole one never ends inside a packet.
const FORMATS_OF_WHOLE_PACKETS: [&str; 2] = ["avi", "w64"];
const LEVELS: [&str; 4] = ["[info] ", "[warning] ", "[error] ", "[fatal] "];

/// Reads the messages on a thread of its own, since ffmpeg stops when their pipe is full.
pub(super) struct LogReader {
    seconds: Arc<OnceLock<f64>>,
    thread: Option<JoinHandle<Log>>,
}

impl LogReader {
    pub fn new(messages: ChildStderr) -> Self {
        let seconds = Arc::new(OnceLock::new());
        let shared_seconds = seconds.clone();
        let thread = thread::spawn(move || {
            let mut log = Log::default();
            for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
                log.take_in(&String::from_utf8_lossy(&line));
                if let Some(seconds) = log.seconds {
                    shared_seconds.get_or_init(|| seconds);
                }
            }
            log
        });
        Self { seconds, thread: Some(thread) }
    }

    /// The length of the file, once ffmpeg has named it.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds.get().copied()
    }

    /// Waits for the last message.
    pub fn finish(&mut self) -> Log {
        self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or_default()
    }
}

/// What matters of the messages.
#[derive(Default)]
pub(super) struct Log {
    seconds: Option<f64>,
    /// Whether `seconds` is a guess, or counts a time before the first sample.
    is_length_unsure: bool,
    /// Whether little but the file's name spoke for the format that ffmpeg chose.
    is_format_guessed: bool,
    pub tracks: Tracks,
    /// Whether any line had a level, as ffmpeg's own messages do.
    has_started: bool,
    first_line: Option<String>,
    has_partial_packet: bool,
    is_decoding: bool,
    first_error: Option<String>,
    /// Errors before decoding may concern the video, which ffmpeg only probes.
    first_decoding_error: Option<String>,
}

impl Log {
    fn take_in(&mut self, line: &str) {
        self.has_started |= LEVELS.iter().any(|level| line.contains(level));
        self.first_line.get_or_insert_with(|| line.trim().into());
        if let Some((_, message)) = line.split_once("[error] ").or_else(|| line.split_once("[fatal] ")) {
            // Some messages start with the file's URL, which the caller names better.
            let message = message.trim_end();
            let message = message.strip_prefix("file:").and_then(|rest| rest.rsplit(": ").next()).unwrap_or(message);
            self.first_error.get_or_insert_with(|| message.into());
            if self.is_decoding {
                self.first_decoding_error.get_or_insert_with(|| message.into());
            }
        } else if let Some(fields) = line.strip_prefix("[info]   Duration: ") {
            let mut fields = fields.split(", ");
            self.seconds = fields.next().and_then(clock_seconds);
            let start = fields.next().and_then(|field| field.strip_prefix("start: ")?.parse::<f64>().ok());
            self.is_length_unsure |= start.is_some_and(|start| start > 0.1);
        } else if let Some(description) = line.strip_prefix("[info] ").filter(|_| !self.is_decoding) {
            self.tracks.take_in(description.trim_end());
        }
        self.has_partial_packet |= line.contains("[warning] Packet corrupt");
        self.is_length_unsure |= line.contains("Estimating duration from bitrate");
        self.is_format_guessed |= line.contains("detected only with low score of 1,");
        self.is_decoding |= line.starts_with("[info] Stream mapping:");
    }

    /// What was printed if ffmpeg never got as far as the file, as when one of its libraries is missing.
    pub fn startup_failure(&self) -> Option<&str> {
        (!self.has_started).then(|| self.first_line.as_deref().unwrap_or("it printed nothing"))
    }

    pub fn is_silent_video(&self) -> bool {
        self.tracks.has_video() && self.tracks.sound().is_none()
    }

    /// Whether ffmpeg took the file for sound by mistake, as it does with UTF-16 text that is named as MP3.
    pub fn is_misdetected(&self) -> bool {
        self.is_format_guessed && self.first_decoding_error.is_some()
    }

    pub fn first_error(&self) -> Option<&str> {
        self.first_error.as_deref()
    }

    /// What to tell of a file that gave `seconds` of sound.
    pub fn warning(self, seconds: f64) -> Option<AudioWarning> {
        // A video may rightly be longer than its sound, so there the lengths alone prove nothing.
        let can_compare = !self.is_length_unsure && (!self.tracks.has_video() || self.first_error.is_some());
        let cut_short =
            self.seconds.filter(|_| can_compare).and_then(|stated| AudioWarning::cut_short(seconds, stated));
        let ends_early = self.has_partial_packet && FORMATS_OF_WHOLE_PACKETS.contains(&&*self.tracks.format);
        let damage = match ends_early {
            true => Some(format!("the file is cut short after {seconds:.1} s")),
            false => self.first_decoding_error.map(|error| format!("ffmpeg reports \"{error}\"")),
        };
        cut_short.or(damage.map(AudioWarning::Damaged))
    }
}

/// The seconds in a time such as `01:02:03.45`.
fn clock_seconds(time: &str) -> Option<f64> {
    let seconds = time.split(':').try_fold(0.0, |seconds, field| Some(60.0 * seconds + field.parse::<f64>().ok()?));
    seconds.filter(|seconds| seconds.is_finite())
}

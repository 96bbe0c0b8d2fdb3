//! Reads through the `ffmpeg` program what the built-in decoders cannot.
//!
//! ffmpeg writes float samples in Matroska to a pipe. Unlike WAV that keeps the timestamps, so gaps and late starts
//! are placed, and channels are mixed, by the same code as for every other file.

mod command;
mod log;
mod tracks;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command};

use self::command::Subject;
use self::log::{Log, LogReader};
use self::tracks::Track;
use super::built_in::BuiltIn;
use super::container::Container;
use super::error::damaged;
use super::input::Input;
use super::signature::BIG_ENDIAN_WAV;
use super::{AudioError, AudioWarning};
use crate::{Error, Result};

/// The status with which ffmpeg answers Ctrl-C.
const INTERRUPTED: i32 = 255;

/// A running ffmpeg, and the decoder of its output.
pub(super) struct Ffmpeg {
    pub output: BuiltIn,
    process: Process,
    /// A copy must outlive the process that reads it.
    _subject: Subject,
}

struct Process {
    child: Child,
    log: LogReader,
    /// Why the built-in decoders gave up, which says more than ffmpeg does if it fails too.
    refusal: AudioError,
}

impl Ffmpeg {
    /// Starts to read a file that the built-in decoders met with `refusal`, which is the error if ffmpeg is missing.
    pub fn open(path: &Path, sample_rate: Option<u32>, refusal: AudioError) -> Result<Self> {
        Self::start(Subject::file(path)?, sample_rate, refusal)
    }

    /// The same for a stream.
    pub fn open_stream(input: &Input, refusal: AudioError) -> Result<Self> {
        let subject = match input.lock().whole() {
            Err(Error::Input(_)) if refusal == AudioError::NotAudio => return Err(refusal.into()),
            bytes => Subject::copy_of(bytes?)?,
        };
        Self::start(subject, None, refusal)
    }

    /// ffmpeg runs twice. Left to itself it would take the track with the most channels, so it first lists them.
    fn start(subject: Subject, sample_rate: Option<u32>, refusal: AudioError) -> Result<Self> {
        let mut listing = Process::spawn(subject.list_tracks()?, refusal.clone())?;
        let log = listing.wait()?;
        let sound = log.tracks.sound().ok_or_else(|| listing.failure(&log))?;
        let decoder = big_endian_decoder(sound, &refusal);
        let mut process =
            Process::spawn(subject.decode(&log.tracks, sound, decoder.as_deref(), sample_rate)?, refusal)?;
        let input = Input::new(process.child.stdout.take().expect("standard output is piped"));
        input.lock().forget_start();
        match BuiltIn::new(|| Container::open(input, None).map(Container::with_true_timestamps)) {
            Ok(output) => Ok(Self { output, process, _subject: subject }),
            Err(Error::Audio(_)) => {
                let log = process.wait()?;
                Err(process.failure(&log))
            }
            Err(error) => Err(error),
        }
    }

    pub fn seconds_hint(&self) -> Option<f64> {
        self.process.log.seconds()
    }

    /// Judges the file once the output has been read to its end.
    pub fn verdict(&mut self) -> Result<Vec<AudioWarning>> {
        let log = self.process.wait()?;
        if !self.process.child.wait()?.success() || self.output.seconds() == 0.0 || log.is_misdetected() {
            return Err(self.process.failure(&log));
        }
        Ok(log.warning(self.output.seconds()).into_iter().collect())
    }
}

impl Process {
    fn spawn(mut command: Command, refusal: AudioError) -> Result<Self> {
        let mut child = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(refusal.into()),
            child => child.map_err(|error| io::Error::new(error.kind(), format!("ffmpeg cannot be run: {error}")))?,
        };
        let log = LogReader::new(child.stderr.take().expect("standard error is piped"));
        Ok(Self { child, log, refusal })
    }

    /// Waits for ffmpeg, whose output must have ended or been closed.
    fn wait(&mut self) -> Result<Log> {
        let status = self.child.wait()?;
        if matches!(status.code(), None | Some(INTERRUPTED)) {
            return Err(io::Error::new(ErrorKind::Interrupted, format!("ffmpeg was stopped ({status})")).into());
        }
        let log = self.log.finish();
        match log.startup_failure() {
            Some(message) => Err(io::Error::other(format!("ffmpeg does not work ({status}): {message}")).into()),
            None => Ok(log),
        }
    }

    /// The error for a file that ffmpeg could not read either.
    fn failure(&self, log: &Log) -> Error {
        match &self.refusal {
            AudioError::Unsupported(_) | AudioError::NotAudio if log.is_silent_video() => {
                AudioError::NoSoundTrack.into()
            }
            AudioError::Unsupported(what) => damaged(format!(
                "ffmpeg cannot read {what} either: {}",
                log.first_error().unwrap_or("it gave no sound")
            )),
            refusal => refusal.clone().into(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both calls fail only if the process has already gone.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// ffmpeg 5.1 reads the header of a big-endian WAV file rightly, but takes its samples for little-endian.
fn big_endian_decoder(sound: &Track, refusal: &AudioError) -> Option<String> {
    let stem = sound.codec.strip_suffix("le").filter(|stem| stem.starts_with("pcm_"))?;
    matches!(refusal, AudioError::Unsupported(name) if name == BIG_ENDIAN_WAV).then(|| format!("{stem}be"))
}

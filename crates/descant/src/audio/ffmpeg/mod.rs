//! Reads through the `ffmpeg` program what the built-in decoders cannot.
//!
//! ffmpeg writes float samples in Matroska to a pipe. Unlike WAV that keeps the timestamps, so gaps and late starts
//! are placed, and channels are mixed, by the same code as for every other file.

mod log;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempPath;

use self::log::{Log, LogReader};
use super::built_in::BuiltIn;
use super::container::Container;
use super::error::damaged;
use super::input::Input;
use super::{AudioError, AudioWarning};
use crate::{Error, Result};

/// ffmpeg's names for the formats that hold their own sound. Playlists and scripts, which would lead it to other
/// files, are left out.
const FORMATS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,dv,eac3,flac,flv,gsm,iff,ircam,loas,matroska,\
    mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv,xwma";

/// The status with which ffmpeg answers Ctrl-C.
const INTERRUPTED: i32 = 255;

/// A running ffmpeg, and the decoder of its output.
pub(super) struct Ffmpeg {
    pub output: BuiltIn,
    process: Process,
}

struct Process {
    child: Child,
    log: LogReader,
    /// Why the built-in decoders gave up, which says more than ffmpeg does if it fails too.
    refusal: AudioError,
    /// The file that stands in for a stream.
    copy: Option<TempPath>,
}

impl Ffmpeg {
    /// Starts to read a file that the built-in decoders met with `refusal`, which is the error if ffmpeg is missing.
    pub fn open(path: &Path, sample_rate: Option<u32>, refusal: AudioError) -> Result<Self> {
        let mut child = match command(path, sample_rate)?.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(refusal.into()),
            child => child.map_err(|error| io::Error::new(error.kind(), format!("ffmpeg cannot be run: {error}")))?,
        };
        let input = Input::new(child.stdout.take().expect("standard output is piped"));
        let log = LogReader::new(child.stderr.take().expect("standard error is piped"));
        let mut process = Process { child, log, refusal, copy: None };
        input.lock().forget_start();
        match BuiltIn::new(|| Container::open(input, None).map(Container::with_true_timestamps)) {
            Ok(output) => Ok(Self { output, process }),
            Err(Error::Audio(_)) => {
                let log = process.wait()?;
                Err(process.failure(&log))
            }
            Err(error) => Err(error),
        }
    }

    /// The same for a stream. It is copied to a file, because ffmpeg must seek in many formats.
    pub fn open_stream(input: &Input, refusal: AudioError) -> Result<Self> {
        let mut input = input.lock();
        let bytes = match input.whole() {
            Err(Error::Input(_)) if refusal == AudioError::NotAudio => return Err(refusal.into()),
            bytes => bytes?,
        };
        let mut copy = tempfile::NamedTempFile::new()?;
        copy.write_all(bytes)?;
        let copy = copy.into_temp_path();
        let mut ffmpeg = Self::open(&copy, None, refusal)?;
        // Unix lets an open file be removed at once, so that not even a killed run leaves it behind.
        ffmpeg.process.copy = Some(copy).filter(|_| !cfg!(unix));
        Ok(ffmpeg)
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
    /// Waits for ffmpeg, whose output must have ended or been closed.
    fn wait(&mut self) -> Result<Log> {
        let status = self.child.wait()?;
        if matches!(status.code(), None | Some(INTERRUPTED)) {
            return Err(io::Error::new(ErrorKind::Interrupted, format!("ffmpeg was stopped ({status})")).into());
        }
        Ok(self.log.finish())
    }

    /// The error for a file that ffmpeg could not read either.
    fn failure(&self, log: &Log) -> Error {
        match &self.refusal {
            AudioError::Unsupported(_) if log.lacks_sound() => AudioError::NotAudio.into(),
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

fn command(path: &Path, sample_rate: Option<u32>) -> io::Result<Command> {
    // With this prefix, no name can be read as an option or as the URL of another protocol.
    let mut url = OsString::from("file:");
    // A link such as /dev/stdin would lead ffmpeg to another file.
    url.push(path.canonicalize()?);
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info"]);
    command.args(["-protocol_whitelist", "file", "-format_whitelist", FORMATS, "-i"]).arg(url);
    command.args(["-vn", "-sn", "-dn", "-map_metadata", "-1", "-map_chapters", "-1"]);
    command.args(sample_rate.into_iter().flat_map(|rate| ["-ar".into(), rate.to_string()]));
    command.args(["-c:a", "pcm_f32le", "-f", "matroska", "pipe:1"]);
    // These variables would make ffmpeg write a report into the working folder, or colour its log.
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

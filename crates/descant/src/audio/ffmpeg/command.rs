//! The command lines with which ffmpeg lists the tracks of a file, and decodes one of them.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempPath;

use super::tracks::{Track, Tracks};

/// ffmpeg's names for the formats that hold their own sound. Playlists and scripts, which would lead it to other
/// files, are left out. ffmpeg has no option to forbid formats, so this list must name the allowed ones.
const FORMATS: &str = "aa,aac,aax,ac3,acm,act,adx,aea,afc,aiff,aix,alaw,alp,amr,apc,ape,apm,aptx,aptx_hd,argo_asf,asf,\
    ast,au,avi,avr,bfstm,bink,binka,brstm,caf,codec2,daud,dfpwm,dhav,dsf,dss,dts,dtshd,dv,eac3,epaf,flac,flv,fsb,g722,\
    g723_1,g729,gsm,gxf,hca,hcom,iff,ilbc,ircam,ivr,kvag,live_flv,loas,lxf,matroska,mlp,mmf,mov,mp3,mpc,mpc8,mpeg,\
    mpegts,mulaw,mxf,nistsphere,nsp,nsv,nut,nuv,ogg,oma,pvf,qcp,rm,rso,sbc,sds,shn,smk,sox,spdif,swf,tak,truehd,\
    tta,vag,voc,vqf,w64,wav,wsaud,wsd,wtv,wv,wve,xa,xwma";

/// In these formats ffmpeg counts time from the earliest track that it has been asked for, not the earliest of all.
const FORMATS_WITH_FLOATING_START: [&str; 3] = ["mpeg", "mpegts", "ogg"];

/// The one file that ffmpeg gets.
pub(super) struct Subject {
    url: OsString,
    /// The copy of a stream on Unix. It has no name, so that not even a killed run leaves it behind.
    standard_input: Option<File>,
    /// The copy of a stream on other systems, which is removed when this is dropped.
    _named_copy: Option<TempPath>,
}

impl Subject {
    pub fn file(path: &Path) -> io::Result<Self> {
        // With this prefix, no name can be read as an option or as the URL of another protocol.
        let mut url = OsString::from("file:");
        // A link such as /dev/stdin would lead ffmpeg to another file.
        url.push(path.canonicalize()?);
        Ok(Self { url, standard_input: None, _named_copy: None })
    }

    /// A temporary file that holds `bytes`, because ffmpeg must seek in many formats.
    pub fn copy_of(bytes: &[u8]) -> io::Result<Self> {
        if cfg!(unix) {
            let mut copy = tempfile::tempfile()?;
            copy.write_all(bytes)?;
            return Ok(Self { url: "file:/dev/stdin".into(), standard_input: Some(copy), _named_copy: None });
        }
        let mut copy = tempfile::NamedTempFile::new()?;
        copy.write_all(bytes)?;
        let path = copy.into_temp_path();
        let subject = Self::file(&path)?;
        Ok(Self { _named_copy: Some(path), ..subject })
    }

    /// Given no output, ffmpeg describes its input and exits.
    pub fn list_tracks(&self) -> io::Result<Command> {
        self.read(None)
    }

    /// Writes `sound`, which is one of the `tracks`, to standard output. A `decoder` overrules ffmpeg's choice.
    pub fn decode(
        &self,
        tracks: &Tracks,
        sound: &Track,
        decoder: Option<&str>,
        sample_rate: Option<u32>,
    ) -> io::Result<Command> {
        let map = |track: &Track| ["-map".into(), format!("0:{}", track.index)];
        let mut command = self.read(decoder)?;
        command.args(map(sound)).args(["-map_metadata", "-1", "-map_chapters", "-1"]);
        command.args(sample_rate.into_iter().flat_map(|rate| ["-ar".into(), rate.to_string()]));
        command.args(["-c:a", "pcm_f32le", "-f", "matroska", "pipe:1"]);
        let others: Vec<_> = tracks.beside(sound).flat_map(map).collect();
        if FORMATS_WITH_FLOATING_START.contains(&&*tracks.format) && !others.is_empty() {
            // This output decodes and writes nothing. It only makes the other tracks count for the start.
            command.args(others).args(["-c", "copy", "-t", "0", "-f", "null", "-"]);
        }
        Ok(command)
    }

    fn read(&self, decoder: Option<&str>) -> io::Result<Command> {
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info"]);
        command.args(["-protocol_whitelist", "file", "-format_whitelist", FORMATS]);
        command.args(decoder.into_iter().flat_map(|decoder| ["-c:a", decoder])).arg("-i").arg(&self.url);
        // These variables would make ffmpeg write a report into the working folder, or colour its log.
        command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(mut copy) = self.standard_input.as_ref() {
            // On macOS, /dev/stdin shares its position with this file.
            copy.rewind()?;
            command.stdin(copy.try_clone()?);
        }
        Ok(command)
    }
}

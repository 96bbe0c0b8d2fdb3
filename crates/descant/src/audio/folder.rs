//! Finds the recordings in a folder. Names only guide the search: decoding goes by content alone.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::AudioError;
use super::signature::{HEAD_BYTES, id3_bytes, recognise};

/// Names of sound and of video. Those that other files share, such as `ts`, `ast` and `sf`, are known by content.
const RECORDING_EXTENSIONS: &str = "3g2 3gp 722 8svx aac aax ac3 adts adx aif aifc aiff amr ape aptx aptxhd asf au avi \
    avr awb bfstm brstm caf dff dfpwm divx dsf dss dts dv eac3 ec3 f4v flac flv g722 g723_1 g729 gsm gxf hca ircam \
    latm lbc loas m2a m2t m2ts m4a m4b m4r m4v mka mkv mlp mmf mov mp1 mp2 mp3 mp4 mpa mpc mpeg mpg msbc mxf nsv nut \
    oga ogg ogv oma opus pvf qcp rmvb sbc shn sox sph spx tak thd tta ul vob voc vox vqf w64 wav wave weba webm wma \
    wmv wtv wv wve xwma";

/// What a walk could not list, and why.
type Unlisted = (PathBuf, io::Error);

/// The recordings and videos in `folder` and below, in order of name, and what could not be listed with the cause.
///
/// A file counts by its name or by its first bytes, so nothing is decoded and ffmpeg is not started.
pub fn recordings(folder: &Path) -> impl Iterator<Item = Result<PathBuf, Unlisted>> {
    let is_recording = |path: &PathBuf| has_audio_name(path) || has_audio_content(path);
    walk(folder, has_audio_name).filter(move |entry| entry.as_ref().ok().is_none_or(is_recording))
}

/// The files in `folder` and below, in order of name, and what could not be listed with the cause.
///
/// Links are followed, but each folder is visited once. A broken link is an error if its name `matters`, or could be
/// that of a folder.
pub fn walk(folder: &Path, matters: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf, Unlisted>> {
    let (root, mut visited) = (folder.canonicalize().ok(), HashSet::new());
    let mut is_first_visit = move |entry: &DirEntry| {
        let Ok(real_path) = entry.path().canonicalize() else { return true };
        // A folder below the root is visited under its own name, not under that of a link which sorts before it.
        let is_alias = entry.depth() > 0
            && entry.path_is_symlink()
            && root.as_ref().is_some_and(|root| real_path.starts_with(root));
        !is_alias && visited.insert(real_path)
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(move |entry| !entry.file_type().is_dir() || is_first_visit(entry));
    entries.filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            // A circle has no error of the system behind it.
            let (path, is_root, cause) = (error.path()?.to_owned(), error.depth() == 0, error.into_io_error()?);
            let is_wanted = is_root || matters(&path) || !has_file_extension(&path);
            (is_wanted || cause.kind() != ErrorKind::NotFound).then_some(Err((path, cause)))
        }
    })
}

/// Whether a name ends as a file's does. What follows the dot in `Vol. 2` or `2024.05` is no extension.
fn has_file_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().as_encoded_bytes();
    extension.iter().all(u8::is_ascii_alphanumeric) && extension.iter().any(u8::is_ascii_alphabetic)
}

/// Whether a file of this name should be a recording or a video, so that it is an error if it gives no sound.
pub fn has_audio_name(path: &Path) -> bool {
    has_extension(path, &Vec::from_iter(RECORDING_EXTENSIONS.split(' ')))
}

/// Whether a file starts as a recording or a video does, even if it is damaged or needs ffmpeg.
pub fn has_audio_content(path: &Path) -> bool {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(HEAD_BYTES as u64).read_to_end(&mut head)).is_ok()
        && (id3_bytes(&head).is_some() || recognise(&head) != Err(AudioError::NotAudio))
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    // On a foreign disk, macOS keeps the attributes of `x.wav` in `._x.wav`.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let extension = path.extension().unwrap_or_default();
    !is_sidecar && extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

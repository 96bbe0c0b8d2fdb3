//! Recognises a format by its first bytes. Symphonia's own probe scans a megabyte for anything like an MPEG frame,
//! and so finds audio in pictures and UTF-16 text.

use super::{AudioError, mp3};

/// The bytes that [`recognise`] needs.
pub(super) const HEAD_BYTES: usize = 8192;

/// The bytes that [`has_file_mark`] needs.
pub const MARK_BYTES: usize = 12;

/// A format that can be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Wav,
    Aiff,
    Flac,
    Ogg,
    Mp4,
    Matroska,
    Adts,
    Mp3,
}

/// Whether `head` starts with a tag, or with the mark of a known kind of file, and so is not raw samples.
///
/// Bare MP3 and AAC frames do not count, since samples can look like those.
pub fn has_file_mark(head: &[u8]) -> bool {
    id3_bytes(head).is_some() || by_mark(head).is_some()
}

/// The format of the file that starts with `head`, after any ID3 tags.
pub(super) fn recognise(head: &[u8]) -> Result<Format, AudioError> {
    by_mark(head).unwrap_or_else(|| by_frames(head))
}

fn unsupported(name: &str) -> Result<Format, AudioError> {
    Err(AudioError::Unsupported(name.into()))
}

fn by_mark(head: &[u8]) -> Option<Result<Format, AudioError>> {
    let word = |at: usize| head.get(at..at + 4).unwrap_or_default();
    Some(match (word(0), word(4), word(8)) {
        (b"RIFF" | b"RF64" | b"BW64", _, b"WAVE") => Ok(Format::Wav),
        // The lengths that ffmpeg and sox write to a pipe.
        (b"FORM", [0, 0, 0, 0] | [0x7f, 0, 0, _], b"AIFF" | b"AIFC") => {
            unsupported("AIFF with no length in its header")
        }
        (b"FORM", _, b"AIFF" | b"AIFC") => Ok(Format::Aiff),
        (b"fLaC", ..) => Ok(Format::Flac),
        // Symphonia would search the whole file for a stream that it knows. The first packet starts at byte 28.
        (b"OggS", ..) => match head.get(28..).unwrap_or_default() {
            packet if packet.starts_with(b"Speex ") => unsupported("Speex"),
            packet if packet.starts_with(b"OpusHead") && packet.get(18) > Some(&1) => {
                unsupported("Opus with ambisonic or unnamed channels")
            }
            _ => Ok(Format::Ogg),
        },
        // Pictures that share MP4's boxes.
        (_, b"ftyp", b"heic" | b"heix" | b"mif1" | b"msf1" | b"avif" | b"avis" | b"crx ") => Err(AudioError::NotAudio),
        (_, b"ftyp", _) => Ok(Format::Mp4),
        (b"\x1a\x45\xdf\xa3", ..) => Ok(Format::Matroska),
        (b"RIFX", _, b"WAVE") => unsupported("big-endian WAV"),
        (b"riff", b"\x2e\x91\xcf\x11", _) => unsupported("Wave64"),
        (b"\x30\x26\xb2\x75", ..) => unsupported("Windows Media"),
        (b"caff", b"\0\x01\0\0", _) => unsupported("Core Audio Format"),
        (b"MAC ", [_, 0x0f, ..], _) => unsupported("Monkey's Audio"),
        (b"wvpk", ..) => unsupported("WavPack"),
        (b"#!AM", [b'R', ..], _) => unsupported("AMR"),
        (b".snd", [0, ..], _) => unsupported("Sun audio"),
        // AVI files and archives can hold runs of MP3 frames.
        (b"RIFF" | b"PK\x03\x04", ..) => Err(AudioError::NotAudio),
        _ => return None,
    })
}

fn by_frames(head: &[u8]) -> Result<Format, AudioError> {
    match head {
        _ if adts_frame_bytes(head).is_some_and(|first| is_adts_or_end(head, first)) => Ok(Format::Adts),
        _ if mp3::first_frame(head).is_some() => Ok(Format::Mp3),
        // These marks are short, so they come after MP3, which may start in mid-frame with any bytes.
        [0x0b, 0x77, _, _, _, 0x20..=0x87, ..] => unsupported("AC-3"),
        [0xff, 0xf4 | 0xf5 | 0xfc | 0xfd, 0x10..=0xef, _, ..] => unsupported("MP2"),
        _ => Err(AudioError::NotAudio),
    }
}

/// The size of the ID3v2 tag at the start of `bytes`, if there is one.
pub(super) fn id3_bytes(bytes: &[u8]) -> Option<u64> {
    let [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] = bytes.first_chunk::<10>()? else { return None };
    let header_and_footer = if flags & 0x10 == 0 { 10 } else { 20 };
    Some(header_and_footer + size.iter().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)))
}

fn adts_frame_bytes(bytes: &[u8]) -> Option<usize> {
    let &[0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, _, high, middle, low, ..] = bytes else { return None };
    Some(usize::from(high & 3) << 11 | usize::from(middle) << 3 | usize::from(low >> 5)).filter(|&size| size > 7)
}

fn is_adts_or_end(head: &[u8], at: usize) -> bool {
    head.get(at..).is_some_and(|rest| rest.is_empty() || adts_frame_bytes(rest).is_some())
}

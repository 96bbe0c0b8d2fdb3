//! Recognises a format by its first bytes. Symphonia's own probe scans a megabyte for anything like an MPEG frame,
//! and so finds audio in pictures and UTF-16 text.

use super::AudioError;
use super::frame_header::{Header, PROOF_BYTES, from_first_frame};

/// The bytes that [`recognise`] needs.
pub(super) const HEAD_BYTES: usize = PROOF_BYTES;

/// The bytes that [`has_file_mark`] needs.
pub const MARK_BYTES: usize = 12;

pub(super) const BIG_ENDIAN_WAV: &str = "big-endian WAV";

/// A format that the built-in decoders open.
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

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wav => "WAV",
            Self::Aiff => "AIFF",
            Self::Flac => "FLAC",
            Self::Ogg => "Ogg",
            Self::Mp4 => "MP4",
            Self::Matroska => "Matroska",
            Self::Adts => "AAC",
            Self::Mp3 => "MP3",
        }
    }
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

/// Whether a WAV or FLAC file starts here. These marks are long enough never to occur in sound by chance.
pub(super) fn starts_joined_file(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'f', b'L', b'a', b'C', 0 | 0x80, 0, 0, 34, ..]
            | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..]
    )
}

fn needs_ffmpeg(name: &str) -> Result<Format, AudioError> {
    Err(AudioError::Unsupported(name.into()))
}

fn by_mark(head: &[u8]) -> Option<Result<Format, AudioError>> {
    let word = |at: usize| head.get(at..at + 4).unwrap_or_default();
    Some(match (word(0), word(4), word(8)) {
        (b"RIFF" | b"RF64" | b"BW64", _, b"WAVE") => Ok(Format::Wav),
        (b"FORM", _, b"AIFF" | b"AIFC") => Ok(Format::Aiff),
        (b"fLaC", ..) => Ok(Format::Flac),
        // The first packet of an Ogg file starts at byte 28.
        (b"OggS", ..) if word(28) == b"Spee" => needs_ffmpeg("Speex"),
        (b"OggS", ..) if word(28) == b"Opus" && head.get(46) > Some(&1) => {
            needs_ffmpeg("Opus with ambisonic or unnamed channels")
        }
        (b"OggS", ..) => Ok(Format::Ogg),
        // Pictures that share MP4's boxes.
        (_, b"ftyp", b"heic" | b"heix" | b"mif1" | b"msf1" | b"avif" | b"avis" | b"crx ") => Err(AudioError::NotAudio),
        (_, b"ftyp", _) => Ok(Format::Mp4),
        (b"\x1a\x45\xdf\xa3", ..) => Ok(Format::Matroska),
        ([0, ..], b"moov" | b"mdat" | b"wide", _) => needs_ffmpeg("early QuickTime"),
        (b"RIFX", _, b"WAVE") => needs_ffmpeg(BIG_ENDIAN_WAV),
        (b"RIFF", _, b"AVI ") => needs_ffmpeg("AVI"),
        (b"riff", b"\x2e\x91\xcf\x11", _) => needs_ffmpeg("Wave64"),
        (b"\x30\x26\xb2\x75", ..) => needs_ffmpeg("Windows Media"),
        (b"caff", b"\0\x01\0\0", _) => needs_ffmpeg("Core Audio Format"),
        (b"MAC ", [_, 0x0f, ..], _) => needs_ffmpeg("Monkey's Audio"),
        (b"wvpk", ..) => needs_ffmpeg("WavPack"),
        (b"#!AM", [b'R', ..], _) => needs_ffmpeg("AMR"),
        (b".snd", [0, ..], _) => needs_ffmpeg("Sun audio"),
        (b"FLV\x01", ..) => needs_ffmpeg("FLV"),
        (b"\0\0\x01\xba", [0x21..=0x7f, ..], _) => needs_ffmpeg("MPEG video"),
        (b"\x06\x0e\x2b\x34", ..) => needs_ffmpeg("MXF"),
        (b".RMF", [0, ..], _) | (b".ra\xfd", ..) => needs_ffmpeg("RealMedia"),
        (b"\x7f\xfe\x80\x01", ..) => needs_ffmpeg("DTS"),
        (b"TTA1", [_, 0, ..], _) => needs_ffmpeg("True Audio"),
        (b"MPCK" | b"MP+\x07", ..) => needs_ffmpeg("Musepack"),
        (b"DSD ", b"\x1c\0\0\0", _) | (b"FRM8", [0, ..], _) => needs_ffmpeg("DSD"),
        (b"NIST", b"_1A\n", _) => needs_ffmpeg("NIST SPHERE"),
        (b"FORM", _, b"8SVX" | b"16SV" | b"MAUD") => needs_ffmpeg("Amiga IFF sound"),
        (b"STRM", _, [0, 0 | 1, 0, 16]) => needs_ffmpeg("AST"),
        // The number of channels, in either byte order, tells IRCAM's short mark from raw samples.
        ([0x64, 0xa3, 1..=4, 0] | [0, 1..=4, 0xa3, 0x64], _, [1..=18, 0, 0, 0] | [0, 0, 0, 1..=18]) => {
            needs_ffmpeg("IRCAM")
        }
        (b"Crea", b"tive", b" Voi") => needs_ffmpeg("Creative Voice"),
        (b"#!iL", [b'B', b'C', ..], _) => needs_ffmpeg("iLBC"),
        // Archives and other RIFF files can hold runs of MP3 frames.
        (b"RIFF" | b"PK\x03\x04", ..) => Err(AudioError::NotAudio),
        _ => return None,
    })
}

fn by_frames(head: &[u8]) -> Result<Format, AudioError> {
    // A transport stream's packets are 188 bytes long, or 192 with the timestamp that cameras put before each.
    let has_packets = |first: usize, size: usize| (0..8).all(|index| head.get(first + index * size) == Some(&0x47));
    if (has_packets(0, 188) || has_packets(4, 192)) && head.contains(&0) {
        return needs_ffmpeg("MPEG-TS");
    }
    if let Some(first) = from_first_frame(head).and_then(Header::parse) {
        return Ok(first.signal.format);
    }
    // These marks are short, so they come after MP3, which may start in mid-frame with any bytes.
    match head {
        [0x0b, 0x77, _, _, _, 0x20..=0x87, ..] => needs_ffmpeg("AC-3"),
        [0xff, 0xf4 | 0xf5 | 0xfc | 0xfd, 0x10..=0xef, _, ..] => needs_ffmpeg("MP2"),
        _ => Err(AudioError::NotAudio),
    }
}

/// The size of the ID3v2 tag at the start of `bytes`, if there is one.
pub(super) fn id3_bytes(bytes: &[u8]) -> Option<u64> {
    let [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] = bytes.first_chunk::<10>()? else { return None };
    let header_and_footer = if flags & 0x10 == 0 { 10 } else { 20 };
    Some(header_and_footer + size.iter().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)))
}

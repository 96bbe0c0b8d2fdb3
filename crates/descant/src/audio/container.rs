//! Opens the reader of packets that a file's content calls for.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use symphonia::core::formats::probe::ProbeableFormat;
use symphonia::core::formats::{FormatOptions, FormatReader};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadBytes, ReadOnlySource};
use symphonia::default::formats::{
    AdtsReader, AiffReader, FlacReader, IsoMp4Reader, MkvReader, MpaReader, OggReader, WavReader,
};

use super::error::{damaged, from_symphonia, unsupported};
use super::signature::{Format, HEAD_BYTES, id3_bytes, recognise};
use super::wav::Wav;
use super::{AudioError, matroska, mp3, mp4};
use crate::Result;

/// An MP4 index usually comes last, so a piped file has to be held in memory.
const MAX_PIPED_MP4_BYTES: u64 = 256 << 20;

type Stream = MediaSourceStream<'static>;

/// An open file, with what Symphonia does not report about it.
pub(super) struct Container {
    pub format: Format,
    pub packets: Box<dyn FormatReader>,
    /// The length judged from the size of the file.
    pub seconds_by_size: Option<f64>,
    pub mp4_index: Option<mp4::Index>,
    /// The tracks that a player would pass over.
    pub secondary_tracks: Vec<u32>,
}

impl Container {
    pub fn open(mut input: Box<dyn MediaSource>) -> Result<Self> {
        let file_bytes = input.byte_len().filter(|&bytes| bytes > 0);
        let (head, head_offset) = read_head(&mut input)?;
        let format = recognise(&head)?;
        match format {
            Format::Wav => {
                let wav = Wav::new(Cursor::new(head).chain(input))?;
                let seconds = wav.seconds(file_bytes);
                if wav.holds_mp3() {
                    return Self::mp3(wav.data, seconds);
                }
                Ok(Self { seconds_by_size: seconds, ..Self::with::<WavReader>(format, piped(wav.into_plain()))? })
            }
            Format::Mp3 => {
                let seconds = file_bytes.zip(mp3::first_frame(&head)).map(|(bytes, frame)| {
                    bytes.saturating_sub(head_offset) as f64 * 8.0 / frame.bits_per_second as f64
                });
                Self::mp3(Cursor::new(head).chain(input), seconds)
            }
            Format::Mp4 => Self::mp4(rewind(input, head, head_offset)?),
            Format::Aiff => Self::with::<AiffReader>(format, rewind(input, head, head_offset)?),
            Format::Flac => Self::with::<FlacReader>(format, rewind(input, head, head_offset)?),
            Format::Ogg => Self::with::<OggReader>(format, rewind(input, head, head_offset)?),
            Format::Matroska => {
                let secondary_tracks = matroska::secondary_tracks(&head);
                Ok(Self { secondary_tracks, ..Self::with::<MkvReader>(format, rewind(input, head, head_offset)?)? })
            }
            Format::Adts => Self::with::<AdtsReader>(format, rewind(input, head, head_offset)?),
        }
    }

    fn with<R: ProbeableFormat<'static>>(format: Format, stream: Stream) -> Result<Self> {
        let packets = R::try_probe_new(stream, FormatOptions::default()).map_err(from_symphonia)?;
        Ok(Self { format, packets, seconds_by_size: None, mp4_index: None, secondary_tracks: Vec::new() })
    }

    fn mp3(input: impl Read + Send + Sync + 'static, seconds_by_size: Option<f64>) -> Result<Self> {
        Ok(Self { seconds_by_size, ..Self::with::<MpaReader>(Format::Mp3, piped(mp3::Frames::new(input)))? })
    }

    fn mp4(mut stream: Stream) -> Result<Self> {
        if !stream.is_seekable() {
            let mut bytes = Vec::new();
            if stream.take(MAX_PIPED_MP4_BYTES).read_to_end(&mut bytes)? as u64 == MAX_PIPED_MP4_BYTES {
                return Err(unsupported(format!("a piped MP4 of {} MiB or more", MAX_PIPED_MP4_BYTES >> 20)));
            }
            stream = Stream::new(Box::new(Cursor::new(bytes)), Default::default());
        }
        let start = stream.pos();
        let index = mp4::Index::read(&mut stream)?;
        // Symphonia's reader expects its probe to have read up to the `ftyp` marker.
        stream.seek(SeekFrom::Start(start))?;
        stream.ignore_bytes(4)?;
        Ok(Self {
            secondary_tracks: index.secondary_tracks(),
            mp4_index: Some(index),
            ..Self::with::<IsoMp4Reader>(Format::Mp4, stream)?
        })
    }
}

/// The first bytes after any ID3 tags, and their offset in the file.
fn read_head(input: &mut impl Read) -> Result<(Vec<u8>, u64)> {
    let (mut head, mut offset) = (Vec::with_capacity(HEAD_BYTES), 0);
    loop {
        input.take((HEAD_BYTES - head.len()) as u64).read_to_end(&mut head)?;
        if head.is_empty() {
            return Err(if offset == 0 { AudioError::Empty.into() } else { damaged("nothing follows its ID3 tag") });
        }
        let Some(tag_bytes) = id3_bytes(&head) else { return Ok((head, offset)) };
        let in_head = tag_bytes.min(head.len() as u64);
        head.drain(..in_head as usize);
        io::copy(&mut input.take(tag_bytes - in_head), &mut io::sink())?;
        offset += tag_bytes;
    }
}

/// The input from the start of its head.
fn rewind(input: Box<dyn MediaSource>, head: Vec<u8>, head_offset: u64) -> Result<Stream> {
    if !input.is_seekable() {
        return Ok(piped(Cursor::new(head).chain(input)));
    }
    let mut stream = Stream::new(input, Default::default());
    stream.seek(SeekFrom::Start(head_offset))?;
    Ok(stream)
}

fn piped(input: impl Read + Send + Sync + 'static) -> Stream {
    Stream::new(Box::new(ReadOnlySource::new(input)), Default::default())
}

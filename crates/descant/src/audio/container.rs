//! Opens the reader of packets that a file's content calls for.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};

use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::probe::ProbeableFormat;
use symphonia::core::formats::{FormatOptions, FormatReader};
use symphonia::core::io::{MediaSourceStream, ReadBytes, ReadOnlySource};
use symphonia::default::formats::{
    AdtsReader, AiffReader, FlacReader, IsoMp4Reader, MkvReader, MpaReader, OggReader, WavReader,
};

use super::error::{damaged, from_symphonia};
use super::flac::OneFlac;
use super::frame_header::{Header, PROOF_BYTES, bytes_per_second, from_first_frame};
use super::frames::Frames;
use super::input::{Input, Window};
use super::signature::{Format, HEAD_BYTES, id3_bytes, recognise, starts_joined_file};
use super::wav::{self, Wav};
use super::{AudioError, aiff, matroska, mp4};
use crate::{Error, Result};

type Stream = MediaSourceStream<'static>;

/// An open file, or one of several that are joined end to end, with what Symphonia does not report about it.
pub(super) struct Container {
    pub format: Format,
    pub packets: Box<dyn FormatReader>,
    /// Where a joined file would follow, in the formats that can be joined.
    input: Option<Input>,
    /// The length judged from the size of the file.
    pub seconds_by_size: Option<f64>,
    /// The length in a WAV header, which Symphonia never sees.
    pub stated_seconds: Option<f64>,
    pub mp4_index: Option<mp4::Index>,
    /// The tracks that a player would pass over.
    pub secondary_tracks: Vec<u32>,
    /// Whether timestamp 0 is known to be time 0 of the recording.
    pub has_true_timestamps: bool,
    /// Whether the length that Symphonia reports comes from the file's own header.
    pub has_true_length: bool,
}

impl Container {
    /// Opens `input`. If it reads a regular file, `file` is the same one, for the formats that need to seek.
    pub fn open(input: Input, file: Option<File>) -> Result<Self> {
        let (mut head, head_offset) = read_head(&mut input.lock())?;
        let format = recognise(&head)?;
        let file_bytes = file.as_ref().map(File::metadata).transpose()?.map(|metadata| metadata.len());
        let stream = |input: Input| -> Result<Stream> {
            let Some(file) = file else { return Ok(piped(input)) };
            let mut stream = Stream::new(Box::new(file), Default::default());
            stream.seek(SeekFrom::Start(head_offset))?;
            Ok(stream)
        };
        match format {
            Format::Wav => {
                let wav = Wav::new(input.clone())?;
                let (seconds_by_size, stated_seconds) = (wav.seconds_by_size(file_bytes), wav.stated_seconds());
                let container = match wav.holds_mp3() {
                    true => Self::frames(Format::Mp3, Input::new(wav.data))?,
                    false => Self { input: Some(input), ..Self::with::<WavReader>(format, piped(wav.into_plain()))? },
                };
                Ok(Self { seconds_by_size, stated_seconds, ..container })
            }
            Format::Mp3 | Format::Adts => {
                let seconds_by_size = (file_bytes.zip(from_first_frame(&head)))
                    .map(|(bytes, frames)| bytes.saturating_sub(head_offset) as f64 / bytes_per_second(frames));
                Ok(Self { seconds_by_size, ..Self::frames(format, input)? })
            }
            Format::Flac => {
                let stream = piped(OneFlac::new(input.clone()));
                Ok(Self { input: Some(input), ..Self::with::<FlacReader>(format, stream)? })
            }
            // An MP4 index usually comes last, so a piped file has to be held in memory.
            Format::Mp4 if file_bytes.is_none() => {
                let bytes = input.lock().rest()?.to_vec();
                Self::mp4(Stream::new(Box::new(Cursor::new(bytes)), Default::default()))
            }
            Format::Mp4 => Self::mp4(stream(input)?),
            Format::Aiff if aiff::has_no_length(&head) => {
                aiff::claim_longest(&mut head);
                input.lock().skip(head.len() as u64)?;
                let stream = piped(Cursor::new(head).chain(input));
                Ok(Self { has_true_length: false, ..Self::with::<AiffReader>(format, stream)? })
            }
            // In a file, Symphonia would seek the chunks after the samples, and fail for want of them.
            Format::Aiff if file_bytes.is_some_and(|bytes| bytes < head_offset + mp4::big_endian(&head[4..8]) + 8) => {
                Self::with::<AiffReader>(format, piped(input))
            }
            Format::Aiff => Self::with::<AiffReader>(format, stream(input)?),
            Format::Ogg => Self::with::<OggReader>(format, stream(input)?),
            Format::Matroska => {
                let secondary_tracks = matroska::secondary_tracks(&head);
                Ok(Self { secondary_tracks, ..Self::with::<MkvReader>(format, stream(input)?)? })
            }
        }
    }

    /// Opens what is joined to the end of this container, whose packets must all have been read.
    pub fn open_following(&mut self) -> Result<Option<Self>> {
        let Some(input) = self.input.take() else { return Ok(None) };
        let mut window = input.lock();
        if self.format == Format::Wav {
            wav::skip_trailing_chunks(&mut window)?;
        }
        let ahead = window.peek(PROOF_BYTES)?;
        let is_joined = starts_joined_file(ahead) || Header::parse_proven(ahead).is_some();
        drop(window);
        is_joined.then(|| Self::open(input, None)).transpose()
    }

    pub fn with_true_timestamps(self) -> Self {
        Self { has_true_timestamps: true, ..self }
    }

    /// The error for a complaint of Symphonia's about this container.
    pub fn refusal(&self, error: SymphoniaError) -> Error {
        refusal(self.format, error)
    }

    fn with<R: ProbeableFormat<'static>>(format: Format, stream: Stream) -> Result<Self> {
        Ok(Self {
            format,
            packets: R::try_probe_new(stream, FormatOptions::default()).map_err(|error| refusal(format, error))?,
            input: None,
            seconds_by_size: None,
            stated_seconds: None,
            mp4_index: None,
            secondary_tracks: Vec::new(),
            has_true_timestamps: false,
            has_true_length: true,
        })
    }

    fn frames(format: Format, input: Input) -> Result<Self> {
        let open = if format == Format::Mp3 { Self::with::<MpaReader> } else { Self::with::<AdtsReader> };
        Ok(Self { input: Some(input.clone()), ..open(format, piped(Frames::new(input)))? })
    }

    fn mp4(mut stream: Stream) -> Result<Self> {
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

fn refusal(format: Format, error: SymphoniaError) -> Error {
    from_symphonia(&format!("{} file", format.name()), error)
}

/// Moves past any ID3 tags, and returns the first bytes after them with the size of the tags.
fn read_head(input: &mut Window) -> Result<(Vec<u8>, u64)> {
    let mut offset = 0;
    loop {
        let head = input.peek(HEAD_BYTES)?;
        if head.is_empty() {
            return Err(if offset == 0 { AudioError::Empty.into() } else { damaged("nothing follows its ID3 tag") });
        }
        let Some(tag_bytes) = id3_bytes(head) else { return Ok((head.to_vec(), offset)) };
        input.skip(tag_bytes)?;
        offset += tag_bytes;
    }
}

fn piped(input: impl Read + Send + Sync + 'static) -> Stream {
    Stream::new(Box::new(ReadOnlySource::new(input)), Default::default())
}

//! Finds the samples in a WAV file. Symphonia refuses RF64 and the wrong lengths that streaming writers leave, so it
//! is given a plain header of no stated length, followed by the samples alone.

use std::io::{self, Cursor, Read};
use std::ops::{Range, RangeInclusive};

use super::MAX_CHANNELS;
use super::error::{damaged, from_io};
use super::input::{Input, Window};
use super::signature::{MARK_BYTES, id3_bytes, starts_joined_file};
use crate::{InputError, Result};

/// Sizes that sox, arecord and others write when they cannot go back to fill in the true one.
const PLACEHOLDER_SIZES: RangeInclusive<u32> = 0x7fff_0000..=0x8000_0000;
const FORMAT_CHUNK_SIZES: RangeInclusive<u32> = 16..=4096;
/// Years of sound. Streaming writers of RF64 put all ones instead, with or without the top bit.
const ABSURD_SIZES: Range<u64> = 1 << 48..i64::MAX as u64;
/// Fewer bytes than this after the stated end of the samples are taken for padding.
const MAX_PADDING_BYTES: usize = 4096;
/// So many bytes of padded samples are examined, which is about 10 s of a stereo recording.
const PADDING_PROOF_BYTES: usize = 4 << 20;
const ADPCM_FORMAT_TAGS: [u16; 2] = [0x02, 0x11];
const MP3_FORMAT_TAG: u16 = 0x55;

/// A WAV file, read up to its first sample.
pub(super) struct Wav {
    format_chunk: Vec<u8>,
    pub data: Data,
}

impl Wav {
    pub fn new(mut input: Input) -> Result<Self> {
        let mut riff_size = u64::from(read_chunk_header(&mut input)?.1);
        read_array::<4>(&mut input)?;
        let (mut format_chunk, mut rf64_data_size, mut position) = (None, None, 12);
        loop {
            let (id, size) = read_chunk_header(&mut input)?;
            position += 8;
            if &id == b"data" {
                let size = match rf64_data_size {
                    Some(size) if ABSURD_SIZES.contains(&size) => {
                        return Err(damaged(format!("its header claims {size} bytes of sound")));
                    }
                    Some(size) => Some(size).filter(|&size| size < ABSURD_SIZES.start),
                    None if size == u32::MAX || PLACEHOLDER_SIZES.contains(&size) => None,
                    None => Some(size.into()),
                };
                let format_chunk = format_chunk.ok_or_else(|| damaged("no format chunk precedes its samples"))?;
                let mut data =
                    Data { input, unread: size, is_odd: size.is_some_and(|size| size % 2 == 1), may_run_on: false };
                if size == Some(0) {
                    data.unread = size.filter(|_| data.input.lock().peek(MARK_BYTES).is_ok_and(starts_other_content));
                } else {
                    data.may_run_on = size.is_some_and(|size| riff_size <= position - 8 + size + 1);
                }
                return Self { format_chunk, data }.checked();
            }
            let padded_size = u64::from(size).next_multiple_of(2);
            let mut body = input.by_ref().take(padded_size);
            match &id {
                b"fmt " if FORMAT_CHUNK_SIZES.contains(&size) => {
                    body.read_exact(format_chunk.insert(vec![0; padded_size as usize])).map_err(from_io)?;
                }
                b"fmt " => return Err(damaged(format!("its format chunk claims {size} bytes"))),
                b"ds64" => {
                    riff_size = u64::from_le_bytes(read_array(&mut body)?);
                    rf64_data_size = Some(u64::from_le_bytes(read_array(&mut body)?));
                }
                _ if !is_chunk_id(&id) => return Err(damaged("its chunks do not lead to any samples")),
                _ => {}
            }
            io::copy(&mut body, &mut io::sink())?;
            position += padded_size;
        }
    }

    fn checked(mut self) -> Result<Self> {
        let channels = usize::from(self.field(2));
        InputError::check_range("the number of channels", channels, 1..=MAX_CHANNELS)?;
        if self.field(0) == 1 && self.field(14) == 24 && usize::from(self.field(12)) == 4 * channels {
            // Writers disagree on what the four bytes hold, and ffmpeg takes them all for floats.
            if !self.data.holds_32_bit_integers()? {
                let allowed = "padded with a low byte of zero or with its sign, or described by an extensible header";
                return Err(InputError::parameter("24-bit WAV", allowed, "padded to 32 bits in another way").into());
            }
            self.format_chunk[14] = 32;
        }
        Ok(self)
    }

    /// A 16-bit field of the format chunk, or 0 beyond its end.
    fn field(&self, offset: usize) -> u16 {
        self.format_chunk.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u16::from_le_bytes(bytes))
    }

    fn long_field(&self, offset: usize) -> u32 {
        u32::from(self.field(offset)) | u32::from(self.field(offset + 2)) << 16
    }

    pub fn holds_mp3(&self) -> bool {
        self.field(0) == MP3_FORMAT_TAG
    }

    /// The length that the header states, where it is exact.
    pub fn stated_seconds(&self) -> Option<f64> {
        self.seconds(self.data.unread?).filter(|_| !self.holds_mp3())
    }

    /// The length, where the header or the size of the file tells it.
    pub fn seconds_by_size(&self, file_bytes: Option<u64>) -> Option<f64> {
        self.seconds(self.data.unread.into_iter().chain(file_bytes).min()?)
    }

    fn seconds(&self, bytes: u64) -> Option<f64> {
        let (sample_rate, block_bytes) = (f64::from(self.long_field(4)), f64::from(self.field(12)));
        let bytes_per_second = match self.field(0) {
            MP3_FORMAT_TAG => self.long_field(8).into(),
            tag if ADPCM_FORMAT_TAGS.contains(&tag) => sample_rate * block_bytes / f64::from(self.field(18)),
            _ => sample_rate * block_bytes,
        };
        Some(bytes as f64 / bytes_per_second).filter(|seconds| seconds.is_finite())
    }

    /// The same audio as a WAV file with two chunks.
    pub fn into_plain(self) -> impl Read {
        let format_size = (self.format_chunk.len() as u32).to_le_bytes();
        let header = [b"RIFF\xff\xff\xff\xffWAVEfmt ", &format_size[..], &self.format_chunk, b"data\xff\xff\xff\xff"];
        Cursor::new(header.concat()).chain(self.data)
    }
}

/// The bytes of the samples. An interrupted recorder leaves a size of zero, or that of its last update of the header,
/// so the samples go on past the stated size if what follows is nothing else.
pub(super) struct Data {
    input: Input,
    /// `None` reaches to the end of the input.
    unread: Option<u64>,
    /// Whether a byte of padding is still to follow the stated size.
    is_odd: bool,
    /// Whether the header announces no chunk after the samples.
    may_run_on: bool,
}

impl Data {
    /// Whether padded 24-bit samples keep their shape when they are read as 32-bit ones.
    fn holds_32_bit_integers(&self) -> io::Result<bool> {
        let mut input = self.input.lock();
        let count = self.unread.unwrap_or(u64::MAX).min(PADDING_PROOF_BYTES as u64);
        let samples = input.peek(count as usize)?.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes));
        let fits_24_bits = |sample: i32| sample << 8 >> 8 == sample;
        // Low samples under a top byte of zero have a low byte of zero too, if they came from 16 bits.
        let lacks_signs = samples.clone().all(|sample| sample >> 24 == 0) && !samples.clone().all(fits_24_bits);
        Ok(!lacks_signs && (samples.clone().all(|sample| sample & 0xff == 0) || samples.clone().all(fits_24_bits)))
    }
}

impl Read for Data {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut input = self.input.lock();
        if self.unread == Some(0) {
            let ahead = input.peek(MAX_PADDING_BYTES)?;
            let padding = usize::from(std::mem::take(&mut self.is_odd) && ahead.first() == Some(&0));
            let is_sound = ahead.len() == MAX_PADDING_BYTES
                && ahead.iter().any(|&byte| byte != 0)
                && !starts_other_content(&ahead[padding..]);
            if std::mem::take(&mut self.may_run_on) && is_sound {
                self.unread = None;
            } else {
                return input.skip(padding as u64).map(|()| 0);
            }
        }
        let count = input.by_ref().take(self.unread.unwrap_or(u64::MAX)).read(buffer)?;
        self.unread = self.unread.map(|unread| unread - count as u64);
        Ok(count)
    }
}

/// Moves past the chunks and tags that follow the samples, up to a joined file if there is one.
pub(super) fn skip_trailing_chunks(input: &mut Window) -> io::Result<()> {
    loop {
        let ahead = input.peek(MARK_BYTES)?;
        match id3_bytes(ahead).or_else(|| chunk_bytes(ahead)) {
            Some(bytes) if !starts_joined_file(ahead) => input.skip(bytes)?,
            _ => return Ok(()),
        }
    }
}

/// Whether `bytes` start as a chunk, a tag or another file, and so are not samples.
fn starts_other_content(bytes: &[u8]) -> bool {
    let is_tag = [&b"ID3"[..], b"TAG", b"APETAGEX"].iter().any(|mark| bytes.starts_with(mark));
    is_tag || starts_joined_file(bytes) || chunk_bytes(bytes).is_some()
}

/// The whole size of the chunk at the start of `bytes`. Samples that look like letters seldom go on to look like a
/// size under 16 MiB.
fn chunk_bytes(mut bytes: &[u8]) -> Option<u64> {
    let (id, size) = read_chunk_header(&mut bytes).ok()?;
    (is_chunk_id(&id) && size < 1 << 24).then(|| 8 + u64::from(size).next_multiple_of(2))
}

fn is_chunk_id(id: &[u8; 4]) -> bool {
    id.iter().all(|byte| (b' '..=b'~').contains(byte))
}

fn read_chunk_header(input: &mut impl Read) -> Result<([u8; 4], u32)> {
    Ok((read_array(input)?, u32::from_le_bytes(read_array(input)?)))
}

fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(from_io)?;
    Ok(bytes)
}

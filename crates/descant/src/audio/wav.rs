//! Finds the samples in a WAV file. Symphonia refuses RF64 and the wrong lengths that streaming writers leave, so it
//! is given a plain header of no stated length, followed by the samples alone.

use std::io::{self, Cursor, Read, Take};
use std::ops::{Range, RangeInclusive};

use super::MAX_CHANNELS;
use super::error::{damaged, from_io, unsupported};
use crate::Result;

/// Sizes that sox, arecord and others write when they cannot go back to fill in the true one.
const PLACEHOLDER_SIZES: RangeInclusive<u32> = 0x7fff_0000..=0x8000_0000;
const FORMAT_CHUNK_SIZES: RangeInclusive<u32> = 16..=4096;
/// Years of sound. Streaming writers of RF64 put all ones instead, with or without the top bit.
const ABSURD_SIZES: Range<u64> = 1 << 48..i64::MAX as u64;
const MP3_FORMAT_TAG: u16 = 0x55;

/// A WAV file, read up to its first sample.
pub(super) struct Wav<R> {
    format_chunk: Vec<u8>,
    pub data: Take<R>,
}

impl<R: Read> Wav<R> {
    pub fn new(mut input: R) -> Result<Self> {
        let mut riff_size = u64::from(read_chunk_header(&mut input)?.1);
        read_array::<4>(&mut input)?;
        let (mut format_chunk, mut rf64_data_size, mut position) = (None, None, 12);
        loop {
            let (id, size) = read_chunk_header(&mut input)?;
            position += 8;
            if &id == b"data" {
                let data_size = match rf64_data_size {
                    Some(size) if ABSURD_SIZES.contains(&size) => {
                        return Err(damaged(format!("its header claims {size} bytes of sound")));
                    }
                    Some(size) => size,
                    None if size == u32::MAX || PLACEHOLDER_SIZES.contains(&size) => u64::MAX,
                    None => size.into(),
                };
                // Zero is a placeholder too, unless the outer size shows that other chunks follow.
                let is_open_ended = data_size == 0 && (riff_size <= position - 8 || riff_size == u64::from(u32::MAX));
                let format_chunk = format_chunk.ok_or_else(|| damaged("no format chunk precedes its samples"))?;
                let data = input.take(if is_open_ended { u64::MAX } else { data_size });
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
                _ if !id.iter().all(|byte| (b' '..=b'~').contains(byte)) => {
                    return Err(damaged("its chunks do not lead to any samples"));
                }
                _ => {}
            }
            io::copy(&mut body, &mut io::sink())?;
            position += padded_size;
        }
    }

    fn checked(self) -> Result<Self> {
        match (self.field(0), usize::from(self.field(2))) {
            (_, 0) => Err(damaged("its header claims no channels")),
            (_, channels) if channels > MAX_CHANNELS => {
                Err(unsupported(format!("audio with {channels} channels (the limit is {MAX_CHANNELS})")))
            }
            (0x31, _) => Err(unsupported("GSM 6.10")),
            // Writers disagree on which three of the four bytes hold the sample, and Symphonia would read none rightly.
            (1, channels) if self.field(14) == 24 && usize::from(self.field(12)) == 4 * channels => {
                Err(unsupported("24-bit WAV that is padded to 32 bits without an extensible header"))
            }
            _ => Ok(self),
        }
    }

    fn field(&self, offset: usize) -> u16 {
        u16::from_le_bytes([self.format_chunk[offset], self.format_chunk[offset + 1]])
    }

    pub fn holds_mp3(&self) -> bool {
        self.field(0) == MP3_FORMAT_TAG
    }

    /// The length, where the header or the size of the file tells it.
    pub fn seconds(&self, file_bytes: Option<u64>) -> Option<f64> {
        let bytes = self.data.limit().min(file_bytes.unwrap_or(u64::MAX));
        let bytes_per_second = u32::from(self.field(8)) | u32::from(self.field(10)) << 16;
        (bytes < u64::MAX && bytes_per_second > 0).then(|| bytes as f64 / f64::from(bytes_per_second))
    }

    /// The same audio as a WAV file with two chunks.
    pub fn into_plain(self) -> impl Read {
        let format_size = (self.format_chunk.len() as u32).to_le_bytes();
        let header = [b"RIFF\xff\xff\xff\xffWAVEfmt ", &format_size[..], &self.format_chunk, b"data\xff\xff\xff\xff"];
        Cursor::new(header.concat()).chain(self.data)
    }
}

fn read_chunk_header(input: &mut impl Read) -> Result<([u8; 4], u32)> {
    Ok((read_array(input)?, u32::from_le_bytes(read_array(input)?)))
}

fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(from_io)?;
    Ok(bytes)
}

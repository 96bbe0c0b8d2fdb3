//! The bytes of an index, as `docs/search.md` lays them out.

use crate::curve::Curve;
use crate::error::{Result, SearchError};
use crate::{Song, Stamp};

/// The version of the format that [`Index::to_bytes`](crate::Index::to_bytes) writes.
pub const FORMAT_VERSION: u32 = 1;
/// The bytes that [`check_header`] needs.
pub const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>();

const MAGIC: &[u8; 12] = b"DescantIndex";
/// The size of a song's record without its name and frames.
const FIXED_SONG_BYTES: usize = 25;
const CUT_SHORT: SearchError = SearchError::DamagedIndex("it is cut short");

/// Refuses, by its first bytes, a file that is not an index of this version.
pub fn check_header(bytes: &[u8]) -> Result<()> {
    let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(SearchError::NotIndex)?);
    match u32::from_le_bytes(reader.array()?) {
        FORMAT_VERSION => Ok(()),
        0 => Err(SearchError::DamagedIndex("its format version is 0")),
        version => Err(SearchError::NewerIndex(version)),
    }
}

pub(crate) fn encode<'a>(songs: impl Iterator<Item = &'a Song> + Clone) -> Vec<u8> {
    let records: usize = songs.clone().map(|song| FIXED_SONG_BYTES + song.name.len() + song.curve.frames.len()).sum();
    let mut bytes = Vec::with_capacity(HEADER_BYTES + records + size_of::<u32>());
    bytes.extend(MAGIC);
    bytes.extend(FORMAT_VERSION.to_le_bytes());
    for Song { name, stamp, curve } in songs {
        bytes.extend(stamp.bytes.to_le_bytes());
        bytes.extend(stamp.modified_nanoseconds.to_le_bytes());
        bytes.push(curve.centre);
        for run in [name.as_bytes(), &curve.frames] {
            bytes.extend((run.len() as u32).to_le_bytes());
            bytes.extend(run);
        }
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Song>> {
    check_header(bytes)?;
    let (content, checksum) = bytes.split_last_chunk().ok_or(CUT_SHORT)?;
    let mut reader = Reader(content.get(HEADER_BYTES..).ok_or(CUT_SHORT)?);
    if crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
        return Err(SearchError::DamagedIndex("its checksum does not match"));
    }
    let mut songs = Vec::new();
    while !reader.0.is_empty() {
        let bytes = u64::from_le_bytes(reader.array()?);
        let stamp = Stamp { bytes, modified_nanoseconds: i64::from_le_bytes(reader.array()?) };
        let [centre] = reader.array()?;
        let name = str::from_utf8(reader.run()?).map_err(|_| SearchError::DamagedIndex("a name is not UTF-8"))?;
        songs.push(Song { name: name.into(), stamp, curve: Curve { centre, frames: reader.run()?.to_vec() } });
    }
    Ok(songs)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*array)
    }

    /// Bytes that follow their count.
    fn run(&mut self) -> Result<&'a [u8]> {
        let count = u32::from_le_bytes(self.array()?) as usize;
        self.0.split_off(..count).ok_or(CUT_SHORT)
    }
}

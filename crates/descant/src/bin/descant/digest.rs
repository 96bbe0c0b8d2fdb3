//! Short stand-ins for the content of files, by which a later run tells whether they have changed.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

const BLOCK_BYTES: usize = 1 << 16;

/// The 64-bit XXH3 hash of some bytes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(u64);

impl Digest {
    pub fn of_json(value: &impl Serialize) -> serde_json::Result<Self> {
        Ok(Self(XxHash3_64::oneshot(&serde_json::to_vec(value)?)))
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_reader(File::open(path)?)
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let (mut reader, mut hasher) = (BufReader::with_capacity(BLOCK_BYTES, reader), XxHash3_64::new());
        while let block @ [_, ..] = reader.fill_buf()? {
            let len = block.len();
            hasher.write(block);
            reader.consume(len);
        }
        Ok(Self(hasher.finish()))
    }
}

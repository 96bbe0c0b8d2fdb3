//! Marks the WAV files that the command writes, so that a later run can tell them from recordings.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// The standard chunk that names the software behind a file.
const STAMP: &[u8; 28] = b"LIST\x14\0\0\0INFOISFT\x08\0\0\0Descant\0";

/// Appends the stamp to a WAV file that has just been written, unless it is a pipe or is full.
pub fn append(wav: &mut File) -> io::Result<()> {
    let metadata = wav.metadata()?;
    if let (true, Ok(riff_size)) = (metadata.is_file(), u32::try_from(metadata.len() + STAMP.len() as u64 - 8)) {
        wav.write_all(STAMP)?;
        wav.seek(SeekFrom::Start(4))?;
        wav.write_all(&riff_size.to_le_bytes())?;
    }
    Ok(())
}

pub fn is_on(path: &Path) -> bool {
    let ending = || {
        let (mut file, mut ending) = (File::open(path)?, [0; STAMP.len()]);
        file.seek(SeekFrom::End(-(STAMP.len() as i64)))?;
        file.read_exact(&mut ending).map(|()| ending)
    };
    ending().is_ok_and(|ending| &ending == STAMP)
}

//! Notes as CSV.

use std::io::{BufWriter, Write};

use crate::Result;
use crate::notes::{Note, Transcription};

/// Writes `onset,offset,pitch,confidence` rows under that header: seconds, seconds, MIDI note number, 0 to 1.
pub fn write_notes(out: impl Write, transcription: &Transcription) -> Result<()> {
    let mut out = BufWriter::new(out);
    writeln!(out, "onset,offset,pitch,confidence")?;
    for Note { onset_seconds, offset_seconds, pitch, confidence, .. } in &transcription.notes {
        writeln!(out, "{onset_seconds:.4},{offset_seconds:.4},{pitch},{confidence:.3}")?;
    }
    Ok(out.flush()?)
}

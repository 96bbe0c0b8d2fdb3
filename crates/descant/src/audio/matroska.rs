//! Finds the tracks that a Matroska file marks as not for default use. Symphonia takes a missing mark to say so too,
//! though it says the opposite.

use super::mp4::big_endian;

const SEGMENT: u64 = 0x1853_8067;
const TRACKS: u64 = 0x1654_ae6b;
const TRACK_ENTRY: u64 = 0xae;
const TRACK_NUMBER: u64 = 0xd7;
const FLAG_DEFAULT: u64 = 0x88;

/// Their numbers, as far as the `head` of the file lists them.
pub(super) fn secondary_tracks(head: &[u8]) -> Vec<u32> {
    let tracks = children(head, SEGMENT).flat_map(|segment| children(segment, TRACKS));
    let field = |entry, id| children(entry, id).next().map(big_endian);
    let entries = tracks.flat_map(|tracks| children(tracks, TRACK_ENTRY));
    let secondary = entries.filter(|entry| field(entry, FLAG_DEFAULT) == Some(0));
    secondary.filter_map(|entry| field(entry, TRACK_NUMBER)?.try_into().ok()).collect()
}

/// The bodies of the elements of one type in `parent`. The last may be cut short.
fn children(mut parent: &[u8], wanted: u64) -> impl Iterator<Item = &[u8]> {
    let elements = std::iter::from_fn(move || {
        let (id, size) = (take_number(&mut parent)?, take_number(&mut parent)?);
        // The highest bit that is set only marks the number's length.
        let size = size ^ 1 << size.checked_ilog2()?;
        Some((id, parent.split_off(..size.min(parent.len() as u64) as usize)?))
    });
    elements.filter(move |&(id, _)| id == wanted).map(|(_, body)| body)
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let len = bytes.first()?.leading_zeros() as usize + 1;
    bytes.split_off(..len).map(big_endian)
}

//! Mends the header of an AIFF file that was written to a pipe. ffmpeg 5 cannot read such a file, not even its own.

/// Whether the header has one of the placeholders that ffmpeg and sox leave for the length.
pub(super) fn has_no_length(head: &[u8]) -> bool {
    matches!(head.get(4..8), Some([0, 0, 0, 0] | [0x7f, 0, 0, _]))
}

/// Writes lengths close to the 4 GiB that AIFF allows, so that Symphonia reads to the end of the file.
pub(super) fn claim_longest(head: &mut [u8]) {
    for (id, byte) in [(b"FORM", 0xff), (b"SSND", 0xfe)] {
        let length = memchr::memmem::find(head, id).and_then(|at| head.get_mut(at + 4..at + 8));
        length.unwrap_or_default().fill(byte);
    }
}

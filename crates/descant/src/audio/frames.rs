//! Finds MP3 or ADTS frames among other bytes. Frames carry no time, so a decoder that merely skips damage plays the
//! rest early; here the damage is replaced by as many silent frames as it has room for.

use std::io::{self, Cursor, Read};

use super::frame_header::{Header, PROOF_BYTES, Signal};
use super::input::{Input, Window};
use super::signature::{id3_bytes, starts_joined_file};

/// One part of a stream, as whole frames with nothing between them.
///
/// A part ends where another file begins, or where the rate or the channels change. The input is left there.
pub(super) struct Frames {
    input: Input,
    frame: Cursor<Vec<u8>>,
    signal: Option<Signal>,
    /// The frames of this part that are still to come, if the encoder's tag says.
    announced_frames: Option<u64>,
    silent_frames_owed: u64,
    frames_seen: u64,
    frame_bytes_seen: u64,
}

impl Frames {
    pub fn new(input: Input) -> Self {
        Self {
            input,
            frame: Cursor::default(),
            signal: None,
            announced_frames: None,
            silent_frames_owed: 0,
            frames_seen: 0,
            frame_bytes_seen: 0,
        }
    }

    /// Loads the next frame, or nothing at the end of the part.
    fn load_frame(&mut self) -> io::Result<()> {
        self.frame.set_position(0);
        self.frame.get_mut().clear();
        let mut input = self.input.lock();
        let Some((header, lost_bytes)) = find_frame(&mut input, self.signal)? else { return Ok(()) };
        let ahead = input.peek(PROOF_BYTES)?;
        let bytes = &ahead[..header.frame_bytes];
        let tag = header.encoder_tag(bytes);
        let may_start_part = tag.is_some() || self.signal != Some(header.signal) || self.announced_frames == Some(0);
        if self.signal.is_none() {
            self.signal = Some(header.signal);
            self.announced_frames = tag.flatten().map(|frames| u64::from(frames) + 1);
        } else if may_start_part && Header::parse_proven(ahead).is_some() {
            return Ok(());
        } else {
            let mean_frame_bytes = self.frame_bytes_seen as f64 / self.frames_seen as f64;
            self.silent_frames_owed += (lost_bytes as f64 / mean_frame_bytes).round() as u64;
        }
        self.announced_frames = self.announced_frames.map(|frames| frames.saturating_sub(1));
        let frame = self.frame.get_mut();
        if self.silent_frames_owed > 0 {
            self.silent_frames_owed -= 1;
            frame.extend(&bytes[..header.header_bytes]);
            frame.resize(header.frame_bytes, 0);
            return Ok(());
        }
        frame.extend(bytes);
        self.frames_seen += 1;
        self.frame_bytes_seen += header.frame_bytes as u64;
        input.skip(header.frame_bytes as u64)
    }
}

/// Moves to the next whole frame, and returns its header with the count of the bytes of sound that were lost before it.
fn find_frame(input: &mut Window, signal: Option<Signal>) -> io::Result<Option<(Header, u64)>> {
    let (mut stray_bytes, mut has_passed_tag) = (0, false);
    loop {
        let rest = input.peek(PROOF_BYTES)?;
        let is_in_step = |header: &Header| stray_bytes == 0 && signal == Some(header.signal);
        if let Some(header) = Header::parse(rest).filter(is_in_step).or_else(|| Header::parse_proven(rest)) {
            // Files that are joined end to end keep their tags, which take no time.
            let lost_bytes = if has_passed_tag { 0 } else { stray_bytes };
            return Ok((header.frame_bytes <= rest.len()).then_some((header, lost_bytes)));
        }
        if rest.is_empty() || starts_joined_file(rest) {
            return Ok(None);
        }
        let id3_bytes = id3_bytes(rest);
        // An ID3v1 tag starts with these letters, and the mark of an APE tag holds them.
        has_passed_tag |= id3_bytes.is_some() || rest.starts_with(b"TAG");
        stray_bytes += u64::from(id3_bytes.is_none());
        input.skip(id3_bytes.unwrap_or(1))?;
    }
}

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.frame.position() == self.frame.get_ref().len() as u64 {
            self.load_frame()?;
        }
        self.frame.read(buffer)
    }
}

//! Finds MP3 frames among other bytes. Frames carry no time, so a decoder that merely skips damage plays the rest
//! early; here the damage is replaced by as many silent frames as it has room for.

use std::io::{self, Cursor, Read};

use super::signature::{HEAD_BYTES, id3_bytes};

const MAX_FRAME_BYTES: usize = 1441;
/// Headers in a row that prove a stream. Random bytes pass for one header about once in 20,000 tries.
const PROOF_FRAMES: usize = 4;
const LOOKAHEAD_BYTES: usize = PROOF_FRAMES * MAX_FRAME_BYTES;

/// The header of an MPEG Layer III frame.
#[derive(Clone, Copy)]
pub(super) struct Header {
    bytes: [u8; 4],
    sample_rate: usize,
    frame_bytes: usize,
    pub bits_per_second: usize,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        const MPEG_1_KBPS: [usize; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG_2_KBPS: [usize; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
        let bytes @ [0xff, kind, rates, _] = *bytes.first_chunk()? else { return None };
        let (kbps, rate_divisor, samples) = match kind & 0xfe {
            0xfa => (MPEG_1_KBPS, 1, 1152),
            0xf2 => (MPEG_2_KBPS, 2, 576),
            0xe2 => (MPEG_2_KBPS, 4, 576),
            _ => return None,
        };
        let bits_per_second = 1000 * kbps.get(usize::from(rates >> 4).checked_sub(1)?)?;
        let sample_rate = [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? / rate_divisor;
        let frame_bytes = samples / 8 * bits_per_second / sample_rate + usize::from(rates >> 1 & 1);
        Some(Self { bytes, sample_rate, frame_bytes, bits_per_second })
    }

    /// The header at the start of `bytes`, if like frames follow it for long enough or up to the very end.
    fn parse_proven(bytes: &[u8]) -> Option<Self> {
        let first = Self::parse(bytes)?;
        let mut rest = bytes;
        for _ in 0..PROOF_FRAMES {
            let header = Self::parse(rest).filter(|header| header.sample_rate == first.sample_rate)?;
            rest = rest.get(header.frame_bytes..)?;
            if rest.is_empty() {
                break;
            }
        }
        Some(first)
    }
}

/// The first frame in the head of a file, which may be padded or cut from a broadcast in mid-frame.
pub(super) fn first_frame(head: &[u8]) -> Option<Header> {
    let padding = head.iter().take_while(|&&byte| byte == 0).count();
    // In a short file, a chance header could be "proven" by the end alone.
    let starts = if head.len() < HEAD_BYTES { 1 } else { MAX_FRAME_BYTES };
    (padding..head.len()).take(starts).find_map(|at| Header::parse_proven(&head[at..]))
}

/// An MP3 stream as whole frames with nothing between them.
pub(super) struct Frames<R> {
    input: R,
    window: Vec<u8>,
    /// The bytes of `window` that are dealt with.
    consumed: usize,
    ended: bool,
    frame: Cursor<Vec<u8>>,
    previous: Option<Header>,
    silent_frames_owed: u64,
    frames_seen: u64,
    frame_bytes_seen: u64,
}

impl<R: Read> Frames<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            window: Vec::new(),
            consumed: 0,
            ended: false,
            frame: Cursor::default(),
            previous: None,
            silent_frames_owed: 0,
            frames_seen: 0,
            frame_bytes_seen: 0,
        }
    }

    /// Tops the window up, so that only the end of the input can leave it short of the look-ahead.
    fn fill(&mut self) -> io::Result<()> {
        if !self.ended && self.window.len() - self.consumed <= LOOKAHEAD_BYTES {
            self.window.drain(..std::mem::take(&mut self.consumed));
            let wanted = 8 * LOOKAHEAD_BYTES;
            self.ended = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.window)? < wanted;
        }
        Ok(())
    }

    /// Moves to the next whole frame, and returns its header with the count of stray bytes before it.
    fn find_frame(&mut self) -> io::Result<Option<(Header, u64)>> {
        let mut stray_bytes = 0;
        loop {
            self.fill()?;
            let rest = &self.window[self.consumed..];
            let in_step = |header: &Header| {
                stray_bytes == 0 && self.previous.is_some_and(|previous| previous.sample_rate == header.sample_rate)
            };
            if let Some(header) = Header::parse(rest).filter(in_step).or_else(|| Header::parse_proven(rest)) {
                return Ok((header.frame_bytes <= rest.len()).then_some((header, stray_bytes)));
            } else if let Some(tag_bytes) = id3_bytes(rest) {
                // Files joined end to end keep their tags, which take no time.
                let in_window = tag_bytes.min(rest.len() as u64);
                self.consumed += in_window as usize;
                io::copy(&mut self.input.by_ref().take(tag_bytes - in_window), &mut io::sink())?;
            } else if rest.is_empty() {
                return Ok(None);
            } else {
                self.consumed += 1;
                stray_bytes += 1;
            }
        }
    }

    /// Loads the next frame, or nothing at the end.
    fn load_frame(&mut self) -> io::Result<()> {
        self.frame.set_position(0);
        self.frame.get_mut().clear();
        let Some((header, stray_bytes)) = self.find_frame()? else { return Ok(()) };
        if self.frames_seen > 0 {
            let mean_frame_bytes = self.frame_bytes_seen as f64 / self.frames_seen as f64;
            self.silent_frames_owed += (stray_bytes as f64 / mean_frame_bytes).round() as u64;
        }
        let frame = self.frame.get_mut();
        if self.silent_frames_owed > 0 {
            self.silent_frames_owed -= 1;
            frame.extend(header.bytes);
            frame.resize(header.frame_bytes, 0);
        } else {
            frame.extend(&self.window[self.consumed..][..header.frame_bytes]);
            self.consumed += header.frame_bytes;
            self.frames_seen += 1;
            self.frame_bytes_seen += header.frame_bytes as u64;
        }
        self.previous = Some(header);
        Ok(())
    }
}

impl<R: Read> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.frame.position() == self.frame.get_ref().len() as u64 {
            self.load_frame()?;
        }
        self.frame.read(buffer)
    }
}

//! The headers of MP3 and ADTS frames.

use super::signature::Format;

/// Headers in a row that prove a stream. Random bytes pass for one header about once in 20,000 tries.
const PROOF_FRAMES: usize = 4;
const MAX_FRAME_BYTES: usize = 8191;
/// The bytes that [`Header::parse_proven`] may need.
pub(super) const PROOF_BYTES: usize = PROOF_FRAMES * MAX_FRAME_BYTES + 1;
/// How far into a file its first frame is sought. Further in, frames are more likely to belong to another format.
const MAX_JUNK_BYTES: usize = 4096;

/// What a decoder is built for, and so what must not change between its frames.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Signal {
    pub format: Format,
    sample_rate: usize,
    channel_layout: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub signal: Signal,
    pub header_bytes: usize,
    pub frame_bytes: usize,
    samples: usize,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        Self::parse_mp3(bytes).or_else(|| Self::parse_adts(bytes))
    }

    fn parse_mp3(bytes: &[u8]) -> Option<Self> {
        const MPEG_1_KBPS: [usize; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG_2_KBPS: [usize; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
        let &[0xff, kind, rates, mode, ..] = bytes else { return None };
        let (kbps, rate_divisor, samples) = match kind & 0xfe {
            0xfa => (MPEG_1_KBPS, 1, 1152),
            0xf2 => (MPEG_2_KBPS, 2, 576),
            0xe2 => (MPEG_2_KBPS, 4, 576),
            _ => return None,
        };
        let bits_per_second = 1000 * kbps.get(usize::from(rates >> 4).checked_sub(1)?)?;
        let sample_rate = [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? / rate_divisor;
        let frame_bytes = samples / 8 * bits_per_second / sample_rate + usize::from(rates >> 1 & 1);
        let signal = Signal { format: Format::Mp3, sample_rate, channel_layout: if mode >> 6 == 3 { 1 } else { 2 } };
        Some(Self { signal, header_bytes: 4, frame_bytes, samples })
    }

    fn parse_adts(bytes: &[u8]) -> Option<Self> {
        const RATES: [usize; 13] =
            [96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000, 7_350];
        let &[0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, rate, high, middle, low, ..] = bytes else { return None };
        let sample_rate = *RATES.get(usize::from(rate >> 2 & 15))?;
        let signal = Signal { format: Format::Adts, sample_rate, channel_layout: (rate & 1) << 2 | high >> 6 };
        let frame_bytes = usize::from(high & 3) << 11 | usize::from(middle) << 3 | usize::from(low >> 5);
        (frame_bytes > 7).then_some(Self { signal, header_bytes: 7, frame_bytes, samples: 1024 })
    }

    /// The header at the start of `bytes`, if like frames follow it for long enough or up to the very end.
    pub fn parse_proven(bytes: &[u8]) -> Option<Self> {
        let (count, length) = run(bytes)
            .take(PROOF_FRAMES)
            .fold((0, 0), |(count, length), header| (count + 1, length + header.frame_bytes));
        Self::parse(bytes).filter(|_| count == PROOF_FRAMES || length == bytes.len())
    }

    /// Whether `frame` holds no sound but the Xing, Info or VBRI tag with which an encoder starts an MP3 file. If it
    /// does, the result holds the number of frames that the tag announces, where it gives one.
    pub fn encoder_tag(&self, frame: &[u8]) -> Option<Option<u32>> {
        let number = |at: usize| Some(u32::from_be_bytes(*frame.get(at..)?.first_chunk()?));
        let has_tag = |at: usize, id: &[u8]| {
            // The two bytes after the header may be a checksum.
            frame.get(at..at + 4) == Some(id) && frame[6..at].iter().all(|&byte| byte == 0)
        };
        let xing = match (self.signal.format, self.samples, self.signal.channel_layout) {
            (Format::Mp3, 1152, 2) => 36,
            (Format::Mp3, 576, 1) => 13,
            (Format::Mp3, ..) => 21,
            _ => return None,
        };
        if has_tag(xing, b"Xing") || has_tag(xing, b"Info") {
            return Some(number(xing + 8).filter(|_| number(xing + 4).is_some_and(|flags| flags & 1 == 1)));
        }
        has_tag(36, b"VBRI").then_some(None)
    }
}

/// The whole frames of one signal that follow each other from the start of `bytes`.
fn run(mut bytes: &[u8]) -> impl Iterator<Item = Header> {
    let signal = Header::parse(bytes).map(|first| first.signal);
    std::iter::from_fn(move || {
        let header = Header::parse(bytes).filter(|header| Some(header.signal) == signal)?;
        bytes.split_off(..header.frame_bytes).map(|_| header)
    })
}

/// The head of a file from its first frame on. The file may be padded, or cut from a broadcast in mid-frame.
pub(super) fn from_first_frame(head: &[u8]) -> Option<&[u8]> {
    let padded = &head[head.iter().take_while(|&&byte| byte == 0).count()..];
    // After junk, a chance header must not be proven by the end of the file alone.
    let mut after_junk = (1..padded.len().min(MAX_JUNK_BYTES)).map(|at| &padded[at..]);
    Header::parse_proven(padded)
        .map(|_| padded)
        .or_else(|| after_junk.find(|&rest| run(rest).nth(PROOF_FRAMES - 1).is_some()))
}

/// The mean size of a second of sound among the frames at the start of `bytes`.
pub(super) fn bytes_per_second(bytes: &[u8]) -> f64 {
    let seconds = |header: Header| header.samples as f64 / header.signal.sample_rate as f64;
    run(bytes).map(|header| header.frame_bytes as f64).sum::<f64>() / run(bytes).map(seconds).sum::<f64>()
}

//! Mixes channels to mono.

use std::ops::Range;

/// A recording whose [opposition](Sums::opposition) is above this has a reversed channel: the sum is 6.7 dB weaker than
/// the difference. Songs with a reversed channel measure 0.7 to 1. Real mixes are below 0, and a voice over a backing
/// that is in opposite phase and twice as loud is at 0.6.
const REVERSED: f64 = 0.65;
/// One stretch of a recording that is otherwise sound must cancel more deeply, by 13 dB.
const REVERSED_IN_PART: f64 = 0.9;
/// An inverted channel is restored below this value, where the sum is 3.7 dB weaker than the difference.
const RESTORED: f64 = 0.4;
/// A change of wiring must last this long to be believed, because a wide intro or break looks like one for a while.
const PROOF_SECONDS: usize = 20;
/// The most samples, of all channels together, that are held back meanwhile.
const MAX_HELD_SAMPLES: usize = 1 << 23;
/// A sign needs few samples. A prime stride keeps them out of step with the signal.
const STRIDE: usize = 17;
/// A change of sign is spread over this many samples, since a sudden one would click.
const FADE_SAMPLES: usize = 256;

/// Mixes channels to mono, a piece at a time.
///
/// The mix is the plain mean. That would cancel a recording with one channel wired in reverse, so a channel is inverted
/// where it keeps cancelling the sum of those before it.
#[derive(Debug)]
pub struct Downmix {
    proof_frames: usize,
    looks_ahead: bool,
    /// One for each channel after the first.
    polarities: Vec<Polarity>,
    /// The frames that wait until no channel's sign is in doubt.
    held: Vec<Vec<f32>>,
}

impl Downmix {
    /// For one recording at this rate. Each piece is mixed at once, as live sound needs.
    pub fn new(sample_rate: u32) -> Self {
        let proof_frames = PROOF_SECONDS.saturating_mul(sample_rate as usize);
        Self { proof_frames, looks_ahead: false, polarities: Vec::new(), held: Vec::new() }
    }

    /// For a recording that can wait. Sound that cancels is held back for up to 20 s, until what follows shows whether
    /// a channel is reversed. The caller must [`flush`](Self::flush) at the end.
    pub fn looking_ahead(sample_rate: u32) -> Self {
        Self { looks_ahead: true, ..Self::new(sample_rate) }
    }

    /// The mix of the next whole frames, each of which has a sample for each of `channels`.
    pub fn mix(&mut self, interleaved: &[f32], channels: usize) -> Vec<f32> {
        let channel = |index: usize| interleaved.chunks_exact(channels).map(|frame| frame[index]).collect();
        let (planar, mut mono) = (Vec::from_iter((0..channels).map(channel)), Vec::new());
        self.append(&planar, 0..planar.first().map_or(0, Vec::len), &mut mono);
        mono
    }

    /// Appends the mix of the given `frames` of `channels` to `mono`. It panics if a channel lacks any of them.
    pub fn append(&mut self, channels: &[Vec<f32>], frames: Range<usize>, mono: &mut Vec<f32>) {
        if channels.is_empty() || frames.is_empty() {
            return;
        }
        if channels.len() != self.held.len() {
            self.flush(mono);
            self.held.resize_with(channels.len(), Vec::new);
            self.polarities.resize_with(channels.len() - 1, Polarity::default);
        }
        self.observe(channels, frames.clone());
        let must_wait = self.looks_ahead && self.polarities.iter().any(|polarity| polarity.is_in_doubt());
        if !must_wait && self.held[0].is_empty() {
            return add_up(channels, frames, &mut self.polarities, mono);
        }
        self.held.iter_mut().zip(channels).for_each(|(held, channel)| held.extend(&channel[frames.clone()]));
        if !must_wait || self.held[0].len() >= self.proof_frames.min(MAX_HELD_SAMPLES / channels.len()) {
            self.flush(mono);
        }
    }

    /// Appends the mix of whatever is held back to `mono`, with the signs that are likeliest so far.
    pub fn flush(&mut self, mono: &mut Vec<f32>) {
        if let Some(frames) = self.held.first().map(Vec::len).filter(|&frames| frames > 0) {
            add_up(&self.held, 0..frames, &mut self.polarities, mono);
            self.held.iter_mut().for_each(Vec::clear);
        }
    }

    /// Compares each channel with the sum of those before it.
    fn observe(&mut self, channels: &[Vec<f32>], frames: Range<usize>) {
        if self.polarities.is_empty() {
            return;
        }
        // A live piece may be too short to skip in.
        let stride = if frames.len() < 4 * STRIDE { 1 } else { STRIDE };
        let thinned = |channel: &Vec<f32>| {
            let mut samples = Vec::from_iter(channel[frames.clone()].iter().step_by(stride).map(|&x| f64::from(x)));
            // A DC offset is alike in both channels whatever their polarity, so it is taken out.
            let mean = samples.iter().sum::<f64>() / samples.len() as f64;
            samples.iter_mut().for_each(|sample| *sample -= mean);
            samples
        };
        let mut sum = thinned(&channels[0]);
        for (channel, polarity) in channels[1..].iter().map(thinned).zip(&mut self.polarities) {
            let mut piece = Sums { frames: frames.len(), ..Sums::default() };
            for (x, y) in sum.iter().zip(&channel) {
                piece.energy += stride as f64 * (x * x + y * y);
                piece.imbalance += stride as f64 * (x * x - y * y);
                piece.product += stride as f64 * x * y;
            }
            polarity.observe(piece, self.proof_frames);
            let sign = f64::from(polarity.sign());
            sum.iter_mut().zip(&channel).for_each(|(sum, sample)| *sum += sign * sample);
        }
    }
}

/// Appends the mean of the `frames` of `channels`, each with its sign, to `mono`.
fn add_up(channels: &[Vec<f32>], frames: Range<usize>, polarities: &mut [Polarity], mono: &mut Vec<f32>) {
    let (start, gain) = (mono.len(), 1.0 / channels.len() as f32);
    mono.extend(channels[0][frames.clone()].iter().map(|sample| gain * sample));
    for (channel, polarity) in channels[1..].iter().zip(polarities) {
        let (mix, channel, sign) = (&mut mono[start..], &channel[frames.clone()], polarity.sign());
        mix.iter_mut().zip(channel).for_each(|(mix, sample)| *mix += gain * sign * sample);
        if polarity.sign_in_use.is_some_and(|old_sign| old_sign != sign) {
            let length = FADE_SAMPLES.min(mix.len());
            for (index, (mix, sample)) in mix.iter_mut().zip(channel).take(length).enumerate() {
                *mix -= 2.0 * gain * sign * sample * (1.0 - index as f32 / length as f32);
            }
        }
        polarity.sign_in_use = Some(sign).filter(|_| polarity.total.energy > 0.0);
    }
}

/// Sums over a stretch of one channel, `y`, and of the mix of those before it, `x`.
#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    /// The sum of `x² + y²`.
    energy: f64,
    /// The sum of `x² - y²`.
    imbalance: f64,
    /// The sum of `xy`.
    product: f64,
    frames: usize,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self {
            energy: self.energy + other.energy,
            imbalance: self.imbalance + other.imbalance,
            product: self.product + other.product,
            frames: self.frames + other.frames,
        }
    }

    /// 1 where the two cancel, 0 where they are unrelated, -1 where they are equal, and NaN in silence.
    fn opposition(self) -> f64 {
        -2.0 * self.product / self.energy
    }

    /// Whether this stretch has sound in the centre that inverting would cancel. A pause that is quiet beside the
    /// `whole` recording shows nothing, and neither does sound on one side, which survives either sign.
    fn has_centre(self, whole: Self) -> bool {
        let is_loud = 2.0 * self.energy * whole.frames as f64 > whole.energy * self.frames as f64;
        is_loud && self.imbalance.abs() < 0.5 * self.energy && self.opposition() < RESTORED
    }
}

/// Whether one channel is wired in reverse.
#[derive(Debug, Default)]
struct Polarity {
    is_reversed: bool,
    /// The sound since `is_reversed` last changed.
    total: Sums,
    /// The latest stretch of sound, for as long as it speaks against `is_reversed` as a whole.
    doubt: Option<Sums>,
    /// The sound of the current second.
    second: Sums,
    /// The sign with which the latest sound was mixed.
    sign_in_use: Option<f32>,
}

impl Polarity {
    /// The likelier sign. A doubt is enough to restore a channel, but all the sound so far must speak for inverting one.
    fn sign(&self) -> f32 {
        let is_inverted = if self.is_reversed { self.doubt.is_none() } else { self.total.opposition() > REVERSED };
        if is_inverted { -1.0 } else { 1.0 }
    }

    fn is_in_doubt(&self) -> bool {
        self.doubt.is_some() || (!self.is_reversed && self.sign() < 0.0)
    }

    fn observe(&mut self, piece: Sums, proof_frames: usize) {
        self.total = self.total.plus(piece);
        self.second = self.second.plus(piece);
        if self.second.frames * PROOF_SECONDS >= proof_frames {
            let second = std::mem::take(&mut self.second);
            // A voice that enters after a wide intro clears the suspicion at once, however long the intro was.
            if !self.is_reversed && self.is_in_doubt() && second.has_centre(self.total) {
                self.doubt = None;
                self.total = if self.sign() < 0.0 { second } else { self.total };
                return;
            }
        }
        let stretch = self.doubt.unwrap_or_default().plus(piece);
        let is_against =
            if self.is_reversed { stretch.opposition() < RESTORED } else { stretch.opposition() > REVERSED };
        self.doubt = Some(stretch).filter(|_| is_against && stretch.frames < proof_frames);
        let is_convincing =
            self.is_reversed || self.total.opposition() > REVERSED || stretch.opposition() > REVERSED_IN_PART;
        if is_against && stretch.frames >= proof_frames && is_convincing {
            self.is_reversed = !self.is_reversed;
            self.total = stretch;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::synth::tone;

    const RATE: u32 = 8000;
    const SECOND: usize = RATE as usize;

    /// Stereo with a voice in the centre and a backing in opposite phase, from their gains in each second.
    fn stereo(voice_gains: &[f32], backing_gain: f32) -> [Vec<f32>; 2] {
        let [voice, backing] = [330.0, 123.0].map(|hz| tone(hz, voice_gains.len() as f64, RATE));
        [1.0, -1.0].map(|side| {
            let sample = |at: usize| voice_gains[at / SECOND] * voice[at] + side * backing_gain * backing[at];
            (0..voice.len()).map(sample).collect()
        })
    }

    fn mixed(mut downmix: Downmix, channels: &[Vec<f32>]) -> Vec<f32> {
        let mut mono = Vec::new();
        for start in (0..channels[0].len()).step_by(500) {
            downmix.append(channels, start..start + 500, &mut mono);
        }
        downmix.flush(&mut mono);
        assert_eq!(mono.len(), channels[0].len());
        mono
    }

    /// Whether `mono` is half of left plus `sign` times right, within these seconds.
    fn is_mix(mono: &[f32], [left, right]: &[Vec<f32>; 2], sign: f32, seconds: Range<usize>) -> bool {
        (seconds.start * SECOND..seconds.end * SECOND)
            .all(|at| (mono[at] - (left[at] + sign * right[at]) / 2.0).abs() < 1e-6)
    }

    #[test]
    fn a_voice_over_a_wide_backing_is_the_plain_mean() {
        // The backing plays alone in the intro, in a break and at the end.
        let voice_gains = [[0.0; 10], [1.0; 10], [0.0; 10], [1.0; 10], [1.0; 10], [0.0; 10]].concat();
        for backing_gain in [0.5, 1.0] {
            let channels = stereo(&voice_gains, backing_gain);
            assert!(is_mix(&mixed(Downmix::looking_ahead(RATE), &channels), &channels, 1.0, 0..60), "{backing_gain}");
            assert!(is_mix(&mixed(Downmix::new(RATE), &channels), &channels, 1.0, 14..60), "live, {backing_gain}");
        }
        let loud = stereo(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0].repeat(6), 1.8);
        assert!(is_mix(&mixed(Downmix::looking_ahead(RATE), &loud), &loud, 1.0, 0..60));
    }

    #[test]
    fn a_short_phrase_after_a_long_wide_intro_is_the_plain_mean() {
        for (intro, phrase) in [(16, 12), (8, 2), (18, 2)] {
            let channels = stereo(&[vec![0.0; intro], vec![0.9; phrase]].concat().repeat(2), 1.0);
            let mono = mixed(Downmix::looking_ahead(RATE), &channels);
            assert!(is_mix(&mono, &channels, 1.0, 0..2 * (intro + phrase)), "{intro} s and {phrase} s");
        }
    }

    #[test]
    fn a_reversed_channel_is_inverted_from_the_first_sample() {
        for (seconds, centre_gain) in [(1, 0.0), (30, 0.0), (30, 0.4)] {
            let channels = stereo(&vec![centre_gain; seconds], 1.0);
            for downmix in [Downmix::new(RATE), Downmix::looking_ahead(RATE)] {
                assert!(is_mix(&mixed(downmix, &channels), &channels, -1.0, 0..seconds), "{seconds} s, {centre_gain}");
            }
        }
    }

    #[test]
    fn one_reversed_song_among_others_is_inverted_alone() {
        let channels = stereo(&[[3.0; 30], [0.0; 30], [3.0; 30]].concat(), 1.0);
        let mono = mixed(Downmix::looking_ahead(RATE), &channels);
        for (sign, seconds) in [(1.0, 0..30), (-1.0, 31..60), (1.0, 61..90)] {
            assert!(is_mix(&mono, &channels, sign, seconds.clone()), "{seconds:?}");
        }
    }
}

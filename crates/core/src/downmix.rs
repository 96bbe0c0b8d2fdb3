//! Mixes channels to mono.

use std::ops::Range;

/// A correlation below this inverts a channel, and one above zero restores it. Wide stereo lies between the two.
const OPPOSED: f64 = -0.5;
/// A mix with less than this share of a channel's energy, such as a codec's leak of that channel, cannot cancel it.
const NEGLIGIBLE: f64 = 0.01;
const MEMORY_SECONDS: f64 = 1.0;
/// A sign needs few samples. A prime stride keeps them out of step with the signal.
const STRIDE: usize = 17;

/// Mixes channels to mono, a piece at a time.
///
/// A plain mean would cancel a recording with one channel wired in reverse, so a channel is inverted for as long as it
/// opposes the sum of those before it.
#[derive(Debug)]
pub struct Downmix {
    sample_rate: u32,
    /// One for each channel after the first.
    polarities: Vec<Polarity>,
}

impl Downmix {
    /// For one recording at this rate.
    pub fn new(sample_rate: u32) -> Self {
        Self { sample_rate, polarities: Vec::new() }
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
        let Some((first, others)) = channels.split_first().filter(|_| !frames.is_empty()) else { return };
        let (start, gain) = (mono.len(), 1.0 / channels.len() as f32);
        mono.extend(first[frames.clone()].iter().map(|sample| gain * sample));
        self.polarities.resize_with(others.len(), Polarity::default);
        for (channel, polarity) in others.iter().zip(&mut self.polarities) {
            let (mix, channel) = (&mut mono[start..], &channel[frames.clone()]);
            let (old_gain, was_silent) = (gain * polarity.sign(), polarity.channel_energy == 0.0);
            polarity.observe(mix, channel, gain, self.sample_rate);
            let new_gain = gain * polarity.sign();
            if old_gain == new_gain || was_silent {
                mix.iter_mut().zip(channel).for_each(|(mix, sample)| *mix += new_gain * sample);
            } else {
                // A sudden change would click.
                let step = (new_gain - old_gain) / channel.len() as f32;
                let gains = (0..).map(|index| old_gain + step * index as f32);
                mix.iter_mut().zip(channel).zip(gains).for_each(|((mix, sample), gain)| *mix += gain * sample);
            }
        }
    }
}

/// A fading record of how one channel relates to the mix.
#[derive(Debug, Default)]
struct Polarity {
    inverted: bool,
    mix_energy: f64,
    channel_energy: f64,
    product: f64,
}

impl Polarity {
    fn sign(&self) -> f32 {
        if self.inverted { -1.0 } else { 1.0 }
    }

    fn observe(&mut self, mix: &[f32], channel: &[f32], gain: f32, sample_rate: u32) {
        let (mut count, mut x_sum, mut y_sum, mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
        // A live piece may be too short to skip in.
        let stride = if mix.len() < 4 * STRIDE { 1 } else { STRIDE };
        for (&x, &y) in mix.iter().step_by(stride).zip(channel.iter().step_by(stride)) {
            let (x, y) = (f64::from(x), f64::from(y));
            (count, x_sum, y_sum) = (count + 1.0, x_sum + x, y_sum + y);
            (xx, yy, xy) = (xx + x * x, yy + y * y, xy + x * y);
        }
        // The means are taken out, since a DC offset is alike in both channels whatever their polarity.
        let kept = (-(mix.len() as f64) / (MEMORY_SECONDS * f64::from(sample_rate))).exp();
        self.mix_energy = kept * self.mix_energy + (xx - x_sum * x_sum / count);
        self.channel_energy = kept * self.channel_energy + (yy - y_sum * y_sum / count);
        self.product = kept * self.product + (xy - x_sum * y_sum / count);
        let threshold = if self.inverted { 0.0 } else { OPPOSED * (self.mix_energy * self.channel_energy).sqrt() };
        let could_cancel = self.mix_energy > NEGLIGIBLE * f64::from(gain * gain) * self.channel_energy;
        self.inverted = could_cancel && self.product < threshold;
    }
}

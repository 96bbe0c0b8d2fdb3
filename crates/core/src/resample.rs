//! Changing the sample rate of mono audio that arrives a piece at a time.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rubato::audioadapter_buffers::direct::SequentialSlice;
use rubato::{Async, Fft, FixedAsync, FixedSync, SincInterpolationParameters, WindowFunction, calculate_cutoff};

use crate::recent::RecentPlans;
use crate::{Error, Result};

/// The sample rates that Descant accepts, in Hz.
pub const SAMPLE_RATES: RangeInclusive<u32> = 1_000..=768_000;

/// The filter is one block long. This many samples at the lower rate keep it flat to 0.9 of that rate's Nyquist
/// frequency. Half as many would too, but give 44.1 kHz an FFT size that RustFFT does not fully vectorise.
const MIN_BLOCK: usize = 512;
/// An FFT spreads its rounding over a whole block, and the analysis hears that where the input is silent. Rates with
/// no large common divisor would need blocks of seconds, so beyond this length a sinc filter is used instead.
const MAX_BLOCK_MS: usize = 100;
/// The length of that filter, in samples at the lower rate.
const SINC_TAPS: usize = 256;
/// At rates below 4 kHz it is cut to this length, so that it does not ring long before a note.
const MAX_SINC_MS: usize = 64;

thread_local! {
    /// Finished filters. Designing one takes as long as resampling several seconds.
    static SPARE_FILTERS: RefCell<RecentPlans> = const { RefCell::new(RecentPlans::new(2 << 20)) };
}

/// A streaming sample-rate converter with no delay: output sample `i` lies at `i / to_hz` seconds, to within a
/// hundredth of a sample at the lower rate.
///
/// `n` samples in give `ceil(n * to_hz / from_hz)` out, with the same values however the input is cut up.
pub struct Resampler {
    /// `None` when the rates are equal.
    filter: Option<BlockFilter>,
    /// Whether the filter is one that is kept for reuse.
    is_reusable: bool,
}

impl Resampler {
    /// A [`prompt`](Self::prompt) resampler holds a sample back for at most this long.
    pub(crate) const PROMPT_DELAY_SECONDS: f64 = 0.006;

    /// Prepares to convert between two rates, both within [`SAMPLE_RATES`].
    pub fn new(from_hz: u32, to_hz: u32) -> Result<Self> {
        Error::check_range("the sample rate", from_hz, SAMPLE_RATES)?;
        Error::check_range("the target sample rate", to_hz, SAMPLE_RATES)?;
        let fits = |spare: &BlockFilter| spare.rates == [from_hz, to_hz].map(u64::from);
        if let Ok(Some(spare)) = SPARE_FILTERS.try_with(|spares| spares.borrow_mut().take(fits)) {
            return Ok(Self { filter: Some(*spare), is_reusable: true });
        }
        let (from, to) = (from_hz as usize, to_hz as usize);
        let common = greatest_common_divisor(from, to);
        // The delay is half a block, which is a whole number of samples at both rates only if both sizes are even.
        let periods = MIN_BLOCK.div_ceil(from.min(to) / common).next_power_of_two().max(2);
        if 1000 * periods > MAX_BLOCK_MS * common {
            return Ok(Self::sinc(from_hz, to_hz));
        }
        let resampler = Self::build(from_hz, to_hz, |from, to| {
            Fft::new_custom(from, to, from / common * periods, 1, 1, WindowFunction::BlackmanHarris, FixedSync::Both)
        });
        Ok(Self { is_reusable: true, ..resampler })
    }

    /// A short filter for any pair of rates.
    fn sinc(from_hz: u32, to_hz: u32) -> Self {
        let (from, to) = (from_hz as usize, to_hz as usize);
        let lower = from.min(to);
        let lower_taps = SINC_TAPS.min(MAX_SINC_MS * lower / 1000);
        let taps = (lower_taps * from / lower).next_multiple_of(8);
        let mut resampler = Self::build(from_hz, to_hz, |from, to| {
            // Rubato's defaults count in input samples, which is too fine when the rate falls.
            let sinc = SincInterpolationParameters {
                f_cutoff: Some(calculate_cutoff(lower_taps, WindowFunction::BlackmanHarris)),
                oversampling_factor: (128 * lower).div_ceil(from).max(2),
                ..SincInterpolationParameters::new(taps, WindowFunction::BlackmanHarris)
            };
            Async::new_sinc(to as f64 / from as f64, 1.0, &sinc, from / 100, 1, FixedAsync::Input)
        });
        if let Some(filter) = &mut resampler.filter {
            // Rubato's output `i` lies at input `(i + 1) * from / to - taps / 2`. Leading zeros make the delay a whole
            // number of samples at both rates.
            let delay = (taps / 2).next_multiple_of(from / greatest_common_divisor(from, to));
            filter.delay = delay as u64 * u64::from(to_hz) / u64::from(from_hz) - 1;
            filter.push(&vec![0.0; delay - taps / 2], &mut Vec::new());
            filter.taken = 0;
        }
        resampler
    }

    /// For live audio: a filter of 8 ms, on blocks of 1 ms. It is slower, and its times may be off by a sample.
    pub(crate) fn prompt(from_hz: u32, to_hz: u32) -> Result<Self> {
        Error::check_range("the sample rate", from_hz, 8000..=*SAMPLE_RATES.end())?;
        Ok(Self::build(from_hz, to_hz, |from_hz, to_hz| {
            let sinc = SincInterpolationParameters::new(from_hz / 1000 * 8, WindowFunction::BlackmanHarris);
            Async::new_sinc(to_hz as f64 / from_hz as f64, 1.0, &sinc, from_hz / 1000, 1, FixedAsync::Input)
        }))
    }

    fn build<R: rubato::Resampler<f32> + 'static>(
        from_hz: u32,
        to_hz: u32,
        make: impl FnOnce(usize, usize) -> std::result::Result<R, rubato::ResamplerConstructionError>,
    ) -> Self {
        let filter = || {
            let blocks = make(from_hz as usize, to_hz as usize).expect("the rates and the block size are positive");
            BlockFilter {
                delay: blocks.output_delay() as u64,
                blocks: Box::new(blocks),
                rates: [from_hz, to_hz].map(u64::from),
                pending: Vec::new(),
                taken: 0,
                made: 0,
            }
        };
        Self { filter: (from_hz != to_hz).then(filter), is_reusable: false }
    }

    /// Takes the next piece of input and appends the samples that it completes to `output`.
    pub fn push(&mut self, input: &[f32], output: &mut Vec<f32>) {
        match &mut self.filter {
            Some(filter) => filter.push(input, output),
            None => output.extend_from_slice(input),
        }
    }

    /// Appends the remaining samples to `output`, as if silence followed the input.
    pub fn finish(self, output: &mut Vec<f32>) {
        let Some(mut filter) = self.filter else { return };
        filter.finish(output);
        if self.is_reusable {
            let bytes = 48 * (filter.blocks.input_frames_max() + filter.blocks.output_frames_max());
            _ = SPARE_FILTERS.try_with(|spares| spares.borrow_mut().keep(Box::new(filter), bytes));
        }
    }
}

/// Feeds rubato whole blocks and drops its delay.
struct BlockFilter {
    blocks: Box<dyn rubato::Resampler<f32>>,
    rates: [u64; 2],
    /// The samples that `blocks` makes before that of time 0.
    delay: u64,
    /// Less than one block of input.
    pending: Vec<f32>,
    /// Samples taken, and samples made, of which the first are the delay.
    taken: u64,
    made: u64,
}

impl BlockFilter {
    fn push(&mut self, mut input: &[f32], output: &mut Vec<f32>) {
        self.taken += input.len() as u64;
        while !input.is_empty() {
            let block = self.blocks.input_frames_next();
            let (piece, rest) = input.split_at(input.len().min(block - self.pending.len()));
            self.pending.extend_from_slice(piece);
            if self.pending.len() == block {
                self.convert_pending(output);
            }
            input = rest;
        }
    }

    /// Leaves the filter as new.
    fn finish(&mut self, output: &mut Vec<f32>) {
        let wanted = (self.taken * self.rates[1]).div_ceil(self.rates[0]) + self.delay;
        while self.made < wanted {
            self.convert_pending(output);
        }
        output.truncate(output.len().saturating_sub((self.made - wanted) as usize));
        self.blocks.reset();
        self.pending.clear();
        (self.taken, self.made) = (0, 0);
    }

    /// Converts the pending samples, padded with zeros to one block.
    fn convert_pending(&mut self, output: &mut Vec<f32>) {
        let (block_in, room, start) = (self.blocks.input_frames_next(), self.blocks.output_frames_next(), output.len());
        self.pending.resize(block_in, 0.0);
        output.resize(start + room, 0.0);
        let from = SequentialSlice::new(&self.pending, 1, block_in).expect("one block of input");
        let mut to = SequentialSlice::new_mut(&mut output[start..], 1, room).expect("one block of output");
        let (_, made) =
            self.blocks.process_into_buffer(&from, &mut to, None).expect("the buffers have rubato's own sizes");
        output.truncate(start + made);
        output.drain(start..start + made.min(self.delay.saturating_sub(self.made) as usize));
        self.pending.clear();
        self.made += made as u64;
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE_PAIRS: [(u32, u32); 10] = [
        (44_100, 16_000),
        (48_000, 16_000),
        (8_000, 16_000),
        (16_000, 44_100),
        (22_050, 44_100),
        (44_101, 16_000),
        (11_127, 16_000),
        (1_000, 16_000),
        (768_000, 1_000),
        (16_000, 16_000),
    ];

    fn sine(hz: f64, rate: u32, samples: usize) -> Vec<f32> {
        (0..samples).map(|i| (std::f64::consts::TAU * hz * i as f64 / f64::from(rate)).sin() as f32).collect()
    }

    fn resample(input: &[f32], from: u32, to: u32, piece: usize) -> Vec<f32> {
        let (mut resampler, mut output) = (Resampler::new(from, to).unwrap(), Vec::new());
        input.chunks(piece).for_each(|piece| resampler.push(piece, &mut output));
        resampler.finish(&mut output);
        output
    }

    /// The largest difference away from the ends, where a sine's abrupt start rings.
    fn worst_inner_error(actual: &[f32], expected: &[f32]) -> f32 {
        let quarter = actual.len() / 4;
        (quarter..3 * quarter).map(|i| (actual[i] - expected[i]).abs()).fold(0.0, f32::max)
    }

    #[test]
    fn passband_keeps_amplitude_and_phase() {
        for (from, to) in RATE_PAIRS {
            // The shortened filter of low rates has a narrower passband.
            for fraction in [0.05, if from.min(to) < 4000 { 0.5 } else { 0.9 }] {
                let hz = fraction * f64::from(from.min(to)) / 2.0;
                let output = resample(&sine(hz, from, 2 * from as usize), from, to, 4096);
                let error = worst_inner_error(&output, &sine(hz, to, 2 * to as usize));
                // The sinc filter is a 128th of a sample early.
                let allowed = 1e-3
                    + if Resampler::new(from, to).unwrap().is_reusable {
                        0.0
                    } else {
                        0.05 * hz / f64::from(from.min(to))
                    };
                assert!(f64::from(error) < allowed, "{hz} Hz from {from} to {to}: {error}");
            }
        }
    }

    #[test]
    fn nothing_aliases() {
        for from in [44_100, 44_101] {
            let output = resample(&sine(8_100.0, from, 44_100), from, 16_000, 4096);
            assert!(worst_inner_error(&output, &[0.0; 16_000]) < 1e-4, "{from}");
        }
    }

    #[test]
    fn silence_stays_silent_until_shortly_before_a_sound() {
        for (from, to) in RATE_PAIRS {
            let input = [vec![0.0; from as usize], sine(220.0, from, from as usize / 10)].concat();
            let first_sound = resample(&input, from, to, 4096).iter().position(|&sample| sample != 0.0).unwrap();
            assert!(first_sound as f64 > 0.85 * f64::from(to), "{from} to {to}: {first_sound}");
        }
    }

    #[test]
    fn length_is_rounded_up() {
        for (from, to) in RATE_PAIRS {
            for samples in [0, 1, 100, 441, 881, 882, 883, 10_007] {
                let expected = (samples as u64 * u64::from(to)).div_ceil(u64::from(from));
                assert_eq!(resample(&vec![0.5; samples], from, to, 500).len() as u64, expected, "{from} to {to}");
            }
        }
    }

    #[test]
    fn cutting_the_input_changes_nothing() {
        let input = sine(440.0, 44_100, 10_007);
        for from in [44_100, 44_101] {
            let whole = resample(&input, from, 16_000, input.len());
            for piece in [1, 7, 882, 1000] {
                assert_eq!(resample(&input, from, 16_000, piece), whole);
            }
        }
    }

    #[test]
    fn a_reused_filter_remembers_nothing() {
        let input = sine(440.0, 44_100, 3000);
        let first = resample(&input, 44_100, 16_000, 500);
        resample(&[f32::NAN; 5000], 44_100, 16_000, 500);
        Resampler::prompt(44_100, 16_000).unwrap().finish(&mut Vec::new());
        assert_eq!(resample(&input, 44_100, 16_000, 500), first);
        let take = || SPARE_FILTERS.with_borrow_mut(|spares| spares.take(|_: &BlockFilter| true)).is_some();
        assert_eq!([take(), take()], [true, false]);
    }

    #[test]
    fn rates_out_of_range_are_refused() {
        for (from, to) in [(0, 16_000), (999, 16_000), (768_001, 16_000), (16_000, 0)] {
            assert!(matches!(Resampler::new(from, to), Err(Error::Parameter { .. })));
        }
    }
}

//! Sharpens the likeliest pitch of a clean sound from its samples.
//!
//! The network's centroid can be 10 cents off, and more for a low sinusoid, which a tuner would show. Where harmonics
//! hold most of a frame's power, their instantaneous frequencies are far more exact. In a mixture they are not.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use num_complex::Complex32;

use super::{BINS_PER_OCTAVE, FrontEnd, LOOK_AHEAD, LOWEST_HZ, Row};
use crate::salience::Batch;

const SIZE: usize = FrontEnd::FRAME_SIZE;

/// A Hann window, and its slope with frequency counted in cycles a frame.
static WINDOWS: LazyLock<[[f32; SIZE]; 2]> = LazyLock::new(|| {
    let turn = |at: usize| TAU * at as f32 / SIZE as f32;
    [std::array::from_fn(|at| 0.5 - 0.5 * turn(at).cos()), std::array::from_fn(|at| 0.5 * turn(at).sin())]
});

/// Refines the `row` that comes of `frame` in `batch`. The first rows of a recording describe no samples.
pub(super) fn refine(batch: &Batch, frame: usize, row: &mut Row) {
    if batch.ages()[frame] as usize >= LOOK_AHEAD {
        refine_row(row, &batch.samples()[batch.starts()[frame - LOOK_AHEAD] as usize..]);
    }
}

/// `samples` starts with the frame that `row` describes.
pub(super) fn refine_row(row: &mut Row, samples: &[f32]) {
    let (best, bins) = (&mut row.candidates[0], BINS_PER_OCTAVE as f32);
    if best.salience > 0.0 {
        let cycles = LOWEST_HZ as f32 * (best.cents / bins).exp2() * SIZE as f32 / FrontEnd::SAMPLE_RATE as f32;
        let (measured, share) = dispatch!(Level::new(), simd => measure(simd, &samples[..SIZE], cycles));
        if share > Row::CLEAN_SHARES[0] {
            let trust = ((share - Row::CLEAN_SHARES[0]) / (Row::CLEAN_SHARES[1] - Row::CLEAN_SHARES[0])).min(1.0);
            best.cents += trust * bins * (measured / cycles).log2();
        }
    }
}

/// The fundamental near `cycles` a frame, and the share of the power that its harmonics hold.
#[inline(always)]
fn measure<S: Simd>(simd: S, frame: &[f32], mut cycles: f32) -> (f32, f32) {
    let ([window, slope], load) =
        (&*WINDOWS, |values: &[f32], at: usize| f32x16::from_slice(simd, &values[at..at + 16]));
    let (mut total, mut power) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for at in (0..SIZE).step_by(16) {
        total += load(frame, at) * load(window, at);
    }
    let (mean, mut weighted) = (total.reduce_sum() / (SIZE / 2) as f32, [[0.0; SIZE]; 2]);
    for at in (0..SIZE).step_by(16) {
        let centred = load(frame, at) - mean;
        let windowed = centred * load(window, at);
        power += windowed * windowed;
        windowed.store_slice(&mut weighted[0][at..at + 16]);
        (centred * load(slope, at)).store_slice(&mut weighted[1][at..at + 16]);
    }
    // Each harmonic is looked for where those before it point, and has a say by its power and its number squared.
    let (mut held, mut say, sinusoid) = (0.0, 0.0, power.reduce_sum() * SIZE as f32 / 3.0);
    for number in (1..=Row::MEASURED_HARMONICS).map(|number| number as f32) {
        if number * cycles > 0.45 * SIZE as f32 {
            break;
        }
        let [plain, sloped] = transform(simd, &weighted, number * cycles);
        let offset = -(sloped / plain).im;
        // Any further off, and it is the leakage of something else. The exponential undoes the window's fall.
        if offset.abs() < (0.2 * cycles).min(1.0) {
            let share = plain.norm_sqr() / sinusoid * (1.32 * offset * offset).exp();
            (held, say) = (held + share, say + share * number * number);
            cycles += share * number * offset / say.max(f32::MIN_POSITIVE);
        }
    }
    (cycles, held)
}

/// One Fourier coefficient of both signals.
#[inline(always)]
fn transform<S: Simd>(simd: S, signals: &[[f32; SIZE]; 2], cycles: f32) -> [Complex32; 2] {
    let (step, mut turn, mut lanes) = (Complex32::cis(-TAU * cycles / SIZE as f32), Complex32::ONE, [[0.0; 16]; 2]);
    let [re, im] = &mut lanes;
    for (re, im) in re.iter_mut().zip(im) {
        (*re, *im, turn) = (turn.re, turn.im, turn * step);
    }
    let (mut re, mut im) = (f32x16::from_slice(simd, &lanes[0]), f32x16::from_slice(simd, &lanes[1]));
    let mut sums = [[f32x16::splat(simd, 0.0); 2]; 2];
    for at in (0..SIZE).step_by(16) {
        for (sums, signal) in sums.iter_mut().zip(signals) {
            let values = f32x16::from_slice(simd, &signal[at..at + 16]);
            *sums = [values.mul_add(re, sums[0]), values.mul_add(im, sums[1])];
        }
        (re, im) = (re.mul_sub(turn.re, im * turn.im), re.mul_add(turn.im, im * turn.re));
    }
    let [[plain_re, plain_im], [sloped_re, sloped_im]] = sums;
    [
        Complex32::new(plain_re.reduce_sum(), plain_im.reduce_sum()),
        Complex32::new(sloped_re.reduce_sum(), sloped_im.reduce_sum()),
    ]
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::salience::Candidate;

    /// The error in cents that is left of `wrong`.
    fn remaining(samples: &[f32], hz: f32, wrong: f32) -> f32 {
        let (mut row, bin) = (Row::zeroed(), 36.0 * (hz / LOWEST_HZ as f32).log2());
        row.candidates[0] = Candidate { cents: bin + wrong * 0.03, salience: 1.0 };
        refine_row(&mut row, samples);
        (row.candidates[0].cents - bin) / 0.03
    }

    #[test]
    fn clean_tones_become_exact_at_any_level() {
        for (hz, wrong, left) in [(46.0, 90.0, 5.0), (82.0, -20.0, 1.5), (220.0, 15.0, 0.3), (2000.0, -6.0, 0.1)] {
            let sine: Vec<f32> = (0..SIZE).map(|at| 1e9 * (TAU * hz * at as f32 / 16_000.0).sin() + 1e9).collect();
            for samples in [sine, crate::synth::tone(hz.into(), 0.1, 16_000)] {
                let error = remaining(&samples, hz, wrong);
                assert!(error.abs() < left, "{hz} Hz is {error} cents off");
            }
        }
    }

    #[test]
    fn a_mixture_and_silence_are_left_alone() {
        let [a, b] = [220.0, 310.0].map(|hz| crate::synth::tone(hz, 0.1, 16_000));
        for samples in [a.iter().zip(b).map(|(a, b)| a + b).collect(), vec![0.0; SIZE]] {
            assert!((remaining(&samples, 220.0, 15.0) - 15.0).abs() < 0.01);
        }
    }
}

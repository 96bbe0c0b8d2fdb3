//! From the trunk's last frame to its shares and candidates.

use bytemuck::Zeroable;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::neural::{BINS, Row, WIDTH};
use crate::salience::Candidate;
use crate::simd::{exp2, load, store, sum};

/// Each channel's maximum over the bins of `frame`.
#[inline(always)]
pub(super) fn pool<S: Simd>(simd: S, frame: &[f32], pooled: &mut [f32]) {
    let mut most = f32x16::splat(simd, 0.0);
    for cell in frame[..BINS * WIDTH].chunks_exact(WIDTH) {
        most = most.max(f32x16::from_slice(simd, cell));
    }
    most.store_slice(&mut pooled[..WIDTH]);
}

/// The row without its state, level and strength.
#[inline(always)]
pub(super) fn read_out<S: Simd>(simd: S, logit: &[f32], frame: &[f32], shares: &mut [f32; BINS]) -> Row {
    let (cells, weights) = (frame[..BINS * WIDTH].as_chunks::<WIDTH>().0, f32x16::from_slice(simd, logit));
    for (logit, cell) in shares.iter_mut().zip(cells) {
        *logit = (f32x16::from_slice(simd, cell) * weights).reduce_sum();
    }
    let top = (0..BINS).fold(0, |top, bin| if shares[bin] > shares[top] { bin } else { top });
    let highest = shares[top];
    for at in (0..BINS).step_by(S::f32s::LEN) {
        // The floor keeps later products clear of subnormal numbers, which are slow.
        let octaves = ((load(simd, shares, at) - highest) * std::f32::consts::LOG2_E).max(-60.0);
        store::<S>(exp2(simd, octaves), shares, at);
    }
    let scale = 1.0 / sum(simd, shares);
    shares.iter_mut().for_each(|share| *share *= scale);

    let mut row = Row { certainty: 4.0 * shares[top], top_bin: top as f32, ..Row::zeroed() };
    let mut attended = f32x16::splat(simd, 0.0);
    for (&share, cell) in shares.iter().zip(cells) {
        attended = f32x16::from_slice(simd, cell).mul_add(share, attended);
    }
    attended.store_slice(&mut row.attended);
    pool(simd, frame, &mut row.pooled);
    find_candidates(shares, &mut row.candidates);
    row
}

fn find_candidates(shares: &[f32; BINS], candidates: &mut [Candidate]) {
    let least_peak = Row::LEAST_PROBABILITY / 32.0;
    for bin in 1..BINS - 1 {
        if shares[bin] > least_peak && shares[bin] > shares[bin - 1] && shares[bin] >= shares[bin + 1] {
            let near = bin.saturating_sub(Row::PEAK_RADIUS)..BINS.min(bin + Row::PEAK_RADIUS + 1);
            let salience: f32 = shares[near.clone()].iter().sum();
            let rank = candidates.partition_point(|kept| kept.salience >= salience);
            if salience > Row::LEAST_PROBABILITY && rank < candidates.len() {
                let offset: f32 = near.map(|other| (other as f32 - bin as f32) * shares[other]).sum();
                candidates[rank..].rotate_right(1);
                candidates[rank] = Candidate { cents: bin as f32 + offset / salience, salience };
            }
        }
    }
}

//! The gradient of a bias.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::simd::sum;
use crate::workers::lines_per_task;

/// Sums `values`, of `[batch, channels, plane]`, for each channel.
pub(super) fn channel_sums(level: Level, values: &[f32], [batch, channels, plane]: [usize; 3], sums: &mut [f32]) {
    // Short sums are exact enough in `f32`.
    const BLOCK: usize = 4096;
    sums.par_iter_mut().enumerate().with_min_len(lines_per_task(batch * plane)).for_each(|(channel, total)| {
        let mut exact = 0.0;
        for item in 0..batch {
            for block in values[(item * channels + channel) * plane..][..plane].chunks(BLOCK) {
                exact += f64::from(dispatch!(level, simd => sum(simd, block)));
            }
        }
        *total = exact as f32;
    });
}

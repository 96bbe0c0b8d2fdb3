//! The most that a device can copy and compute.

use std::hint::black_box;

use descant::gpu::Context;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::Result;
use crate::results::Ceilings;
use crate::timing::Meter;

/// Enough independent sums to hide the latency of an instruction, and few enough for 16 registers.
const CHAINS: usize = 12;
const TURNS: usize = 1 << 20;

pub async fn measure(gpu: Option<&Context>, meter: &Meter) -> Result<Ceilings> {
    if let Some(context) = gpu {
        let bytes_per_second = context.copy_rate().await?;
        return Ok(Ceilings { bytes_per_second, multiply_adds_per_second: context.multiply_add_rate().await? });
    }
    let least_seconds = |timing: crate::results::Timing| 1e-3 * timing.min_ms.unwrap_or(timing.median_ms);
    let source = vec![1.0f32; if meter.quick { 1 << 25 } else { 1 << 26 }];
    let mut result = descant_core::tensor::zeros(source.len())?;
    let part = source.len().div_ceil(rayon::current_num_threads());
    let copy = async || {
        result.par_chunks_mut(part).zip(source.par_chunks(part)).for_each(|(to, from)| to.copy_from_slice(from));
        Ok(black_box(&result).len())
    };
    let bytes_per_second = 8.0 * source.len() as f64 / least_seconds(meter.time(copy).await?);

    let (level, mut multiplies) = (Level::new(), 0.0);
    let multiply = async || {
        let tasks = (0..4 * rayon::current_num_threads()).into_par_iter();
        multiplies = tasks.map(|_| dispatch!(level, simd => count_up(simd))).sum();
        Ok(())
    };
    let seconds = least_seconds(meter.time(multiply).await?);
    Ok(Ceilings { bytes_per_second, multiply_adds_per_second: multiplies / seconds })
}

/// Each multiply-add adds exactly 1, so the sums count those that were really done.
#[inline(always)]
fn count_up<S: Simd>(simd: S) -> f64 {
    let [one, factor] = black_box([1.0; 2]).map(|value| S::f32s::splat(simd, value));
    let mut sums = black_box([0.0; CHAINS]).map(|value| S::f32s::splat(simd, value));
    for _ in 0..TURNS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, one);
        }
    }
    let mut total = 0.0;
    for sum in sums {
        total += f64::from(sum.reduce_sum());
    }
    total
}

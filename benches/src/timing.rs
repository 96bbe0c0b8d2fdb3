//! How a call is timed. The rules are those of `peers/conv_peers.py`.

use std::time::Duration;

use web_time::Instant;

use crate::Result;
use crate::results::{Ceilings, Timing, mib};

const MAX_RUNS: usize = 100;

/// What every measurement of a report shares.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    pub quick: bool,
    pub ceilings: Option<Ceilings>,
    pub take_heap_peak: Option<fn() -> usize>,
}

/// What a pass moves and multiplies, where that is known.
#[derive(Clone, Copy)]
pub struct Counts {
    pub bytes: f64,
    pub multiplies: Option<f64>,
}

/// The result of `work`, and its wall-clock time in ms.
pub async fn clocked<T>(work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
    let start = Instant::now();
    let value = work.await?;
    Ok((value, 1e3 * start.elapsed().as_secs_f64()))
}

impl Meter {
    pub async fn time<T>(&self, mut call: impl AsyncFnMut() -> Result<T>) -> Result<Timing> {
        self.sample(async || Ok(clocked(async { call().await.map(std::hint::black_box).map(drop) }).await?.1)).await
    }

    /// Warms up, and then gathers the times that `call` returns.
    pub async fn sample(&self, mut call: impl AsyncFnMut() -> Result<f64>) -> Result<Timing> {
        let (warm_up, min_runs, sample_ms) = if self.quick { (1, 3, 50.0) } else { (2, 5, 500.0) };
        for _ in 0..warm_up {
            call().await?;
        }
        let mut times = Vec::new();
        while times.len() < min_runs || (times.len() < MAX_RUNS && times.iter().sum::<f64>() < sample_ms) {
            times.push(call().await?);
        }
        times.sort_by(f64::total_cmp);
        let (runs, mean) = (times.len(), times.iter().sum::<f64>() / times.len() as f64);
        let median = (times[(runs - 1) / 2] + times[runs / 2]) / 2.0;
        // A browser's clock is coarse, and rounds most short calls to nothing.
        let median_ms = if median > 0.0 { median } else { mean };
        if median_ms == 0.0 {
            return Err("the clock is too coarse to time it".into());
        }
        Ok(Timing { median_ms, min_ms: Some(times[0]), runs: Some(runs), ..Timing::default() })
    }

    /// Adds the shares of the ceilings that `counts` use in `ms`.
    pub fn with_shares(&self, timing: Timing, counts: Counts, ms: f64) -> Timing {
        let Some(ceilings) = self.ceilings else { return timing };
        Timing {
            bandwidth_share: Some(1e3 * counts.bytes / ms / ceilings.bytes_per_second),
            multiply_share: counts.multiplies.map(|count| 1e3 * count / ms / ceilings.multiply_adds_per_second),
            ..timing
        }
    }

    /// The most memory held on the GPU, or else on the heap, since this was last asked.
    pub fn take_peak_mib(&self, gpu: Option<&descant::gpu::Context>) -> Option<f64> {
        gpu.map(|context| context.take_peak_bytes()).or_else(|| Some(self.take_heap_peak?() as u64)).map(mib)
    }
}

/// Whether other work keeps a quarter of a core busy while this process sleeps. Only Linux says.
pub fn machine_is_busy() -> Option<bool> {
    // The first line of /proc/stat counts hundredths of a second; its fourth and fifth numbers are idle time.
    let busy_ticks = || {
        let text = std::fs::read_to_string("/proc/stat").ok()?;
        let ticks = text.split_whitespace().skip(1).take(8).enumerate().filter(|(field, _)| ![3, 4].contains(field));
        ticks.map(|(_, ticks)| ticks.parse::<u64>().ok()).sum::<Option<u64>>()
    };
    let before = busy_ticks()?;
    std::thread::sleep(Duration::from_millis(200));
    Some(busy_ticks()?.saturating_sub(before) > 5)
}

//! How a call is timed. The rules are those of `peers/conv_peers.py`.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::Result;

const WARM_UP_CALLS: usize = 2;
/// Sampling ends after this long, within the two bounds below.
const SAMPLE_MS: f64 = 500.0;
const MIN_RUNS: usize = 5;
const MAX_RUNS: usize = 100;

/// Wall-clock times of single calls after warm-up.
#[derive(Clone, Copy, Serialize)]
pub struct Timing {
    pub median_ms: f64,
    pub min_ms: f64,
    pub runs: usize,
    /// For short GPU work: the time of each of many calls that share one wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued_ms: Option<f64>,
}

impl fmt::Display for Timing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:10.3} ms", self.median_ms)?;
        self.queued_ms.map_or(Ok(()), |ms| write!(formatter, " ({ms:.3} queued)"))
    }
}

pub fn time<T>(mut call: impl FnMut() -> Result<T>) -> Result<Timing> {
    let mut once = || {
        let start = Instant::now();
        drop(std::hint::black_box(call()?));
        Result::Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    for _ in 0..WARM_UP_CALLS {
        once()?;
    }
    let mut times = Vec::new();
    while times.len() < MIN_RUNS || (times.len() < MAX_RUNS && times.iter().sum::<f64>() < SAMPLE_MS) {
        times.push(once()?);
    }
    times.sort_by(f64::total_cmp);
    let runs = times.len();
    Ok(Timing { median_ms: (times[(runs - 1) / 2] + times[runs / 2]) / 2.0, min_ms: times[0], runs, queued_ms: None })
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

//! Times work, by the device's own clock where it has one.

use web_time::Instant;

use crate::dispatch::Timestamps;
use crate::{Context, Result, Work};

/// How long one run of some work took.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Elapsed {
    /// From recording it until the host saw it finish, in ms.
    pub wall_ms: f64,
    /// From the start of its first kernel to the end of its last, in ms, if the device has timestamp queries.
    pub device_ms: Option<f64>,
}

impl Context {
    /// Runs `works` in order, `repeats` times over, waits, and gives the time for each repeat.
    pub async fn time(&self, works: &[&Work], repeats: usize) -> Result<Elapsed> {
        let (device, repeats) = (self.device(), repeats.max(1));
        let descriptor = wgpu::QuerySetDescriptor { label: Some("descant"), ty: wgpu::QueryType::Timestamp, count: 2 };
        let timestamps = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let queries = self.checked(|| timestamps.then(|| device.create_query_set(&descriptor))).await?;
        let dispatches: Vec<_> = (0..repeats).flat_map(|_| works).flat_map(|work| &work.dispatches).collect();
        self.finish().await?;

        let start = Instant::now();
        self.checked(|| self.submit(&dispatches, queries.as_ref())).await?;
        self.finish().await?;
        let wall_ms = 1e3 * start.elapsed().as_secs_f64() / repeats as f64;
        let span = match queries.filter(|_| !dispatches.is_empty()) {
            Some(queries) => self.span_ms(&queries).await?,
            None => None,
        };
        Ok(Elapsed { wall_ms, device_ms: span.map(|ms| ms / repeats as f64) })
    }

    /// Timestamps may be rounded to nothing, or run backwards.
    async fn span_ms(&self, queries: &wgpu::QuerySet) -> Result<Option<f64>> {
        let resolve = || {
            let buffer = self.create_buffer(16, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC);
            let mut encoder = self.device().create_command_encoder(&Default::default());
            encoder.resolve_query_set(queries, Timestamps::START..Timestamps::END + 1, &buffer, 0);
            self.submit_and_read(encoder, &[(&buffer, 0, 4)])
        };
        let mut ticks = [0u64; 2];
        let keep = |words: &[f32]| ticks = bytemuck::pod_read_unaligned(bytemuck::cast_slice(words));
        self.checked(resolve).await?.read(self, keep).await?;
        let period_ms = 1e-6 * f64::from(self.queue().get_timestamp_period());
        Ok((ticks[1] > ticks[0]).then(|| (ticks[1] - ticks[0]) as f64 * period_ms))
    }

    /// The least time of `work` in a few samples that are long enough for a coarse clock, in ms.
    pub(crate) async fn least_ms(&self, work: &Work, samples: usize) -> Result<f64> {
        const SAMPLE_MS: f64 = 10.0;
        let mut elapsed = self.time(&[work], 1).await?;
        let (repeats, mut least) = (((SAMPLE_MS / elapsed.wall_ms) as usize).min(100), f64::MAX);
        for sample in 0..samples {
            if sample > 0 || repeats > 1 {
                elapsed = self.time(&[work], repeats).await?;
            }
            least = least.min(elapsed.device_ms.unwrap_or(elapsed.wall_ms));
        }
        Ok(least)
    }
}

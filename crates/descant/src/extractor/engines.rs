//! The engines of one extractor, and which of them runs a batch.

use std::sync::Arc;

use descant_core::salience::{Batch, BatchOutput};
#[cfg(feature = "gpu")]
use descant_gpu::salience::Submitted;

#[cfg(feature = "gpu")]
use super::auto::{Attempt, Auto, background};
use super::engine::Cpu;
#[cfg(feature = "gpu")]
use super::engine::Gpu;
use super::plan::Plan;
use crate::{Device, Result};

/// A failed batch fails every recording in it, so its error can be cloned.
#[cfg(feature = "gpu")]
pub(super) type Outcome<T> = descant_gpu::Result<T>;
#[cfg(not(feature = "gpu"))]
pub(super) type Outcome<T> = descant_core::Result<T>;

/// What is known of a call or a stream, from which [`Device::Auto`] decides whether to open a GPU.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(super) struct Job {
    /// The length that its sources announce, or what has been read if that is more.
    pub(super) audio_seconds: f64,
    pub(super) threads: usize,
    /// The batches that are analysed side by side.
    pub(super) lanes: usize,
    pub(super) dense: bool,
}

#[derive(Clone)]
pub(super) struct Engines {
    cpu: Arc<Cpu>,
    choice: Choice,
}

#[derive(Clone)]
enum Choice {
    Cpu,
    /// A GPU that was asked for gets every batch, and its faults are errors.
    #[cfg(feature = "gpu")]
    Gpu(Arc<Gpu>),
    #[cfg(feature = "gpu")]
    Auto(Arc<Auto>),
}

/// A batch under way.
pub(super) struct Started<'a> {
    #[cfg(feature = "gpu")]
    engines: &'a Engines,
    batch: &'a Batch,
    dense: bool,
    route: Route<'a>,
}

enum Route<'a> {
    /// The CPU does its work only when asked to finish.
    Cpu(&'a Cpu),
    #[cfg(feature = "gpu")]
    Gpu(Submitted<'a>),
    #[cfg(feature = "gpu")]
    Attempt(Attempt<'a>),
}

impl Engines {
    #[cfg_attr(
        target_arch = "wasm32",
        allow(clippy::arc_with_non_send_sync, reason = "a browser's GPU has one thread")
    )]
    pub(super) async fn new(plan: &Arc<Plan>, device: Device) -> Result<Self> {
        #[cfg(feature = "gpu")]
        let choice = match device {
            Device::Auto => Choice::Auto(Arc::new(Auto::new(plan.clone()))),
            named => match named.open().await? {
                Some(context) => Choice::Gpu(Arc::new(Gpu::new(&context, plan).await?)),
                None => Choice::Cpu,
            },
        };
        #[cfg(not(feature = "gpu"))]
        let choice = device.allow_cpu().map(|()| Choice::Cpu)?;
        Ok(Self { cpu: Arc::new(Cpu::new(plan)), choice })
    }

    #[cfg(feature = "gpu")]
    pub(super) fn auto(&self) -> Option<&Arc<Auto>> {
        if let Choice::Auto(auto) = &self.choice { Some(auto) } else { None }
    }

    /// A blocking call cannot wait for a browser's GPU, so there [`Device::Auto`] keeps to the CPU.
    #[cfg(target_arch = "wasm32")]
    pub(super) fn for_blocking_call(&self) -> Self {
        match self.choice {
            #[cfg(feature = "gpu")]
            Choice::Auto(_) => Self { cpu: self.cpu.clone(), choice: Choice::Cpu },
            _ => self.clone(),
        }
    }

    pub(super) fn begin_job(&self) {
        #[cfg(feature = "gpu")]
        self.auto().inspect(|auto| auto.begin_job());
    }

    /// Call it as a job begins and as it grows. It never blocks.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(super) fn expect(&self, job: Job) {
        #[cfg(feature = "gpu")]
        self.auto().inspect(|auto| auto.expect(job));
    }

    /// The frames of a job's first batch, whose reading nothing overlaps, and of its largest.
    pub(super) fn batch_frames(&self) -> [usize; 2] {
        match &self.choice {
            Choice::Cpu => self.cpu.batch_frames(),
            #[cfg(feature = "gpu")]
            Choice::Gpu(gpu) => gpu.batch_frames(),
            #[cfg(feature = "gpu")]
            Choice::Auto(auto) => auto.faster_gpu().map_or_else(|| self.cpu.batch_frames(), Gpu::batch_frames),
        }
    }

    pub(super) fn start<'a>(&'a self, batch: &'a Batch, dense: bool) -> Started<'a> {
        let route = match &self.choice {
            Choice::Cpu => Route::Cpu(&self.cpu),
            #[cfg(feature = "gpu")]
            Choice::Gpu(gpu) => Route::Gpu(gpu.start(batch, dense)),
            #[cfg(feature = "gpu")]
            Choice::Auto(auto) => auto.attempt(batch, dense).map_or(Route::Cpu(&self.cpu), Route::Attempt),
        };
        Started {
            #[cfg(feature = "gpu")]
            engines: self,
            batch,
            dense,
            route,
        }
    }

    /// The devices of the latest job, in words.
    pub(super) fn describe(&self) -> String {
        match &self.choice {
            Choice::Cpu => "CPU".to_owned(),
            #[cfg(feature = "gpu")]
            Choice::Gpu(gpu) => gpu.context().info().to_string(),
            #[cfg(feature = "gpu")]
            Choice::Auto(auto) => auto.used_gpu().map_or_else(|| "CPU".to_owned(), |gpu| format!("CPU and {gpu}")),
        }
    }
}

impl Started<'_> {
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) async fn finish(self, output: &mut BatchOutput) -> Outcome<()> {
        self.finish_with(std::future::ready(None), output).await
    }

    /// If the batch falls to the CPU, `worker` is awaited for its results. When it gives none, this thread does the work.
    pub(super) async fn finish_with(
        self,
        worker: impl Future<Output = Option<BatchOutput>>,
        output: &mut BatchOutput,
    ) -> Outcome<()> {
        let Self { batch, dense, route, .. } = self;
        #[cfg_attr(
            not(feature = "gpu"),
            allow(clippy::infallible_destructuring_match, reason = "the other routes need the gpu feature")
        )]
        let cpu = match route {
            Route::Cpu(cpu) => cpu,
            #[cfg(feature = "gpu")]
            Route::Gpu(work) => return work.finish(output).await,
            #[cfg(feature = "gpu")]
            Route::Attempt(attempt) => {
                if attempt.finish(output).await {
                    return Ok(());
                }
                &self.engines.cpu
            }
        };
        #[cfg(feature = "gpu")]
        let timed = self.engines.auto().map(|auto| (auto, web_time::Instant::now()));
        let on_this_thread = worker.await.map(|results| *output = results).is_none();
        if on_this_thread {
            cpu.run(batch, dense, output);
        }
        #[cfg(feature = "gpu")]
        if let Some((auto, start)) = timed {
            let seconds = start.elapsed().as_secs_f64();
            auto.cpu_finished(batch, output, seconds);
            if on_this_thread {
                background::give_way(seconds).await;
            }
        }
        Ok(())
    }
}

//! `Device::Auto` for melodies: carries out the decisions of the [`Policy`] with a real GPU and a real clock.

#[cfg_attr(not(target_arch = "wasm32"), path = "threads.rs")]
#[cfg_attr(target_arch = "wasm32", path = "tasks.rs")]
pub(crate) mod background;
mod policy;
mod sample;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use descant_core::salience::{Batch, BatchOutput, Framer};
use descant_gpu::salience::Submitted;
use descant_gpu::{DeviceInfo, GpuError};
use web_time::Instant;

use self::policy::{Policy, Stage, Turn};
use self::sample::Sample;
use super::engine::Gpu;
use super::engines::Job;
use super::plan::Plan;
use crate::device::real_gpu;

/// What has become of the GPU under [`Device::Auto`](crate::Device::Auto).
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub enum GpuStatus {
    /// No job has been long enough to open it.
    Unneeded,
    Unproven,
    /// It gave the right results, but got none of the latest job.
    Idle,
    Used(DeviceInfo),
    Abandoned(GpuError),
}

pub(super) struct Auto {
    plan: Arc<Plan>,
    policy: Mutex<Policy>,
    gpu: OnceLock<Gpu>,
    fault: OnceLock<GpuError>,
    fault_is_reported: AtomicBool,
    /// Whether the GPU has done a batch of the latest job.
    used: AtomicBool,
}

/// Keeps a [`Turn`] in the GPU's queue until it is dropped, as it also is when a caller drops an unfinished call.
struct Queued<'a> {
    auto: &'a Auto,
    turn: Turn,
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.auto.policy().leave_queue(&self.turn);
    }
}

/// A batch that the policy sent to the GPU.
pub(super) struct Attempt<'a> {
    work: Submitted<'a>,
    queued: Queued<'a>,
    submitting_seconds: f64,
}

impl Auto {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        background::guard_exit();
        Self {
            plan,
            policy: Mutex::default(),
            gpu: OnceLock::new(),
            fault: OnceLock::new(),
            fault_is_reported: AtomicBool::new(false),
            used: AtomicBool::new(false),
        }
    }

    pub(super) fn begin_job(&self) {
        self.used.store(false, Ordering::Relaxed);
    }

    /// Starts to open the GPU, if `job` is long enough and that has not been done.
    pub(super) fn expect(self: &Arc<Self>, job: Job) {
        let cpu_seconds = job.audio_seconds * self.plan.cpu_seconds() / job.threads as f64;
        if self.policy().expect(cpu_seconds, job.lanes) {
            let auto = self.clone();
            background::spawn(async move {
                match auto.open(job.dense).await {
                    Ok(gpu) => auto.adopt(gpu),
                    Err(fault) => auto.abandon(fault),
                }
            });
        }
    }

    /// The GPU, if it would get the next batch.
    pub(super) fn faster_gpu(&self) -> Option<&Gpu> {
        self.gpu.get().filter(|_| self.policy().gpu_is_faster())
    }

    /// Submits `batch` to the GPU, if it would be done sooner there.
    pub(super) fn attempt(&self, batch: &Batch, dense: bool) -> Option<Attempt<'_>> {
        let gpu = self.gpu.get()?;
        let turn = self.policy().route(batch.frames())?;
        let queued = Queued { auto: self, turn };
        let start = Instant::now();
        let work = gpu.start(batch, dense);
        Some(Attempt { work, queued, submitting_seconds: start.elapsed().as_secs_f64() })
    }

    /// Notes that the CPU gave `output` for `batch` in `seconds`, and tries the GPU on it if a trial is due.
    pub(super) fn cpu_finished(self: &Arc<Self>, batch: &Batch, output: &BatchOutput, seconds: f64) {
        let Some(frames) = self.policy().cpu_finished(batch.frames(), seconds) else { return };
        let Some(sample) = Sample::new(&self.plan, batch, output, frames) else { return };
        let Some(turn) = self.policy().begin_trial(frames) else { return };
        let auto = self.clone();
        background::spawn(async move {
            let queued = Queued { auto: &auto, turn };
            match auto.try_on(&sample).await {
                Ok(gpu_seconds) => auto.policy().trial_passed(&queued.turn, gpu_seconds, seconds),
                Err(fault) => auto.abandon(fault),
            }
        });
    }

    pub(super) fn status(&self) -> GpuStatus {
        let stage = self.policy().stage();
        match (self.fault.get(), self.used_gpu(), stage) {
            (Some(fault), ..) => GpuStatus::Abandoned(fault.clone()),
            (_, Some(gpu), _) => GpuStatus::Used(gpu),
            (.., Stage::Closed) => GpuStatus::Unneeded,
            (.., Stage::Proven) => GpuStatus::Idle,
            _ => GpuStatus::Unproven,
        }
    }

    /// The GPU, if it has done a batch of the latest job.
    pub(super) fn used_gpu(&self) -> Option<DeviceInfo> {
        self.gpu.get().filter(|_| self.used.load(Ordering::Relaxed)).map(|gpu| gpu.context().info())
    }

    /// The GPU's fault, the first time that it is asked for. Having no GPU is not a fault.
    pub(super) fn take_fault(&self) -> Option<GpuError> {
        let fault = self.fault.get().filter(|&fault| *fault != GpuError::NoAdapter)?;
        (!self.fault_is_reported.swap(true, Ordering::Relaxed)).then(|| fault.clone())
    }

    async fn open(self: &Arc<Self>, dense: bool) -> descant_gpu::Result<Gpu> {
        // Once the extractor is dropped, further steps would only delay the program's exit.
        let still_wanted = || if Arc::strong_count(self) > 1 { Ok(()) } else { Err(GpuError::NoAdapter) };
        let context = real_gpu().await?;
        still_wanted()?;
        let gpu = Gpu::new(&context, &self.plan).await?;
        still_wanted()?;
        // Some drivers compile a kernel only when it first runs, which must not count against the first trial.
        let (framing, mut batch) = (self.plan.framing(), Batch::default());
        let mut framer = Framer::with_framing(framing, framing.sample_rate)?;
        framer.push(&vec![0.0; framing.frame_size], &mut batch)?;
        framer.finish(&mut batch);
        gpu.start(&batch, dense).finish(&mut BatchOutput::default()).await?;
        Ok(gpu)
    }

    fn adopt(&self, gpu: Gpu) {
        self.gpu.get_or_init(|| gpu);
        self.policy().opened();
    }

    fn abandon(&self, fault: GpuError) {
        self.fault.get_or_init(|| fault);
        self.policy().abandon();
    }

    /// The seconds that the GPU takes over `sample`, if it agrees with the CPU.
    async fn try_on(&self, sample: &Sample) -> descant_gpu::Result<f64> {
        let gpu = self.gpu.get().ok_or(GpuError::NoAdapter)?;
        let (start, mut output) = (Instant::now(), BatchOutput::default());
        gpu.start(&sample.batch, sample.is_dense()).finish(&mut output).await?;
        let seconds = start.elapsed().as_secs_f64();
        sample.check(&output).map(|()| seconds)
    }

    fn policy(&self) -> MutexGuard<'_, Policy> {
        self.policy.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Attempt<'_> {
    /// Returns whether `output` now holds the results. If not, the GPU has failed and the CPU must do the batch.
    pub(super) async fn finish(self, output: &mut BatchOutput) -> bool {
        let Queued { auto, turn } = &self.queued;
        // What the caller did since submitting cost the job nothing, so only the wait is counted.
        let start = Instant::now();
        if let Err(fault) = self.work.finish(output).await {
            auto.abandon(fault);
            return false;
        }
        auto.policy().gpu_finished(turn, self.submitting_seconds + start.elapsed().as_secs_f64());
        auto.used.store(true, Ordering::Relaxed);
        true
    }
}

#[cfg(test)]
mod tests;

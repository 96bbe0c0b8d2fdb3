//! The analyses of both methods behind one interface for each device.

use descant_core::neural::CpuNetwork;
use descant_core::salience::{Batch, BatchOutput, CpuSalience};
#[cfg(feature = "gpu")]
use descant_gpu::Context;
#[cfg(feature = "gpu")]
use descant_gpu::neural::GpuNetwork;
#[cfg(feature = "gpu")]
use descant_gpu::salience::{GpuSalience, Submitted};

use super::plan::Plan;

pub(super) enum Cpu {
    Classic(CpuSalience),
    Neural(CpuNetwork),
}

#[cfg(feature = "gpu")]
pub(super) enum Gpu {
    Classic(GpuSalience),
    Neural(GpuNetwork),
}

impl Cpu {
    pub(super) fn new(plan: &Plan) -> Self {
        match plan {
            Plan::Classic(plan) => Self::Classic(CpuSalience::new(plan.clone())),
            Plan::Neural(model) => Self::Neural(CpuNetwork::new(model.clone())),
        }
    }

    /// The frames of the first batch and of the largest, which stay in cache. The network's batches are long, since
    /// each thread's share repeats some history.
    pub(super) fn batch_frames(&self) -> [usize; 2] {
        match self {
            Self::Classic(_) => [256, 4096],
            Self::Neural(_) => [2048, 2048 * rayon::current_num_threads().clamp(2, 4)],
        }
    }

    pub(super) fn run(&self, batch: &Batch, dense: bool, output: &mut BatchOutput) {
        match self {
            Self::Classic(cpu) => cpu.run(batch, dense, output),
            Self::Neural(cpu) => cpu.run(batch, dense, output),
        }
    }
}

#[cfg(feature = "gpu")]
impl Gpu {
    pub(super) async fn new(context: &Context, plan: &Plan) -> descant_gpu::Result<Self> {
        Ok(match plan {
            Plan::Classic(plan) => Self::Classic(GpuSalience::new(context, plan.clone()).await?),
            Plan::Neural(model) => Self::Neural(GpuNetwork::new(context, model).await?),
        })
    }

    pub(super) fn context(&self) -> &Context {
        match self {
            Self::Classic(gpu) => gpu.context(),
            Self::Neural(gpu) => gpu.context(),
        }
    }

    /// The frames of the first batch, and of the largest, which fills the device.
    pub(super) fn batch_frames(&self) -> [usize; 2] {
        match self {
            Self::Classic(_) => [512, 8192],
            Self::Neural(_) => [1024, 7680],
        }
    }

    /// Submits `batch` and returns at once.
    pub(super) fn start(&self, batch: &Batch, dense: bool) -> Submitted<'_> {
        match self {
            Self::Classic(gpu) => gpu.submit(batch, dense),
            Self::Neural(gpu) => gpu.submit(batch, dense),
        }
    }
}

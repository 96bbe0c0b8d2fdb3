//! The CPU and GPU analyses of both methods behind one interface, and the choice of device.

#[cfg(feature = "gpu")]
use std::sync::OnceLock;
#[cfg(feature = "gpu")]
use std::sync::atomic::{AtomicBool, Ordering};

use descant_core::neural::CpuNetwork;
use descant_core::salience::{Batch, BatchOutput, CpuSalience};
#[cfg(feature = "gpu")]
use descant_gpu::Context;
#[cfg(feature = "gpu")]
use descant_gpu::neural::GpuNetwork;
#[cfg(feature = "gpu")]
use descant_gpu::salience::{GpuSalience, Submitted};

use super::plan::Plan;
use crate::{Device, Result};

/// A failed batch fails every recording in it, so its error can be cloned.
#[cfg(feature = "gpu")]
pub(super) type Outcome<T> = descant_gpu::Result<T>;
#[cfg(not(feature = "gpu"))]
pub(super) type Outcome<T> = descant_core::Result<T>;

pub(super) struct Engines {
    cpu: Cpu,
    /// Unset while [`Device::Auto`] has not looked for a GPU.
    #[cfg(feature = "gpu")]
    gpu: OnceLock<Option<Gpu>>,
    #[cfg(feature = "gpu")]
    on_gpu: AtomicBool,
    #[cfg(feature = "gpu")]
    automatic: bool,
}

pub(super) enum Cpu {
    Classic(CpuSalience),
    Neural(CpuNetwork),
}

#[cfg(feature = "gpu")]
pub(super) enum Gpu {
    Classic(GpuSalience),
    Neural(GpuNetwork),
}

#[derive(Clone, Copy)]
pub(super) enum Engine<'a> {
    Cpu(&'a Cpu),
    #[cfg(feature = "gpu")]
    Gpu(&'a Gpu),
}

/// A batch under way. The CPU does its work only when asked to finish.
pub(super) enum Started<'a> {
    Cpu(&'a Cpu, &'a Batch, bool),
    #[cfg(feature = "gpu")]
    Gpu(Submitted<'a>),
}

impl Cpu {
    fn new(plan: &Plan) -> Self {
        match plan {
            Plan::Classic(plan) => Self::Classic(CpuSalience::new(plan.clone())),
            Plan::Neural(model) => Self::Neural(CpuNetwork::new(model.clone())),
        }
    }
}

#[cfg(feature = "gpu")]
impl Gpu {
    async fn new(context: &Context, plan: &Plan) -> Result<Self> {
        Ok(match plan {
            Plan::Classic(plan) => Self::Classic(GpuSalience::new(context, plan.clone()).await?),
            Plan::Neural(model) => Self::Neural(GpuNetwork::new(context, model).await?),
        })
    }

    fn context(&self) -> &Context {
        match self {
            Self::Classic(gpu) => gpu.context(),
            Self::Neural(gpu) => gpu.context(),
        }
    }
}

#[cfg(feature = "gpu")]
impl Engines {
    pub(super) async fn new(plan: &Plan, device: Device) -> Result<Self> {
        let automatic = matches!(device, Device::Auto);
        let gpu = match device.open().await? {
            Some(context) => Some(Gpu::new(&context, plan).await?),
            None => None,
        };
        let on_gpu = AtomicBool::new(gpu.is_some());
        Ok(Self { cpu: Cpu::new(plan), gpu: if automatic { OnceLock::new() } else { gpu.into() }, on_gpu, automatic })
    }

    /// The engine for a job of about `seconds` of audio. It may block to open a GPU.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn choose(&self, plan: &Plan, seconds: f64) -> Engine<'_> {
        /// The seconds that opening a GPU and compiling may take.
        const OPENING: f64 = 0.5;
        /// Those of a round trip to a GPU that is already open.
        const TRIP: f64 = 5e-4;

        let on_cpu = seconds * plan.cpu_seconds() / rayon::current_num_threads() as f64;
        if on_cpu > OPENING {
            let open = async { Gpu::new(&crate::device::real_gpu().await?, plan).await.ok() };
            self.gpu.get_or_init(|| pollster::block_on(open));
        }
        self.select(!self.automatic || on_cpu > TRIP)
    }

    /// The engine for a job of unknown length: the GPU only if it was asked for.
    pub(super) fn asked_for(&self) -> Engine<'_> {
        self.select(!self.automatic)
    }

    fn select(&self, use_gpu: bool) -> Engine<'_> {
        // A GPU that was asked for reports its loss, and one that was only chosen is given up.
        let usable = |gpu: &&Gpu| use_gpu && !(self.automatic && gpu.context().is_lost());
        let gpu = self.gpu.get().and_then(Option::as_ref).filter(usable);
        self.on_gpu.store(gpu.is_some(), Ordering::Relaxed);
        gpu.map_or(Engine::Cpu(&self.cpu), Engine::Gpu)
    }

    pub(super) fn describe(&self) -> String {
        let gpu = self.gpu.get().and_then(Option::as_ref).filter(|_| self.on_gpu.load(Ordering::Relaxed));
        gpu.map_or_else(|| "CPU".to_owned(), |gpu| gpu.context().info().to_string())
    }
}

#[cfg(not(feature = "gpu"))]
impl Engines {
    pub(super) async fn new(plan: &Plan, device: Device) -> Result<Self> {
        device.allow_cpu()?;
        Ok(Self { cpu: Cpu::new(plan) })
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn choose(&self, _: &Plan, _: f64) -> Engine<'_> {
        self.asked_for()
    }

    pub(super) fn asked_for(&self) -> Engine<'_> {
        Engine::Cpu(&self.cpu)
    }

    pub(super) fn describe(&self) -> String {
        "CPU".to_owned()
    }
}

impl<'a> Engine<'a> {
    /// The frames of the first batch, whose reading nothing overlaps, and of the largest. The CPU's batches stay in
    /// cache and the GPU's fill the device. The network's are long, since each thread's share repeats some history.
    pub(super) fn batch_frames(self) -> [usize; 2] {
        match self {
            Self::Cpu(Cpu::Classic(_)) => [256, 4096],
            Self::Cpu(Cpu::Neural(_)) => [2048, 2048 * rayon::current_num_threads().clamp(2, 4)],
            #[cfg(feature = "gpu")]
            Self::Gpu(Gpu::Classic(_)) => [512, 8192],
            #[cfg(feature = "gpu")]
            Self::Gpu(Gpu::Neural(_)) => [1024, 7680],
        }
    }

    pub(super) fn start(self, batch: &'a Batch, dense: bool) -> Started<'a> {
        match self {
            Self::Cpu(cpu) => Started::Cpu(cpu, batch, dense),
            #[cfg(feature = "gpu")]
            Self::Gpu(Gpu::Classic(gpu)) => Started::Gpu(gpu.submit(batch, dense)),
            #[cfg(feature = "gpu")]
            Self::Gpu(Gpu::Neural(gpu)) => Started::Gpu(gpu.submit(batch, dense)),
        }
    }
}

impl Started<'_> {
    pub(super) async fn finish(self, output: &mut BatchOutput) -> Outcome<()> {
        match self {
            Self::Cpu(Cpu::Classic(cpu), batch, dense) => cpu.run(batch, dense, output),
            Self::Cpu(Cpu::Neural(cpu), batch, dense) => cpu.run(batch, dense, output),
            #[cfg(feature = "gpu")]
            Self::Gpu(submitted) => submitted.finish(output).await?,
        }
        Ok(())
    }
}

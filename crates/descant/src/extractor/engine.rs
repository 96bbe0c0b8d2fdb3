//! The CPU and GPU analyses behind one interface, and the choice between them.

use std::sync::Arc;
#[cfg(feature = "gpu")]
use std::sync::OnceLock;
#[cfg(feature = "gpu")]
use std::sync::atomic::{AtomicBool, Ordering};

use descant_core::salience::{Batch, BatchOutput, CpuSalience, SaliencePlan};
#[cfg(feature = "gpu")]
use descant_gpu::salience::{GpuSalience, Submitted};

use crate::{Device, Result};

/// A failed batch fails every recording in it, so its error can be cloned.
#[cfg(feature = "gpu")]
pub(super) type Outcome<T> = descant_gpu::Result<T>;
#[cfg(not(feature = "gpu"))]
pub(super) type Outcome<T> = descant_core::Result<T>;

pub(super) struct Engines {
    cpu: CpuSalience,
    /// Unset while [`Device::Auto`] has not looked for a GPU.
    #[cfg(feature = "gpu")]
    gpu: OnceLock<Option<GpuSalience>>,
    #[cfg(feature = "gpu")]
    on_gpu: AtomicBool,
    #[cfg(feature = "gpu")]
    automatic: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Engine<'a> {
    Cpu(&'a CpuSalience),
    #[cfg(feature = "gpu")]
    Gpu(&'a GpuSalience),
}

/// A batch under way. The CPU does its work only when asked to finish.
pub(super) enum Started<'a> {
    Cpu(&'a CpuSalience, &'a Batch, bool),
    #[cfg(feature = "gpu")]
    Gpu(Submitted<'a>),
}

#[cfg(feature = "gpu")]
impl Engines {
    pub(super) async fn new(plan: &Arc<SaliencePlan>, device: Device) -> Result<Self> {
        let automatic = matches!(device, Device::Auto);
        let gpu = match device.open().await? {
            Some(context) => Some(GpuSalience::new(&context, plan.clone()).await?),
            None => None,
        };
        let on_gpu = AtomicBool::new(gpu.is_some());
        Ok(Self {
            cpu: CpuSalience::new(plan.clone()),
            gpu: if automatic { OnceLock::new() } else { gpu.into() },
            on_gpu,
            automatic,
        })
    }

    /// The engine for a job of about `seconds` of audio. It may block to open a GPU.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn choose(&self, plan: &Arc<SaliencePlan>, seconds: f64) -> Engine<'_> {
        /// FFT points that one CPU thread analyses in the half second that opening a GPU and compiling may take.
        const WORTH_OPENING: f64 = 4e8;
        /// The same for the round trip to a GPU that is already open.
        const WORTH_A_TRIP: f64 = 4e5;

        let frames = seconds * 1000.0 / plan.settings.hop_ms;
        let points_per_thread = frames * plan.settings.fft_size as f64 / rayon::current_num_threads() as f64;
        if points_per_thread > WORTH_OPENING {
            let open = async { GpuSalience::new(&crate::device::real_gpu().await?, plan.clone()).await.ok() };
            self.gpu.get_or_init(|| pollster::block_on(open));
        }
        self.select(!self.automatic || points_per_thread > WORTH_A_TRIP)
    }

    /// The engine for a job of unknown length: the GPU only if it was asked for.
    pub(super) fn asked_for(&self) -> Engine<'_> {
        self.select(!self.automatic)
    }

    fn select(&self, use_gpu: bool) -> Engine<'_> {
        let gpu = self.gpu.get().and_then(Option::as_ref).filter(|_| use_gpu);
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
    pub(super) async fn new(plan: &Arc<SaliencePlan>, device: Device) -> Result<Self> {
        device.allow_cpu()?;
        Ok(Self { cpu: CpuSalience::new(plan.clone()) })
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn choose(&self, _: &Arc<SaliencePlan>, _: f64) -> Engine<'_> {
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
    /// The CPU's batches stay in cache, and the GPU's fill the device.
    pub(super) fn batch_frames(self) -> usize {
        match self {
            Self::Cpu(_) => 4096,
            #[cfg(feature = "gpu")]
            Self::Gpu(_) => 8192,
        }
    }

    pub(super) fn start(self, batch: &'a Batch, dense: bool) -> Started<'a> {
        match self {
            Self::Cpu(cpu) => Started::Cpu(cpu, batch, dense),
            #[cfg(feature = "gpu")]
            Self::Gpu(gpu) => Started::Gpu(gpu.submit(batch, dense)),
        }
    }
}

impl Started<'_> {
    pub(super) async fn finish(self, output: &mut BatchOutput) -> Outcome<()> {
        match self {
            Self::Cpu(cpu, batch, dense) => cpu.run(batch, dense, output),
            #[cfg(feature = "gpu")]
            Self::Gpu(submitted) => submitted.finish(output).await?,
        }
        Ok(())
    }
}

//! A device with its pipeline cache and spare buffers.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use descant_shaders::Variants;

use crate::buffers::Pool;
use crate::pipeline_cache::PipelineCache;
use crate::pipelines::Pipelines;
use crate::{DeviceInfo, GpuError, Result, Store, adapter};

/// How [`Context::new`] opens a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContextOptions {
    /// Accept an adapter that imitates a GPU on the CPU. Descant's own CPU path is far faster.
    pub allow_software: bool,
    /// Ask for WebGPU's default limits and no subgroups, as the least capable browser gives, and not the adapter's own.
    pub default_limits: bool,
}

/// A device, and the pipelines and buffers that Descant keeps on it. Clones share them, and threads may share one.
#[derive(Clone)]
pub struct Context {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pub(crate) pipelines: Arc<Mutex<Pipelines>>,
    pub(crate) pool: Arc<Mutex<Pool>>,
    /// Why the device was lost.
    pub(crate) loss: Arc<OnceLock<String>>,
    /// The bytes that have been written since the last submission.
    pub(crate) staged_bytes: Arc<AtomicUsize>,
    pub(crate) placeholder: Arc<OnceLock<wgpu::Buffer>>,
    pub(crate) variants: Arc<Variants>,
    store: Option<Arc<Store>>,
    pub(crate) pipeline_cache: Option<Arc<PipelineCache>>,
}

impl Context {
    /// Opens the most powerful adapter, with the [standard store](Store::standard) unless it keeps to default limits.
    pub async fn new(options: ContextOptions) -> Result<Self> {
        Self::open(None, options, Store::standard().filter(|_| !options.default_limits)).await
    }

    /// Opens the adapter at an index in [`devices`](crate::devices), or the most powerful one. It uses the variants
    /// and pipelines in `store`, and adds to them.
    pub async fn open(adapter: Option<usize>, options: ContextOptions, store: Option<Store>) -> Result<Self> {
        if !options.allow_software && !adapter::may_have_gpu() {
            return Err(GpuError::NoAdapter);
        }
        let usable = |adapter: &wgpu::Adapter| options.allow_software || !DeviceInfo::from(adapter.get_info()).software;
        let adapter = adapter::find(adapter).await.filter(usable).ok_or(GpuError::NoAdapter)?;
        let mut features = wgpu::Features::TIMESTAMP_QUERY;
        features.set(wgpu::Features::SUBGROUP, !options.default_limits);
        features.set(wgpu::Features::PIPELINE_CACHE, store.is_some());
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("descant"),
            required_features: features & adapter.features(),
            required_limits: if options.default_limits { wgpu::Limits::default() } else { adapter.limits() },
            ..Default::default()
        };
        let (device, queue) =
            adapter.request_device(&descriptor).await.map_err(|error| GpuError::Open(error.to_string()))?;
        let mut context = Self::from_device(device, queue);
        let loss = context.loss.clone();
        context.device.set_device_lost_callback(move |reason, message| {
            let event = match reason {
                wgpu::DeviceLostReason::Destroyed => "it was destroyed",
                wgpu::DeviceLostReason::Unknown => "its driver failed or was reset",
            };
            loss.get_or_init(|| if message.is_empty() { event.to_owned() } else { format!("{event} ({message})") });
        });
        if let Some(store) = store {
            context.variants = store.variants(&context).into();
            if context.device.features().contains(wgpu::Features::PIPELINE_CACHE) {
                // Without it, kernels are only compiled anew.
                let cache = context.checked(|| PipelineCache::load(&context.device, &store)).await;
                context.pipeline_cache = cache.ok().map(Arc::new);
            }
            context.store = Some(store.into());
        }
        Ok(context)
    }

    /// Borrows the caller's device, and leaves its callbacks and error handler alone. It has no store, but
    /// [`Store::variants`] gives what [`with_variants`](Self::with_variants) needs.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let context = Self {
            device,
            queue,
            pipelines: Arc::default(),
            pool: Arc::default(),
            loss: Arc::default(),
            staged_bytes: Arc::default(),
            placeholder: Arc::default(),
            variants: Arc::default(),
            store: None,
            pipeline_cache: None,
        };
        Self { variants: context.default_variants().into(), ..context }
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// A description of the device's adapter.
    pub fn info(&self) -> DeviceInfo {
        self.device.adapter_info().into()
    }

    /// Where it keeps variants and pipelines.
    pub fn store(&self) -> Option<&Store> {
        self.store.as_deref()
    }

    /// Frees the compiled pipelines and spare buffers that no work holds.
    pub fn clear_caches(&self) {
        lock(&self.pipelines).clear();
        lock(&self.pool).discard();
    }

    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        // Devices of different instances can compare equal, so only clones of one context count.
        Arc::ptr_eq(&self.pool, &other.pool)
    }

    /// The most floats that one binding can hold: a whole number of binding offsets.
    pub(crate) fn binding_floats(&self) -> usize {
        let limits = self.device.limits();
        // Kernels index with 32 bits, some of them signed.
        (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31) / 256 * 64) as usize
    }
}

/// The caches stay whole if a thread panics, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

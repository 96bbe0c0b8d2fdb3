//! A device with its pipeline cache and spare buffers.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use descant_shaders::{Kernel, Variants};

use crate::buffers::Pool;
use crate::pipeline_cache::PipelineCache;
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
    pipelines: Arc<Mutex<HashMap<Kernel, Arc<Pipeline>>>>,
    pub(crate) pool: Arc<Mutex<Pool>>,
    loss: Arc<OnceLock<String>>,
    placeholder: Arc<OnceLock<wgpu::Buffer>>,
    pub(crate) variants: Arc<Variants>,
    store: Option<Arc<Store>>,
    pipeline_cache: Option<Arc<PipelineCache>>,
    rewrite: Arc<Mutex<Option<Rewrite>>>,
}

type Rewrite = fn(&Kernel, String) -> String;

/// A compiled kernel.
pub(crate) struct Pipeline {
    pub(crate) compiled: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
    /// The place of each of its parameters.
    pub(crate) fields: HashMap<String, usize>,
}

#[cfg(not(target_arch = "wasm32"))]
type Scope = dyn Future<Output = Option<wgpu::Error>> + Send;
#[cfg(target_arch = "wasm32")]
type Scope = dyn Future<Output = Option<wgpu::Error>>;

/// The faults of some device calls, which a browser reports only later.
#[must_use]
pub(crate) struct Faults {
    scopes: [Pin<Box<Scope>>; 3],
    context: Context,
}

impl Context {
    /// Opens the most powerful adapter, with the [standard store](Store::standard) unless it keeps to default limits.
    pub async fn new(options: ContextOptions) -> Result<Self> {
        Self::open(None, options, Store::standard().filter(|_| !options.default_limits)).await
    }

    /// Opens the adapter at an index in [`devices`](crate::devices), or the most powerful one. It uses the variants
    /// and pipelines in `store`, and adds to them.
    pub async fn open(adapter: Option<usize>, options: ContextOptions, store: Option<Store>) -> Result<Self> {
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
        if let Some(store) = store {
            context.variants = store.variants(&context).into();
            if context.device.features().contains(wgpu::Features::PIPELINE_CACHE) {
                // Without it, kernels are only compiled anew.
                let cache = context.checked(|| PipelineCache::load(&context.device, &store)).await;
                context.pipeline_cache = cache.ok().map(Arc::new);
            }
            context.store = Some(store.into());
        }
        let loss = context.loss.clone();
        context.device.set_device_lost_callback(move |reason, message| {
            loss.get_or_init(|| format!("{reason:?} {message}").trim().to_owned());
        });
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
            placeholder: Arc::default(),
            variants: Arc::default(),
            store: None,
            pipeline_cache: None,
            rewrite: Arc::default(),
        };
        Self { variants: context.default_variants().into(), ..context }
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Its adapter.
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

    /// Edits the source of every kernel from now on. Tests use it to make a device give wrong results.
    #[doc(hidden)]
    pub fn rewrite_kernels(&self, rewrite: Option<Rewrite>) {
        *lock(&self.rewrite) = rewrite;
        self.clear_caches();
    }

    /// Waits for all work submitted so far.
    pub async fn finish(&self) -> Result<()> {
        let (sender, done) = futures_channel::oneshot::channel();
        self.queue.on_submitted_work_done(move || sender.send(()).unwrap_or(()));
        self.checked(|| self.drive(None)).await??;
        done.await.map_err(|error| self.lost(error))
    }

    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        // Devices of different instances can compare equal, so only clones of one context count.
        Arc::ptr_eq(&self.pool, &other.pool)
    }

    /// What is bound in place of an absent operand.
    pub(crate) fn placeholder(&self) -> &wgpu::Buffer {
        self.placeholder.get_or_init(|| self.table(&[0u32]))
    }

    /// The most floats that one binding can hold: a whole number of binding offsets.
    pub(crate) fn binding_floats(&self) -> usize {
        let limits = self.device.limits();
        // Kernels index with 32 bits, some of them signed.
        (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31) / 256 * 64) as usize
    }

    /// The pipeline of `kernel`, compiled on first use.
    pub(crate) fn pipeline(&self, kernel: &Kernel) -> Arc<Pipeline> {
        let label = Some(kernel.name());
        let compile = || {
            let text = lock(&self.rewrite).unwrap_or(|_, text| text)(kernel, kernel.source());
            let (fields, source) = (
                descant_shaders::parameter_names(&text).into_iter().zip(0..).collect(),
                wgpu::ShaderSource::Wgsl(text.into()),
            );
            let compiled = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some("main"),
                // Every kernel writes a cell of workgroup memory before it reads it.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: self.pipeline_cache.as_deref().map(PipelineCache::for_compiling),
            });
            Arc::new(Pipeline { layout: compiled.get_bind_group_layout(0), compiled, fields })
        };
        lock(&self.pipelines).entry(kernel.clone()).or_insert_with(compile).clone()
    }

    /// Makes device calls with their faults captured, since wgpu panics on a fault that nothing captures.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> T) -> (T, Faults) {
        let filters = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];
        let mut guards = filters.map(|filter| self.device.push_error_scope(filter));
        let value = work();
        guards.reverse();
        (value, Faults { scopes: guards.map(|guard| Box::pin(guard.pop()) as Pin<Box<Scope>>), context: self.clone() })
    }

    /// [`guarded`](Self::guarded), with the faults awaited at once.
    pub(crate) async fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let (value, faults) = self.guarded(work);
        faults.check().await.map(|()| value)
    }

    /// Why the device was lost, if it is ours and wgpu has said so.
    pub(crate) fn loss(&self) -> Option<GpuError> {
        self.loss.get().cloned().map(GpuError::Lost)
    }
}

impl Faults {
    pub(crate) async fn check(self) -> Result<()> {
        for scope in self.scopes {
            if let Some(error) = scope.await {
                // A failed creation leaves an invalid object, which must not be handed out again.
                self.context.clear_caches();
                // wgpu announces a loss only when it is polled, and until then just refuses work.
                drop(self.context.device.poll(wgpu::PollType::Poll));
                return Err(self.context.loss().unwrap_or(error.into()));
            }
        }
        self.context.loss().map_or(Ok(()), Err)?;
        self.context.pipeline_cache.iter().for_each(|cache| cache.save());
        Ok(())
    }
}

/// The caches stay whole if a thread panics, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Keeps the driver's compiled pipelines on disk. Only Vulkan hands them over.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::Store;
use crate::store::Entry;

pub(crate) struct PipelineCache {
    cache: wgpu::PipelineCache,
    entry: Entry,
    changed: AtomicBool,
}

impl PipelineCache {
    /// A cache that has outgrown this starts afresh.
    const MAX_BYTES: usize = 64 << 20;

    pub(crate) fn load(device: &wgpu::Device, store: &Store) -> Self {
        let entry = store.entry(device, "pipelines");
        let data = entry.read().filter(|data| data.len() <= Self::MAX_BYTES);
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: Some("descant"), data: data.as_deref(), fallback: true };
        #[expect(unsafe_code, reason = "a driver trusts these bytes")]
        // SAFETY: the entry's key and checksum show that they came from `get_data` on this adapter and driver.
        let cache = unsafe { device.create_pipeline_cache(&descriptor) };
        Self { cache, entry, changed: AtomicBool::new(false) }
    }

    /// The cache for a pipeline that is about to be compiled.
    pub(crate) fn for_compiling(&self) -> &wgpu::PipelineCache {
        self.changed.store(true, Ordering::Relaxed);
        &self.cache
    }

    /// Saves it if anything was compiled. Waiting for a drop would miss the contexts that live in statics.
    pub(crate) fn save(&self) {
        if let Some(data) = self.changed.swap(false, Ordering::Relaxed).then(|| self.cache.get_data()).flatten() {
            // A folder that cannot be written only costs the next process a compilation.
            drop(self.entry.replace(|| data));
        }
    }
}

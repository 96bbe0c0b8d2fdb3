//! Compiles kernels on first use, and keeps the latest.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use descant_shaders::Kernel;

use crate::Context;
use crate::context::lock;
use crate::pipeline_cache::PipelineCache;

/// A compiled kernel.
pub(crate) struct Pipeline {
    pub(crate) compiled: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
    /// The place of each of its parameters.
    pub(crate) fields: HashMap<String, usize>,
}

type Rewrite = fn(&Kernel, String) -> String;
/// Locked while its kernel compiles, which holds up only the threads that need that one.
type Slot = Arc<Mutex<Option<Arc<Pipeline>>>>;

#[derive(Default)]
pub(crate) struct Pipelines {
    /// Each kernel's slot, and the value that `uses` had when it was last asked for.
    slots: HashMap<Kernel, (Slot, u64)>,
    uses: u64,
    rewrite: Option<Rewrite>,
}

impl Pipelines {
    /// Shapes give thousands of specialisations, and a deep network needs about a hundred.
    const MAX_KEPT: usize = 512;

    fn slot(&mut self, kernel: &Kernel) -> Slot {
        self.uses += 1;
        let (slot, last_use) = self.slots.entry(kernel.clone()).or_default();
        *last_use = self.uses;
        let slot = slot.clone();
        if self.slots.len() > Self::MAX_KEPT {
            let oldest = self.slots.values().map(|&(_, last_use)| last_use).min();
            self.slots.retain(|_, &mut (_, last_use)| Some(last_use) != oldest);
        }
        slot
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
    }
}

impl Context {
    /// Edits the source of every kernel from now on. Tests use it to make a device give wrong results.
    #[doc(hidden)]
    pub fn rewrite_kernels(&self, rewrite: Option<Rewrite>) {
        lock(&self.pipelines).rewrite = rewrite;
        self.clear_caches();
    }

    /// The pipeline of `kernel`.
    pub(crate) fn pipeline(&self, kernel: &Kernel) -> Arc<Pipeline> {
        let slot = lock(&self.pipelines).slot(kernel);
        let mut kept = lock(&slot);
        kept.clone().unwrap_or_else(|| {
            let rewrite = lock(&self.pipelines).rewrite.unwrap_or(|_, text| text);
            let text = rewrite(kernel, kernel.source());
            let (pipeline, shareable) = self.create_shareable(|| Arc::new(self.compile_text(kernel.name(), &text)));
            *kept = shareable.then(|| pipeline.clone());
            pipeline
        })
    }

    fn compile_text(&self, name: &str, text: &str) -> Pipeline {
        let (label, source) = (Some(name), wgpu::ShaderSource::Wgsl(text.into()));
        let compiled = self.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &self.device().create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: Some("main"),
            // Every kernel writes a cell of workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: self.pipeline_cache.as_deref().map(PipelineCache::for_compiling),
        });
        let fields = descant_shaders::parameter_names(text).into_iter().zip(0..).collect();
        Pipeline { layout: compiled.get_bind_group_layout(0), compiled, fields }
    }
}

#[cfg(test)]
mod tests {
    use descant_shaders::{SpectralPeaks, Variants};

    use super::*;

    #[test]
    fn the_kernels_that_were_used_last_are_kept() {
        let kernel = |frame| Kernel::SpectralPeaks(SpectralPeaks::new(frame, 2048, 600, &Variants::default()));
        let mut pipelines = Pipelines::default();
        let (busy, idle) = (pipelines.slot(&kernel(100)), pipelines.slot(&kernel(101)));
        for frame in 102..2000 {
            pipelines.slot(&kernel(frame));
            assert!(Arc::ptr_eq(&pipelines.slot(&kernel(100)), &busy));
        }
        assert_eq!(pipelines.slots.len(), Pipelines::MAX_KEPT);
        assert!(!Arc::ptr_eq(&pipelines.slot(&kernel(101)), &idle));
    }
}

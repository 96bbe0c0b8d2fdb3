//! One kernel launch, ready to be recorded any number of times.

use crate::Context;
use crate::context::Pipeline;
use crate::tensor::Binding;

pub(crate) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    workgroups: [u32; 2],
}

impl Dispatch {
    /// WebGPU's default limit for each dimension.
    const MAX_WORKGROUPS: usize = 65_535;

    /// Beyond the limit, workgroups fold into a second dimension, and the kernel must ignore the surplus.
    pub(crate) fn new<'a>(
        context: &Context,
        pipeline: &Pipeline,
        bindings: impl IntoIterator<Item = &'a Binding>,
        workgroups: usize,
    ) -> Self {
        let entry = |(binding, Binding { buffer, bytes }): (u32, &'a Binding)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: bytes.start,
                size: wgpu::BufferSize::new(bytes.end - bytes.start),
            }),
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries };
        let rows = workgroups.div_ceil(Self::MAX_WORKGROUPS).max(1);
        Self {
            pipeline: pipeline.compiled.clone(),
            bindings: context.device().create_bind_group(&descriptor),
            workgroups: [workgroups.div_ceil(rows) as u32, rows as u32],
        }
    }

    /// Records `dispatches` in one pass, in order.
    pub(crate) fn record<'a>(dispatches: impl IntoIterator<Item = &'a Self>, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        for dispatch in dispatches {
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.bindings, &[]);
            pass.dispatch_workgroups(dispatch.workgroups[0], dispatch.workgroups[1], 1);
        }
    }
}

//! One kernel launch, ready to be recorded any number of times.

use crate::Context;
use crate::pipelines::Pipeline;
use crate::tensor::Binding;

pub(crate) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    workgroups: [u32; 2],
}

/// The queries that a pass writes as it starts and as it ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timestamps<'a> {
    pub(crate) start: Option<&'a wgpu::QuerySet>,
    pub(crate) end: Option<&'a wgpu::QuerySet>,
}

impl Timestamps<'_> {
    pub(crate) const START: u32 = 0;
    pub(crate) const END: u32 = 1;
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

    /// The workgroups that it launches.
    #[cfg(test)]
    pub(crate) fn workgroups(&self) -> usize {
        self.workgroups.iter().product::<u32>() as usize
    }

    /// Records `dispatches` in one pass, in order.
    pub(crate) fn record<'a>(dispatches: impl IntoIterator<Item = &'a Self>, encoder: &mut wgpu::CommandEncoder) {
        Self::record_timed(dispatches, encoder, Timestamps::default());
    }

    pub(crate) fn record_timed<'a>(
        dispatches: impl IntoIterator<Item = &'a Self>,
        encoder: &mut wgpu::CommandEncoder,
        Timestamps { start, end }: Timestamps,
    ) {
        let timestamp_writes = start.or(end).map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: start.map(|_| Timestamps::START),
            end_of_pass_write_index: end.map(|_| Timestamps::END),
        });
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for dispatch in dispatches {
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.bindings, &[]);
            pass.dispatch_workgroups(dispatch.workgroups[0], dispatch.workgroups[1], 1);
        }
    }
}

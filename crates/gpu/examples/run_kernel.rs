//! Runs one workgroup of a WGSL file that has no bindings. `scripts/check-gpu-faults` tests the race check with it.

use descant_gpu::{Context, ContextOptions};
use pollster::block_on;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a WGSL file")?;
    let source = wgpu::ShaderSource::Wgsl(std::fs::read_to_string(&path)?.into());
    let context = block_on(Context::new(ContextOptions { allow_software: true, ..Default::default() }))?;
    let device = context.device();
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&path), source }),
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    context.queue().submit([encoder.finish()]);
    Ok(block_on(context.finish())?)
}

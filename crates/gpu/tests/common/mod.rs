use descant_gpu::{Context, ContextOptions};

/// A device at WebGPU's default limits. A machine with no adapter fails the tests.
pub fn context() -> Context {
    pollster::block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap()
}

/// A borrowed device whose bindings and buffers hold only `bytes`, so that small work must be split.
pub fn cramped_context(bytes: u64) -> Context {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_limits =
        wgpu::Limits { max_storage_buffer_binding_size: bytes, max_buffer_size: 2 * bytes, ..Default::default() };
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Context::from_device(device, queue)
}

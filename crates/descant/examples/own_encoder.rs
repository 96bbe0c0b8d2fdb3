//! Records a convolution into a program's own wgpu encoder, between its own buffers, on its own device.

use descant::conv::{ConvOptions, ConvSpec, GpuConv, Parameters};
use descant::gpu::wgpu::util::{BufferInitDescriptor, DeviceExt};
use descant::gpu::wgpu::{self, BufferUsages};
use descant::gpu::{Context, GpuTensor};

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    // What the program has already.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let (device, queue) =
        instance.request_adapter(&Default::default()).await?.request_device(&Default::default()).await?;
    let buffer = |values: &[f32]| {
        let contents: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents: &contents, usage })
    };
    let (signal, taps, result) = (buffer(&[1.0, 2.0, 4.0, 8.0]), buffer(&[-1.0, 1.0]), buffer(&[0.0; 3]));

    // Once: plan, and bind the buffers.
    let context = Context::from_device(device.clone(), queue.clone());
    let spec = ConvSpec::new(&[1, 4], &[1, 1, 2], &ConvOptions::new())?;
    let input = GpuTensor::from_buffer(&context, spec.input_shape(), &signal)?;
    let weight = GpuTensor::from_buffer(&context, spec.weight_shape(), &taps)?;
    let output = GpuTensor::from_buffer(&context, spec.output_shape(), &result)?;
    let conv = GpuConv::new(&context, spec).await?;
    let work = conv.forward(&input, Parameters::new(&weight, None), &output).await?;

    // Each frame: record it among the program's other passes.
    let mut encoder = device.create_command_encoder(&Default::default());
    work.record(&mut encoder);
    queue.submit([encoder.finish()]);

    let differences = output.download().await?;
    println!("{:?}", differences.values());
    assert_eq!(differences.values(), [1.0, 2.0, 4.0]);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}

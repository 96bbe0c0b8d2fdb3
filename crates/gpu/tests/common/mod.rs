#![allow(dead_code, reason = "each test file uses some of it")]

use descant_core::conv::Algorithm;
use descant_core::conv::check::{Case, Results};
use descant_core::tensor::{TOLERANCE, Tensor, relative_error};
use descant_gpu::conv::GpuConv;
use descant_gpu::{Context, ContextOptions, GpuTensor, Result, Store, Work};
use pollster::block_on;

/// A device at WebGPU's default limits. A machine with no adapter fails the tests.
pub fn context() -> Context {
    block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap()
}

/// A device with all the limits and features of its adapter.
pub fn roomy_context(store: Option<Store>) -> Context {
    block_on(Context::open(None, ContextOptions { allow_software: true, default_limits: false }, store)).unwrap()
}

/// A borrowed device whose bindings and buffers hold only `bytes`, so that small work must be split.
pub fn cramped_context(bytes: u64) -> Context {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_limits =
        wgpu::Limits { max_storage_buffer_binding_size: bytes, max_buffer_size: 2 * bytes, ..Default::default() };
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).unwrap();
    Context::from_device(device, queue)
}

pub fn noise(shape: &[usize], seed: u64) -> Tensor {
    Tensor::uniform(shape, 1.0, seed).unwrap()
}

pub fn upload(context: &Context, tensor: &Tensor) -> GpuTensor {
    block_on(GpuTensor::upload(context, tensor)).unwrap()
}

/// Values so large that one left unwritten shows. A GPU promises nothing about NaN.
pub fn poisoned(context: &Context, shape: &[usize]) -> GpuTensor {
    upload(context, &Tensor::new(shape, vec![1e30; shape.iter().product()]).unwrap())
}

pub fn download(tensor: &GpuTensor) -> Vec<f32> {
    block_on(tensor.download()).unwrap().into_values()
}

pub fn submit(work: impl Future<Output = Result<Work>>) -> Work {
    let work = block_on(work).unwrap();
    block_on(work.submit()).unwrap();
    work
}

pub fn run_conv(context: &Context, case: &Case, algorithm: Algorithm) -> Results {
    let (input, grad_output) = (upload(context, &case.input), upload(context, &case.grad_output));
    let parameters = case.parameters.as_ref().map(|tensor| upload(context, tensor));
    let (output, grad_input) = (poisoned(context, grad_output.shape()), poisoned(context, input.shape()));
    let gradients = parameters.as_ref().map(|tensor| poisoned(context, tensor.shape()));
    let mut conv = block_on(GpuConv::new(context, case.spec.with_algorithm(algorithm))).unwrap();
    let works = [
        submit(conv.forward(&input, parameters.as_ref(), &output)),
        submit(conv.input_gradient(&grad_output, parameters.as_ref(), &grad_input)),
    ];
    assert!(works.iter().all(|work| work.scratch_bytes() <= case.spec.scratch_bytes()));
    drop(submit(conv.parameter_gradients(&input, &grad_output, parameters.as_ref(), gradients.as_ref())));
    Results {
        output: download(&output),
        grad_input: download(&grad_input),
        gradients: gradients.as_ref().map(download),
    }
}

#[track_caller]
pub fn assert_close(got: &GpuTensor, want: &[f32], case: impl std::fmt::Debug) {
    let error = relative_error(&download(got), want);
    assert!(error < TOLERANCE, "an error of {error} in {case:?}");
}

//! Memory stays level, and running out of it is an error.
#![cfg(feature = "gpu")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use descant::conv::ConvOptions;
use descant::gpu::{Context, ContextOptions};
use descant::{Compute, Device, Extractor, Settings, Tensor, synth};
use pollster::block_on;

static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[expect(unsafe_code, reason = "an allocator has no safe interface")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn context() -> Context {
    block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap()
}

/// The bytes on the heap, where wgpu keeps a record of every pipeline and buffer, and the device's allocations. Metal
/// does not report those.
fn held(context: &Context) -> [usize; 2] {
    let allocations = context.device().generate_allocator_report().map_or(0, |report| report.allocations.len());
    [HEAP_BYTES.load(Ordering::Relaxed), allocations]
}

#[test]
fn memory_is_level_over_ten_thousand_calls_of_changing_shapes() {
    let context = context();
    let compute = Compute::new(Device::Shared(context.clone())).unwrap();
    let extractor = Extractor::new(Settings::classic(), Device::Shared(context.clone())).unwrap();
    let (tone, weight) = (synth::tone(220.0, 0.05, 16_000), Tensor::uniform(&[2, 1, 3], 1.0, 0).unwrap());
    let (options, mut random) =
        (ConvOptions::new().algorithm(descant::conv::Algorithm::Direct), fastrand::Rng::with_seed(1));
    let mut call = |number: usize| {
        let shape = [random.usize(1..4), 1, random.usize(129..256)];
        let input = Tensor::uniform(&shape, 1.0, 0).unwrap();
        match number % 50 {
            0 => drop(extractor.extract(&tone[..3 * shape[2]], 16_000).unwrap()),
            1..10 => drop(compute.rfft(&input, 1).unwrap()),
            _ => drop(compute.conv1d(&input, &weight, None, &options).unwrap()),
        }
    };
    // Some lengths have kernels of their own, which are compiled once and then kept.
    for input in (129..256).map(|len| Tensor::uniform(&[1, 1, len], 1.0, 0).unwrap()) {
        drop((compute.rfft(&input, 1).unwrap(), compute.conv1d(&input, &weight, None, &options).unwrap()));
    }
    (0..1000).for_each(&mut call);
    let [heap, allocations] = held(&context);
    let assert_level = |more_heap: usize, more_allocations: usize| {
        let now = held(&context);
        assert!(
            now[0] < heap + more_heap && now[1] < allocations + more_allocations,
            "{now:?} from {heap} and {allocations}"
        );
    };
    (1000..10_000).for_each(&mut call);
    assert_level(128 << 10, 16);

    // These upload their weight and are then refused, so they never submit work.
    let bad = Tensor::new(&[1, 1, 4], vec![f32::NAN; 4]).unwrap();
    (0..3000).for_each(|_| assert!(compute.conv1d(&bad, &weight, None, &options).is_err()));
    assert_level(1 << 20, 600);
}

/// A software adapter's memory is the process's, so a child with a limit on that can run out of it cheaply.
#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_a_typed_error_that_leaves_the_context_usable() {
    use descant::gpu::{GpuError, GpuTensor};

    const NAME: &str = "running_out_of_memory_is_a_typed_error_that_leaves_the_context_usable";
    if std::env::var_os("DESCANT_LIMITED_CHILD").is_none() {
        let mut child = std::process::Command::new("sh");
        child.args(["-c", r#"ulimit -v 6000000 && exec "$0" --exact "$1""#]).arg(std::env::current_exe().unwrap());
        // Each thread of a large machine would reserve address space.
        let output = child.arg(NAME).env("DESCANT_LIMITED_CHILD", "1").env("MALLOC_ARENA_MAX", "1").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        return assert!(output.status.success() && text.contains("1 passed"), "{text}");
    }
    let software = descant::devices().iter().position(|device| device.software).expect("a software adapter");
    let options = ContextOptions { allow_software: true, default_limits: true };
    let open = || block_on(Context::open(Some(software), options, None)).unwrap();
    let works = |context: &Context| {
        let spectrum = Compute::new(Device::Shared(context.clone())).unwrap().rfft([1.0; 4], 1).unwrap();
        assert_eq!(spectrum.values(), [4.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    };
    let context = open();
    works(&context);
    // Lavapipe 26 reports success when it cannot map a buffer, so only its older versions can show the error.
    if !context.info().driver.contains("Mesa 22.") && block_on(GpuTensor::empty(&context, &[2_000_000_000])).is_ok() {
        return;
    }
    for _ in 0..2 {
        assert_eq!(block_on(GpuTensor::empty(&context, &[2_000_000_000])).err(), Some(GpuError::OutOfMemory));
        // An output of 8 GB, from small operands.
        let (input, weight) = (Tensor::zeros(&[1, 1, 100_000]).unwrap(), Tensor::zeros(&[20_000, 1, 1]).unwrap());
        let compute = Compute::new(Device::Shared(context.clone())).unwrap();
        let error = compute.conv1d(input, weight, None, &ConvOptions::new()).err();
        assert!(matches!(error, Some(descant::Error::Gpu(GpuError::OutOfMemory))), "{error:?}");
        works(&context);
    }
    assert!(block_on(GpuTensor::empty(&context, &[1 << 26])).is_ok(), "what the failed calls took is free again");
    works(&open());
}

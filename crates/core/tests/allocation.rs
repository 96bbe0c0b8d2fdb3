//! What promises not to allocate does not.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use common::noise;
use descant_core::convolver::{ConvolverSpec, CpuConvolver};
use descant_core::fft::{CpuFft, FftKind, FftSpec};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[expect(unsafe_code, reason = "an allocator has no safe interface")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations that `work` makes on this thread.
fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn the_convolver_never_allocates_while_processing() {
    let (filter, input) = (noise(&[70_000], 1), noise(&[500], 2));
    let mut convolver = CpuConvolver::new(ConvolverSpec::new(&[&filter], 2).unwrap()).unwrap();
    let (mut left, mut right) = ([0.0; 500], [0.0; 500]);
    let count = allocations(|| {
        for len in 0..500 {
            convolver.process(&[&input[..len]; 2], &mut [&mut left[..len], &mut right[..len]]).unwrap();
        }
        convolver.reset();
    });
    assert_eq!(count, 0);
}

#[test]
fn a_transform_allocates_in_its_first_run_only() {
    let spec = FftSpec::new(FftKind::Irfft { len: 256 }, &[173, 129, 2], 2).unwrap();
    let (input, mut output, mut fft) = (noise(spec.input_shape(), 1), vec![0.0; 173 * 256], CpuFft::new(spec).unwrap());
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        assert!(allocations(|| fft.run(&input, &mut output).unwrap()) > 0);
        assert_eq!(allocations(|| fft.run(&input, &mut output).unwrap()), 0);
    });
}

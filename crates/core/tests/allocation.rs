//! What promises not to allocate does not.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use common::noise;
use descant_core::conv::check::Case;
use descant_core::conv::{Algorithm, ConvOptions, ConvSpec, CpuConv, PaddingMode};
use descant_core::convolver::{ConvolverSpec, CpuConvolver};
use descant_core::fft::{CpuFft, FftKind, FftSpec};
use descant_core::harmonic::{Harmonics, Scale};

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

#[test]
fn a_convolution_allocates_in_its_first_run_only() {
    let (input, weight, options) = ([2, 4, 20, 300], [6, 4, 3, 5], ConvOptions::new().padding(2));
    let reflected = ConvSpec::new(&input, &weight, &options.clone().padding_mode(PaddingMode::Reflect)).unwrap();
    let mixed = ConvSpec::harmonic(&input, &weight, Harmonics::mixed(Scale::Linear, 2), &options).unwrap();
    let specs = Algorithm::ALL.map(|algorithm| mixed.with_algorithm(algorithm)).into_iter().chain([reflected]);
    // With one thread in the pool, the count of this thread misses nothing.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        for spec in specs {
            let (case, mut conv) = (Case::new(spec.clone(), 1).unwrap(), CpuConv::new(spec).unwrap());
            let mut results = case.poisoned();
            assert!(allocations(|| case.run_into(&mut conv, &mut results).unwrap()) > 0);
            assert_eq!(allocations(|| case.run_into(&mut conv, &mut results).unwrap()), 0, "{:?}", conv.spec());
        }
    });
}

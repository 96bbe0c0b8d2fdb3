//! Counts the heap, for the peak memory of the CPU path.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Smaller blocks are not counted, so that threads do not contend for the counters.
const LEAST_BYTES: usize = 1024;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The most bytes held since this was last called.
pub fn take_peak() -> usize {
    PEAK.swap(HELD.load(Relaxed), Relaxed)
}

fn count(freed: usize, taken: usize) {
    if freed >= LEAST_BYTES {
        HELD.fetch_sub(freed, Relaxed);
    }
    if taken >= LEAST_BYTES {
        PEAK.fetch_max(HELD.fetch_add(taken, Relaxed).wrapping_add(taken), Relaxed);
    }
}

struct Counted;

#[global_allocator]
static ALLOCATOR: Counted = Counted;

#[expect(unsafe_code, reason = "an allocator has no safe interface")]
// SAFETY: each call goes to the system's allocator unchanged. All four do, so that times stay those of a plain program.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}

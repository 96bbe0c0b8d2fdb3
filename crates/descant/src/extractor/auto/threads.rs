//! Background work on native threads.
//!
//! A process that exits runs the destructors of its libraries, and a driver that is still at work in another thread
//! then crashes. So the threads that could end the process first wait for the background work.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// These are atomics and not a lock, because a forked child may read them.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static OWNER_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Counts as running work until it is dropped.
struct Running;

impl Running {
    fn new() -> Self {
        OWNER_PROCESS.store(std::process::id(), Ordering::SeqCst);
        RUNNING.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Starts `task` and returns at once. If no thread can start, or `task` panics, the CPU simply keeps the work.
pub(super) fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    let running = Running::new();
    drop(std::thread::Builder::new().name("descant-gpu".into()).spawn(move || {
        pollster::block_on(task);
        drop(running);
    }));
}

/// Threads make progress by themselves.
pub(crate) async fn give_way(_after_seconds: f64) {}

/// Whether [`Device::Auto`](crate::Device::Auto) is opening or checking a GPU in the background.
pub fn is_busy_in_background() -> bool {
    RUNNING.load(Ordering::SeqCst) > 0 && OWNER_PROCESS.load(Ordering::SeqCst) == std::process::id()
}

/// Waits up to a minute for that work, since a driver can crash if the process exits under it. A thread that has built an
/// automatic [`Extractor`](crate::Extractor) does this as it ends, the main thread too. Call it before exiting only if
/// your extractors are built on threads that outlive `main`.
pub fn wait_for_background() {
    let start = Instant::now();
    while is_busy_in_background() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Makes this thread wait as it ends. `exit` drops a thread's locals before it runs any library's destructors.
pub(super) fn guard_exit() {
    struct Guard;

    impl Drop for Guard {
        fn drop(&mut self) {
            wait_for_background();
        }
    }

    thread_local!(static GUARD: Guard = const { Guard });
    // Windows ends the other threads first, so there the wait is needless and would be in vain.
    if cfg!(unix) {
        GUARD.with(|_| {});
    }
}

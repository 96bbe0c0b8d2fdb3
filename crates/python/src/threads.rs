//! The threads that work runs on, which is never with the GIL.
//!
//! `fork` copies a rayon pool without its threads, so work sent to it would wait for ever. Each pool is therefore
//! marked with its process, and a child starts its own. Locks here are taken only with the GIL, which `fork` holds.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use descant::InputError;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::unsigned;
use crate::error::Result;

/// The process that may use rayon's global pool. That pool is preferred, as it leaves small work on the calling thread.
static GLOBAL_POOL_OWNER: AtomicU32 = AtomicU32::new(0);
static OWN_POOL: Mutex<Option<Unforked<Arc<ThreadPool>>>> = Mutex::new(None);
/// What `set_num_threads` asked for, or 0 for rayon's default.
static THREADS: AtomicU32 = AtomicU32::new(0);

/// A value that only the process that made it may use, or even drop.
pub struct Unforked<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Unforked<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.process == std::process::id())
    }
}

impl<T> Drop for Unforked<T> {
    fn drop(&mut self) {
        if self.get().is_none() {
            std::mem::forget(self.value.take());
        }
    }
}

pub fn adopt_global_pool() {
    GLOBAL_POOL_OWNER.store(std::process::id(), Ordering::Relaxed);
}

/// This process's pool, or `None` for the global one.
pub fn pool(_: Python<'_>) -> Result<Option<Arc<ThreadPool>>> {
    if GLOBAL_POOL_OWNER.load(Ordering::Relaxed) == std::process::id() {
        return Ok(None);
    }
    let mut own = OWN_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if own.as_ref().and_then(Unforked::get).is_none() {
        let pool = builder().build().map_err(|error| PyRuntimeError::new_err(format!("no threads: {error}")))?;
        *own = Some(Unforked::new(Arc::new(pool)));
    }
    Ok(own.as_ref().and_then(Unforked::get).cloned())
}

fn builder() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(THREADS.load(Ordering::Relaxed) as usize)
}

/// Runs `work` on this process's pool.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> descant::Result<T> + Send) -> Result<T> {
    let pool = pool(py)?;
    Ok(py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })?)
}

/// Runs `work` on `pool`, or the global one, while this thread runs `watch`. It returns when both have ended.
pub fn beside<'a, T>(pool: Option<&ThreadPool>, work: impl FnOnce() + Send + 'a, watch: impl FnOnce() -> T) -> T {
    let both = |scope: &rayon::Scope<'a>| {
        scope.spawn(|_| work());
        watch()
    };
    match pool {
        Some(pool) => pool.in_place_scope(both),
        None => rayon::in_place_scope(both),
    }
}

/// Sets the number of threads that Descant works on. The default is `RAYON_NUM_THREADS`, or one for each core.
#[pyfunction]
pub fn set_num_threads(threads: i64) -> Result<()> {
    InputError::check_range("threads", threads, 1..=1024)?;
    let threads = unsigned("threads", threads)?;
    if THREADS.swap(threads, Ordering::Relaxed) == threads {
        return Ok(());
    }
    // The global pool can be sized only before its first use.
    if GLOBAL_POOL_OWNER.load(Ordering::Relaxed) != std::process::id() || builder().build_global().is_err() {
        GLOBAL_POOL_OWNER.store(0, Ordering::Relaxed);
        *OWN_POOL.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
    Ok(())
}

/// The number of threads that Descant works on.
#[pyfunction]
pub fn get_num_threads(py: Python<'_>) -> Result<usize> {
    run(py, || Ok(rayon::current_num_threads()))
}

//! The CPU plans of recent calls, which all threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use descant_core::recent::RecentPlans;
use pyo3::prelude::*;

use crate::error::Result;

static KEPT: Mutex<RecentPlans> = Mutex::new(RecentPlans::new(512 << 20));

pub trait Plan: Send + Sized + 'static {
    /// All that the plan depends on.
    type Key: PartialEq + Send + 'static;

    fn new(key: &Self::Key) -> descant::Result<Self>;

    /// About how much memory it holds.
    fn bytes(&self) -> usize;
}

/// Asks for the GIL, so that no other thread holds the lock at a `fork`.
fn kept(_: Python<'_>) -> MutexGuard<'static, RecentPlans> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lends the plan for `key` to `work`.
pub fn with_plan<P: Plan, T>(py: Python<'_>, key: P::Key, work: impl FnOnce(&mut P) -> Result<T>) -> Result<T> {
    let found = kept(py).take(|(own, _): &(P::Key, P)| *own == key);
    let mut key_and_plan = match found {
        Some(found) => found,
        None => crate::threads::run(py, move || P::new(&key).map(|plan| Box::new((key, plan))))?,
    };
    let result = work(&mut key_and_plan.1)?;
    let bytes = key_and_plan.1.bytes();
    kept(py).keep(key_and_plan, bytes);
    Ok(result)
}

/// Frees the plans and scratch memory that are kept for the shapes of recent calls.
#[pyfunction]
pub fn clear_plans(py: Python<'_>) {
    kept(py).clear();
}

//! The CPU plans of recent calls, so that a repeated shape is neither planned nor given scratch memory again.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use crate::error::Result;

const MAX_PLANS: usize = 128;
const MAX_BYTES: usize = 512 << 20;

/// The latest first.
static KEPT: Mutex<VecDeque<Kept>> = Mutex::new(VecDeque::new());

struct Kept {
    key_and_plan: Box<dyn Any + Send>,
    bytes: usize,
}

pub trait Plan: Send + Sized + 'static {
    /// All that the plan depends on.
    type Key: PartialEq + Send + 'static;

    fn new(key: &Self::Key) -> descant::Result<Self>;

    /// About how much memory it holds.
    fn bytes(&self) -> usize;
}

/// Asks for the GIL, so that no other thread holds the lock at a `fork`.
fn kept(_: Python<'_>) -> MutexGuard<'static, VecDeque<Kept>> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lends the plan for `key` to `work`. It is out of the list meanwhile, so threads never wait for each other.
pub fn with_plan<P: Plan, T>(py: Python<'_>, key: P::Key, work: impl FnOnce(&mut P) -> Result<T>) -> Result<T> {
    let matches = |kept: &Kept| kept.key_and_plan.downcast_ref::<(P::Key, P)>().is_some_and(|(own, _)| *own == key);
    let found = {
        let mut plans = kept(py);
        plans.iter().position(matches).and_then(|index| plans.remove(index))
    };
    let mut key_and_plan = match found.and_then(|kept| kept.key_and_plan.downcast::<(P::Key, P)>().ok()) {
        Some(found) => found,
        None => crate::threads::run(py, move || P::new(&key).map(|plan| Box::new((key, plan))))?,
    };
    let result = work(&mut key_and_plan.1)?;

    let mut plans = kept(py);
    plans.push_front(Kept { bytes: key_and_plan.1.bytes(), key_and_plan });
    let mut total = 0;
    let fitting = plans.iter().take(MAX_PLANS).take_while(|kept| {
        total += kept.bytes;
        total <= MAX_BYTES
    });
    let count = fitting.count();
    plans.truncate(count.max(1));
    Ok(result)
}

/// Frees the plans and scratch memory that are kept for the shapes of recent calls.
#[pyfunction]
pub fn clear_plans(py: Python<'_>) {
    kept(py).clear();
}

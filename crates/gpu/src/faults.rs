//! Turns wgpu's reports of faults, which come outside the calls that caused them, into results.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{self, Poll, Waker};

use crate::context::lock;
use crate::{Context, GpuError, Result};

/// A browser reports faults only later, and makes progress by itself. Natively they are known at once.
pub(crate) const IN_BROWSER: bool = cfg!(target_arch = "wasm32");

#[cfg(not(target_arch = "wasm32"))]
type Scope = dyn Future<Output = Option<wgpu::Error>> + Send;
#[cfg(target_arch = "wasm32")]
type Scope = dyn Future<Output = Option<wgpu::Error>>;

thread_local! {
    /// Whether this thread is in a wait whose panic will be caught.
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
}

/// wgpu panics when a driver reports a reset during a wait. Descant turns that into [`GpuError::Lost`], but Rust prints
/// the panic first. This wraps the process's panic hook so that it skips those panics, and no others.
pub fn hide_caught_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_WAITING.get() {
            print(panic);
        }
    }));
}

/// The faults of some device calls.
#[must_use]
pub(crate) struct Faults {
    /// Lack of memory comes first, as it causes the others.
    scopes: [Pin<Box<Scope>>; 3],
    context: Context,
}

impl Context {
    /// Whether a call has found the device reset or destroyed. All later ones fail too, so open a new context.
    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// Makes device calls with their faults captured, since wgpu panics on a fault that nothing captures. Scopes
    /// belong to a thread, so `work` must not hand its calls to another.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> T) -> (T, Faults) {
        let filters = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];
        let mut guards = filters.map(|filter| self.device().push_error_scope(filter));
        let value = work();
        guards.reverse();
        (value, Faults { scopes: guards.map(|guard| Box::pin(guard.pop()) as Pin<Box<Scope>>), context: self.clone() })
    }

    /// [`guarded`](Self::guarded), with the faults awaited at once.
    pub(crate) async fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let (value, faults) = self.guarded(work);
        faults.check().await.map(|()| value)
    }

    /// Creates an object, and says whether other calls may have it too. A failure leaves an invalid object, which would
    /// fail them. So it is tried again after spare memory is freed, and what comes of that is the caller's alone.
    pub(crate) fn create_shareable<T>(&self, create: impl Fn() -> T) -> (T, bool) {
        if IN_BROWSER {
            return (create(), true);
        }
        let (object, mut faults) = self.guarded(&create);
        let mut waiting = task::Context::from_waker(Waker::noop());
        if faults.scopes.iter_mut().all(|scope| matches!(scope.as_mut().poll(&mut waiting), Poll::Ready(None))) {
            return (object, true);
        }
        lock(&self.pool).discard();
        // Buffers are freed when their work is done. A loss is kept for the caller's check.
        drop(self.drive(None));
        (create(), false)
    }

    /// Natively, blocks until a submission, or all of them, is done.
    pub(crate) fn drive(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        if IN_BROWSER {
            return Ok(());
        }
        let wait = || self.device().poll(wgpu::PollType::Wait { submission_index, timeout: None });
        self.survive_loss(wait)?.map(drop).map_err(|error| self.lost(error))
    }

    /// wgpu's `poll` panics when the driver reports a loss, as after a reset. It holds no lock by then.
    fn survive_loss<T>(&self, poll: impl FnOnce() -> T) -> Result<T> {
        IS_WAITING.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(poll));
        IS_WAITING.set(false);
        outcome.map_err(|_| self.mark_lost("the driver failed during a wait"))
    }

    /// Records a loss, unless its cause is known already. A borrowed device has no callback that does.
    pub(crate) fn mark_lost(&self, cause: &str) -> GpuError {
        GpuError::Lost(self.loss.get_or_init(|| cause.to_owned()).clone())
    }

    /// The error of a wait or a mapping that failed.
    pub(crate) fn lost(&self, cause: impl ToString) -> GpuError {
        self.loss().unwrap_or_else(|| GpuError::Lost(cause.to_string()))
    }

    fn loss(&self) -> Option<GpuError> {
        self.loss.get().cloned().map(GpuError::Lost)
    }
}

impl Faults {
    pub(crate) async fn check(self) -> Result<()> {
        let Self { scopes, context } = self;
        for scope in scopes {
            if let Some(error) = scope.await.map(GpuError::from) {
                if IN_BROWSER {
                    // Invalid objects may have been kept by now.
                    context.clear_caches();
                } else if error == GpuError::OutOfMemory {
                    lock(&context.pool).discard();
                }
                // It finds out whether a loss was the cause.
                drop(context.guarded(|| context.send(None)));
                return Err(context.loss().unwrap_or(error));
            }
        }
        context.loss().map_or(Ok(()), Err)?;
        context.pipeline_cache.iter().for_each(|cache| cache.save());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use pollster::block_on;

    use super::*;
    use crate::ContextOptions;

    /// The panic is imitated here. `scripts/check-gpu-faults` has a driver cause it.
    #[test]
    fn a_wait_that_panics_is_a_lost_device() {
        let context = block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap();
        assert!(matches!(context.survive_loss(|| panic!("Error in Device::poll")), Err(GpuError::Lost(_))));
        assert!(context.is_lost() && matches!(block_on(context.finish()), Err(GpuError::Lost(_))));
    }

    #[test]
    fn a_buffer_that_could_not_be_made_is_not_lent_again() {
        let context = block_on(Context::new(ContextOptions { allow_software: true, default_limits: true })).unwrap();
        let too_large = || drop(context.borrow_buffer(1 << 27, crate::buffers::STORAGE));
        let (_, unchecked) = context.guarded(too_large);
        assert!(matches!(block_on(context.checked(too_large)), Err(GpuError::Refused(_))));
        assert!(block_on(unchecked.check()).is_err() && !context.is_lost());
    }
}

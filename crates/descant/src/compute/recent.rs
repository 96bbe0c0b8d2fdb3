//! The CPU plans of this thread's recent calls. Planning a small operation takes far longer than running it.

use std::any::Any;
use std::cell::RefCell;

use descant_core::recent::RecentPlans;

thread_local! {
    static PLANS: RefCell<RecentPlans> = const { RefCell::new(RecentPlans::new(128 << 20)) };
}

pub(super) fn take<P: Any>(fits: impl Fn(&P) -> bool) -> Option<Box<P>> {
    // A call may come from the destructor of another thread-local value.
    PLANS.try_with(|plans| plans.borrow_mut().take(fits)).ok()?
}

pub(super) fn keep<P: Any + Send>(plan: Box<P>, bytes: usize) {
    _ = PLANS.try_with(|plans| plans.borrow_mut().keep(plan, bytes));
}

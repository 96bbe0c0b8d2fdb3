//! The plans of recent calls, so that a repeated shape is neither planned nor given scratch memory again.

use std::any::Any;
use std::collections::VecDeque;

/// Plans of any type, the latest first. One that is in use is out of the list, so nobody waits for it.
pub struct RecentPlans {
    kept: VecDeque<(Box<dyn Any + Send>, usize)>,
    most_bytes: usize,
}

impl RecentPlans {
    const MOST_PLANS: usize = 128;

    /// It will hold about `most_bytes` at most.
    pub const fn new(most_bytes: usize) -> Self {
        Self { kept: VecDeque::new(), most_bytes }
    }

    /// Removes the latest plan that `fits`.
    pub fn take<P: Any>(&mut self, fits: impl Fn(&P) -> bool) -> Option<Box<P>> {
        let index = self.kept.iter().position(|(plan, _)| plan.downcast_ref().is_some_and(&fits))?;
        self.kept.remove(index)?.0.downcast().ok()
    }

    /// Adds a plan that holds about `bytes`, unless that alone is too much, and drops the oldest to make room.
    pub fn keep<P: Any + Send>(&mut self, plan: Box<P>, bytes: usize) {
        if bytes > self.most_bytes {
            return;
        }
        self.kept.push_front((plan, bytes));
        let mut total = 0;
        let fitting = self.kept.iter().take(Self::MOST_PLANS).take_while(|(_, bytes)| {
            total += bytes;
            total <= self.most_bytes
        });
        self.kept.truncate(fitting.count());
    }

    /// Frees them all.
    pub fn clear(&mut self) {
        self.kept.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_plans_make_room() {
        let mut plans = RecentPlans::new(100);
        for (plan, bytes) in [(1, 40), (2, 40), (3, 101), (4, 40)] {
            plans.keep(Box::new(plan), bytes);
        }
        assert_eq!(plans.take(|_: &u8| true), None);
        assert_eq!(
            [1, 2, 3, 4, 4].map(|wanted| plans.take(|&plan: &i32| plan == wanted).is_some()),
            [false, true, false, true, false]
        );
    }
}

//! Slots as values, which go back to the schedule when they are dropped, also in a panic.

use std::sync::Arc;

use super::queue::CallId;
use super::schedule::{Purpose, Schedule, State};

/// One call's way to the schedule.
#[derive(Clone)]
pub(super) struct Slots {
    pub schedule: Arc<Schedule>,
    pub call: CallId,
}

impl Slots {
    /// Takes charge of the slot that the queue gave to a job.
    pub(super) fn own(&self) -> Loan {
        Loan {
            slots: self.clone(),
            count: 1,
        }
    }

    /// Takes a fair share of the slots that are free, and no more than `wanted`.
    pub(super) fn borrow(&self, wanted: usize, purpose: Purpose) -> Loan {
        Loan {
            slots: self.clone(),
            count: self.schedule.lend(self.call, wanted, purpose),
        }
    }

    /// Makes other jobs leave a share of the free slots for this one.
    pub(super) fn may_ask_for(&self, purpose: Purpose) -> Rival {
        self.schedule.update(|state| *state.rivals(purpose) += 1);
        Rival {
            schedule: Arc::clone(&self.schedule),
            purpose,
        }
    }
}

/// Slots that are in use.
pub(super) struct Loan {
    slots: Slots,
    count: usize,
}

impl Loan {
    pub(super) fn count(&self) -> usize {
        self.count
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let give_back = |state: &mut State| state.queue.return_slots(self.slots.call, self.count);
        self.slots.schedule.update(give_back);
    }
}

/// A job that has not yet had its turn at the free slots.
pub(super) struct Rival {
    schedule: Arc<Schedule>,
    purpose: Purpose,
}

impl Drop for Rival {
    fn drop(&mut self) {
        self.schedule
            .update(|state| *state.rivals(self.purpose) -= 1);
    }
}

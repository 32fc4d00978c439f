//! Which job starts next. This is plain bookkeeping, with no threads.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

/// Tells the calls of one schedule apart.
pub(super) type CallId = usize;

struct WaitingJob {
    index: usize,
    expected: Duration,
}

/// The jobs of one call of the builder.
#[derive(Default)]
struct Jobs {
    /// Longest first.
    waiting: VecDeque<WaitingJob>,
    /// Those that have a slot, and no thread yet.
    ready: Vec<usize>,
    slots_in_use: usize,
    slot_limit: usize,
}

impl Jobs {
    fn room(&self) -> usize {
        self.slot_limit - self.slots_in_use
    }
}

/// The jobs of all calls.
#[derive(Default)]
pub(super) struct Queue {
    calls: HashMap<CallId, Jobs>,
    next_id: CallId,
}

impl Queue {
    pub(super) fn add_call(&mut self, slot_limit: usize) -> CallId {
        let id = self.next_id;
        self.next_id += 1;
        self.jobs_of(id).slot_limit = slot_limit;
        id
    }

    pub(super) fn remove_call(&mut self, call: CallId) {
        self.calls.remove(&call);
    }

    fn jobs_of(&mut self, call: CallId) -> &mut Jobs {
        self.calls.entry(call).or_default()
    }

    /// Queues one job for each of the expected times. A job is known by its index there.
    pub(super) fn add_jobs(&mut self, call: CallId, expected: &[Duration]) {
        let mut waiting = Vec::new();
        for (index, &expected) in expected.iter().enumerate() {
            waiting.push(WaitingJob { index, expected });
        }
        waiting.sort_by_key(|job| std::cmp::Reverse(job.expected));
        self.jobs_of(call).waiting = waiting.into();
    }

    /// Forgets the jobs of this call that have no slot yet.
    pub(super) fn cancel(&mut self, call: CallId) {
        self.jobs_of(call).waiting.clear();
    }

    pub(super) fn slots_in_use(&self) -> usize {
        self.calls.values().map(|jobs| jobs.slots_in_use).sum()
    }

    /// How many jobs would start now, if there were slots for all.
    pub(super) fn startable(&self) -> usize {
        let of_call = |jobs: &Jobs| jobs.waiting.len().min(jobs.room());
        self.calls.values().map(of_call).sum()
    }

    /// Gives a slot to the longest job of any call, and tells whether there was such a job.
    pub(super) fn start_longest(&mut self) -> bool {
        let longest = self
            .calls
            .iter_mut()
            .filter(|(_, jobs)| jobs.room() > 0)
            .max_by_key(|(call, jobs)| (jobs.waiting.front().map(|job| job.expected), **call));
        let Some((_, jobs)) = longest else {
            return false;
        };
        let Some(job) = jobs.waiting.pop_front() else {
            return false;
        };
        jobs.ready.push(job.index);
        jobs.slots_in_use += 1;
        true
    }

    /// The jobs of this call that were given a slot since it last asked.
    pub(super) fn take_ready(&mut self, call: CallId) -> Vec<usize> {
        std::mem::take(&mut self.jobs_of(call).ready)
    }

    pub(super) fn has_ready(&self, call: CallId) -> bool {
        !self.calls[&call].ready.is_empty()
    }

    pub(super) fn is_done(&self, call: CallId) -> bool {
        let jobs = &self.calls[&call];
        jobs.waiting.is_empty() && jobs.slots_in_use == 0
    }

    /// Takes up to `wanted` more slots for a running job, as far as its call's limit allows.
    pub(super) fn take_slots(&mut self, call: CallId, wanted: usize) -> usize {
        let jobs = self.jobs_of(call);
        let taken = wanted.min(jobs.room());
        jobs.slots_in_use += taken;
        taken
    }

    pub(super) fn return_slots(&mut self, call: CallId, count: usize) {
        self.jobs_of(call).slots_in_use -= count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_job_of_any_call_with_room_goes_first() {
        let mut queue = Queue::default();
        let wide = queue.add_call(9);
        let narrow = queue.add_call(1);
        queue.add_jobs(wide, &[1, 7, 3].map(Duration::from_secs));
        queue.add_jobs(narrow, &[5, 6].map(Duration::from_secs));
        assert_eq!(queue.startable(), 4);

        for _ in 0..3 {
            assert!(queue.start_longest());
        }
        assert_eq!(queue.take_ready(wide), [1, 2]);
        assert_eq!(queue.take_ready(narrow), [1]);

        queue.return_slots(narrow, 1);
        assert!(queue.start_longest());
        assert_eq!(queue.take_ready(narrow), [0]);
        assert_eq!(queue.take_slots(narrow, 3), 0);
    }
}

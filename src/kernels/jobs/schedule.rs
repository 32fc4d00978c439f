//! The job slots that all calls of one build script share.
//!
//! The script has one slot without asking. Each further one is a token from Cargo's jobserver,
//! which goes back the moment that no job uses it, so that other crates are not held up.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use jobserver::{Acquired, Client, HelperThread};

use super::queue::{CallId, Queue};
use crate::sys::lock;

/// Tokens that are free arrive well within this time.
const TOKEN_WAIT: Duration = Duration::from_millis(20);

/// What a running job wants more slots for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To compile its architectures side by side, for as long as it runs.
    Architectures,
    /// To optimise its kernels side by side, for as long as one `ptxas` runs.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Ptxas,
}

#[derive(Default)]
pub(super) struct State {
    pub queue: Queue,
    /// Calls that have begun and are still finding out what to compile. No job starts meanwhile,
    /// or the call that is ready first would fill all slots with its short jobs.
    pub preparing_calls: usize,
    /// Running jobs that may yet ask for slots for their architectures.
    before_compiler: usize,
    /// Running jobs that may yet ask for slots for `ptxas`.
    before_ptxas: usize,
    limit: usize,
    /// `None` without a jobserver, when all slots up to the limit are ours.
    tokens: Option<Vec<Acquired>>,
    tokens_requested: usize,
    /// Running jobs that are waiting to see how many slots are free.
    borrowers: usize,
}

impl State {
    /// The number of running jobs that may yet ask for slots for this purpose.
    pub(super) fn rivals(&mut self, purpose: Purpose) -> &mut usize {
        match purpose {
            Purpose::Architectures => &mut self.before_compiler,
            Purpose::Ptxas => &mut self.before_ptxas,
        }
    }

    fn slots_held(&self) -> usize {
        match &self.tokens {
            Some(tokens) => tokens.len() + 1,
            None => self.limit,
        }
    }

    fn slots_wanted(&self) -> usize {
        if self.borrowers > 0 {
            return self.limit;
        }
        let mut wanted = self.queue.slots_in_use();
        if self.preparing_calls == 0 {
            wanted += self.queue.startable();
        }
        wanted.clamp(1, self.limit)
    }

    fn slots_free(&self) -> usize {
        self.slots_held().saturating_sub(self.queue.slots_in_use())
    }

    /// Starts the jobs that can start, and hands back the tokens that are left over.
    fn settle(&mut self) {
        let wanted = self.slots_wanted();
        if let Some(tokens) = &mut self.tokens {
            tokens.truncate(wanted - 1);
        }
        while self.preparing_calls == 0 && self.slots_free() > 0 && self.queue.start_longest() {}
    }

    /// The part of the free slots that one job gets, which leaves some for those that ask later.
    fn share(&mut self, purpose: Purpose) -> usize {
        self.slots_free().div_ceil(*self.rivals(purpose) + 1)
    }
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

/// The queue and the slots of one build script.
pub(in crate::kernels) struct Schedule {
    shared: Arc<Shared>,
    jobserver: Option<Client>,
    /// Waits for tokens. A build that has nothing to compile never starts it.
    token_reader: OnceLock<Option<HelperThread>>,
}

impl Schedule {
    pub(super) fn new(limit: usize, jobserver: Option<Client>) -> Self {
        let state = State {
            limit,
            tokens: jobserver.is_some().then(Vec::new),
            ..State::default()
        };
        let shared = Shared {
            state: Mutex::new(state),
            changed: Condvar::new(),
        };
        Self {
            shared: Arc::new(shared),
            jobserver,
            token_reader: OnceLock::new(),
        }
    }

    /// Changes the state, and acts on the change.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = lock(&self.shared.state);
        let result = change(&mut state);
        state.settle();
        while state.slots_held() + state.tokens_requested < state.slots_wanted() {
            state.tokens_requested += 1;
            self.request_token();
        }
        self.shared.changed.notify_all();
        result
    }

    /// If the thread cannot be started, the jobs take turns on the script's own slot.
    fn request_token(&self) {
        let start_reader = || {
            let shared = Arc::clone(&self.shared);
            let on_token = move |token: std::io::Result<Acquired>| {
                let mut state = lock(&shared.state);
                if let (Ok(token), Some(tokens)) = (token, &mut state.tokens) {
                    tokens.push(token);
                    state.tokens_requested -= 1;
                    state.settle();
                    shared.changed.notify_all();
                }
            };
            self.jobserver.clone()?.into_helper_thread(on_token).ok()
        };
        if let Some(reader) = self.token_reader.get_or_init(start_reader) {
            reader.request_token();
        }
    }

    /// Waits until the condition holds or the time is over.
    pub(super) fn wait_until(&self, limit: Duration, condition: impl Fn(&State) -> bool) {
        let state = lock(&self.shared.state);
        let waited = self
            .shared
            .changed
            .wait_timeout_while(state, limit, |state| !condition(state));
        drop(waited);
    }

    /// Lends a running job up to `wanted` more slots, and tells how many.
    ///
    /// A slot is free only if no job waits for it: a whole job uses it better than a thread does.
    pub(super) fn lend(&self, call: CallId, wanted: usize, purpose: Purpose) -> usize {
        if wanted == 0 || self.update(|state| state.queue.startable() > 0) {
            return 0;
        }
        self.update(|state| state.borrowers += 1);
        self.wait_until(TOKEN_WAIT, |state| state.slots_held() == state.limit);
        self.update(|state| {
            state.borrowers -= 1;
            if state.queue.startable() > 0 {
                return 0;
            }
            let share = state.share(purpose);
            state.queue.take_slots(call, wanted.min(share))
        })
    }
}

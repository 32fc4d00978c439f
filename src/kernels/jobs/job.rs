//! What a running job may ask of the schedule.

use std::ffi::OsString;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::schedule::Purpose;
use super::slots::{Loan, Rival, Slots};
use crate::sys::lock;

/// A running job. It holds one slot, and those that it claims, until it is dropped.
pub(in crate::kernels) struct Job<'a> {
    /// Set when the job's result is no longer wanted.
    pub stop: &'a AtomicBool,
    slots: Slots,
    rival: Mutex<Option<Rival>>,
    borrowed: Mutex<Option<Loan>>,
    ptxas_threads: Arc<AtomicUsize>,
    _own_slot: Loan,
}

impl<'a> Job<'a> {
    pub(super) fn new(slots: &Slots, stop: &'a AtomicBool) -> Self {
        Self {
            stop,
            slots: slots.clone(),
            rival: Mutex::new(Some(slots.may_ask_for(Purpose::Architectures))),
            borrowed: Mutex::new(None),
            ptxas_threads: Arc::new(AtomicUsize::new(1)),
            _own_slot: slots.own(),
        }
    }

    /// Asks for `wanted` slots in all, one for each architecture, in place of any earlier claim.
    /// Tells how many the job now holds.
    pub(in crate::kernels) fn claim(&self, wanted: usize) -> usize {
        *lock(&self.rival) = None;
        *lock(&self.borrowed) = None;
        let loan = self
            .slots
            .borrow(wanted.saturating_sub(1), Purpose::Architectures);
        let held = loan.count() + 1;
        *lock(&self.borrowed) = Some(loan);
        held
    }

    /// The most threads that one of this job's `ptxas` has had.
    pub(in crate::kernels) fn ptxas_threads(&self) -> usize {
        self.ptxas_threads.load(Ordering::Relaxed)
    }

    /// Lets each `ptxas` of this `nvcc` use the slots that are free when it starts, until the
    /// result is dropped. `flags` is the user's own value of `PTXAS_FLAGS`.
    #[cfg(target_os = "linux")]
    pub(in crate::kernels) fn share_with_ptxas(
        &self,
        nvcc: &mut Command,
        flags: OsString,
    ) -> Box<dyn Send> {
        let most_threads = Arc::clone(&self.ptxas_threads);
        let lender = super::ptxas::Lender::attach(nvcc, flags, self.slots.clone(), most_threads);
        // If that cannot be set up, `ptxas` runs on the job's own slot.
        Box::new(lender.ok())
    }

    /// Without a shell, the option could not be kept out of those that are embedded for the driver.
    #[cfg(not(target_os = "linux"))]
    pub(in crate::kernels) fn share_with_ptxas(
        &self,
        _nvcc: &mut Command,
        _flags: OsString,
    ) -> Box<dyn Send> {
        Box::new(())
    }
}

//! Starts two calls at once, and stops one when the other fails.

use std::cell::RefCell;
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use crate::error::{Error, Result};

/// What the two sides of one [`join`] know of each other.
#[derive(Default)]
struct Pair {
    has_failed: AtomicBool,
    first_error: OnceLock<Error>,
}

thread_local! {
    /// The calls of [`join`] that this thread works for, from the outermost in.
    static PAIRS: RefCell<Vec<Arc<Pair>>> = const { RefCell::new(Vec::new()) };
}

/// Whether work that was joined with this thread's has failed.
pub(super) fn partner_has_failed() -> bool {
    let has_failed = |pair: &Arc<Pair>| pair.has_failed.load(Ordering::Relaxed);
    PAIRS.with_borrow(|pairs| pairs.iter().any(has_failed))
}

/// Runs two calls of [`Kernels`](crate::Kernels) at once, so that the files of both fill the
/// machine together. When one fails, the other's compilers are stopped. Nest it for more calls.
///
/// ```no_run
/// let cuda = cuda_build::Config::new().probe()?;
/// cuda_build::join(
///     || cuda.kernels().dir("ptx").module("ptx.rs").ptx(),
///     || cuda.kernels().dir("library").compile("moe"),
/// )?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
///
/// # Errors
///
/// Gives the error of the call that failed first.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> Result<A> + Send,
    second: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    let pair = Arc::new(Pair::default());
    let mut pairs = PAIRS.with_borrow(Vec::clone);
    pairs.push(Arc::clone(&pair));
    let (first, second) = thread::scope(|scope| {
        let first = scope.spawn(|| run_side(first, &pair, &pairs));
        let second = scope.spawn(|| run_side(second, &pair, &pairs));
        (first.join(), second.join())
    });
    match (first, second) {
        (Err(panic), _) | (_, Err(panic)) => panic::resume_unwind(panic),
        (Ok(first), Ok(second)) => match pair.first_error.get() {
            Some(error) => Err(error.clone()),
            None => Ok((first?, second?)),
        },
    }
}

fn run_side<T>(work: impl FnOnce() -> Result<T>, pair: &Pair, pairs: &[Arc<Pair>]) -> Result<T> {
    PAIRS.set(pairs.to_vec());
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(work));
    if let Ok(Err(error)) = &outcome {
        pair.first_error.get_or_init(|| error.clone());
    }
    if !matches!(outcome, Ok(Ok(_))) {
        pair.has_failed.store(true, Ordering::Relaxed);
    }
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
}

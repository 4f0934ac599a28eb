//! Keeps a scheduler's panic or endless loop to its own case.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// The first panic since the innermost `catch_panic` began. On a thread that is in none, the latest.
    static FIRST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and turns a panic into its message and place, which are then not printed. A panic counts even if
/// something in `work` catches it, as an async runtime does for its tasks.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let others = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            true => FIRST_PANIC
                .with_borrow_mut(|first| _ = first.get_or_insert_with(|| describe(info.location(), info.payload()))),
            false => {
                // This fails only while the thread is being torn down.
                let _ = FIRST_PANIC.try_with(|last| last.replace(Some(describe(info.location(), info.payload()))));
                others(info);
            }
        }));
    });
    let (was_catching, earlier) = (CATCHING.replace(true), FIRST_PANIC.take());
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    match (FIRST_PANIC.replace(earlier), outcome) {
        (Some(panic), _) => Err(panic),
        (None, outcome) => outcome.map_err(|payload| describe(None, &*payload)),
    }
}

/// The latest panic of a thread that a scheduler has started.
pub(crate) fn take_last_panic() -> Option<String> {
    FIRST_PANIC.try_with(RefCell::take).ok().flatten()
}

#[cfg(feature = "tokio")]
pub(crate) fn has_last_panic() -> bool {
    FIRST_PANIC.with_borrow(Option::is_some)
}

fn describe(place: Option<&panic::Location>, payload: &(dyn Any + Send)) -> String {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
    format!("panicked{place}: {}", message.unwrap_or("no message"))
}

/// What a case's thread shows to the watchdog.
#[derive(Debug, Default)]
pub(crate) struct Activity {
    /// Counts the starts and ends of callbacks, so it is odd while the scheduler's own code runs.
    edges: AtomicU64,
    steps_begun: AtomicUsize,
}

impl Activity {
    /// Marks the start or the end of a callback. Only the case's thread does so.
    pub(crate) fn toggle_callback(&self) {
        self.edges.store(self.edges.load(Relaxed) + 1, Relaxed);
    }

    /// A number for the callback that is running, if one is.
    pub(crate) fn callback(&self) -> Option<u64> {
        Some(self.edges.load(Relaxed)).filter(|edges| edges % 2 == 1)
    }

    pub(crate) fn set_step(&self, step: Option<usize>) {
        self.steps_begun.store(step.map_or(0, |index| index + 1), Relaxed);
    }

    /// The step that is being played; `None` during registration.
    pub(crate) fn step(&self) -> Option<usize> {
        self.steps_begun.load(Relaxed).checked_sub(1)
    }
}

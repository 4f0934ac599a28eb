//! Keeps a scheduler's panic or endless loop to its own case.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static PANIC_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and turns a panic into its message and place, which are then not printed.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let others = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            true => PANIC_PLACE.set(info.location().map(ToString::to_string)),
            false => others(info),
        }));
    });
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    outcome.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let place = PANIC_PLACE.take().map(|place| format!(" at {place}")).unwrap_or_default();
        format!("panicked{place}: {}", message.unwrap_or("no message"))
    })
}

/// What a case's thread shows to the watchdog.
#[derive(Debug, Default)]
pub(crate) struct Pulse {
    /// Odd while the scheduler's own code runs.
    beats: AtomicU64,
    steps_begun: AtomicUsize,
}

impl Pulse {
    /// Marks the start or the end of a callback. Only the case's thread does so.
    pub(super) fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed) + 1, Relaxed);
    }

    /// A number for the callback that is running, if one is.
    pub(crate) fn callback(&self) -> Option<u64> {
        Some(self.beats.load(Relaxed)).filter(|beats| beats % 2 == 1)
    }

    pub(crate) fn set_step(&self, step: Option<usize>) {
        self.steps_begun.store(step.map_or(0, |index| index + 1), Relaxed);
    }

    /// The step that is being played; `None` during registration.
    pub(crate) fn step(&self) -> Option<usize> {
        self.steps_begun.load(Relaxed).checked_sub(1)
    }
}

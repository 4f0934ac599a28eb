//! Threads for cases, and telling when a scheduler is stuck on one.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Options;
use crate::engine::{Activity, Failure, FailureKind};

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread whose stack is as large as a main thread's usually is, and more.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new().name("schedspec".into()).stack_size(16 << 20).spawn(work)
}

/// Tells when a thread has been inside one callback for too long.
#[derive(Default)]
pub(crate) struct Watchdog(Option<(u64, Instant)>);

impl Watchdog {
    pub(crate) fn has_expired(&mut self, activity: &Activity, limit: Duration) -> bool {
        self.0 = activity
            .callback()
            .map(|callback| self.0.filter(|(seen, _)| *seen == callback).unwrap_or((callback, Instant::now())));
        self.0.is_some_and(|(_, since)| since.elapsed() >= limit)
    }
}

pub(crate) fn hang(options: &Options) -> Failure {
    let cause = format!("the scheduler did not return within {} of real time", crate::model::Period(options.watchdog));

    Failure::new(FailureKind::Scheduler, cause).with_help("look for a loop that never ends, or a blocking call")
}

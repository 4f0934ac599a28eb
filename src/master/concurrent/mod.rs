//! Rust schedulers that do their work in async tasks or on threads, and call through a [`Handle`].

mod handle;
#[cfg(feature = "tokio")]
mod runtime;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;

pub use handle::{Busy, Handle};

use super::Instance;
use crate::engine::{Arguments, SchedulerError};
use crate::model::{Driver, Event, Name};

/// How long its threads get to end after it is dropped. Until they have, a late call may still come.
const TIME_TO_END: Duration = Duration::from_secs(1);
const A_LONG_WAIT: Duration = Duration::from_secs(3600);

/// Where a scheduler's work is done.
#[derive(Clone, Copy)]
pub(super) enum Concurrency {
    Threads,
    #[cfg(feature = "tokio")]
    Tokio,
}

/// An instance, each of whose callbacks lasts until all its work is done.
pub(super) struct Concurrent {
    /// `None` once it has been ended.
    inner: Option<Box<dyn Instance>>,
    shared: Arc<handle::Shared>,
    #[cfg(feature = "tokio")]
    runtime: Option<Arc<runtime::Runtime>>,
}

impl Concurrent {
    pub(super) fn start(
        concurrency: Concurrency,
        driver: &mut dyn Driver,
        start: impl FnOnce(Handle) -> Result<Box<dyn Instance>, SchedulerError>,
    ) -> Result<Self, SchedulerError> {
        let shared = handle::Shared::new(driver);
        let mut started = match concurrency {
            Concurrency::Threads => Self {
                inner: None,
                shared,
                #[cfg(feature = "tokio")]
                runtime: None,
            },
            #[cfg(feature = "tokio")]
            Concurrency::Tokio => {
                let cannot = |error| SchedulerError::Broken(format!("cannot start a tokio runtime: {error}"));
                Self { inner: None, runtime: Some(runtime::Runtime::new(&shared).map_err(cannot)?), shared }
            }
        };
        started.inner = Some(started.run(driver, |_, handle| start(handle.clone()))?);
        Ok(started)
    }

    /// Runs a callback and all the work that it leads to, then passes on the calls.
    fn run<T>(
        &mut self,
        driver: &mut dyn Driver,
        callback: impl FnOnce(&mut Option<Box<dyn Instance>>, &mut Handle) -> Result<T, SchedulerError>,
    ) -> Result<T, SchedulerError> {
        self.shared.check()?;
        self.shared.state().now = driver.now();
        let outcome = {
            #[cfg(feature = "tokio")]
            let _entered = self.runtime.as_ref().map(|runtime| runtime.enter());
            callback(&mut self.inner, &mut Handle::new(&self.shared))
        };
        #[cfg(feature = "tokio")]
        self.runtime.iter().for_each(|runtime| _ = runtime.run_until_idle_or(std::future::pending::<()>()));
        // The watchdog ends a wait that is too long.
        while !self.shared.wait(A_LONG_WAIT, |state| state.busy == 0) {}
        self.shared.check()?;
        let deferred = std::mem::take(&mut self.shared.state().deferred);
        deferred.into_iter().for_each(|work| work(driver));
        outcome
    }

    fn with_instance<T: Default>(
        &mut self,
        driver: &mut dyn Driver,
        callback: impl FnOnce(&mut dyn Instance, &mut Handle) -> Result<T, SchedulerError>,
    ) -> Result<T, SchedulerError> {
        self.run(driver, |inner, handle| inner.as_mut().map_or(Ok(T::default()), |it| callback(it.as_mut(), handle)))
    }

    /// A call during a question would land in whichever step came next.
    fn without_calls<T: Default>(
        &mut self,
        driver: &mut dyn Driver,
        callback: impl FnOnce(&mut dyn Instance, &mut Handle) -> Result<T, SchedulerError>,
    ) -> Result<T, SchedulerError> {
        self.shared.state().has_calls = false;
        let answer = self.with_instance(driver, callback)?;
        let cause = "the scheduler made a call during a question, which must change nothing";
        if self.shared.state().has_calls { Err(SchedulerError::Broken(cause.into())) } else { Ok(answer) }
    }

    fn end(&mut self) {
        #[cfg(feature = "tokio")]
        if let Some(runtime) = self.runtime.take() {
            let _entered = runtime.enter();
            self.inner = None;
        }
        self.inner = None;
    }
}

impl Drop for Concurrent {
    fn drop(&mut self) {
        self.end();
    }
}

impl Instance for Concurrent {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.with_instance(driver, |inner, handle| inner.deliver(event, handle))
    }

    fn request(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.with_instance(driver, |inner, handle| inner.request(step, arguments, handle))
    }

    fn ask(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<Json, SchedulerError> {
        self.without_calls(driver, |inner, handle| inner.ask(step, arguments, handle))
    }

    fn queues(&mut self, driver: &mut dyn Driver) -> Result<Option<Vec<Name>>, SchedulerError> {
        self.without_calls(driver, |inner, handle| inner.queues(handle))
    }

    fn why(&mut self, task: &str, driver: &mut dyn Driver) -> Result<Option<String>, SchedulerError> {
        self.without_calls(driver, |inner, handle| inner.why(task, handle))
    }

    fn is_idle(&self) -> bool {
        self.inner.as_ref().is_some_and(|inner| inner.is_idle())
    }

    #[cfg(feature = "tokio")]
    fn has_hidden_timers(&self) -> bool {
        self.runtime.is_some()
    }

    #[cfg(feature = "tokio")]
    fn run_hidden_timers(&mut self, until: Duration) -> Duration {
        self.runtime.as_ref().map_or(until, |runtime| runtime.advance_towards(until))
    }

    fn catch_up(&mut self, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.run(driver, |_, _| Ok(()))
    }

    fn check_last(&mut self, _: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.end();
        self.shared.wait(TIME_TO_END, |state| state.handles == 0);
        self.shared.check()
    }
}

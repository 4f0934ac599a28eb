//! A driver that can be cloned and sent to other threads.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::engine::{SchedulerError, take_last_panic};
use crate::lock::locked;
use crate::model::{Call, Driver, OfferId, Operation, Status, Task, TaskRef};

/// Past this many, a task or a thread is looping.
const MOST_WAITING_CALLS: usize = 2_000_000;

type Deferred = Box<dyn FnOnce(&mut dyn Driver) + Send>;

/// What the handles of one instance have done since the case's thread last looked.
#[derive(Default)]
pub(super) struct State {
    pub now: Duration,
    pub handles: usize,
    /// How many pieces of work are under way on other threads.
    pub busy: usize,
    /// Whether one has ended since the runtime last looked.
    pub has_worked: bool,
    /// The first late call or panic.
    pub fault: Option<String>,
    pub deferred: Vec<Deferred>,
    /// Whether some of those reach the cluster.
    pub has_calls: bool,
    /// A copy of the store, so that a read need not wait for the case's thread.
    store: BTreeMap<String, String>,
}

impl State {
    pub(super) fn end_work(&mut self) {
        (self.busy, self.has_worked) = (self.busy - 1, true);
    }
}

pub(super) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    case_thread: ThreadId,
    #[cfg(feature = "tokio")]
    pub runtime: std::sync::OnceLock<std::sync::Weak<super::runtime::Runtime>>,
}

impl Shared {
    pub(super) fn new(driver: &dyn Driver) -> Arc<Self> {
        let store = driver.keys("").into_iter().filter_map(|key| Some((key.clone(), driver.load(&key)?))).collect();
        Arc::new(Self {
            state: Mutex::new(State { now: driver.now(), store, ..State::default() }),
            changed: Condvar::new(),
            case_thread: thread::current().id(),
            #[cfg(feature = "tokio")]
            runtime: Default::default(),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    /// Says whether `is_over` came to hold in time. A fault ends the wait too.
    pub(super) fn wait(&self, limit: Duration, is_over: impl Fn(&State) -> bool) -> bool {
        let goes_on = |state: &mut State| state.fault.is_none() && !is_over(state);
        !self
            .changed
            .wait_timeout_while(self.state(), limit, goes_on)
            .unwrap_or_else(PoisonError::into_inner)
            .1
            .timed_out()
    }

    pub(super) fn check(&self) -> Result<(), SchedulerError> {
        self.state().fault.clone().map_or(Ok(()), |fault| Err(SchedulerError::Broken(fault)))
    }

    /// Changes the state on a thread that has perhaps panicked, and wakes whoever waits.
    pub(super) fn release(&self, has_panicked: bool, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        // A panic on the case's own thread is caught there.
        if has_panicked && thread::current().id() != self.case_thread {
            let panic = take_last_panic().unwrap_or_else(|| "panicked".into());
            state.fault.get_or_insert(format!("a thread of the scheduler {panic}"));
        }
        change(&mut state);
        self.changed.notify_all();
    }

    /// The state, for something that another thread may do only while the step waits for it.
    fn in_time(&self, what: &str) -> MutexGuard<'_, State> {
        let mut state = self.state();
        if state.busy == 0 && thread::current().id() != self.case_thread {
            state.fault.get_or_insert(format!(
                "a thread of the scheduler called `{what}` when no work was marked as busy, so its step may have been checked \
                 already: take `handle.busy()` before handing work to a thread, and drop it when that work is done"
            ));
            self.changed.notify_all();
        }
        state
    }
}

/// A [`Driver`] that a scheduler can keep, clone, and use from its tasks and threads.
///
/// [`Definition::threaded`](crate::Definition::threaded) and `Definition::on_tokio` hand one out. Its calls reach the
/// cluster, in the order in which they were made, once the scheduler is idle.
pub struct Handle(Arc<Shared>);

impl Handle {
    pub(super) fn new(shared: &Arc<Shared>) -> Self {
        shared.state().handles += 1;
        Self(Arc::clone(shared))
    }

    /// Keeps the step from ending until the result is dropped. Take one before you hand work to another thread, and send
    /// it along. A call from another thread fails the case unless one is alive.
    pub fn busy(&self) -> Busy {
        self.0.in_time("busy").busy += 1;
        Busy(self.clone())
    }

    /// Runs the scheduler's tasks until `future` is ready, with no time passing. With it, a request or a question can
    /// wait for an actor's reply.
    ///
    /// # Panics
    /// If every task becomes idle first, if it is called from within a task, or if the scheduler is not on tokio. That
    /// fails the case.
    #[cfg(feature = "tokio")]
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let runtime = self.runtime().expect("`block_on` needs a scheduler from `Definition::on_tokio`");
        runtime.run_until_idle_or(future).expect("every task became idle before the future of `block_on` was ready")
    }

    #[cfg(feature = "tokio")]
    fn runtime(&self) -> Option<Arc<super::runtime::Runtime>> {
        self.0.runtime.get()?.upgrade()
    }

    fn defer(&self, name: &str, work: impl FnOnce(&mut dyn Driver) + Send + 'static) -> MutexGuard<'_, State> {
        let mut state = self.0.in_time(name);
        if state.deferred.len() < MOST_WAITING_CALLS {
            state.deferred.push(Box::new(work));
        } else {
            state.fault.get_or_insert("the scheduler made more than 2,000,000 calls without becoming idle".into());
        }
        state
    }

    fn call(&self, name: &str, work: impl FnOnce(&mut dyn Driver) + Send + 'static) {
        self.defer(name, work).has_calls = true;
    }

    fn with_text(&self, name: &str, text: &str, work: impl FnOnce(&mut dyn Driver, &str) + Send + 'static) {
        let text = text.to_owned();
        self.call(name, move |driver| work(driver, &text));
    }
}

impl Clone for Handle {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.release(thread::panicking(), |state| state.handles -= 1);
    }
}

impl std::fmt::Debug for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}

impl Driver for Handle {
    fn accept(&mut self, offers: Vec<OfferId>, operations: Vec<Operation>, refuse: Option<Duration>) {
        self.call("accept", move |driver| driver.accept(offers, operations, refuse));
    }

    fn decline(&mut self, offers: Vec<OfferId>, refuse: Option<Duration>) {
        self.call("decline", move |driver| driver.decline(offers, refuse));
    }

    fn launch(&mut self, task: Task) {
        self.call("launch", |driver| driver.launch(task));
    }

    fn kill(&mut self, task: &str) {
        self.with_text("kill", task, |driver, task| driver.kill(task));
    }

    fn acknowledge(&mut self, status: &Status) {
        let status = status.clone();
        self.call("acknowledge", move |driver| driver.acknowledge(&status));
    }

    fn reconcile(&mut self, tasks: Vec<TaskRef>) {
        self.call("reconcile", |driver| driver.reconcile(tasks));
    }

    fn suppress(&mut self) {
        self.call("suppress", |driver| driver.suppress());
    }

    fn revive(&mut self) {
        self.call("revive", |driver| driver.revive());
    }

    fn teardown(&mut self) {
        self.call("teardown", |driver| driver.teardown());
    }

    fn send(&mut self, call: Call) {
        self.call("send", |driver| driver.send(call));
    }

    fn announce(&mut self, task: &str) {
        self.with_text("announce", task, |driver, task| driver.announce(task));
    }

    fn withdraw(&mut self, task: &str) {
        self.with_text("withdraw", task, |driver, task| driver.withdraw(task));
    }

    fn log(&mut self, line: &str) {
        let line = line.to_owned();
        // A late line changes no verdict.
        self.0.state().deferred.push(Box::new(move |driver| driver.log(&line)));
    }

    fn now(&self) -> Duration {
        #[cfg(feature = "tokio")]
        if let Some(runtime) = self.runtime() {
            return runtime.now();
        }
        self.0.state().now
    }

    fn set_timer(&mut self, name: &str, after: Duration) {
        self.with_text("set_timer", name, move |driver, name| driver.set_timer(name, after));
    }

    fn cancel_timer(&mut self, name: &str) {
        self.with_text("cancel_timer", name, |driver, name| driver.cancel_timer(name));
    }

    fn load(&self, key: &str) -> Option<String> {
        self.0.state().store.get(key).cloned()
    }

    fn save(&mut self, key: &str, value: String) {
        let entry = (key.to_owned(), value.clone());
        self.defer("save", move |driver| driver.save(&entry.0, entry.1)).store.insert(key.into(), value);
    }

    fn erase(&mut self, key: &str) {
        let erased = key.to_owned();
        self.defer("erase", move |driver| driver.erase(&erased)).store.remove(key);
    }

    fn keys(&self, prefix: &str) -> Vec<String> {
        let state = self.0.state();
        state
            .store
            .range(prefix.to_owned()..)
            .map(|(key, _)| key)
            .take_while(|key| key.starts_with(prefix))
            .cloned()
            .collect()
    }
}

/// Work that is under way on another thread, from [`Handle::busy`]. It can be used as the [`Handle`].
#[derive(Debug)]
#[must_use = "the step may end as soon as this is dropped"]
pub struct Busy(Handle);

impl std::ops::Deref for Busy {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.0
    }
}

impl std::ops::DerefMut for Busy {
    fn deref_mut(&mut self) -> &mut Handle {
        &mut self.0
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.0.release(thread::panicking(), State::end_work);
    }
}

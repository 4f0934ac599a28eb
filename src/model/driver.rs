//! A scheduler's only way to reach the outside: the master, the clock and the store.

#![allow(missing_docs, reason = "mockall generates the mock's methods without docs")]

use std::time::Duration;

use super::{Call, OfferId, Operation, Status, Task, TaskRef};

/// What a scheduler calls. No call returns a result: answers come as events.
///
/// The runner hands a scheduler a [`MockDriver`] that is wired to the cluster. A plain unit test can
/// make its own:
///
/// ```
/// use schedspec::{Driver, MockDriver};
///
/// let mut driver = MockDriver::new();
/// driver.expect_kill().withf(|task| task == "db").times(1).return_const(());
/// driver.kill("db");
/// ```
#[mockall::automock]
pub trait Driver {
    /// Uses offers of one agent. What is left is not offered again for `refuse`, or 5 s if `None`.
    fn accept(&mut self, offers: Vec<OfferId>, operations: Vec<Operation>, refuse: Option<Duration>);

    /// Gives offers back. They are not offered again for `refuse`, or 5 s if `None`.
    fn decline(&mut self, offers: Vec<OfferId>, refuse: Option<Duration>);

    /// Launches straight onto the task's agent. Only for a scheduler that takes no offers.
    fn launch(&mut self, task: Task);

    /// Asks for the task with this id to be killed. The call can be lost: repeat it until a terminal update comes.
    fn kill(&mut self, task: &str);

    /// Confirms an update, if it needs that. Only for a scheduler whose [`Profile`](super::Profile) says `acknowledges`.
    fn acknowledge(&mut self, status: &Status);

    /// Asks for the state of these tasks, or of all that the master holds if the list is empty.
    fn reconcile(&mut self, tasks: Vec<TaskRef>);

    /// Stops offers until [`revive`](Self::revive).
    fn suppress(&mut self);

    /// Resumes offers and clears all filters.
    fn revive(&mut self);

    /// Kills every task and removes the framework for good.
    fn teardown(&mut self);

    /// Makes any call, in its full form.
    fn send(&mut self, call: Call);

    /// Says that it means to launch a task that it has made up, which is `pending` until then.
    fn announce(&mut self, _task: &str) {}

    /// Attaches a line to the current step in the reports.
    fn log(&mut self, _line: &str) {}

    /// Says that a task which was asked for will not be launched after all. It is then no longer `pending`.
    fn withdraw(&mut self, _task: &str) {}

    /// The virtual time since the spec began.
    fn now(&self) -> Duration;

    /// Asks for an [`Event::Timer`](super::Event::Timer) after a delay, in place of any timer of that name.
    /// A restart clears all timers.
    fn set_timer(&mut self, name: &str, after: Duration);

    /// Cancels the timer of this name, if there is one.
    fn cancel_timer(&mut self, name: &str);

    /// Reads from the store, which outlives restarts.
    fn load(&self, key: &str) -> Option<String>;

    /// Writes to the store.
    fn save(&mut self, key: &str, value: String);

    /// Removes a key from the store.
    fn erase(&mut self, key: &str);

    /// The store's keys that start with `prefix`, in order.
    fn keys(&self, prefix: &str) -> Vec<String>;
}

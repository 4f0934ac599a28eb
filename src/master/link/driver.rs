//! What lies behind the mock driver: the calls just made, the timers and the store.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use foldhash::HashMap;

use super::armed::ArmedFaults;
use super::log::Log;
use crate::model::{Call, MockDriver, Name, NameMap, Task};

/// Enough for a call for each of the most tasks that a cluster holds; past it, a callback is looping.
const MOST_CALLS_AT_ONCE: usize = 2_000_000;

#[derive(Default)]
pub(super) struct DriverState {
    pub now: Duration,
    pub calls: Vec<Call>,
    /// The tasks of which it has just said that it will, or will not, launch them.
    pub intentions: Vec<(Name, bool)>,
    pub log: Log,
    pub armed: ArmedFaults,
    /// The instance has crashed, and what it still does before its callback returns is lost.
    pub crashed: bool,
    /// The launches that the crash cut off. The instance may have stored them before it.
    pub unsent: Vec<Task>,
    /// Each with the number that it was first set under. Setting it again only puts it off.
    timers: BTreeMap<(Duration, u64), (Name, u64)>,
    timer_keys: HashMap<Name, (Duration, u64)>,
    pub timers_set: u64,
    store: NameMap<Box<str>>,
}

impl DriverState {
    fn call(&mut self, call: Call) {
        if self.crashed {
            self.unsent.extend(call.tasks().cloned());
            return;
        }
        assert!(self.calls.len() < MOST_CALLS_AT_ONCE, "one callback made more than 2,000,000 calls");
        self.crashed = self.armed.crashes(&call);
        self.calls.push(call);
    }

    fn set_timer(&mut self, name: &str, after: Duration) {
        self.timers_set += 1;
        let key = (self.now.saturating_add(after), self.timers_set);
        let replaced = self.timer_keys.insert(name.into(), key).and_then(|replaced| self.timers.remove(&replaced));
        self.timers.insert(key, replaced.unwrap_or_else(|| (name.into(), self.timers_set)));
    }

    fn cancel_timer(&mut self, name: &str) {
        if let Some(key) = self.timer_keys.remove(name) {
            self.timers.remove(&key);
        }
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.timers.first_key_value().map(|((time, _), _)| *time)
    }

    pub(super) fn next_timer_among(&self, first: u64) -> Option<Duration> {
        self.timers.iter().find(|(_, (_, number))| *number <= first).map(|((time, _), _)| *time)
    }

    pub(super) fn take_due_timer(&mut self) -> Option<Name> {
        let (name, _) = self.timers.first_entry().filter(|timer| timer.key().0 <= self.now)?.remove();
        self.timer_keys.remove(&name);
        Some(name)
    }

    /// Forgets all that belonged to the instance that has ended. The store stays.
    pub(super) fn clear_instance(&mut self) {
        self.crashed = false;
        self.calls.clear();
        self.timers.clear();
        self.timer_keys.clear();
    }

    fn write(&mut self, key: &str, value: Option<String>) {
        match value {
            _ if self.crashed => None,
            Some(value) => self.store.insert(key.into(), value.as_str().into()),
            None => self.store.remove(key),
        };
    }

    fn keys(&self, prefix: &str) -> Vec<String> {
        self.store.starting_with(prefix, |_| true).map(|(key, _)| key.as_str().into()).collect()
    }
}

/// The mock that a scheduler is handed, with every method wired to this state.
pub(super) fn wired_driver(state: &Rc<RefCell<DriverState>>) -> MockDriver {
    let mut driver = MockDriver::new();
    macro_rules! wire {
        ($expectation:ident, |$state:ident $(, $argument:ident)*| $body:expr) => {{
            let shared = Rc::clone(state);
            driver.$expectation().returning_st(move |$($argument),*| {
                let $state = &mut *shared.borrow_mut();
                $body
            });
        }};
    }
    wire!(expect_accept, |state, offers, operations, refuse| state.call(Call::Accept { offers, operations, refuse }));
    wire!(expect_decline, |state, offers, refuse| state.call(Call::Decline { offers, refuse }));
    wire!(expect_launch, |state, task| state.call(Call::Launch(Box::new(task))));
    wire!(expect_kill, |state, task| state.call(Call::Kill(task.into())));
    wire!(expect_acknowledge, |state, status| if let Some(update) = status.update {
        state.call(Call::Acknowledge { task: status.task.clone(), update });
    });
    wire!(expect_reconcile, |state, tasks| state.call(Call::Reconcile(tasks)));
    wire!(expect_suppress, |state| state.call(Call::Suppress(Vec::new())));
    wire!(expect_revive, |state| state.call(Call::Revive(Vec::new())));
    wire!(expect_teardown, |state| state.call(Call::Teardown));
    wire!(expect_send, |state, call| state.call(call));
    wire!(expect_announce, |state, task| state.intentions.extend((!state.crashed).then(|| (task.into(), true))));
    wire!(expect_withdraw, |state, task| state.intentions.extend((!state.crashed).then(|| (task.into(), false))));
    wire!(expect_log, |state, line| state.log.write(line));
    wire!(expect_now, |state| state.now);
    wire!(expect_set_timer, |state, name, after| state.set_timer(name, after));
    wire!(expect_cancel_timer, |state, name| state.cancel_timer(name));
    wire!(expect_load, |state, key| state.store.get(key).map(|value| String::from(&**value)));
    wire!(expect_save, |state, key, value| state.write(key, Some(value)));
    wire!(expect_erase, |state, key| state.write(key, None));
    wire!(expect_keys, |state, prefix| state.keys(prefix));
    driver
}

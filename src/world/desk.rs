//! What lies behind the mock driver: the calls just made, the timers and the store.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::rc::Rc;
use std::time::Duration;

use foldhash::HashMap;

use super::traps::Traps;
use crate::model::{Call, MockDriver, Name, Task};

/// Enough for a call for each of the most tasks that a cluster holds; past it, a callback is looping.
const MOST_CALLS_AT_ONCE: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Desk {
    pub now: Duration,
    pub calls: Vec<Call>,
    pub traps: Traps,
    /// The instance has crashed, and what it still does before its callback returns is lost.
    pub crashed: bool,
    /// The launches that the crash cut off. The instance may have stored them before it.
    pub unsent: Vec<Task>,
    /// Each with the number that it was first set under. Setting it again only puts it off.
    timers: BTreeMap<(Duration, u64), (Name, u64)>,
    timer_keys: HashMap<Name, (Duration, u64)>,
    pub timers_set: u64,
    store: BTreeMap<Name, Box<str>>,
}

impl Desk {
    fn call(&mut self, call: Call) {
        if self.crashed {
            self.unsent.extend(call.tasks().cloned());
            return;
        }
        assert!(self.calls.len() < MOST_CALLS_AT_ONCE, "one callback made more than 2,000,000 calls");
        self.crashed = self.traps.crashes(&call);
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
            Some(value) => self.store.insert(key.into(), value.into()),
            None => self.store.remove(key),
        };
    }

    fn keys(&self, prefix: &str) -> Vec<String> {
        let from = self.store.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(key, _)| key).take_while(|key| key.starts_with(prefix)).map(ToString::to_string).collect()
    }
}

/// The mock that a scheduler is handed, with every method wired to the desk.
pub(super) fn wired_driver(desk: &Rc<RefCell<Desk>>) -> MockDriver {
    let mut driver = MockDriver::new();
    macro_rules! wire {
        ($expectation:ident, |$desk:ident $(, $argument:ident)*| $body:expr) => {{
            let shared = Rc::clone(desk);
            driver.$expectation().returning_st(move |$($argument),*| {
                let $desk = &mut *shared.borrow_mut();
                $body
            });
        }};
    }
    wire!(expect_accept, |desk, offers, operations, refuse| desk.call(Call::Accept { offers, operations, refuse }));
    wire!(expect_decline, |desk, offers, refuse| desk.call(Call::Decline { offers, refuse }));
    wire!(expect_launch, |desk, task| desk.call(Call::Launch(Box::new(task))));
    wire!(expect_kill, |desk, task| desk.call(Call::Kill(task.into())));
    wire!(expect_acknowledge, |desk, status| if let Some(update) = status.update {
        desk.call(Call::Acknowledge { task: status.task.clone(), update });
    });
    wire!(expect_reconcile, |desk, tasks| desk.call(Call::Reconcile(tasks)));
    wire!(expect_suppress, |desk| desk.call(Call::Suppress(Vec::new())));
    wire!(expect_revive, |desk| desk.call(Call::Revive(Vec::new())));
    wire!(expect_teardown, |desk| desk.call(Call::Teardown));
    wire!(expect_send, |desk, call| desk.call(call));
    wire!(expect_now, |desk| desk.now);
    wire!(expect_set_timer, |desk, name, after| desk.set_timer(name, after));
    wire!(expect_cancel_timer, |desk, name| desk.cancel_timer(name));
    wire!(expect_load, |desk, key| desk.store.get(key).map(ToString::to_string));
    wire!(expect_save, |desk, key, value| desk.write(key, Some(value)));
    wire!(expect_erase, |desk, key| desk.write(key, None));
    wire!(expect_keys, |desk, prefix| desk.keys(prefix));
    driver
}

//! Asks the master about tasks whose state is in doubt.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use foldhash::HashSet;

use super::ledger::Ledger;
use crate::{Driver, Name, Status, TaskRef, TaskState};

pub(super) const TIMER: &str = "reconcile";
const IMPLICIT_EVERY: Duration = Duration::from_secs(3600);
const FIRST_RETRY: Duration = Duration::from_secs(8);
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Reconciler {
    /// The tasks that have had no update since the registration.
    unanswered: BTreeMap<Name, TaskRef>,
    asked_at: Duration,
    retry_after: Duration,
    /// The launches that have had no update, and when to ask about each.
    silent: HashSet<Name>,
    deadlines: VecDeque<(Duration, TaskRef)>,
    next_probe: Duration,
}

impl Reconciler {
    pub(super) fn begin(&mut self, tasks: impl Iterator<Item = TaskRef>, driver: &mut dyn Driver) {
        self.unanswered = tasks.map(|target| (target.task.clone(), target)).collect();
        (self.asked_at, self.retry_after) = (driver.now(), FIRST_RETRY);
        ask(self.unanswered.values().cloned().collect(), driver);
        ask_about_all(driver);
    }

    pub(super) fn is_done(&self) -> bool {
        self.unanswered.is_empty()
    }

    pub(super) fn watch(&mut self, launches: Vec<TaskRef>, now: Duration) {
        self.silent.extend(launches.iter().map(|target| target.task.clone()));
        self.deadlines.extend(launches.into_iter().map(|target| (now + LONGEST_SILENCE, target)));
    }

    pub(super) fn hear(&mut self, status: &Status) {
        self.unanswered.remove(&status.task);
        if status.state != TaskState::Unknown {
            self.silent.remove(&status.task);
        }
    }

    /// Asks again about whatever is overdue.
    pub(super) fn chase(&mut self, ledger: &Ledger, now: Duration, driver: &mut dyn Driver) {
        let mut overdue = Vec::new();
        while self.deadlines.front().is_some_and(|(deadline, _)| *deadline <= now) {
            let launch = self.deadlines.pop_front().map(|(_, target)| target);
            overdue.extend(launch.filter(|target| self.silent.contains(&target.task)));
        }
        self.watch(overdue.clone(), now);
        if !self.is_done() && now >= self.asked_at + self.retry_after {
            (self.asked_at, self.retry_after) = (now, LONGEST_SILENCE.min(self.retry_after * 2));
            overdue.retain(|target| !self.unanswered.contains_key(&target.task));
            overdue.extend(self.unanswered.values().cloned());
        }
        if now >= self.next_probe {
            self.next_probe = now + LONGEST_SILENCE;
            overdue.extend(ledger.probes());
        }
        ask(overdue, driver);
    }
}

pub(super) fn ask_about_all(driver: &mut dyn Driver) {
    driver.reconcile(Vec::new());
    driver.set_timer(TIMER, IMPLICIT_EVERY);
}

fn ask(tasks: Vec<TaskRef>, driver: &mut dyn Driver) {
    if !tasks.is_empty() {
        driver.reconcile(tasks);
    }
}

//! Kills, repeated until they are answered.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Call, Driver, Name, TaskRef};

pub(super) const TIMER: &str = "kills";
const RETRY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Kills {
    unanswered: BTreeMap<Name, TaskRef>,
    /// While there is no connection, kills are only noted.
    pub(super) connected: bool,
}

impl Kills {
    pub(super) fn kill(&mut self, target: TaskRef, driver: &mut dyn Driver) {
        if self.unanswered.is_empty() {
            driver.set_timer(TIMER, RETRY);
        }
        self.send(&target, driver);
        self.unanswered.insert(target.task.clone(), target);
    }

    /// Kills a task unless that is under way.
    pub(super) fn ensure(&mut self, target: TaskRef, driver: &mut dyn Driver) {
        if !self.unanswered.contains_key(&target.task) {
            self.kill(target, driver);
        }
    }

    /// Stops killing a task, and says whether that was under way.
    pub(super) fn settle(&mut self, task: &str, driver: &mut dyn Driver) -> bool {
        let was_killing = self.unanswered.remove(task).is_some();
        if was_killing && self.unanswered.is_empty() {
            driver.cancel_timer(TIMER);
        }
        was_killing
    }

    pub(super) fn repeat(&self, driver: &mut dyn Driver) {
        if !self.unanswered.is_empty() {
            self.unanswered.values().for_each(|target| self.send(target, driver));
            driver.set_timer(TIMER, RETRY);
        }
    }

    fn send(&self, target: &TaskRef, driver: &mut dyn Driver) {
        if self.connected {
            // With the agent named, the answer for a task that the master lacks says what became of that agent.
            driver.send(Call::Kill(target.clone()));
        }
    }
}

//! Follows launched tasks: hears their updates, kills them, and asks again when no word comes.

use std::time::Duration;

use super::Capacity;
use super::steps::AppState;
use super::work::{Phase, TaskId};
use crate::{Driver, Status, TaskRef, TaskState};

pub const TIMER: &str = "chase";

/// How long a launch, a kill or a question may go unanswered.
pub const PATIENCE: Duration = Duration::from_secs(10);

impl Capacity {
    pub(super) fn status(&mut self, status: &Status, driver: &mut dyn Driver) {
        let Some(task) = self.task_of(&status.task) else {
            if status.state.is_active() {
                driver.kill(&status.task);
            }
            return;
        };
        let answer = status.reason.as_deref() == Some("reconciliation");
        let returned = status.reason.as_deref() == Some("agent_reregistered");
        let never_arrived = status.state == TaskState::Dropped || (status.state == TaskState::Gone && answer);
        match self.tasks[task].phase.clone() {
            Phase::Launched { .. } if status.state.is_active() => self.confirm(task, driver),
            Phase::Launched { seen: false, .. } if never_arrived && !self.is_doomed(task) => {
                self.tasks[task].attempt += 1;
                self.transition(task, Phase::Pending, driver);
            }
            // It is charged again until the kill lands. This word can come before that of its agent's return.
            Phase::Away { node } if status.state.is_active() && (returned || self.nodes.present(&node).is_some()) => {
                let order = self.next_order;
                self.next_order += 1;
                self.transition(task, Phase::Launched { node, order, seen: true, doomed: true }, driver);
                self.kill(task, driver);
            }
            Phase::Launched { .. } | Phase::Away { .. } if status.state.is_terminal() => {
                self.transition(task, Phase::Ended, driver);
            }
            Phase::Launched { node, .. } => self.transition(task, Phase::Away { node }, driver),
            Phase::Away { .. } if answer => self.tasks[task].chase_at = None,
            _ => {}
        }
    }

    fn confirm(&mut self, task: TaskId, driver: &mut dyn Driver) {
        if !self.is_doomed(task) {
            self.tasks[task].chase_at = None;
        }
        if let Phase::Launched { seen: seen @ false, .. } = &mut self.tasks[task].phase {
            *seen = true;
            self.save_task(task, driver);
        }
    }

    pub(super) fn is_doomed(&self, task: TaskId) -> bool {
        matches!(self.tasks[task].phase, Phase::Launched { doomed, .. }
            if doomed || self.app_of(task).state == AppState::Finished)
    }

    /// Kills a task if it is launched, and keeps at it. It stays charged until it has ended.
    pub(super) fn kill(&mut self, task: TaskId, driver: &mut dyn Driver) {
        let Phase::Launched { doomed, .. } = &mut self.tasks[task].phase else { return };
        if !std::mem::replace(doomed, true) {
            self.save_task(task, driver);
        }
        self.chase([task], driver);
    }

    /// Kills those of the tasks that are doomed, and asks about the others that may be on a node in reach.
    pub(super) fn chase(&mut self, tasks: impl IntoIterator<Item = TaskId>, driver: &mut dyn Driver) {
        // The next registration chases every task.
        if !self.connected {
            return;
        }
        let (mut chased, mut questions) = (Vec::new(), Vec::new());
        for task in tasks {
            let (Phase::Launched { node, .. } | Phase::Away { node }) = &self.tasks[task].phase else { continue };
            if self.is_doomed(task) {
                driver.kill(&self.launch_id(task));
            } else if self.nodes.present(node).is_some() {
                questions.push(TaskRef { task: self.launch_id(task), agent: Some(node.clone()) });
            } else {
                continue;
            }
            chased.push(task);
        }
        if !questions.is_empty() {
            driver.reconcile(questions);
        }
        self.await_word(chased, driver);
    }

    /// Chases these tasks unless the cluster speaks of them in time.
    pub(super) fn await_word(&mut self, tasks: impl IntoIterator<Item = TaskId> + Clone, driver: &mut dyn Driver) {
        let end = self.silences.begin(tasks.clone(), driver);
        tasks.into_iter().for_each(|task| self.tasks[task].chase_at = end);
    }

    pub(super) fn chase_silent(&mut self, driver: &mut dyn Driver) {
        let ended = self.silences.ended(driver).into_iter();
        let silent = ended.filter(|(end, task)| self.tasks[*task].chase_at.take_if(|at| at == end).is_some());
        let silent: Vec<_> = silent.map(|(_, task)| task).collect();
        self.chase(silent, driver);
    }
}

//! What agents do when the cluster plays by itself: tasks start, become ready, finish and die.

use std::time::Duration;

use super::{Cluster, Presence, Report, TaskIndex};
use crate::model::{Pattern, TaskState};

impl Cluster {
    /// What the task's agent would report next if left alone, now.
    pub(crate) fn natural_report(&self, task: TaskIndex) -> Option<Report> {
        use TaskState::*;
        let record = &self.tasks[task];
        if !record.is_active() || self.agents[record.agent].presence != Presence::Up {
            return None;
        }
        match record.state {
            Running if record.is_being_killed() && self.profile().killing_state => Some(Killing.into()),
            state if record.is_being_killed() || state == Killing => Some(Killed.into()),
            Staging | Starting => Some(Running.into()),
            _ if record.ready == Some(false) => Some(Report { ready: Some(true), ..Running.into() }),
            _ => self.finish_time(task).filter(|time| *time <= self.now).map(|_| Finished.into()),
        }
    }

    /// Notes that a task may have something to report.
    pub(super) fn stir(&mut self, task: TaskIndex) {
        if self.natural_report(task).is_some() {
            self.restless.push_back(task);
        }
    }

    /// The next report that is due now, on any agent.
    pub(crate) fn next_report(&mut self) -> Option<(TaskIndex, Report)> {
        while self.finishing.first().is_some_and(|(time, _)| *time <= self.now) {
            self.restless.extend(self.finishing.pop_first().map(|(_, task)| task));
        }
        while let Some(task) = self.restless.pop_front() {
            if let Some(report) = self.natural_report(task) {
                return Some((task, report));
            }
        }
        None
    }

    /// When the next task is due to finish.
    pub(crate) fn next_finish(&self) -> Option<Duration> {
        self.finishing.first().map(|(time, _)| *time)
    }

    /// Gives matching tasks a running time. Of several patterns that match, the last one given counts.
    pub(crate) fn finish_after(&mut self, tasks: Pattern, running_for: Duration) {
        let launched: Vec<_> = tasks.select(&self.task_names).map(|(_, task)| *task).collect();
        self.lifetimes.insert(tasks, running_for);
        launched.into_iter().for_each(|task| self.plan_finish(task));
    }

    pub(super) fn plan_finish(&mut self, task: TaskIndex) {
        if let Some(time) = self.finish_time(task) {
            self.finishing.insert((time, task));
        }
    }

    fn finish_time(&self, task: TaskIndex) -> Option<Duration> {
        let record = &self.tasks[task];
        Some(record.running_since? + *self.lifetimes.get(&record.name)?)
    }
}

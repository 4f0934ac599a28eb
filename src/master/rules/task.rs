//! What the master keeps of one launch, and how a task moves from state to state (M34 to M36).

use std::num::NonZeroU32;
use std::sync::Arc;

use super::Master;
use super::updates::Resend;
use crate::cluster::{Report, TaskIndex, TaskRecord};
use crate::model::{Executor, Lot, TaskState, UpdateId};

/// The master's own part of a task's record, at the same index as the cluster's.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub executor: Option<Arc<Executor>>,
    pub framework: usize,
    /// Its place in its group, counted from 1.
    pub place_in_group: Option<NonZeroU32>,
    /// Whether the master holds a kill for an agent that is not connected (M41).
    pub kill_waits: bool,
    /// Whether the master still knows of it (M30, M39).
    pub held: bool,
    /// The last update that was passed on to the scheduler.
    pub forwarded: Option<(Report, UpdateId)>,
    /// Set while that update is unacknowledged.
    pub resend: Option<Box<Resend>>,
    pub acknowledgement_in_doubt: bool,
}

impl Record {
    /// The last state that the scheduler was sent by the task's agent.
    pub(super) fn forwarded_report(&self) -> Report {
        self.forwarded.as_ref().map_or(TaskState::Staging.into(), |(report, _)| report.clone())
    }
}

impl Master {
    pub(crate) fn executor_of(&self, task: TaskIndex) -> Option<&Executor> {
        self.records[task].executor.as_deref()
    }

    /// A task's own resources and its executor's.
    pub(crate) fn footprint(&self, task: TaskIndex) -> impl Iterator<Item = &Lot> {
        let executor = self.executor_of(task).into_iter().flat_map(|executor| executor.resources.lots());
        self.cluster.tasks()[task].resources.lots().iter().chain(executor)
    }

    /// Adds a task of the current framework.
    pub(super) fn record(&mut self, task: TaskRecord, record: Record) -> TaskIndex {
        let (agent, held) = (task.agent, task.started);
        let (task, earlier) = self.cluster.record(task);
        earlier.into_iter().for_each(|earlier| self.forget(earlier));
        self.hosts[agent].tasks.extend(held.then_some(task));
        self.records.push(Record { held, framework: self.frameworks.index(), ..record });
        task
    }

    /// Applies a report that an agent could make, and sends the update.
    pub(crate) fn report(&mut self, task: TaskIndex, mut report: Report) {
        self.cluster.merge_checks(task, &mut report);
        let state = report.state;
        self.queue_update(task, report);
        self.set_state(task, state);
    }

    /// Changes a task's state with no word to the scheduler, and frees what an ended one held.
    pub(super) fn set_state(&mut self, task: TaskIndex, state: TaskState) {
        if self.cluster.set_state(task, state) {
            let TaskRecord { agent, ref resources, .. } = self.cluster.tasks()[task];
            self.release(agent, resources.clone());
            if let Some(executor) = self.records[task].executor.clone() {
                self.leave_executor(agent, self.records[task].framework, &executor.id);
            }
        }
    }

    /// Drops the master's record of a task that has ended.
    pub(super) fn forget(&mut self, task: TaskIndex) {
        let record = &mut self.records[task];
        record.held = false;
        if let Some(resend) = record.resend.take() {
            self.timeouts.cancel(resend.timeout);
        }
        self.hosts[self.cluster.tasks()[task].agent].tasks.remove(&task);
    }

    /// Ends a task on the master's own word, which needs no acknowledgement.
    pub(super) fn end_at_master(&mut self, task: TaskIndex, state: TaskState, reason: Option<&'static str>) {
        if let Some(reason) = reason
            && self.records[task].forwarded_report().state.is_active()
        {
            self.tell_of(task, state.into(), reason);
        }
        if self.cluster.tasks()[task].is_active() {
            self.set_state(task, state);
        }
        self.forget(task);
    }
}

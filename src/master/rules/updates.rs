//! Status updates, their acknowledgement and their repeats (M37 to M39).

use std::collections::VecDeque;
use std::time::Duration;

use super::Master;
use super::invalid;
use super::task::Record;
use super::timeouts::{Timeout, TimeoutKey};
use crate::cluster::{AgentIndex, Presence, Report, TaskIndex, TaskRecord};
use crate::model::{Event, Name, Resources, Source, Status, Task, TaskState, UpdateId};

const FIRST_RESEND: Duration = Duration::from_secs(10);
const LONGEST_RESEND: Duration = Duration::from_secs(600);

/// The repeats of an update that has not been acknowledged.
#[derive(Debug)]
pub(super) struct Resend {
    pub timeout: TimeoutKey,
    /// The time from the last repeat to the next.
    gap: Duration,
    /// Updates that wait on the agent behind it (M38).
    waiting: VecDeque<Report>,
}

impl Master {
    pub(super) fn queue_update(&mut self, task: TaskIndex, report: Report) {
        match &mut self.records[task].resend {
            Some(resend) => resend.waiting.push_back(report),
            None => self.forward(task, report),
        }
    }

    fn forward(&mut self, task: TaskIndex, report: Report) {
        let id = self.new_update_id();
        self.records[task].forwarded = Some((report, id));
        self.records[task].acknowledgement_in_doubt = false;
        self.send_forwarded(task);
        self.plan_resend(task, FIRST_RESEND);
    }

    fn new_update_id(&mut self) -> UpdateId {
        self.updates_made += 1;
        UpdateId(self.updates_made)
    }

    fn send_forwarded(&mut self, task: TaskIndex) {
        let (record, agent) = (&self.records[task], self.cluster.agent_of(task));
        if let Some((report, id)) = record.forwarded.clone()
            && agent.presence == Presence::Up
            && self.frameworks.is(record.framework)
        {
            let status = self.status(self.cluster.tasks()[task].id.clone(), Some(agent.info.name.clone()), report);
            self.emit(Event::Status(Status { source: Source::Agent, update: Some(id), ..status }));
        }
    }

    fn plan_resend(&mut self, task: TaskIndex, gap: Duration) {
        let timeout = self.timeouts.set(self.cluster.now() + gap, Timeout::Resend(task));
        match &mut self.records[task].resend {
            Some(resend) => {
                self.timeouts.cancel(resend.timeout);
                (resend.timeout, resend.gap) = (timeout, gap);
            }
            none => *none = Some(Box::new(Resend { timeout, gap, waiting: VecDeque::new() })),
        }
    }

    pub(super) fn resend(&mut self, task: TaskIndex) {
        if let Some(&Resend { gap, .. }) = self.records[task].resend.as_deref() {
            self.send_forwarded(task);
            self.plan_resend(task, (gap * 2).min(LONGEST_RESEND));
        }
    }

    /// Starts the repeats of an unacknowledged update afresh, now that it can get through again.
    pub(super) fn resume_updates(&mut self, task: TaskIndex) {
        if self.records[task].resend.is_some() {
            self.records[task].acknowledgement_in_doubt = true;
            self.plan_resend(task, FIRST_RESEND);
        }
    }

    /// Delivers a task's last update again, as when a repeat crosses the acknowledgement.
    pub(crate) fn repeat_update(&mut self, task: TaskIndex) -> Result<(), String> {
        let Record { forwarded, held, .. } = &self.records[task];
        let (name, presence) = (&self.cluster.tasks()[task].name, self.cluster.agent_of(task).presence);
        match forwarded {
            None => Err(format!("{name} has had no update from its agent to repeat")),
            Some(_) if presence != Presence::Up => Err(format!("the agent of {name} is {}", presence.describe())),
            Some((report, _)) if !held && report.state.is_active() => Err(format!("{name} was ended by the master")),
            Some(_) => {
                self.send_forwarded(task);
                Ok(())
            }
        }
    }

    pub(super) fn acknowledge(&mut self, id: &str, update: UpdateId) {
        if update.0 == 0 || update.0 > self.updates_made {
            let help = "acknowledge an update with the uuid that it came with; the master's own updates have none";
            return self.violate(invalid(format!("the update of {id} that was acknowledged was never sent"), help));
        }
        let Some(task) = self.cluster.task_with_id(id) else { return };
        let record = &mut self.records[task];
        if record.forwarded.as_ref().is_none_or(|(_, sent)| *sent != update) {
            return;
        }
        if self.cluster.agent_of(task).presence != Presence::Up {
            record.acknowledgement_in_doubt = true;
            return;
        }
        let Some(resend) = &mut record.resend else { return };
        if let Some(next) = resend.waiting.pop_front() {
            return self.forward(task, next);
        }
        self.timeouts.cancel(resend.timeout);
        record.resend = None;
        if !self.cluster.tasks()[task].is_active() {
            self.forget(task);
        }
    }

    /// Sends an update that no real cluster would. An unknown task that is said to be alive then exists on
    /// `agent`, with no resources, so that it can be killed; nothing else changes.
    pub(crate) fn force_update(&mut self, id: Name, agent: Option<AgentIndex>, report: Report) {
        let known = self.cluster.task_with_id(&id);
        let agent = known.map(|task| self.cluster.tasks()[task].agent).or(agent);
        let host = agent.map(|agent| self.cluster.agents()[agent].info.name.clone());
        if let (None, Some(agent), Some(host), true) = (known, agent, &host, report.state.is_active()) {
            let stray = Task::new(id, host.clone(), Resources::default());
            let task = self.record(TaskRecord::new(&stray, agent, self.cluster.now()), Record::default());
            return self.report(task, report);
        }
        let status = self.status(id, host, report);
        self.emit(Event::Status(status));
    }

    /// Sends the master's own word on a task that it holds.
    pub(super) fn tell_of(&mut self, task: TaskIndex, report: Report, reason: &'static str) {
        let record = &self.cluster.tasks()[task];
        if self.frameworks.is(self.records[task].framework) {
            let (id, agent) = (record.id.clone(), self.cluster.agents()[record.agent].info.name.clone());
            self.tell(id, Some(agent), report, reason, None);
        }
    }

    /// Sends the master's own word on any task id.
    pub(super) fn tell(
        &mut self,
        id: Name,
        agent: Option<Name>,
        report: Report,
        reason: &'static str,
        why: Option<&str>,
    ) {
        let status = self.status(id, agent, Report { reason: Some(Name::new_static(reason)), ..report });
        self.emit(Event::Status(Status { message: why.map(Name::from), ..status }));
    }

    fn status(&self, task: Name, agent: Option<Name>, report: Report) -> Status {
        use TaskState::*;
        let state = match report.state {
            Dropped | Gone | GoneByOperator | Unreachable | Unknown if !self.profile().partition_aware => Lost,
            state => state,
        };
        let Report { reason, ready, healthy, .. } = report;
        Status { task, state, agent, source: Source::Master, reason, message: None, ready, healthy, update: None }
    }
}

//! Executors: they start with their first task, and hold resources until they exit (M32, M48).

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Heard, Master};
use crate::cluster::{AgentIndex, Presence, Report, TaskIndex, TaskRecord};
use crate::model::{CallKind, Event, Executor, Name, Pool, TaskState};

#[derive(Debug)]
struct Running {
    info: Arc<Executor>,
    active_tasks: usize,
}

/// The executors of one agent.
#[derive(Debug, Default)]
pub(super) struct Executors {
    /// By framework and id.
    running: BTreeMap<(usize, Name), Running>,
    /// For each id, the number of the event that told of its latest exit.
    exit_notices: BTreeMap<Name, u64>,
}

impl Executors {
    pub(super) fn get(&self, framework: usize, id: &Name) -> Option<&Arc<Executor>> {
        self.running.get(&(framework, id.clone())).map(|running| &running.info)
    }

    pub(super) fn ids(&self, framework: usize) -> impl Iterator<Item = Name> {
        self.running.keys().filter(move |(owner, _)| *owner == framework).map(|(_, id)| id.clone())
    }

    pub(super) fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.running.values().map(|running| &running.info.resources)
    }

    /// Whether word of this executor's exit had yet to reach the scheduler.
    pub(super) fn exit_is_news(&self, id: &str, heard: Heard) -> bool {
        self.exit_notices.get(id).is_some_and(|notice| *notice > heard.confirmed)
    }

    /// Puts tasks under an executor, which starts if it is not running.
    pub(super) fn join(&mut self, framework: usize, executor: &Arc<Executor>, tasks: usize) {
        let entry = self.running.entry((framework, executor.id.clone()));
        entry.or_insert_with(|| Running { info: Arc::clone(executor), active_tasks: 0 }).active_tasks += tasks;
    }
}

impl Master {
    /// Notes that a task of an executor has ended. The default executor exits with its last one.
    pub(super) fn leave_executor(&mut self, agent: AgentIndex, framework: usize, id: &Name) {
        let Some(executor) = self.hosts[agent].executors.running.get_mut(&(framework, id.clone())) else { return };
        executor.active_tasks -= 1;
        if executor.active_tasks == 0 && executor.info.command.is_none() {
            self.remove_executor(agent, framework, id);
        }
    }

    /// Removes an agent's executors, of one framework or of all. Their tasks must have ended.
    pub(super) fn remove_executors(&mut self, agent: AgentIndex, of: Option<usize>) {
        let keys = self.hosts[agent].executors.running.keys();
        let doomed: Vec<_> = keys.filter(|(framework, _)| of.is_none_or(|of| of == *framework)).cloned().collect();
        for (framework, id) in doomed {
            self.remove_executor(agent, framework, &id);
        }
    }

    fn remove_executor(&mut self, agent: AgentIndex, framework: usize, id: &Name) {
        let Some(executor) = self.hosts[agent].executors.running.remove(&(framework, id.clone())) else { return };
        self.release(agent, executor.info.resources.clone());
        let host = &self.cluster.agents()[agent];
        if host.presence == Presence::Up && self.frameworks.is(framework) {
            self.hosts[agent].executors.exit_notices.insert(id.clone(), self.events_sent + 1);
            let agent = host.info.name.clone();
            self.emit(Event::ExecutorExited { agent, executor: id.clone() });
        }
    }

    /// Ends the executor that a task was launched under. Its unfinished tasks end in `state` (M48).
    pub(crate) fn end_executor_of(&mut self, task: TaskIndex, state: TaskState) -> Result<(), String> {
        let (TaskRecord { name, agent, .. }, framework) = (&self.cluster.tasks()[task], &self.records[task].framework);
        let (host, executors) = (&self.cluster.agents()[*agent], &self.hosts[*agent].executors);
        let Some(running) = self.executor_of(task).and_then(|executor| executors.get(*framework, &executor.id)) else {
            return Err(format!("{name} has no executor that is running"));
        };
        if host.presence != Presence::Up {
            return Err(format!("the agent of {name} is {}", host.presence.describe()));
        }
        self.end_executor(*agent, *framework, &running.id.clone(), state);
        Ok(())
    }

    pub(super) fn shut_down_executor(&mut self, agent: &str, executor: &Name) {
        if let Some(agent) =
            self.cluster.agent_named(agent).filter(|agent| self.cluster.agents()[*agent].presence == Presence::Up)
        {
            self.end_executor(agent, self.frameworks.index(), executor, TaskState::Killed);
        }
    }

    fn end_executor(&mut self, agent: AgentIndex, framework: usize, id: &Name, state: TaskState) {
        for task in self.tasks_on(agent) {
            let under_it = self.executor_of(task).is_some_and(|executor| executor.id == *id);
            if under_it && self.records[task].framework == framework && self.cluster.tasks()[task].is_active() {
                if state == TaskState::Killed {
                    self.stopped.push(self.cluster.mark(), (task, CallKind::Shutdown));
                }
                self.report(task, Report { reason: Some("executor_terminated".into()), ..state.into() });
            }
        }
        self.remove_executor(agent, framework, id);
    }
}

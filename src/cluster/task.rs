//! One launch of a task, and how it moves from state to state (M34 to M36).

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::updates::Resend;
use super::{AgentIndex, Change, Cluster, Presence, Request, TaskIndex};
use crate::model::{Executor, Labels, Lot, Name, Pool, Task, TaskState, UpdateId};

/// What an agent says of a task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Report {
    pub state: TaskState,
    pub reason: Option<Name>,
    pub ready: Option<bool>,
    pub healthy: Option<bool>,
}

impl From<TaskState> for Report {
    fn from(state: TaskState) -> Self {
        Self { state, reason: None, ready: None, healthy: None }
    }
}

/// A task that a call named, as things stood when the call was made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    /// What a spec would call it: its name if it was that name's latest launch, and otherwise its id.
    pub label: Name,
    pub id: Name,
    pub task: Option<TaskIndex>,
}

impl Target {
    /// What has a name and no launch: a task that waits, or an agent.
    pub(crate) fn unlaunched(name: &Name) -> Self {
        Self { label: name.clone(), id: name.clone(), task: None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kill {
    #[default]
    None,
    /// The master holds it for an agent that is not connected (M41).
    Waiting,
    Delivered,
}

#[derive(Debug)]
pub(crate) struct TaskRecord {
    pub name: Name,
    pub id: Name,
    pub agent: AgentIndex,
    pub request: Request,
    pub resources: Pool,
    pub executor: Option<Arc<Executor>>,
    pub env: Labels,
    pub queue: Option<Name>,
    pub admitted_earlier: bool,
    pub ready: Option<bool>,
    pub healthy: Option<bool>,
    /// Whether the cluster took the launch. One that it refused never used anything.
    pub started: bool,
    /// The state on its agent, whatever the master can see of that.
    pub(super) state: TaskState,
    pub(super) readiness_check: bool,
    pub(super) framework: usize,
    /// The first task of its group.
    pub(super) group: Option<TaskIndex>,
    pub(super) kill: Kill,
    pub(super) running_since: Option<Duration>,
    /// Whether the master still has a record of it (M30, M39).
    pub(super) held: bool,
    /// The last update that was passed on to the scheduler.
    pub(super) forwarded: Option<(Report, UpdateId)>,
    /// Set while that update is unacknowledged.
    pub(super) resend: Option<Box<Resend>>,
    pub(super) acknowledgement_in_doubt: bool,
}

impl TaskRecord {
    pub(super) fn new(task: &Task, agent: AgentIndex, framework: usize) -> Self {
        Self {
            name: task.name.clone(),
            id: task.id.clone(),
            agent,
            request: Request::default(),
            resources: task.resources.clone(),
            executor: task.executor.clone(),
            env: task.env.clone(),
            queue: task.queue.clone(),
            admitted_earlier: task.admitted_earlier,
            ready: None,
            healthy: None,
            started: true,
            state: TaskState::Staging,
            readiness_check: task.readiness_check,
            framework,
            group: None,
            kill: Kill::None,
            running_since: None,
            held: true,
            forwarded: None,
            resend: None,
            acknowledgement_in_doubt: false,
        }
    }

    /// Whether it holds resources on its agent, reachable or not.
    pub(crate) fn is_active(&self) -> bool {
        self.state.is_active()
    }

    /// Whether its agent has been told to kill it.
    pub(crate) fn is_being_killed(&self) -> bool {
        self.kill == Kill::Delivered
    }

    /// Its own resources and its executor's.
    pub(crate) fn footprint(&self) -> impl Iterator<Item = &Lot> {
        self.resources.lots().iter().chain(self.executor.iter().flat_map(|executor| executor.resources.lots()))
    }

    /// The last state that the scheduler was sent by the task's agent.
    pub(super) fn forwarded_report(&self) -> Report {
        self.forwarded.as_ref().map_or(TaskState::Staging.into(), |(report, _)| report.clone())
    }
}

impl Cluster {
    pub(crate) fn tasks(&self) -> &[TaskRecord] {
        &self.tasks
    }

    /// Each name's latest launch.
    pub(crate) fn task_names(&self) -> &BTreeMap<Name, TaskIndex> {
        &self.task_names
    }

    /// The framework's latest launch with this id.
    pub(crate) fn task_with_id(&self, id: &str) -> Option<TaskIndex> {
        self.frameworks.current().and_then(|framework| framework.task_ids.get(id)).copied()
    }

    /// A launch under its name.
    pub(crate) fn launch_target(&self, task: TaskIndex) -> Target {
        Target { label: self.tasks[task].name.clone(), id: self.tasks[task].id.clone(), task: Some(task) }
    }

    pub(crate) fn target(&self, id: &Name) -> Target {
        let task = self.task_with_id(id);
        let name = task.map(|task| &self.tasks[task].name);
        let label = name.filter(|name| self.task_names.get(*name).copied() == task).unwrap_or(id);
        Target { label: label.clone(), id: id.clone(), task }
    }

    /// The task's state as the master has it.
    pub(crate) fn state_of(&self, task: TaskIndex) -> TaskState {
        let task = &self.tasks[task];
        match self.agents[task.agent].presence {
            Presence::Unreachable if task.is_active() => TaskState::Unreachable,
            _ => task.state,
        }
    }

    /// Why no agent could report this state now, if none could.
    pub(crate) fn check_report(&self, task: TaskIndex, next: TaskState) -> Result<(), String> {
        use TaskState::*;
        let TaskRecord { name, state, agent, .. } = &self.tasks[task];
        let agent = &self.agents[*agent];
        let cause = match next {
            _ if !state.is_active() => format!("it has ended as {state}"),
            _ if agent.presence != Presence::Up => {
                format!("its agent {} is {}", agent.info.name, agent.presence.describe())
            }
            Staging => "no update is sent for staging".into(),
            Unreachable | Unknown | GoneByOperator => "only the master says that, of an agent that it lost".into(),
            Killing if !self.profile().killing_state => "the scheduler's profile lacks `killing_state`".into(),
            Error | Dropped if *state != Staging => format!("it is already {state}"),
            Starting if *state != Staging => format!("it is already {state}"),
            Running if *state == Killing => "it is being killed".into(),
            _ => return Ok(()),
        };
        Err(format!("{name} cannot become {next}: {cause}"))
    }

    /// Applies what an agent reports, which [`Self::check_report`] has passed, and sends the update.
    pub(crate) fn report(&mut self, task: TaskIndex, mut report: Report) {
        let record = &mut self.tasks[task];
        if report.state == TaskState::Running {
            // Until its check has a result, a task says that it is not ready.
            report.ready = report.ready.or(record.ready).or(record.readiness_check.then_some(false));
            report.healthy = report.healthy.or(record.healthy);
        }
        (record.ready, record.healthy) = (report.ready, report.healthy);
        let state = report.state;
        self.queue_update(task, report);
        self.set_state(task, state);
    }

    /// Changes a task's state with no word to the scheduler, and frees what an ended one held.
    pub(super) fn set_state(&mut self, task: TaskIndex, state: TaskState) {
        let record = &mut self.tasks[task];
        let ended = record.is_active() && !state.is_active();
        record.state = state;
        if state == TaskState::Running && record.running_since.is_none() {
            record.running_since = Some(self.now);
            self.plan_finish(task);
        }
        self.changed(Change::Task(task));
        self.stir(task);
        if ended {
            let TaskRecord { agent, resources, executor, framework, .. } = &self.tasks[task];
            let (agent, executor, framework) = (*agent, executor.clone(), *framework);
            self.release(agent, resources.clone());
            if let Some(executor) = executor {
                self.leave_executor(agent, framework, &executor.id);
            }
        }
    }

    /// Drops the master's record of a task that has ended.
    pub(super) fn forget(&mut self, task: TaskIndex) {
        let record = &mut self.tasks[task];
        record.held = false;
        if let Some(resend) = record.resend.take() {
            self.timeouts.cancel(resend.timeout);
        }
        self.agents[record.agent].tasks.remove(&task);
    }

    /// Ends a task on the master's own word, which needs no acknowledgement.
    pub(super) fn end_at_master(&mut self, task: TaskIndex, state: TaskState, reason: Option<&'static str>) {
        if let Some(reason) = reason
            && self.tasks[task].forwarded_report().state.is_active()
        {
            self.tell_of(task, state.into(), reason);
        }
        if self.tasks[task].is_active() {
            self.set_state(task, state);
        }
        self.forget(task);
    }
}

//! One launch of a task, and how it moves from state to state.

use std::time::Duration;

use super::{AgentIndex, Change, Cluster, Presence, TaskIds, TaskIndex, TaskRequest};
use crate::model::{Labels, Lot, Name, NameMap, Pool, Task, TaskState};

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

#[derive(Debug)]
pub(crate) struct TaskRecord {
    pub name: Name,
    pub id: Name,
    pub agent: AgentIndex,
    pub request: TaskRequest,
    pub resources: Pool,
    pub queue: Option<Name>,
    pub admitted_earlier: bool,
    pub readiness_check: bool,
    pub ready: Option<bool>,
    pub healthy: Option<bool>,
    /// Whether the cluster took the launch. One that it refused never used anything.
    pub started: bool,
    /// The state on its agent, whether or not that can be reached.
    pub state: TaskState,
    pub launched_at: Duration,
    pub running_since: Option<Duration>,
    pub ended_at: Option<Duration>,
    /// `None` while it has none of these.
    pub details: Option<Box<Details>>,
    /// Whether it is not wanted any more, so that only its own name matches it.
    pub retired: bool,
    /// Whether it neither starts nor becomes ready by itself.
    pub stalled: bool,
    /// Whether it is the latest launch of its name, and whether the scheduler can still name it by its id.
    pub has_its_name: bool,
    pub has_its_id: bool,
}

/// What most tasks of a large case never have.
#[derive(Debug, Default)]
pub(crate) struct Details {
    pub env: Labels,
    /// When its agent was told to kill it.
    pub killed_at: Option<Duration>,
    /// How long a kill of it takes, unless the spec gives less.
    pub stops_within: Option<Duration>,
}

impl TaskRecord {
    pub(crate) fn new(task: &Task, agent: AgentIndex, now: Duration) -> Self {
        Self {
            name: task.name.clone(),
            id: task.id.clone(),
            agent,
            request: TaskRequest::default(),
            resources: task.resources.clone(),
            queue: task.queue.clone(),
            admitted_earlier: task.admitted_earlier,
            readiness_check: task.readiness_check,
            ready: None,
            healthy: None,
            started: true,
            state: TaskState::Staging,
            launched_at: now,
            running_since: None,
            ended_at: None,
            details: (!task.env.is_empty()).then(|| Box::new(Details { env: task.env.clone(), ..Details::default() })),
            retired: false,
            stalled: false,
            has_its_name: true,
            has_its_id: true,
        }
    }

    pub(crate) fn details(&self) -> &Details {
        static NONE: Details = Details { env: Labels::new(), killed_at: None, stops_within: None };
        self.details.as_deref().unwrap_or(&NONE)
    }

    /// Whether it holds resources on its agent, reachable or not.
    pub(crate) fn is_active(&self) -> bool {
        self.state.is_active()
    }

    pub(crate) fn is_being_killed(&self) -> bool {
        self.details().killed_at.is_some()
    }
}

impl Cluster {
    pub(crate) fn tasks(&self) -> &[TaskRecord] {
        &self.tasks
    }

    /// Each name's latest launch.
    pub(crate) fn task_names(&self) -> &NameMap<TaskIndex> {
        &self.task_names
    }

    /// The latest launch with this id.
    pub(crate) fn task_with_id(&self, id: &str) -> Option<TaskIndex> {
        // Most calls concern the task that has just changed, and a large table is slow to reach.
        let is_it = |task: &TaskIndex| self.tasks[*task].id == id;
        self.latest_changed.filter(is_it).or_else(|| self.task_ids.get(id, &self.tasks))
    }

    /// Makes these the ids that the scheduler can name, and returns those that it could.
    pub(crate) fn replace_ids(&mut self, ids: TaskIds) -> TaskIds {
        // The room that was made for the case's tasks stays.
        if ids.is_empty() && self.task_ids.is_empty() {
            return ids;
        }
        self.latest_changed = None;
        self.task_ids.tasks().for_each(|task| self.tasks[task].has_its_id = false);
        ids.tasks().for_each(|task| self.tasks[task].has_its_id = true);
        std::mem::replace(&mut self.task_ids, ids)
    }

    /// A launch under its name.
    pub(crate) fn launch_target(&self, task: TaskIndex) -> Target {
        Target { label: self.tasks[task].name.clone(), id: self.tasks[task].id.clone(), task: Some(task) }
    }

    pub(crate) fn target(&self, id: &Name) -> Target {
        let task = self.task_with_id(id);
        let label = task.map(|task| &self.tasks[task]).filter(|task| task.has_its_name).map_or(id, |task| &task.name);
        Target { label: label.clone(), id: id.clone(), task }
    }

    /// The task's state as the control plane sees it.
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
            Killing if !self.progress.reports_killing => "the scheduler's profile lacks `killing_state`".into(),
            Error | Dropped if *state != Staging => format!("it is already {state}"),
            Starting if *state != Staging => format!("it is already {state}"),
            Running if *state == Killing => "it is being killed".into(),
            _ => return Ok(()),
        };
        Err(format!("{name} cannot become {next}: {cause}"))
    }

    pub(crate) fn agent_of(&self, task: TaskIndex) -> &super::AgentState {
        &self.agents[self.tasks[task].agent]
    }

    /// Adds a task, which answers the request for its name. Returns it, and the earlier launch that had its id.
    pub(crate) fn record(&mut self, mut record: TaskRecord) -> (TaskIndex, Option<TaskIndex>) {
        record.request = self.answer_request(&record.name);
        let task = self.tasks.len();
        if let Some(namesake) = self.task_names.insert(record.name.clone(), task) {
            self.tasks[namesake].has_its_name = false;
        }
        self.share_size(&mut record.resources);
        self.tasks.push(record);
        let earlier = self.task_ids.insert(task, &self.tasks);
        earlier.into_iter().for_each(|earlier| self.tasks[earlier].has_its_id = false);
        self.latest_changed = Some(task);
        (task, earlier)
    }

    /// Most tasks are of a few sizes, which then share their memory.
    fn share_size(&mut self, size: &mut Pool) {
        let [Lot { resources, reservation: None, .. }] = size.lots() else { return };
        let slots = self.recent_sizes.len();
        let recent = &mut self.recent_sizes[(resources.cpus.steps() + resources.mem.steps()) as usize % slots];
        if recent == size { size.clone_from(recent) } else { recent.clone_from(size) }
    }

    /// Logs the launch of a task that has just been recorded.
    pub(crate) fn note_launch(&mut self, task: TaskIndex) {
        self.launches.push(self.mark, task);
        self.changed(Change::Launched(task));
        self.plan_report(task);
    }

    /// Takes over the results of a task's checks from a report, and adds to it those that it leaves out.
    pub(crate) fn merge_checks(&mut self, task: TaskIndex, report: &mut Report) {
        let record = &mut self.tasks[task];
        if report.state == TaskState::Running {
            // Until its check has a result, a task says that it is not ready.
            report.ready = report.ready.or(record.ready).or(record.readiness_check.then_some(false));
            report.healthy = report.healthy.or(record.healthy);
        }
        (record.ready, record.healthy) = (report.ready, report.healthy);
    }

    /// Changes a task's state, and says whether that ended it.
    pub(crate) fn set_state(&mut self, task: TaskIndex, state: TaskState) -> bool {
        let record = &mut self.tasks[task];
        let ends = record.is_active() && !state.is_active();
        record.state = state;
        self.latest_changed = record.has_its_id.then_some(task);
        if ends {
            record.ended_at = Some(self.now);
            self.cancel_timed_reports(task);
        } else if state == TaskState::Running && record.running_since.is_none() {
            record.running_since = Some(self.now);
            self.plan_timed_reports(task);
        }
        self.changed(Change::Task(task));
        self.plan_report(task);
        ends
    }

    #[cfg(feature = "kubernetes")]
    pub(crate) fn set_stalled(&mut self, task: TaskIndex, stalled: bool) {
        self.tasks[task].stalled = stalled;
        self.plan_report(task);
    }

    /// Tells a task's agent to kill it.
    pub(crate) fn begin_kill(&mut self, task: TaskIndex) {
        self.tasks[task].details.get_or_insert_default().killed_at.get_or_insert(self.now);
        self.log(Change::Task(task));
        self.plan_timed_reports(task);
        self.plan_report(task);
    }
}

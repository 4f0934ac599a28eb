//! What every cluster has: agents, tasks from their request to their end, the clock and the log of changes.
//!
//! It has no rules of any one system. A back end checks what may happen, and records it here.

mod agent;
mod ids;
mod log;
mod progress;
mod requests;
mod task;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

pub(crate) use agent::{AgentState, Presence};
pub(crate) use ids::TaskIds;
pub(crate) use log::{Counter, Log, Mark, Marks};
pub(crate) use progress::Phase;
pub(crate) use requests::{Origin, Owner, TaskRequest};
pub(crate) use task::{Report, Target, TaskRecord};

use crate::model::{Agent, Lot, Name, NameMap, Pool, Resources};

/// An agent's place in the order of joining.
pub(crate) type AgentIndex = usize;
/// A task's place in the order of launching.
pub(crate) type TaskIndex = usize;

pub(crate) const MAX_AGENTS: usize = 100_000;
pub(crate) const MAX_TASKS: usize = 1_000_000;
/// The most rows in a replay, and the most tasks in a case that has one.
pub(crate) const MAX_REPLAYED: usize = 6_000_000;

/// Something that changed on the cluster.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// These tasks were asked for, or withdrawn before their launch.
    Requested(Arc<[Name]>),
    Launched(TaskIndex),
    /// The task's state changed, or a kill of it arrived.
    Task(TaskIndex),
    Agent(AgentIndex),
    /// A reservation or a volume was made.
    Reserved(AgentIndex, Box<Lot>),
    /// One was undone or destroyed.
    Released(AgentIndex, Box<Lot>),
}

/// What has changed since some moment.
#[derive(Default)]
pub(crate) struct Changes {
    pub list: Vec<Change>,
    /// The agents on which anything may have changed, some more than once.
    pub agents: Vec<AgentIndex>,
}

#[derive(Default)]
pub(crate) struct Cluster {
    now: Duration,
    agents: Vec<AgentState>,
    agent_names: NameMap<AgentIndex>,
    /// The partitions that have ever had an agent.
    pub partitions: BTreeSet<Option<Name>>,
    tasks: Vec<TaskRecord>,
    /// Each name's latest launch.
    task_names: NameMap<TaskIndex>,
    /// The latest launch under each id that the scheduler can name.
    task_ids: TaskIds,
    latest_changed: Option<TaskIndex>,
    recent_sizes: [Pool; 31],
    requests: NameMap<TaskRequest>,
    requests_made: u32,
    pending_count: usize,
    pub withdrawals: Vec<requests::Withdrawal>,
    pub terms: requests::Terms,
    owners: indexmap::IndexSet<Owner, foldhash::fast::RandomState>,
    applications: HashMap<Name, Owner>,
    may_have_jobs: bool,
    /// How many launches answered no request, which spares most cases the search for a job's tasks.
    made_up_tasks: usize,
    /// The requests whose tasks are named after them.
    jobs: HashMap<Name, TaskRequest>,
    /// How many tasks the case's replays ask for.
    pub replayed_tasks: usize,
    /// What the agents that can be reached have in all, without ports, from each of these times on.
    totals: Vec<(Duration, Resources)>,
    pub progress: progress::Progress,
    mark: Mark,
    pub launches: Log<TaskIndex>,
    /// Each kill that the scheduler asked for, whether or not it arrived.
    pub kills: Log<Target>,
    changes: Changes,
    last_change: Duration,
}

impl Cluster {
    /// A cluster of agents that all have different names, with room for so many tasks, since moving records is slow.
    pub(crate) fn new(agents: impl ExactSizeIterator<Item = Agent>, tasks: usize) -> Self {
        let mut cluster = Self {
            agents: Vec::with_capacity(agents.len()),
            agent_names: NameMap::with_capacity(agents.len()),
            tasks: Vec::with_capacity(tasks),
            task_names: NameMap::with_capacity(tasks),
            task_ids: TaskIds::with_capacity(tasks),
            launches: Log::with_capacity(tasks),
            ..Self::default()
        };
        agents.for_each(|agent| drop(cluster.add_agent(agent)));
        cluster.changes.list.clear();
        cluster.changes.agents.clear();
        cluster
    }

    /// Whether so many more launches stay within the limit.
    pub(crate) fn has_room_for(&self, launches: usize) -> bool {
        self.tasks.len() + launches <= MAX_TASKS + self.replayed_tasks
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    pub(crate) fn set_time(&mut self, time: Duration) {
        self.now = self.now.max(time);
    }

    pub(crate) fn mark(&self) -> Mark {
        self.mark
    }

    pub(crate) fn new_mark(&mut self) -> Mark {
        self.mark = self.mark.next();
        self.mark
    }

    /// When a task, an agent or a reservation last changed.
    pub(crate) fn last_change(&self) -> Duration {
        self.last_change
    }

    /// Logs a change that `stabilize` waits for.
    pub(crate) fn changed(&mut self, change: Change) {
        self.last_change = self.now;
        self.log(change);
    }

    /// Logs a change that does not keep `stabilize` waiting.
    pub(crate) fn log(&mut self, change: Change) {
        self.changes.agents.extend(match change {
            Change::Requested(_) => None,
            Change::Launched(task) | Change::Task(task) => Some(self.tasks[task].agent),
            Change::Agent(agent) | Change::Reserved(agent, _) | Change::Released(agent, _) => Some(agent),
        });
        self.changes.list.push(change);
    }

    /// Notes that the back end's own account of an agent has changed, so that rules look at it again.
    pub(crate) fn recheck_agent(&mut self, agent: AgentIndex) {
        self.changes.agents.push(agent);
    }

    /// Replaces `changes` with all that has changed since the last call.
    pub(crate) fn take_changes(&mut self, changes: &mut Changes) {
        changes.list.clear();
        changes.agents.clear();
        std::mem::swap(changes, &mut self.changes);
    }
}

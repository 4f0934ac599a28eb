//! The mock master: its state, its rules and its clock. Agents and tasks are the base, and offers a layer above.
//!
//! Rule numbers are those of `docs/cluster.md`.

mod accept;
mod agent;
mod allocator;
mod executors;
mod filters;
mod framework;
mod launch;
mod leaks;
mod log;
mod membership;
mod offers;
mod progress;
mod queries;
mod requests;
mod reservations;
mod task;
#[cfg(test)]
mod tests;
mod timeouts;
mod updates;
mod validation;
mod violation;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

pub(crate) use agent::{AgentSetup, AgentState, Presence};
pub(crate) use allocator::{NoOffer, OfferTerms};
pub(crate) use log::{Counter, Log, Mark, Marks};
pub(crate) use requests::{Origin, Request};
pub(crate) use task::{Report, Target, TaskRecord};
pub(crate) use violation::{Invariant, Violation};

use crate::model::{Call, CallKind, Event, Lot, Name, Operation, PatternMap};

/// An agent's place in the order of joining.
pub(crate) type AgentIndex = usize;
/// A task's place in the order of launching.
pub(crate) type TaskIndex = usize;

pub(crate) const MAX_AGENTS: usize = 100_000;
pub(crate) const MAX_TASKS: usize = 1_000_000;

/// What a scheduler had been told when it made a call, which tells a fault from a race.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Heard {
    /// The number of the last event that was sent to it.
    pub sent: u64,
    /// The number of the last event that it had certainly taken in.
    pub confirmed: u64,
}

/// Something that changed on the cluster.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// These tasks were asked for, or withdrawn before their launch.
    Requested(std::sync::Arc<[Name]>),
    Launched(TaskIndex),
    /// The task's state changed, or a kill of it arrived.
    Task(TaskIndex),
    Agent(AgentIndex),
    Reserved(AgentIndex, Lot),
    Unreserved(AgentIndex, Lot),
    Created(AgentIndex, Lot),
    Destroyed(AgentIndex, Lot),
}

#[derive(Default)]
pub(crate) struct Cluster {
    now: Duration,
    agents: Vec<AgentState>,
    agent_names: BTreeMap<Name, AgentIndex>,
    tasks: Vec<TaskRecord>,
    /// Each name's latest launch.
    task_names: BTreeMap<Name, TaskIndex>,
    requests: requests::Requests,
    requests_made: u32,
    may_have_jobs: bool,
    mark: Mark,
    pub launches: Log<TaskIndex>,
    /// Each kill that the scheduler asked for, whether or not it arrived.
    pub kills: Log<Target>,
    /// The tasks that the scheduler ended with a call of another kind.
    pub stopped: Log<(TaskIndex, CallKind)>,
    /// The partitions that have ever had an agent.
    pub partitions: BTreeSet<Option<Name>>,
    frameworks: framework::Frameworks,
    offers: offers::Offers,
    timeouts: timeouts::Timeouts,
    /// Tasks whose agents may have something to report.
    restless: VecDeque<TaskIndex>,
    lifetimes: PatternMap<Duration>,
    finishing: BTreeSet<(Duration, TaskIndex)>,
    leaks: leaks::Leaks,
    updates_made: u64,
    events_sent: u64,
    events: VecDeque<(u64, Event)>,
    changes: Vec<Change>,
    last_change: Duration,
    /// Agents whose offers or idle resources have changed, which is no [`Change`].
    stirred_agents: Vec<AgentIndex>,
    violations: Vec<Violation>,
}

impl Cluster {
    /// A cluster with room for so many agents and tasks, since moving a great many records is slow.
    pub(crate) fn with_capacity(agents: usize, tasks: usize) -> Self {
        Self { agents: Vec::with_capacity(agents), tasks: Vec::with_capacity(tasks), ..Self::default() }
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// Moves the clock. The caller fires the timeouts that it passes.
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

    /// When a task or a reservation last changed.
    pub(crate) fn last_change(&self) -> Duration {
        self.last_change
    }

    /// The next event for the scheduler, with its number.
    pub(crate) fn take_event(&mut self) -> Option<(u64, Event)> {
        self.events.pop_front()
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(crate) fn events_sent(&self) -> u64 {
        self.events_sent
    }

    /// Loses the events that are on their way, as the end of a connection does.
    pub(crate) fn lose_events(&mut self) {
        self.events.clear();
    }

    pub(crate) fn take_changes(&mut self) -> std::vec::Drain<'_, Change> {
        self.changes.drain(..)
    }

    pub(crate) fn take_stirred_agents(&mut self) -> std::vec::Drain<'_, AgentIndex> {
        self.stirred_agents.drain(..)
    }

    pub(crate) fn take_violations(&mut self) -> std::vec::Drain<'_, Violation> {
        self.violations.drain(..)
    }

    /// Applies a call, and says whether it arrived: one made on a connection that has ended does not.
    pub(crate) fn receive(&mut self, call: &Call, heard: Heard) -> bool {
        if !matches!(call, Call::Subscribe(_) | Call::Malformed(_)) && !self.frameworks.is_current(heard) {
            self.lose(call);
            return false;
        }
        let earlier = self.violations.len();
        match call {
            Call::Accept { offers, operations, refuse } => self.accept(offers, operations, *refuse, heard),
            Call::Decline { offers, refuse } => self.decline(offers, *refuse),
            Call::Launch(task) => self.launch_directly(task, heard),
            Call::Kill(target) => self.kill(target),
            Call::Acknowledge { task, update } => self.acknowledge(task, *update),
            Call::Reconcile(tasks) => self.reconcile(tasks),
            Call::Suppress(roles) => self.suppress(roles),
            Call::Revive(roles) => self.revive(roles),
            Call::Shutdown { agent, executor } => self.shut_down_executor(agent, executor),
            Call::Subscribe(subscription) => self.subscribe(subscription),
            Call::UpdateFramework(profile) => self.update_framework(profile),
            Call::Teardown => self.teardown(),
            Call::Malformed(cause) => self.violate(violation::invalid(cause, "send only what the API accepts")),
        }
        let mut shown = None;
        for violation in &mut self.violations[earlier..] {
            violation.call = Some(shown.get_or_insert_with(|| call.to_string()).clone());
        }
        true
    }

    /// Notes a call that was lost on the way, so that what follows from the loss is not held against the scheduler.
    pub(crate) fn lose(&mut self, call: &Call) {
        call.offers().iter().for_each(|offer| self.time_out_offer(*offer));
        if let Call::Acknowledge { task, .. } = call
            && let Some(task) = self.task_with_id(task)
        {
            self.tasks[task].acknowledgement_in_doubt = true;
        }
    }

    /// Sends an event if the scheduler is connected (M49).
    fn emit(&mut self, event: Event) {
        if self.is_connected() {
            self.emit_regardless(event);
        }
    }

    fn emit_regardless(&mut self, event: Event) {
        self.events_sent += 1;
        self.events.push_back((self.events_sent, event));
    }

    fn changed(&mut self, change: Change) {
        self.last_change = self.now;
        self.changes.push(change);
    }

    fn violate(&mut self, fault: Violation) {
        self.violations.push(fault);
    }

    /// Reports the outcome of an operation that has an id (M27).
    fn report_operation(&mut self, operation: &Operation, agent: Option<AgentIndex>, error: Option<String>) {
        if let Operation::Tracked { id, operation } = operation
            && operation.tasks().is_empty()
        {
            let agent = agent.map(|agent| self.agents[agent].info.name.clone());
            self.emit(Event::OperationStatus { id: id.clone(), agent, error });
        }
    }
}

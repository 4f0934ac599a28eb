//! The state and the rules of a Mesos master. Rule numbers are those of `docs/cluster.md`.

mod accept;
mod agent;
mod allocator;
mod executors;
mod filters;
mod framework;
mod launch;
mod leaks;
mod membership;
mod offers;
mod queries;
mod reservations;
mod task;
#[cfg(test)]
mod tests;
mod timeouts;
mod updates;
mod validation;

pub(crate) use framework::check_roles;
pub(crate) use validation::check_id;

use std::collections::VecDeque;

pub(super) use allocator::{NoOffer, OfferTerms};

use crate::cluster::{AgentIndex, Change, Cluster, Log, TaskIndex};
use crate::engine::{AgentSetup, Invariant, Violation};
use crate::model::{Call, CallKind, Event, Lot, Operation};

/// What a scheduler had been told when it made a call, which tells a fault from a race.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Heard {
    /// The number of the last event that was sent to it.
    pub sent: u64,
    /// The number of the last event that it had certainly taken in.
    pub confirmed: u64,
}

#[derive(Default)]
pub(crate) struct Master {
    pub cluster: Cluster,
    /// One for each of the cluster's agents.
    hosts: Vec<agent::Host>,
    /// One for each of its tasks.
    records: Vec<task::Record>,
    frameworks: framework::Frameworks,
    offers: offers::Offers,
    timeouts: timeouts::Timeouts,
    leaks: leaks::Leaks,
    /// The tasks that the scheduler ended with a call that does not name them.
    pub stopped: Log<(TaskIndex, CallKind)>,
    /// Reservations and volumes that were made.
    pub reserved: Log<(AgentIndex, Lot)>,
    /// Those that were undone or destroyed.
    pub released: Log<(AgentIndex, Lot)>,
    has_added_launch: bool,
    updates_made: u64,
    events_sent: u64,
    events: VecDeque<(u64, Event)>,
    violations: Vec<Violation>,
}

/// A breach of `invalid-operation`, which most rules end in.
fn invalid(cause: impl Into<String>, help: &'static str) -> Violation {
    Invariant::InvalidOperation.broken(cause, help)
}

impl Master {
    /// A master of these agents, with room for so many tasks.
    pub(crate) fn new(agents: &[AgentSetup], tasks: usize) -> Self {
        let cluster = Cluster::new(agents.iter().map(|agent| agent.info.clone()), tasks);
        let hosts = agents.iter().map(agent::Host::new).collect();
        Self { cluster, hosts, records: Vec::with_capacity(tasks), ..Self::default() }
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
            Call::Malformed(cause) => self.violate(invalid(cause, "send only what the API accepts")),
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
            && let Some(task) = self.cluster.task_with_id(task)
        {
            self.records[task].acknowledgement_in_doubt = true;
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

    fn note_reserved(&mut self, agent: AgentIndex, lot: &Lot) {
        self.reserved.push(self.cluster.mark(), (agent, lot.clone()));
        self.cluster.changed(Change::Reserved(agent, Box::new(lot.clone())));
    }

    fn note_released(&mut self, agent: AgentIndex, lot: &Lot) {
        self.released.push(self.cluster.mark(), (agent, lot.clone()));
        self.cluster.changed(Change::Released(agent, Box::new(lot.clone())));
    }

    fn violate(&mut self, violation: Violation) {
        self.violations.push(violation);
    }

    /// Reports the outcome of an operation that has an id (M27).
    fn report_operation(&mut self, operation: &Operation, agent: Option<AgentIndex>, error: Option<String>) {
        if let Operation::Tracked { id, operation } = operation
            && operation.tasks().is_empty()
        {
            let agent = agent.map(|agent| self.cluster.agents()[agent].info.name.clone());
            self.emit(Event::OperationStatus { id: id.clone(), agent, error });
        }
    }
}

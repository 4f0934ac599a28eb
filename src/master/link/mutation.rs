//! A scheduler's calls as the active mutant would have made them.

use std::time::Duration;

use super::Link;
use crate::cluster::{AgentState, Presence};
use crate::engine::Mutator;
use crate::master::rules::Master;
use crate::model::{Call, Event, Name, Operation, Resources, Task, TaskState};

const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The calls of one callback, while they are being altered.
struct Batch<'a> {
    mutator: &'a mut Mutator,
    master: &'a Master,
    /// What the batch launches on each agent, which is not free for more.
    launched: foldhash::HashMap<Name, Resources>,
    /// The launches that the mutant adds.
    added: Vec<Task>,
}

impl Link {
    /// Sends a callback's calls on, altered.
    pub(super) fn send_mutated(&mut self, calls: Vec<Call>) {
        let Some(mutator) = self.transcript.mutator.as_deref_mut() else { return };
        let mut launched = foldhash::HashMap::<_, Resources>::default();
        for task in calls.iter().flat_map(Call::tasks) {
            launched.entry(task.agent.clone()).or_default().saturating_add(&task.resources.total());
        }
        let mut batch = Batch { mutator, master: &self.master, launched, added: Vec::new() };
        let calls: Vec<_> = calls.into_iter().filter_map(|call| batch.call(call)).collect();
        let added = batch.added;
        calls.into_iter().for_each(|call| self.send_and_log(call));
        for task in added {
            self.master.make_room_for(&task);
            self.send_and_log(Call::Launch(Box::new(task)));
        }
    }

    /// The kill that the active mutant adds in answer to an event.
    pub(super) fn added_kill(&mut self, event: &Event) -> Option<Call> {
        let (mutator, Event::Status(status)) = (self.transcript.mutator.as_mut()?, event) else { return None };
        (status.state == TaskState::Running && mutator.adds_kill(&status.task, &self.master.cluster))
            .then(|| Call::Kill(status.task.clone().into()))
    }
}

impl Batch<'_> {
    /// `None` if it is left out.
    fn call(&mut self, mut call: Call) -> Option<Call> {
        let mut keeps = |what: &str| !self.mutator.applies(format_args!("any {what} is left out"));
        let is_kept = match &mut call {
            Call::Suppress(_) => keeps("suppress"),
            Call::Revive(_) => keeps("revive"),
            Call::Teardown => keeps("teardown"),
            Call::Shutdown { .. } => keeps("shutdown of an executor"),
            Call::Reconcile(tasks) if tasks.is_empty() => keeps("reconciliation of all tasks"),
            Call::Reconcile(_) => keeps("reconciliation of named tasks"),
            Call::Launch(task) => self.keeps_task(task),
            Call::Kill(target) => {
                let is_kept = self.mutator.keeps_kill(&target.task, &self.master.cluster);
                if let Some(other) = self.mutator.other_victim(&target.task, &self.master.cluster) {
                    *target = other.into();
                }
                is_kept
            }
            Call::Accept { offers, operations, refuse } => {
                let count = operations.len();
                operations.retain_mut(|operation| self.keeps_operation(operation));
                if count > 0 && operations.is_empty() {
                    return Some(Call::Decline { offers: std::mem::take(offers), refuse: *refuse });
                }
                if self.mutator.applies(format_args!("any accept refuses what is left for a day")) {
                    *refuse = Some(A_DAY);
                }
                true
            }
            Call::Decline { refuse, .. } => {
                if self.mutator.applies(format_args!("any decline refuses its offers for a day")) {
                    *refuse = Some(A_DAY);
                }
                true
            }
            _ => true,
        };
        is_kept.then_some(call)
    }

    fn keeps_operation(&mut self, operation: &mut Operation) -> bool {
        match operation {
            Operation::Launch(tasks) | Operation::LaunchGroup { tasks, .. } => {
                let had_none = tasks.is_empty();
                tasks.retain_mut(|task| self.keeps_task(task));
                had_none || !tasks.is_empty()
            }
            Operation::Unreserve(_) => {
                !(self.mutator.applies(format_args!("any unreserve is left out"))
                    || self.mutator.applies(format_args!("any destroy and unreserve is left out")))
            }
            // A reservation cannot be undone while it has a volume.
            Operation::Destroy(_) => !self.mutator.applies(format_args!("any destroy and unreserve is left out")),
            Operation::Tracked { operation, .. } => self.keeps_operation(operation),
            _ => true,
        }
    }

    fn keeps_task(&mut self, task: &mut Task) -> bool {
        let (master, launched) = (self.master, &self.launched);
        // A task on reservations, or under an executor, belongs to its agent.
        let is_free = task.command.is_some() && task.resources.lots().iter().all(|lot| lot.reservation.is_none());
        let with_room = |may_be_own: bool| {
            let has_room = |(agent, state): &(usize, &AgentState)| {
                let (ledger, mut needs) = (master.ledger(*agent), task.resources.total());
                launched.get(&state.info.name).into_iter().for_each(|more| needs.saturating_add(more));
                let mut room = ledger.idle.unreserved();
                room += &ledger.offered.unreserved();
                state.presence == Presence::Up && room.contains(&needs) && (may_be_own || state.info.name != task.agent)
            };
            let mut agents = master.cluster.agents().iter().enumerate().take(Mutator::SAMPLE);
            agents.find(has_room).map(|(_, state)| state.info.name.clone())
        };
        let copy = self.mutator.agent_of_copy(&task.name, || is_free.then(|| with_room(true)).flatten());
        let moved = self.mutator.other_agent(&task.name, || is_free.then(|| with_room(false)).flatten());
        self.added.extend(copy.map(|agent| Task { agent, ..task.clone().with_id(format!("{}-copy", task.id)) }));
        self.added.extend(moved.clone().map(|agent| Task { agent, ..task.clone() }));
        self.mutator.alter_task(task);
        self.mutator.keeps_launch(&task.name, &master.cluster) && moved.is_none()
    }
}

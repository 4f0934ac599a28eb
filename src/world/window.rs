//! Everything since the latest action began.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use crate::cluster::{AgentIndex, Change, Cluster, TaskIndex, Violation};
use crate::model::{Call, CallKind, Event, Lot, Name, OfferId, Refusal};

const MANY_MESSAGES: usize = 10_000;
/// Enough for any report. A batch of offers is large, and keeping many would cost more than playing them.
pub(crate) const FEW_MESSAGES: usize = 200;
const MOST_VIOLATIONS_OF_A_KIND: usize = 50;

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Arrived,
    Held,
    Lost,
}

#[derive(Clone, Debug)]
pub(crate) enum Message {
    Event(Event),
    Call(Call, Fate),
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Event(event) => write!(f, "{event}"),
            Self::Call(call, Fate::Arrived) => write!(f, "{call}"),
            Self::Call(call, Fate::Held) => write!(f, "{call} (held on the way)"),
            Self::Call(call, Fate::Lost) => write!(f, "{call} (lost on the way)"),
        }
    }
}

/// A task that a call named, as things stood when the call was made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    /// Its name if it was that name's latest launch, and otherwise its id.
    pub label: Name,
    pub id: Name,
    pub task: Option<TaskIndex>,
}

/// It changes with the window, and with each launch in it and each call but an acknowledgement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Version(u64, usize);

#[derive(Default)]
pub(crate) struct Window {
    /// Launches from this index on are the window's.
    pub first_task: TaskIndex,
    /// Declines of earlier offers do not count.
    pub first_offer: OfferId,
    pub launched: Vec<TaskIndex>,
    pub killed: BTreeMap<Target, usize>,
    pub reconciled: BTreeMap<Target, usize>,
    pub reconciled_all: bool,
    /// How many offers of each agent were declined.
    pub declined: BTreeMap<Name, usize>,
    pub reserved: Vec<(AgentIndex, Lot)>,
    pub unreserved: Vec<(AgentIndex, Lot)>,
    pub destroyed: Vec<(AgentIndex, Lot)>,
    pub violations: Vec<Violation>,
    pub refusal: Option<Refusal>,
    /// The latest events and calls.
    pub messages: VecDeque<(Duration, Message)>,
    /// How many earlier ones were let go.
    pub omitted: usize,
    /// Whether it keeps messages for an expectation, and not just for reports.
    pub keeps_many: bool,
    /// How many came before it.
    number: u64,
    calls: [usize; CallKind::COUNT],
}

impl Window {
    pub(super) fn reopen(&mut self, first_task: TaskIndex) {
        let mut messages = std::mem::take(&mut self.messages);
        messages.clear();
        *self = Self { number: self.number + 1, first_task, messages, keeps_many: self.keeps_many, ..Self::default() };
    }

    pub(crate) fn count(&self, kind: CallKind) -> usize {
        self.calls[kind as usize]
    }

    pub(crate) fn version(&self) -> Version {
        Version(self.number, self.launched.len() + self.calls.iter().sum::<usize>() - self.count(CallKind::Acknowledge))
    }

    pub(super) fn note_call(&mut self, call: &Call, cluster: &Cluster) {
        call.kinds().for_each(|kind| self.calls[kind as usize] += 1);
        let target = |id: &Name| {
            let task = cluster.task_with_id(id);
            let name = task.map(|task| &cluster.tasks()[task].name);
            let label = name.filter(|name| cluster.task_names().get(*name).copied() == task).unwrap_or(id);
            Target { label: label.clone(), id: id.clone(), task }
        };
        match call {
            Call::Kill(named) => *self.killed.entry(target(&named.task)).or_default() += 1,
            Call::Reconcile(named) => {
                self.reconciled_all |= named.is_empty();
                named.iter().for_each(|each| *self.reconciled.entry(target(&each.task)).or_default() += 1);
            }
            _ => {}
        }
    }

    pub(super) fn note_change(&mut self, change: &Change) {
        match change {
            Change::Launched(task) => self.launched.push(*task),
            Change::Reserved(agent, lot) | Change::Created(agent, lot) => self.reserved.push((*agent, lot.clone())),
            Change::Unreserved(agent, lot) => self.unreserved.push((*agent, lot.clone())),
            Change::Destroyed(agent, lot) => self.destroyed.push((*agent, lot.clone())),
            Change::Task(_) | Change::Agent(_) => {}
        }
    }

    pub(crate) fn note_violation(&mut self, violation: Violation) {
        let alike = self.violations.iter().filter(|earlier| earlier.invariant == violation.invariant);
        if alike.count() < MOST_VIOLATIONS_OF_A_KIND {
            self.violations.push(violation);
        }
    }

    pub(super) fn log(&mut self, time: Duration, message: Message) {
        if self.messages.len() == if self.keeps_many { MANY_MESSAGES } else { FEW_MESSAGES } {
            self.messages.pop_front();
            self.omitted += 1;
        }
        self.messages.push_back((time, message));
    }
}

//! The events and calls of a case, and what the latest action has brought.

use std::collections::{VecDeque, vec_deque};
use std::fmt;
use std::time::Duration;

use crate::cluster::{AgentIndex, Change, Cluster, Counter, Log, Mark, Marks, Target, Violation};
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

/// Which records the spec's expectations read. Those that grow with idle time are not kept otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recording {
    pub events: bool,
    pub declines: bool,
    pub reconciliations: bool,
    pub answer_keys: bool,
}

#[derive(Default)]
pub(crate) struct Window {
    pub recording: Recording,
    /// Where the latest action began.
    pub start: Mark,
    /// Declines of earlier offers do not count in its window.
    pub first_offer: OfferId,
    pub violations: Vec<Violation>,
    pub refusal: Option<Refusal>,
    pub reconciled: Log<Target>,
    pub reconciled_all: Counter,
    /// Each declined offer, with its agent.
    pub declined: Log<(OfferId, Name)>,
    /// Reservations and volumes that were made.
    pub reserved: Log<(AgentIndex, Lot)>,
    /// Those that were undone or destroyed.
    pub released: Log<(AgentIndex, Lot)>,
    calls: [Counter; CallKind::COUNT],
    /// The latest events and calls, and the count of all.
    messages: VecDeque<(Duration, Message)>,
    message_count: Counter,
}

impl Window {
    pub(super) fn reopen(&mut self, start: Mark) {
        (self.start, self.first_offer, self.refusal) = (start, OfferId::default(), None);
        self.violations.clear();
    }

    pub(crate) fn count(&self, kind: CallKind, marks: &Marks) -> usize {
        self.calls[kind as usize].within(marks)
    }

    /// The latest events and calls from a mark on, and how many earlier ones were let go.
    pub(crate) fn messages(&self, since: Mark) -> (vec_deque::Iter<'_, (Duration, Message)>, usize) {
        let count = self.message_count.within(&since.onwards());
        let kept = count.min(self.messages.len());
        (self.messages.range(self.messages.len() - kept..), count - kept)
    }

    pub(super) fn note_call(&mut self, call: &Call, cluster: &mut Cluster) {
        let mark = cluster.mark();
        call.kinds().for_each(|kind| self.calls[kind as usize].count(mark));
        match call {
            Call::Kill(named) => cluster.kills.push(mark, cluster.target(&named.task)),
            Call::Reconcile(named) if named.is_empty() => self.reconciled_all.count(mark),
            Call::Reconcile(named) if self.recording.reconciliations => {
                named.iter().for_each(|each| self.reconciled.push(mark, cluster.target(&each.task)));
            }
            _ => {}
        }
    }

    pub(super) fn note_change(&mut self, change: &Change, mark: Mark) {
        match change {
            Change::Reserved(agent, lot) | Change::Created(agent, lot) => {
                self.reserved.push(mark, (*agent, lot.clone()))
            }
            Change::Unreserved(agent, lot) | Change::Destroyed(agent, lot) => {
                self.released.push(mark, (*agent, lot.clone()))
            }
            _ => {}
        }
    }

    pub(crate) fn note_violation(&mut self, violation: Violation) {
        let alike = self.violations.iter().filter(|earlier| earlier.invariant == violation.invariant);
        if alike.count() < MOST_VIOLATIONS_OF_A_KIND {
            self.violations.push(violation);
        }
    }

    pub(super) fn log(&mut self, cluster: &Cluster, message: Message) {
        if self.messages.len() == if self.recording.events { MANY_MESSAGES } else { FEW_MESSAGES } {
            self.messages.pop_front();
        }
        self.messages.push_back((cluster.now(), message));
        self.message_count.count(cluster.mark());
    }
}

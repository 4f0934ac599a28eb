//! The events and calls of a case, and what the latest action has brought.

use std::collections::{VecDeque, vec_deque};
use std::fmt;
use std::time::Duration;

use super::Violation;
use crate::cluster::{Cluster, Counter, Mark, Marks};
use crate::model::{Call, CallKind, Event, Name, Refusal};
use crate::spec::Diagnostic;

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

impl Message {
    /// Whether it is of a sort that goes on while nothing happens.
    pub(crate) fn is_routine(&self) -> bool {
        match self {
            Self::Event(Event::Status(status)) => status.reason.as_deref() == Some("reconciliation"),
            Self::Event(event) => matches!(event, Event::Offers(_) | Event::Timer(_)),
            Self::Call(_, Fate::Lost | Fate::Held) => false,
            Self::Call(Call::Accept { operations, .. }, _) => operations.is_empty(),
            Self::Call(call, _) => matches!(call, Call::Decline { .. } | Call::Acknowledge { .. } | Call::Reconcile(_)),
        }
    }

    /// The ids of the tasks that it launches, kills or reports on.
    pub(crate) fn task_ids(&self) -> Vec<&Name> {
        match self {
            Self::Event(Event::Status(status)) => vec![&status.task],
            Self::Event(_) => Vec::new(),
            Self::Call(Call::Kill(named), _) => vec![&named.task],
            Self::Call(call, _) => call.tasks().map(|task| &task.id).collect(),
        }
    }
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
    pub news: bool,
    pub owners: bool,
    pub plots: bool,
}

/// Something that a report says of a case, however that ends.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notice {
    /// Whether it is probably a mistake, and not just worth knowing.
    pub is_warning: bool,
    pub text: Diagnostic,
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub notices: Vec<Notice>,
    pub recording: Recording,
    /// Where the latest action began.
    pub start: Mark,
    pub violations: Vec<Violation>,
    pub refusal: Option<Refusal>,
    /// Under `mutate`, what may alter a call before it is recorded.
    pub mutator: Option<Box<super::Mutator>>,
    calls: [Counter; CallKind::COUNT],
    pub calls_made: u64,
    /// The latest events and calls, and the count of all.
    messages: VecDeque<(Duration, Message)>,
    message_count: Counter,
    /// The latest of those before them that are not routine, back to the start of the window.
    notable: VecDeque<(Duration, Message)>,
    /// For a timeline, those that are not routine and have been let go since it last looked, and how many it has room for.
    pub let_go: (Vec<(Duration, Message)>, usize),
}

impl Transcript {
    pub(super) fn open_window(&mut self, start: Mark) {
        (self.start, self.refusal) = (start, None);
        self.notable.clear();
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

    /// The window's events and calls that are still kept, in order, and the count of all.
    pub(crate) fn kept(&self) -> (impl Iterator<Item = &(Duration, Message)>, usize) {
        let (latest, omitted) = self.messages(self.start);
        (self.notable.iter().chain(latest.clone()), omitted + latest.len())
    }

    pub(crate) fn count_call(&mut self, call: &Call, cluster: &mut Cluster) {
        self.calls_made += 1;
        call.kinds().for_each(|kind| self.calls[kind as usize].count(cluster.mark()));
        if let Call::Kill(named) = call {
            cluster.kills.push(cluster.mark(), cluster.target(&named.task));
        }
    }

    /// Counts and logs a call that has arrived.
    #[cfg(any(feature = "kubernetes", feature = "yarn"))]
    pub(crate) fn log_call(&mut self, call: Call, cluster: &mut Cluster) {
        self.count_call(&call, cluster);
        self.log(cluster, Message::Call(call, Fate::Arrived));
    }

    pub(crate) fn note_violation(&mut self, violation: Violation) {
        let alike = self.violations.iter().filter(|earlier| earlier.invariant == violation.invariant);
        if alike.count() < MOST_VIOLATIONS_OF_A_KIND {
            self.violations.push(violation);
        }
    }

    pub(crate) fn log(&mut self, cluster: &Cluster, message: Message) {
        let room = if self.recording.events { MANY_MESSAGES } else { FEW_MESSAGES };
        if self.messages.len() == room
            && let Some(oldest) = self.messages.pop_front().filter(|(_, message)| !message.is_routine())
            && self.message_count.within(&self.start.onwards()) >= room
        {
            if self.let_go.0.len() < self.let_go.1 {
                self.let_go.0.push(oldest.clone());
            }
            if self.notable.len() == FEW_MESSAGES {
                self.notable.pop_front();
            }
            self.notable.push_back(oldest);
        }
        self.messages.push_back((cluster.now(), message));
        self.message_count.count(cluster.mark());
    }
}

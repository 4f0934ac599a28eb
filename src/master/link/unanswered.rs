//! Offers and updates that the scheduler has received and not answered.
//!
//! They are kept on the scheduler's side of the wire, so that a message which is held or lost is not its fault.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use crate::engine::{Invariant, Violation};
use crate::model::{Name, OfferId, Period, UpdateId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Awaited {
    Offer(OfferId),
    Update(UpdateId),
}

struct Deadline {
    /// The offer's agent or the update's task.
    subject: Name,
    due: Duration,
    step: Option<usize>,
}

pub(super) struct Unanswered {
    patience: Duration,
    open: HashMap<Awaited, Deadline>,
    /// In order of their deadlines, with some that have been answered.
    queue: VecDeque<(Duration, Awaited)>,
}

impl Unanswered {
    pub(super) fn new(patience: Duration) -> Self {
        Self { patience, open: HashMap::default(), queue: VecDeque::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn expect(&mut self, awaited: Awaited, subject: &Name, now: Duration, step: Option<usize>) {
        let due = now + self.patience;
        self.open.entry(awaited).or_insert_with(|| {
            self.queue.push_back((due, awaited));
            Deadline { subject: subject.clone(), due, step }
        });
    }

    /// Returns the agent or the task that the answer was owed for.
    pub(super) fn answer(&mut self, awaited: Awaited) -> Option<Name> {
        let answered = self.open.remove(&awaited)?;
        while self
            .queue
            .front()
            .is_some_and(|(due, awaited)| self.open.get(awaited).is_none_or(|deadline| deadline.due != *due))
        {
            self.queue.pop_front();
        }
        Some(answered.subject)
    }

    pub(super) fn clear(&mut self) {
        self.open.clear();
        self.queue.clear();
    }

    /// The earliest deadline, and the step in which that deadline arose.
    pub(super) fn next(&self) -> Option<(Duration, Option<usize>)> {
        self.queue.front().map(|(due, awaited)| (*due, self.open[awaited].step))
    }

    pub(super) fn take_overdue(&mut self, now: Duration) -> Option<Violation> {
        let (_, awaited) = *self.queue.front().filter(|(due, _)| *due <= now)?;
        let (subject, patience) = (self.answer(awaited)?, Period(self.patience));
        Some(match awaited {
            Awaited::Offer(offer) => Invariant::OfferHoarding.broken(
                format!("{offer} of {subject} was neither accepted nor declined within {patience}"),
                "decline what you cannot use: nobody else gets an offer's resources while it is out",
            ),
            Awaited::Update(_) => Invariant::UnacknowledgedStatus.broken(
                format!("an update of {subject} was not acknowledged within {patience}"),
                "acknowledge every update that has a uuid, repeats too: the task's next update waits for that",
            ),
        })
    }
}

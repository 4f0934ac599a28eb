//! Offers and updates that the scheduler has received and not answered.
//!
//! They are kept on the scheduler's side of the wire, so that a message which is held or lost is not its fault.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use crate::cluster::{Invariant, Violation};
use crate::model::{Name, OfferId, Period, UpdateId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owed {
    Offer(OfferId),
    Update(UpdateId),
}

struct Debt {
    /// The offer's agent or the update's task.
    subject: Name,
    due: Duration,
    step: Option<usize>,
}

pub(super) struct Debts {
    patience: Duration,
    open: HashMap<Owed, Debt>,
    /// In order of their deadlines, with some that have been paid.
    queue: VecDeque<(Duration, Owed)>,
}

impl Debts {
    pub(super) fn new(patience: Duration) -> Self {
        Self { patience, open: HashMap::default(), queue: VecDeque::new() }
    }

    pub(super) fn patience(&self) -> Duration {
        self.patience
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn incur(&mut self, owed: Owed, subject: &Name, now: Duration, step: Option<usize>) {
        let due = now + self.patience;
        self.open.entry(owed).or_insert_with(|| {
            self.queue.push_back((due, owed));
            Debt { subject: subject.clone(), due, step }
        });
    }

    /// Returns the agent or the task that the answer was owed for.
    pub(super) fn pay(&mut self, owed: Owed) -> Option<Name> {
        let paid = self.open.remove(&owed)?;
        while self.queue.front().is_some_and(|(due, owed)| self.open.get(owed).is_none_or(|debt| debt.due != *due)) {
            self.queue.pop_front();
        }
        Some(paid.subject)
    }

    pub(super) fn clear(&mut self) {
        self.open.clear();
        self.queue.clear();
    }

    /// The earliest deadline, and the step in which that debt arose.
    pub(super) fn next(&self) -> Option<(Duration, Option<usize>)> {
        self.queue.front().map(|(due, owed)| (*due, self.open[owed].step))
    }

    pub(super) fn take_overdue(&mut self, now: Duration) -> Option<Violation> {
        let (_, owed) = *self.queue.front().filter(|(due, _)| *due <= now)?;
        let (subject, patience) = (self.pay(owed)?, Period(self.patience));
        Some(match owed {
            Owed::Offer(offer) => Invariant::OfferHoarding.broken(
                format!("{offer} of {subject} was neither accepted nor declined within {patience}"),
                "decline what you cannot use: nobody else gets an offer's resources while it is out",
            ),
            Owed::Update(_) => Invariant::UnacknowledgedStatus.broken(
                format!("an update of {subject} was not acknowledged within {patience}"),
                "acknowledge every update that has a uuid, repeats too: the task's next update waits for that",
            ),
        })
    }
}

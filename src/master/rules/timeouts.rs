//! The master's own timers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Master;
use crate::cluster::{AgentIndex, TaskIndex};
use crate::model::OfferId;

pub(super) type TimeoutKey = (Duration, u64);

#[derive(Clone, Copy, Debug)]
pub(super) enum Timeout {
    Resend(TaskIndex),
    Unreachable(AgentIndex),
    Failover(usize),
    Offer(OfferId),
}

#[derive(Default)]
pub(super) struct Timeouts {
    due: BTreeMap<TimeoutKey, Timeout>,
    made: u64,
    /// How many are not repeats of an update, which may go on for ever.
    finite: usize,
}

impl Timeouts {
    pub(super) fn set(&mut self, time: Duration, timeout: Timeout) -> TimeoutKey {
        self.made += 1;
        self.finite += usize::from(!matches!(timeout, Timeout::Resend(_)));
        self.due.insert((time, self.made), timeout);
        (time, self.made)
    }

    pub(super) fn cancel(&mut self, key: TimeoutKey) -> Option<Timeout> {
        let timeout = self.due.remove(&key)?;
        self.finite -= usize::from(!matches!(timeout, Timeout::Resend(_)));
        Some(timeout)
    }

    pub(super) fn unacknowledged_tasks(&self) -> Vec<TaskIndex> {
        let task = |timeout: &Timeout| if let Timeout::Resend(task) = timeout { Some(*task) } else { None };
        self.due.values().filter_map(task).collect()
    }
}

impl Master {
    pub(crate) fn next_timeout(&self) -> Option<Duration> {
        self.timeouts.due.first_key_value().map(|((time, _), _)| *time)
    }

    /// Whether the master is waiting to give up on an agent, a framework or an offer.
    pub(crate) fn has_timeout_pending(&self) -> bool {
        self.timeouts.finite > 0
    }

    /// Fires the earliest timeout if it is due, and says what it was.
    pub(crate) fn fire_timeout(&mut self) -> Option<&'static str> {
        let key = *self.timeouts.due.keys().next().filter(|(time, _)| *time <= self.cluster.now())?;
        Some(match self.timeouts.cancel(key)? {
            Timeout::Resend(task) => {
                self.resend(task);
                "an update was sent again"
            }
            Timeout::Unreachable(agent) => {
                self.make_unreachable(agent);
                "the master gave up on an agent"
            }
            Timeout::Failover(framework) => {
                self.remove_framework(framework);
                "the failover timeout ran out"
            }
            Timeout::Offer(offer) => {
                self.rescind(offer);
                "an offer whose answer was lost timed out"
            }
        })
    }
}

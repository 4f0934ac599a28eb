//! Heartbeats, monitors and expiries on the virtual clock. Those that could change nothing are left out.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

use super::plane::Plane;
use crate::cluster::AgentIndex;
use crate::engine::Timing;
use crate::model::Name;

/// Reservations and non-exclusive labels count missed heartbeats, so with those a round that changes nothing is not the end.
const ROUNDS_THAT_MAY_ADD_UP: usize = 600;

/// What Hadoop's configuration says. The times are in milliseconds.
#[derive(Default, Deserialize)]
pub(super) struct Intervals {
    heartbeat: i64,
    pub node_expiry: u64,
    monitors: Vec<i64>,
    /// The resource types that the calculator counts.
    pub counted: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Expiry {
    Node(AgentIndex),
    /// An application's lifetime.
    App(usize),
}

#[derive(Default)]
pub(super) struct Timers {
    pub intervals: Intervals,
    pub expiries: BTreeSet<(Duration, Expiry)>,
    pub has_marks: bool,
    pub has_reservations: bool,
    /// How many rounds of heartbeats have changed nothing since the last change.
    pub idle_rounds: usize,
    pub last_change: Duration,
    pub last_monitor: Duration,
    last_round: Option<Duration>,
    pub is_round_due: bool,
}

fn interval(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.max(1) as u64)
}

impl Timers {
    pub(super) fn note_change(&mut self, now: Duration) {
        (self.idle_rounds, self.last_change) = (0, now);
    }

    pub(super) fn next_monitor(&self) -> Option<Duration> {
        let next = |every: Duration| {
            let after = |time: Duration| {
                Duration::from_millis(((time.as_millis() / every.as_millis() + 1) * every.as_millis()) as u64)
            };
            let first = after(self.last_change);
            if first > self.last_monitor { Some(first) } else { self.has_marks.then(|| after(self.last_monitor)) }
        };
        self.intervals.monitors.iter().filter_map(|every| next(interval(*every))).min()
    }
}

impl Timing for Plane {
    fn next_due(&self) -> Option<Duration> {
        self.timers.next_monitor().into_iter().chain(self.timers.expiries.first().map(|(time, _)| *time)).min()
    }

    fn set_time(&mut self, time: Duration) {
        self.cluster.set_time(time);
    }

    fn has_timeout_pending(&self) -> bool {
        self.timers.has_marks || self.timers.expiries.iter().any(|(_, expiry)| matches!(expiry, Expiry::Node(_)))
    }

    fn longest_wait(&self) -> Duration {
        Duration::from_millis(self.timers.intervals.node_expiry)
    }

    fn next_round(&self) -> Option<Duration> {
        let (timers, now) = (&self.timers, self.cluster.now());
        let may_add_up = timers.has_reservations || !self.scheduler.config.non_exclusive_labels.is_empty();
        let enough = if may_add_up { ROUNDS_THAT_MAY_ADD_UP + self.cluster.agents().len() } else { 2 };
        let next = timers.last_round.map_or(now, |last| now.max(last + interval(timers.intervals.heartbeat)));
        ((self.apps.has_waiting_tasks() || timers.has_reservations) && timers.idle_rounds < enough).then_some(next)
    }

    fn start_round(&mut self) -> bool {
        self.timers.is_round_due = self.next_round() == Some(self.cluster.now());
        if self.timers.is_round_due {
            self.timers.last_round = Some(self.cluster.now());
        }
        self.timers.is_round_due
    }
}

//! The invariant `livelock`, for an action whose moves would never end.

use std::time::Duration;

use super::{Failure, Invariant, Outcome, Stage, Watcher};
use crate::cluster::Cluster;

/// Past this many moves in one step in which no task or reservation changes, the step would never end.
const MOST_IDLE_MOVES: u64 = 1_000_000;
/// So many more are allowed for each virtual second, for as long as a healthy cluster may idle.
const IDLE_MOVES_A_SECOND: u64 = 2;
const LONGEST_IDLE: Duration = Duration::from_secs(31 * 24 * 3600);
const SPARE_RELAUNCHES: usize = 10_000;

#[derive(Default)]
pub(super) struct Livelock {
    action_began: Duration,
    idle_moves: u64,
    /// The instant, and how many launches had repeated a name when it began.
    relaunches: (Duration, usize),
}

fn relaunches(cluster: &Cluster) -> usize {
    cluster.tasks().len() - cluster.task_names().len()
}

impl Watcher for Livelock {
    fn before_action(&mut self, stage: &Stage) {
        (self.idle_moves, self.action_began) = (0, stage.now());
    }

    fn after_move(&mut self, stage: &mut Stage) -> Outcome {
        let cluster = stage.cluster();
        self.idle_moves = if stage.changes.list.is_empty() { self.idle_moves + 1 } else { 0 };
        if self.relaunches.0 != cluster.now() {
            self.relaunches = (cluster.now(), relaunches(cluster));
        }
        let played = cluster.now() - self.action_began;
        let endless = if self.idle_moves > MOST_IDLE_MOVES + IDLE_MOVES_A_SECOND * played.min(LONGEST_IDLE).as_secs() {
            let cause = "the step passed the limit of 1,000,000 timers and offers in a row that changed nothing, \
                         and 2 more for each second of its first 31 days";
            if played >= LONGEST_IDLE {
                return Err(Failure::unmet(cause).with_help("play for less time"));
            }
            Invariant::Livelock.broken(cause, "set timers less often, and only while there is something to wait for")
        } else if relaunches(cluster) - self.relaunches.1 > SPARE_RELAUNCHES + cluster.task_names().len() {
            Invariant::Livelock
                .broken("tasks are ended and launched again without end, and no time passes", "wait before a relaunch")
        } else {
            return Ok(());
        };
        Err(Failure::from(&endless))
    }
}

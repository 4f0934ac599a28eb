//! Takes memory back from queues that hold more than their due.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Capacity;
use super::config::Preemption;
use super::exact::Exact;
use super::ledger::{Counter, MEM};
use super::partition::Partition;
use super::tree::{QueueId, ROOT, Tree};
use super::work::{Phase, TaskId};
use crate::Driver;

pub const TIMER: &str = "preempt";

#[derive(Default)]
pub struct Rounds {
    /// When each task was first picked.
    pub marks: BTreeMap<TaskId, Duration>,
    /// When the timer is due. It is not set while a round would only repeat the last one.
    next: Option<Duration>,
    /// Whether the timer is set for the very next round.
    imminent: bool,
}

impl Rounds {
    pub fn is_idle(&self) -> bool {
        self.next.is_none()
    }
}

impl Partition {
    fn memory(&self, queue: QueueId, counter: Counter) -> Exact {
        self.counter(queue, counter)[MEM].into()
    }

    fn wants(&self, tree: &Tree, placeable: &[i128]) -> Vec<Exact> {
        let mut wants = vec![Exact::ZERO; self.shares.len()];
        for queue in (0..wants.len()).rev() {
            let want = match &tree[queue].children {
                Some(children) => children.iter().map(|child| wants[*child].clone()).sum(),
                None => {
                    let memory = |counter| self.memory(queue, counter);
                    let waiting = memory(Counter::Pending).minus(&memory(Counter::Reserved));
                    let demand = memory(Counter::Used).plus(&waiting.min(placeable[queue].into()));
                    demand.clamp(Exact::ZERO, self.guarantee(queue, MEM).max(memory(Counter::Used)))
                }
            };
            wants[queue] = want.min(self.limit(queue, MEM));
        }
        wants
    }

    /// The memory that is each queue's due, given what each leaf could place of what it has pending.
    pub fn ideals(&self, tree: &Tree, placeable: &[i128]) -> Vec<Exact> {
        let wants = self.wants(tree, placeable);
        let mut ideals = vec![Exact::ZERO; wants.len()];
        ideals[ROOT] = self.total[MEM].into();
        for parent in 0..ideals.len() {
            let weighted = tree[parent].children().iter().map(|&child| (child, self.guarantee(child, MEM)));
            let (without, with): (Vec<_>, Vec<_>) = weighted.partition(|(_, guarantee)| guarantee.is_zero());
            let left = share_out(ideals[parent].clone(), with, &wants, &mut ideals);
            share_out(left, without.into_iter().map(|(child, _)| (child, Exact::ONE)).collect(), &wants, &mut ideals);
        }
        ideals
    }

    /// The memory that a round picks from each queue; 0 for a parent.
    pub fn targets(&self, tree: &Tree, placeable: &[i128], settings: &Preemption) -> Vec<Exact> {
        let tolerance = Exact::ONE.plus(&settings.dead_zone.into());
        let excess = |(queue, ideal): (QueueId, &Exact)| {
            let used = self.memory(queue, Counter::Used);
            let over = tree[queue].children.is_none() && used > self.guarantee(queue, MEM).times(&tolerance);
            if over { used.minus(ideal).max(Exact::ZERO) } else { Exact::ZERO }
        };
        let excesses: Vec<_> = self.ideals(tree, placeable).iter().enumerate().map(excess).collect();
        let sum: Exact = excesses.iter().cloned().sum();
        let most = Exact::from(self.total[MEM]).times(&settings.per_round.into());
        let scale = if sum > most { most.over(&sum) } else { Exact::ONE }.times(&settings.damping.into());
        excesses.iter().map(|excess| excess.times(&scale)).collect()
    }
}

/// Gives each queue the same multiple of its weight, but no more than it wants. Returns what is left.
fn share_out(mut left: Exact, mut queues: Vec<(QueueId, Exact)>, wants: &[Exact], ideals: &mut [Exact]) -> Exact {
    queues.sort_by_cached_key(|(queue, weight)| wants[*queue].over(weight));
    let mut weights: Exact = queues.iter().map(|(_, weight)| weight.clone()).sum();
    for (queue, weight) in queues {
        ideals[queue] = left.times(&weight).over(&weights).min(wants[queue].clone());
        left = left.minus(&ideals[queue]);
        weights = weights.minus(&weight);
    }
    left
}

impl Capacity {
    /// Makes sure that the next round runs, since something has changed.
    pub(super) fn expect_round(&mut self, driver: &mut dyn Driver) {
        if let Some(settings) = &self.rules.preemption
            && !std::mem::replace(&mut self.rounds.imminent, true)
        {
            let now = driver.now();
            // A round that is due at this very time has not run yet.
            if self.rounds.next != Some(now) {
                self.set_round(now + Duration::from_nanos(1), settings.interval.0, driver);
            }
        }
    }

    /// Sets the timer for the first round at `earliest` or later.
    fn set_round(&mut self, earliest: Duration, interval: Duration, driver: &mut dyn Driver) {
        let next = Duration::from_nanos_u128(earliest.as_nanos().next_multiple_of(interval.as_nanos()));
        self.rounds.next = Some(next);
        let now = driver.now();
        driver.set_timer(TIMER, next - now);
    }

    pub(super) fn run_round(&mut self, driver: &mut dyn Driver) {
        let Some(settings) = self.rules.preemption else { return };
        let now = driver.now();
        let earlier = std::mem::take(&mut self.rounds).marks;
        let mut first_kill = None::<Duration>;
        for task in self.victims(&settings) {
            if self.tasks[task].phase.is_pending() {
                self.transition(task, Phase::Pending, driver);
                continue;
            }
            let mark = earlier.get(&task).copied().unwrap_or(now);
            self.rounds.marks.insert(task, mark);
            let due = mark + settings.wait.0;
            if now < due {
                first_kill = Some(first_kill.map_or(due, |first| first.min(due)));
            } else if !self.is_doomed(task) {
                self.kill(task, driver);
            }
        }
        if let Some(due) = first_kill {
            self.set_round(due, settings.interval.0, driver);
        }
    }

    fn victims(&self, settings: &Preemption) -> Vec<TaskId> {
        let mut victims = Vec::new();
        for (id, partition) in self.partitions.values().enumerate() {
            for (share, target) in
                partition.shares.iter().zip(partition.targets(&self.tree, &self.placeable(Some(id)), settings))
            {
                let mut picked = 0;
                let candidates = share.reserving.values().rev().chain(share.preemptible.values().rev());
                victims.extend(candidates.take_while(|task| {
                    let short = Exact::from(picked) < target;
                    picked += self.batch(**task).size.pair()[MEM];
                    short
                }));
            }
        }
        victims
    }
}

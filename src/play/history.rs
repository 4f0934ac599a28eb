//! What happens during a step, kept until the timeline takes it in.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;

use crate::cluster::{Change, Cluster};
use crate::engine::{Outcome, Stage, Watcher};
use crate::model::{Fraction, Name, Resources, TaskState};
use crate::steps::queues::{ExpectQueue, ExpectUsage, ask};

const MOST_QUEUES: usize = 24;
pub(super) const MOST_TICKS: usize = 1_000;
const MOST_CHANGES: usize = 500_000;

pub(super) enum Moment {
    /// With the state of the task that it is about, at that time.
    Change(Change, Option<TaskState>),
    /// The queues at the end of an instant.
    Queues(Vec<(Name, Shares)>),
}

/// A queue's shares of the default partition.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct Shares {
    used: f64,
    guaranteed: Option<f64>,
    most: Option<f64>,
    resources: String,
}

#[derive(Default)]
pub(super) struct Moments {
    pub list: Vec<(Duration, Moment)>,
    pub left_out: BTreeSet<&'static str>,
    pub has_queues: bool,
    queues: BTreeSet<Name>,
    are_queues_stale: bool,
    instants: usize,
}

#[derive(Clone, Default)]
pub(crate) struct History(pub(super) Rc<RefCell<Moments>>);

impl Moments {
    pub(super) fn is_full(&self) -> bool {
        self.instants > MOST_TICKS || self.list.len() > MOST_CHANGES
    }

    pub(super) fn read_queues(&mut self, stage: &mut Stage) {
        self.are_queues_stale = false;
        if !self.has_queues || self.is_full() {
            return;
        }
        let mut names = stage.plane.queues().ok().flatten().unwrap_or_default();
        if names.is_empty() {
            names.extend(stage.cluster().tasks().iter().take(500).filter_map(|task| task.queue.clone()));
        }
        for name in names {
            if self.queues.len() < MOST_QUEUES {
                self.queues.insert(name);
            } else if !self.queues.contains(&name) {
                self.left_out.insert("some queues");
            }
        }
        let queues =
            self.queues.iter().map(|queue| (queue.clone(), shares(queue, stage).unwrap_or_default())).collect();
        self.list.push((stage.now(), Moment::Queues(queues)));
    }
}

impl Watcher for History {
    fn after_move(&mut self, stage: &mut Stage) -> Outcome {
        let moment = |change: &Change| {
            let state = match change {
                Change::Requested(_) => return None,
                Change::Launched(task) | Change::Task(task) => Some(stage.cluster().state_of(*task)),
                _ => None,
            };
            Some((stage.now(), Moment::Change(change.clone(), state)))
        };
        let moments = &mut *self.0.borrow_mut();
        if !moments.is_full() {
            moments.list.extend(stage.changes.list.iter().filter_map(moment));
            moments.are_queues_stale |= !stage.changes.list.is_empty();
        }
        Ok(())
    }

    fn before_time_passes(&mut self, stage: &mut Stage) -> Outcome {
        let moments = &mut *self.0.borrow_mut();
        if moments.are_queues_stale {
            moments.read_queues(stage);
            moments.instants += 1;
        }
        Ok(())
    }
}

fn shares(queue: &Name, stage: &mut Stage) -> Option<Shares> {
    let reading = ask(stage.plane.as_mut(), ExpectQueue { queue: queue.clone(), label: None }).ok()??;
    let used = ask(stage.plane.as_mut(), ExpectUsage { queue: queue.clone(), label: None }).ok()??.used;
    let share = |it: Fraction| it.numerator() as f64 / it.denominator() as f64;
    Some(Shares {
        used: reading.absolute_used_capacity.map_or_else(|| dominant_share(&used, stage.cluster()), share),
        guaranteed: reading.absolute_capacity.or(reading.capacity).map(share),
        most: reading.absolute_max_capacity.or(reading.max_capacity).map(share),
        resources: used.to_string(),
    })
}

/// For a scheduler that gives no share of its own: the largest of any resource.
fn dominant_share(used: &Resources, cluster: &Cluster) -> f64 {
    let members = cluster.agents().iter().filter(|agent| agent.presence.is_member() && agent.info.label.is_none());
    let total = |name| members.clone().map(|agent| agent.info.total.get(name).to_float()).sum::<f64>();
    let shares = used.scalars().filter(|(_, it)| !it.is_zero()).map(|(name, it)| it.to_float() / total(name));
    shares.filter(|share| share.is_finite()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Agent;

    #[test]
    fn the_dominant_share_is_of_the_agents_that_have_no_label() {
        let mut cluster = Cluster::default();
        for (name, label) in [("a1", None), ("a2", None), ("a3", Some("gpu".into()))] {
            let info = Agent { name: name.into(), total: Resources::new(4, 1024), label, ..Agent::default() };
            cluster.add_agent(info).unwrap();
        }
        assert_eq!(dominant_share(&Resources::new(2, 1024), &cluster), 0.5);
    }
}

//! The master's account of one agent's resources.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Master;
use super::executors::Executors;
use super::offers::AgentOffers;
use super::timeouts::TimeoutKey;
use crate::cluster::{AgentIndex, TaskIndex};
use crate::engine::{AgentSetup, Ledger};
use crate::model::{Lot, Name, Pool, Ports, Reservation, Resources};

#[derive(Debug, Default)]
pub(super) struct Host {
    /// What is neither offered nor in use.
    pub(super) idle: Pool,
    /// What is in use beyond its total, as after a change. It goes as soon as it is idle.
    pub(super) excess: Pool,
    /// Its active tasks, and the ended ones that the master still holds.
    pub(super) tasks: BTreeSet<TaskIndex>,
    pub(super) executors: Executors,
    pub(super) offers: AgentOffers,
    /// The dynamic reservations that the scheduler under test made, volumes as plain disk.
    pub(super) own: Pool,
    /// Every volume, and whether it is that scheduler's.
    pub(super) volumes: BTreeMap<VolumeKey, (Lot, bool)>,
    /// The names of the tasks that have been launched on each dynamic reservation.
    pub(super) launched_on: BTreeMap<Arc<Reservation>, BTreeSet<Name>>,
    /// The number of the event that told of its loss.
    pub(super) loss_notice: u64,
    /// Likewise, of its latest change.
    pub(super) change_notice: u64,
    pub(super) give_up: Option<TimeoutKey>,
}

/// A volume's id and role, which together are unique on its agent.
pub(super) type VolumeKey = (Name, Name);

pub(super) fn volume_key(lot: &Lot) -> Option<VolumeKey> {
    Some((lot.volume.as_ref()?.id.clone(), lot.reservation.as_ref()?.role.clone()))
}

impl Host {
    pub(super) fn new(setup: &AgentSetup) -> Self {
        let entry = |lot: &Lot| Some((volume_key(lot)?, (lot.clone(), setup.own.contains(lot))));
        Self {
            volumes: setup.resources.lots().iter().filter_map(entry).collect(),
            own: setup.own.iter().filter(|lot| lot.is_dynamic()).map(Lot::without_volume).collect(),
            idle: setup.resources.clone(),
            ..Self::default()
        }
    }

    /// Makes up what it lacks for a task. That goes again as soon as it is idle.
    pub(super) fn borrow_for(&mut self, wanted: &Pool) {
        let lacking = Resources { ports: Ports::default(), ..wanted.total().without(&self.idle.total()) };
        self.idle.add(lacking.clone().into());
        self.excess.add(lacking.into());
    }

    pub(super) fn shed_excess(&mut self) {
        if !self.excess.is_empty() {
            (self.idle, self.excess) = (self.idle.without(&self.excess), self.excess.without(&self.idle));
        }
    }
}

impl Master {
    pub(crate) fn ledger(&self, agent: AgentIndex) -> Ledger {
        let host = &self.hosts[agent];
        let tasks = host.tasks.iter().map(|task| &self.cluster.tasks()[*task]).filter(|task| task.is_active());
        let (mut offered, mut used) = (Pool::default(), Pool::default());
        self.offered_pools(agent).for_each(|pool| offered.add_all(pool));
        tasks.map(|task| &task.resources).chain(host.executors.pools()).for_each(|pool| used.add_all(pool));
        Ledger {
            idle: host.idle.clone(),
            offered,
            used,
            volumes: host.volumes.keys().map(|(id, _)| id.clone()).collect(),
        }
    }

    /// Hands resources back to the allocator.
    pub(super) fn release(&mut self, agent: AgentIndex, resources: Pool) {
        self.hosts[agent].idle.merge(resources);
        self.hosts[agent].shed_excess();
        self.cluster.recheck_agent(agent);
        self.consider_offering(agent);
    }
}

//! One agent, and the ledger of what it has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::executors::Executors;
use super::offers::AgentOffers;
use super::timeouts::TimeoutKey;
use super::{AgentIndex, Cluster, TaskIndex};
use crate::model::{Agent, Lot, Name, Pool, Reservation};

/// An agent as it joins.
#[derive(Clone, Debug, Default)]
pub(crate) struct AgentSetup {
    pub info: Agent,
    /// Its total, split into what is and is not reserved.
    pub resources: Pool,
    /// The reservations and volumes among those that belong to the scheduler under test.
    pub own: Vec<Lot>,
}

/// How the master stands with an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Presence {
    Up,
    /// Its connection broke, and the master has not given up yet (M45).
    Disconnected,
    /// It has not registered with the master that took over (M44).
    Recovering,
    Unreachable,
    Gone,
}

impl Presence {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Disconnected => "disconnected",
            Self::Recovering => "not registered with the new master",
            Self::Unreachable => "unreachable",
            Self::Gone => "gone",
        }
    }

    /// Whether the master still counts it, and the scheduler has not been told otherwise.
    pub(crate) fn is_member(self) -> bool {
        !matches!(self, Self::Unreachable | Self::Gone)
    }
}

#[derive(Debug)]
pub(crate) struct AgentState {
    pub info: Agent,
    pub presence: Presence,
    /// What is neither offered nor in use.
    pub(super) idle: Pool,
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
    pub(super) give_up: Option<TimeoutKey>,
}

/// A volume's id and role, which together are unique on its agent.
pub(super) type VolumeKey = (Name, Name);

pub(super) fn volume_key(lot: &Lot) -> Option<VolumeKey> {
    Some((lot.volume.as_ref()?.id.clone(), lot.reservation.as_ref()?.role.clone()))
}

impl AgentState {
    pub(super) fn new(setup: AgentSetup) -> Self {
        let entry = |lot: &Lot| Some((volume_key(lot)?, (lot.clone(), setup.own.contains(lot))));
        Self {
            volumes: setup.resources.lots().iter().filter_map(entry).collect(),
            own: setup.own.iter().filter(|lot| lot.is_dynamic()).map(Lot::without_volume).collect(),
            info: setup.info,
            presence: Presence::Up,
            idle: setup.resources,
            tasks: BTreeSet::new(),
            executors: Executors::default(),
            offers: AgentOffers::default(),
            launched_on: BTreeMap::new(),
            loss_notice: 0,
            give_up: None,
        }
    }

    pub(crate) fn volumes(&self) -> impl Iterator<Item = &Lot> {
        self.volumes.values().map(|(lot, _)| lot)
    }
}

/// Where an agent's resources are. The three parts always sum to its total.
pub(crate) struct Ledger {
    pub idle: Pool,
    pub offered: Pool,
    pub used: Pool,
}

impl Cluster {
    pub(crate) fn agents(&self) -> &[AgentState] {
        &self.agents
    }

    pub(crate) fn agent_names(&self) -> &BTreeMap<Name, AgentIndex> {
        &self.agent_names
    }

    pub(crate) fn agent_named(&self, name: &str) -> Option<AgentIndex> {
        self.agent_names.get(name).copied()
    }

    pub(crate) fn ledger(&self, agent: AgentIndex) -> Ledger {
        let state = &self.agents[agent];
        let tasks = state.tasks.iter().map(|task| &self.tasks[*task]).filter(|task| task.state.is_active());
        let executors = state.executors.pools();
        let lots = |pool: &Pool| pool.clone();
        Ledger {
            idle: state.idle.clone(),
            offered: self.offered_pools(agent).flat_map(lots).collect(),
            used: tasks.map(|task| &task.resources).chain(executors).flat_map(lots).collect(),
        }
    }

    /// Hands resources back to the allocator.
    pub(super) fn release(&mut self, agent: AgentIndex, resources: Pool) {
        self.agents[agent].idle.merge(resources);
        self.stirred_agents.push(agent);
        self.consider_offering(agent);
    }
}

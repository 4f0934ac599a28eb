//! Every footprint that may exist on the cluster. One leaves the ledger only when it is known to be gone.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::footprint::{Claim, Footprint, ReservationState, footprint_of, has_ended};
use super::offered::Offered;
use super::pods::Pods;
use super::store::{self, FOOTPRINTS};
use crate::{Agent, Driver, Name, Refusal, Status, TaskRef, TaskState};

pub(super) type FootprintId = u64;

#[derive(Default)]
pub(super) struct Ledger {
    footprints: BTreeMap<FootprintId, Footprint>,
    by_tenant: HashMap<Name, FootprintId>,
    by_agent: HashMap<Name, Site>,
    /// The agents that have footprints and cannot be reached.
    lost: BTreeSet<Name>,
    /// The reachable agents that have retired footprints.
    owing: HashSet<Name>,
    /// The reservations that left the ledger since [`Self::take_released`].
    released: Vec<Name>,
}

#[derive(Default)]
struct Site {
    all: BTreeSet<FootprintId>,
    retired: BTreeSet<FootprintId>,
}

impl Ledger {
    pub(super) fn load(pods: &Pods, driver: &dyn Driver) -> Result<Self, Refusal> {
        let used: HashSet<_> = pods.iter().filter_map(|(_, instance)| instance.footprint()).collect();
        let mut ledger = Self::default();
        for mut footprint in store::read_all::<Footprint>(driver, FOOTPRINTS)? {
            footprint.retired = !used.contains(&footprint.id);
            for tenant in &mut footprint.tenants {
                // A tenant of a used footprint that its record lacks was never sent.
                let launch = pods.find(&tenant.id).and_then(|(instance, task)| pods[instance].launch(&task));
                tenant.ended = launch.map_or(!footprint.retired, |launch| has_ended(launch.state));
            }
            ledger.put(footprint);
        }
        Ok(ledger)
    }

    pub(super) fn get(&self, id: FootprintId) -> Option<&Footprint> {
        self.footprints.get(&id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Footprint> {
        self.footprints.values()
    }

    /// Adds a footprint, or a new version of one.
    pub(super) fn put(&mut self, footprint: Footprint) {
        self.remove(footprint.id);
        self.by_tenant.extend(footprint.tenants.iter().map(|tenant| (tenant.id.clone(), footprint.id)));
        let site = self.by_agent.entry(footprint.agent.clone()).or_default();
        site.all.insert(footprint.id);
        site.retired.extend(footprint.retired.then_some(footprint.id));
        self.update_owing(&footprint.agent);
        self.footprints.insert(footprint.id, footprint);
    }

    fn remove(&mut self, id: FootprintId) -> Option<Footprint> {
        let footprint = self.footprints.remove(&id)?;
        for tenant in &footprint.tenants {
            self.by_tenant.remove(&tenant.id);
        }
        let site = self.by_agent.get_mut(&footprint.agent)?;
        site.all.remove(&id);
        site.retired.remove(&id);
        self.update_owing(&footprint.agent);
        Some(footprint)
    }

    pub(super) fn retire(&mut self, id: FootprintId) {
        if let Some(footprint) = self.remove(id) {
            self.put(Footprint { retired: true, ..footprint });
        }
    }

    /// Whether a reservation that is to be released may remain on a reachable agent.
    pub(super) fn owes(&self) -> bool {
        !self.owing.is_empty()
    }

    fn update_owing(&mut self, agent: &Name) {
        match self.by_agent.get(agent).is_some_and(|site| !site.retired.is_empty()) && !self.lost.contains(agent) {
            true => self.owing.insert(agent.clone()),
            false => self.owing.remove(agent),
        };
    }

    fn retired_on(&self, agent: &str) -> impl Iterator<Item = &Footprint> {
        self.by_agent.get(agent).into_iter().flat_map(|site| &site.retired).filter_map(|id| self.get(*id))
    }

    /// Starts a registration, which voids all earlier offers.
    pub(super) fn register(&mut self, agents: &[Agent]) {
        self.footprints.values_mut().flat_map(|each| &mut each.claims).for_each(|claim| claim.offered = false);
        self.lost = self.by_agent.keys().cloned().collect();
        self.owing.clear();
        agents.iter().for_each(|agent| self.set_reachable(&agent.name, true));
    }

    pub(super) fn set_reachable(&mut self, agent: &Name, reachable: bool) {
        if reachable {
            self.lost.remove(agent);
        } else if self.by_agent.contains_key(agent) {
            self.lost.insert(agent.clone());
        }
        self.update_owing(agent);
    }

    /// The tasks that may still run on this agent's retired footprints.
    pub(super) fn squatters(&self, agent: &str) -> impl Iterator<Item = TaskRef> {
        self.retired_on(agent).flat_map(|footprint| {
            footprint.tenants.iter().filter(|tenant| !tenant.ended).map(|tenant| footprint.target(tenant))
        })
    }

    /// A task of each footprint on a lost agent that no update is due for. Asking about it tells whether the agent
    /// is gone for good.
    pub(super) fn probes(&self) -> Vec<TaskRef> {
        let footprints = self.lost.iter().flat_map(|agent| &self.by_agent[agent].all).filter_map(|id| self.get(*id));
        let silent = footprints.filter(|footprint| footprint.retired || footprint.is_vacant());
        silent.filter_map(|footprint| Some(footprint.target(footprint.tenants.first()?))).collect()
    }

    /// Learns what an update says of its task's footprint, and says whether it has one.
    pub(super) fn hear(&mut self, status: &Status, driver: &mut dyn Driver) -> bool {
        let Some(footprint) = self.by_tenant.get(&status.task).and_then(|id| self.footprints.get_mut(id)) else {
            return false;
        };
        let Some(tenant) = footprint.tenants.iter_mut().find(|tenant| tenant.id == status.task) else { return false };
        tenant.ended = has_ended(status.state) || (tenant.ended && !status.state.is_active());
        let reached_agent = status.state.is_active()
            || matches!(status.state, TaskState::Finished | TaskState::Failed | TaskState::Killed);
        if reached_agent {
            let task = Some(tenant.task.clone());
            footprint.confirm(|claim| claim.task == task, driver);
        } else if status.state == TaskState::GoneByOperator && footprint.retired && self.lost.contains(&footprint.agent)
        {
            let id = footprint.id;
            self.forget(id, |_| true, driver);
        }
        true
    }

    /// Learns what an offer says of the footprints on its agent.
    pub(super) fn observe(&mut self, offered: &Offered, driver: &mut dyn Driver) {
        for (id, _) in &offered.ours {
            let Some(footprint) = self.footprint_mut(id) else { continue };
            let Some(claim) = footprint.claim_mut(id) else { continue };
            claim.offered = true;
            if claim.state == ReservationState::Reserving {
                footprint.confirm(|claim| claim.id == **id, driver);
            }
        }
        if self.owing.contains(&offered.offer.agent) {
            // With no task on it, a reservation that is in doubt would have been offered by now if it existed.
            let vacant = self.retired_on(&offered.offer.agent).filter(|footprint| footprint.is_vacant());
            for id in vacant.map(|footprint| footprint.id).collect::<Vec<_>>() {
                self.forget(id, |claim| claim.state != ReservationState::Held && !claim.offered, driver);
            }
        }
    }

    /// Whether a record still uses this reservation.
    pub(super) fn expects(&self, claim: &str) -> bool {
        let footprint = footprint_of(claim).and_then(|id| self.get(id));
        footprint.is_some_and(|footprint| !footprint.retired && footprint.claims.iter().any(|each| each.id == claim))
    }

    /// Notes that these reservations are about to be unreserved.
    pub(super) fn start_release<'a>(&mut self, claims: impl Iterator<Item = &'a Name>, driver: &mut dyn Driver) {
        let mut changed = BTreeSet::new();
        for id in claims {
            let Some(footprint) = self.footprint_mut(id) else { continue };
            let Some(claim) = footprint.claim_mut(id) else { continue };
            claim.state = ReservationState::Releasing;
            changed.insert(footprint.id);
        }
        changed.iter().for_each(|id| self.footprints[id].save(driver));
    }

    /// Notes that the master has unreserved this reservation.
    pub(super) fn end_release(&mut self, claim: &str, driver: &mut dyn Driver) {
        if let Some(id) = footprint_of(claim) {
            self.forget(id, |each| each.id == claim && each.state == ReservationState::Releasing, driver);
        }
    }

    pub(super) fn take_released(&mut self) -> Vec<Name> {
        std::mem::take(&mut self.released)
    }

    fn forget(&mut self, id: FootprintId, gone: impl Fn(&Claim) -> bool, driver: &mut dyn Driver) {
        let Some(footprint) = self.footprints.get_mut(&id) else { return };
        let before = self.released.len();
        self.released.extend(footprint.claims.extract_if(.., |claim| gone(claim)).map(|claim| claim.id));
        if self.released.len() > before {
            footprint.save(driver);
        }
        if footprint.claims.is_empty() {
            self.remove(id);
        }
    }

    fn footprint_mut(&mut self, claim: &str) -> Option<&mut Footprint> {
        self.footprints.get_mut(&footprint_of(claim)?)
    }
}

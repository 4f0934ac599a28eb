//! Turns offers into heartbeats, and holds those that nothing fits yet.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use super::Capacity;
use super::deadlines::Deadlines;
use super::ledger::extent;
use super::nodes::NodeId;
use super::placement::{Outcome, Visit};
use super::tree::ROOT;
use crate::{Driver, Offer, OfferId, Pool, Resources};

pub const TIMER: &str = "decline";
const HOLD: Duration = Duration::from_secs(5);

pub struct Held {
    pub id: OfferId,
    pub resources: Pool,
}

/// What a step wants done with the offers that follow it.
#[derive(Clone, Copy)]
pub enum OfferUse {
    Heartbeat(NodeId),
    Settle,
}

pub struct Offers {
    nodes: HashMap<OfferId, NodeId>,
    holds: Deadlines<OfferId>,
    pub uses: VecDeque<OfferUse>,
}

impl Default for Offers {
    fn default() -> Self {
        Self { nodes: HashMap::default(), holds: Deadlines::new(TIMER, HOLD), uses: VecDeque::new() }
    }
}

impl Capacity {
    pub(super) fn offered(&mut self, offers: &[Offer], driver: &mut dyn Driver) {
        let mut nodes = Vec::with_capacity(offers.len());
        for Offer { id, agent, resources, .. } in offers {
            let Some(node) = self.nodes.present(agent) else {
                driver.decline(vec![*id], None);
                continue;
            };
            self.nodes.all[node].offers.push(Held { id: *id, resources: resources.clone() });
            self.offers.nodes.insert(*id, node);
            self.note_usable(node);
            nodes.push(node);
        }
        if let Some(offer_use) = self.offers.uses.pop_front() {
            self.use_offers(offer_use, driver);
        }
        nodes.into_iter().for_each(|node| self.fill(node, driver));
        let unused = offers.iter().map(|offer| offer.id).filter(|id| self.offers.nodes.contains_key(id));
        self.offers.holds.begin(unused, driver);
    }

    /// Stops holding an offer, and says whether it was held.
    pub(super) fn let_go(&mut self, offer: OfferId) -> bool {
        let Some(node) = self.offers.nodes.remove(&offer) else { return false };
        self.nodes.all[node].offers.retain(|held| held.id != offer);
        self.advertise(node, &self.visit(node).free);
        true
    }

    pub(super) fn decline_expired(&mut self, driver: &mut dyn Driver) {
        let ended = self.offers.holds.ended(driver).into_iter().map(|(_, offer)| offer);
        let unused: Vec<_> = ended.filter(|offer| self.let_go(*offer)).collect();
        if !unused.is_empty() {
            driver.decline(unused, None);
        }
    }

    pub(super) fn take_offers(&mut self, node: NodeId) -> Vec<OfferId> {
        let offers: Vec<_> = self.nodes.all[node].offers.drain(..).map(|held| held.id).collect();
        for offer in &offers {
            self.offers.nodes.remove(offer);
        }
        self.advertise(node, &Resources::default());
        offers
    }

    pub(super) fn forget_offers(&mut self) {
        self.offers.uses.clear();
        for node in 0..self.nodes.all.len() {
            self.take_offers(node);
        }
    }

    /// Tries the held offers again wherever something has changed.
    pub(super) fn retry_offers(&mut self, driver: &mut dyn Driver) {
        // A step's own offers are on their way, and it decides how many heartbeats there are.
        while self.offers.uses.is_empty() {
            if let Some(node) = self.nodes.revisit.pop_first() {
                self.fill(node, driver);
                continue;
            }
            let Some(id) = self.changed.pop_first() else { return };
            self.expect_round(driver);
            let mut start = 0;
            while !self.offers.nodes.is_empty() {
                let partition = &mut self.partitions[id];
                partition.rank_all(&self.tree);
                let vacancy = partition.shares[ROOT].floor().and_then(|floor| partition.vacancies.first(start, floor));
                let Some((seat, node)) = vacancy else { break };
                self.fill(node, driver);
                start = seat + 1;
            }
        }
    }

    /// Runs heartbeats of a node on its held offers until one places nothing.
    fn fill(&mut self, node: NodeId, driver: &mut dyn Driver) {
        if !self.nodes.all[node].offers.is_empty() {
            let mut visit = self.visit(node);
            while self.heartbeat(&mut visit, driver) == Outcome::Placed {}
            if !self.accept(&visit, None, driver) {
                self.advertise(node, &visit.free);
            }
        }
    }

    fn use_offers(&mut self, offer_use: OfferUse, driver: &mut dyn Driver) {
        let nodes = match offer_use {
            OfferUse::Heartbeat(node) => node..node + 1,
            OfferUse::Settle => 0..self.nodes.all.len(),
        };
        let mut visits: Vec<_> = nodes.filter(|&node| self.nodes.all[node].present).map(|it| self.visit(it)).collect();
        let mut open: Vec<_> = visits.iter_mut().collect();
        loop {
            let mut changes = 0;
            // Free space only shrinks here, so a node that no task fits is done with.
            open.retain_mut(|visit| {
                let has_changed = self.heartbeat(visit, driver) != Outcome::Nothing;
                changes += usize::from(has_changed);
                has_changed || self.rules.reservations || self.may_take_a_task(visit)
            });
            if changes == 0 || matches!(offer_use, OfferUse::Heartbeat(_)) {
                break;
            }
        }
        // No filter, so that the step does not delay the next ordinary offer.
        let refuse = Some(Duration::ZERO);
        let mut unused = Vec::new();
        for visit in &visits {
            self.accept(visit, refuse, driver);
            unused.extend(self.take_offers(visit.node));
        }
        if !unused.is_empty() {
            driver.decline(unused, refuse);
        }
    }

    fn may_take_a_task(&self, visit: &Visit) -> bool {
        const FEW_SHAPES: usize = 64;
        !visit.free.is_empty()
            && (self.shapes.len() > FEW_SHAPES || self.shapes.iter().any(|shape| visit.free.contains(shape)))
    }

    /// What a node's held offers leave for new tasks, once ended tasks' reservations are released.
    fn visit(&self, node: NodeId) -> Visit {
        let mut free = Resources::default();
        self.nodes.all[node].offers.iter().for_each(|held| free += &held.resources.unreserved());
        self.abandoned(node).for_each(|lot| free += &lot.resources);
        Visit { node, free, placed: Vec::new() }
    }

    /// Records how large a task could do something with a node's held offers.
    fn advertise(&mut self, id: NodeId, free: &Resources) {
        let node = &self.nodes.all[id];
        let open = !node.offers.is_empty() && self.nodes.reserved_for(id).is_none();
        let space = if self.rules.reservations { &node.total } else { free };
        self.partitions[node.partition].vacancies.set(node.seat, open.then(|| extent(space)));
    }
}

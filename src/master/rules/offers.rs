//! The offers that are out, from their making to their end (M1, M6, M13).

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;

use super::Master;
use super::allocator::ALLOCATION_INTERVAL;
use super::filters::Filter;
use super::timeouts::{Timeout, TimeoutKey};
use crate::cluster::AgentIndex;
use crate::model::{Event, Maintenance, Name, Offer, OfferId, Pool};

const LOST_ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct OpenOffer {
    pub agent: AgentIndex,
    pub role: Name,
    pub resources: Pool,
    pub executors: Vec<Name>,
    timeout: Option<TimeoutKey>,
}

#[derive(Default)]
pub(super) struct Offers {
    pub made: u64,
    pub open: HashMap<OfferId, OpenOffer>,
    /// Offers that the master ended, each with the number of the event that says so.
    pub withdrawn: HashMap<OfferId, u64>,
    pub suppressed: Vec<Name>,
    /// The agents that have filters, ended or not.
    pub filtered: Vec<AgentIndex>,
    /// When each agent is next worth looking at.
    pub due: BTreeSet<(Duration, AgentIndex)>,
}

impl Offers {
    /// The open offers that pass a test, oldest first.
    pub(super) fn in_order(&self, keep: impl Fn(&OpenOffer) -> bool) -> Vec<OfferId> {
        let mut ids: Vec<_> = self.open.iter().filter(|(_, offer)| keep(offer)).map(|(id, _)| *id).collect();
        ids.sort_unstable();
        ids
    }
}

#[derive(Debug, Default)]
pub(super) struct AgentOffers {
    open: Vec<OfferId>,
    pub filters: Vec<Filter>,
    pub not_before: Duration,
    pub due: Option<Duration>,
    /// The role that its latest offer was for.
    pub last_role: Option<Name>,
    maintenance: Option<Maintenance>,
}

impl Master {
    /// Sets aside what [`Self::next_offer`] gave.
    pub(crate) fn make_offer(&mut self, agent: AgentIndex, (role, resources): (Name, Pool)) -> Offer {
        self.offers.made += 1;
        let id = OfferId(self.offers.made);
        let (state, info) = (&mut self.hosts[agent], &self.cluster.agents()[agent].info);
        state.idle.take_all(&resources);
        state.offers.open.push(id);
        state.offers.not_before = self.cluster.now() + ALLOCATION_INTERVAL;
        state.offers.last_role = Some(role.clone());
        let offer = Offer {
            id,
            agent: info.name.clone(),
            role: role.clone(),
            resources: resources.clone(),
            attributes: info.attributes.clone(),
            executors: state.executors.ids(self.frameworks.index()).collect(),
            maintenance: state.offers.maintenance,
        };
        self.offers
            .open
            .insert(id, OpenOffer { agent, role, resources, executors: offer.executors.clone(), timeout: None });
        self.cluster.recheck_agent(agent);
        self.set_due(agent, None);
        self.consider_offering(agent);
        offer
    }

    pub(crate) fn send_offers(&mut self, offers: Vec<Offer>) {
        self.emit(Event::Offers(offers));
    }

    /// The id that the next offer will have.
    pub(crate) fn next_offer_id(&self) -> OfferId {
        OfferId(self.offers.made + 1)
    }

    /// Offers that do not carry the window are rescinded (M6).
    pub(crate) fn schedule_maintenance(&mut self, agent: AgentIndex, window: Maintenance) {
        if self.hosts[agent].offers.maintenance.replace(window) != Some(window) {
            self.rescind_offers_of(agent);
        }
    }

    pub(crate) fn open_offers(&self, agent: AgentIndex) -> &[OfferId] {
        &self.hosts[agent].offers.open
    }

    pub(super) fn offered_pools(&self, agent: AgentIndex) -> impl Iterator<Item = &Pool> {
        self.open_offers(agent).iter().map(|offer| &self.offers.open[offer].resources)
    }

    /// Ends an offer, and leaves its resources to the caller.
    pub(super) fn close_offer(&mut self, id: OfferId) -> Option<OpenOffer> {
        let offer = self.offers.open.remove(&id)?;
        self.hosts[offer.agent].offers.open.retain(|open| *open != id);
        if let Some(key) = offer.timeout {
            self.timeouts.cancel(key);
        }
        Some(offer)
    }

    /// Ends an offer on the master's side. The next event must be one that tells the scheduler so.
    fn withdraw(&mut self, id: OfferId) {
        if let Some(offer) = self.close_offer(id) {
            self.offers.withdrawn.insert(id, self.events_sent + 1);
            self.release(offer.agent, offer.resources);
        }
    }

    pub(super) fn rescind(&mut self, id: OfferId) {
        self.withdraw(id);
        self.emit(Event::Rescinded(id));
    }

    pub(crate) fn rescind_offers_of(&mut self, agent: AgentIndex) {
        for offer in self.open_offers(agent).to_vec() {
            self.rescind(offer);
        }
    }

    /// Voids every offer and filter, as the end of a subscription does.
    pub(super) fn reset_offers(&mut self) {
        for offer in self.offers.in_order(|_| true) {
            self.withdraw(offer);
        }
        self.clear_filters(&[]);
    }

    /// An offer whose answer was lost would stay out for ever, through no fault of the scheduler's.
    pub(super) fn time_out_offer(&mut self, id: OfferId) {
        if let Some(offer) = self.offers.open.get_mut(&id).filter(|offer| offer.timeout.is_none()) {
            offer.timeout = Some(self.timeouts.set(self.cluster.now() + LOST_ANSWER_TIMEOUT, Timeout::Offer(id)));
        }
    }
}

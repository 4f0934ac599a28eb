//! Making offers, and what holds them back: filters and suppression (M1, M2, M6 to M13).

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use foldhash::HashMap;

use super::timeouts::{Timeout, TimeoutKey};
use super::violation::invalid;
use super::{AgentIndex, Cluster, Presence};
use crate::model::{Amount, Event, Lot, Maintenance, Name, Offer, OfferId, Pool, Resources};

const ALLOCATION_INTERVAL: Duration = Duration::from_secs(1);
const DEFAULT_REFUSAL: Duration = Duration::from_secs(5);
const LONGEST_REFUSAL: Duration = Duration::from_secs(365 * 24 * 3600);
const LOST_ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// A scheduler that uses one offer of each batch would otherwise cost time in the square of the agents.
const LARGEST_BATCH: usize = 100;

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
    pub open: BTreeMap<OfferId, OpenOffer>,
    /// Offers that the master ended, each with the number of the event that says so.
    pub withdrawn: HashMap<OfferId, u64>,
    pub suppressed: Vec<Name>,
    filtered: BTreeSet<AgentIndex>,
    /// When each agent is next worth looking at.
    due: BTreeSet<(Duration, AgentIndex)>,
}

#[derive(Debug, Default)]
pub(super) struct AgentOffers {
    open: Vec<OfferId>,
    filters: Vec<Filter>,
    not_before: Duration,
    due: Option<Duration>,
    maintenance: Option<Maintenance>,
}

#[derive(Debug)]
struct Filter {
    role: Name,
    refused: Pool,
    until: Duration,
}

/// How an offer differs from the one that the master would make unasked.
#[derive(Clone, Debug, Default)]
pub(crate) struct OfferTerms {
    /// Only so much of what is unreserved.
    pub unreserved: Option<Resources>,
    pub role: Option<Name>,
    /// Ignores suppression and filters.
    pub force: bool,
}

/// Why the master makes no offer of an agent now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NoOffer {
    Disconnected,
    Absent(Presence),
    Gpus,
    UnknownRole,
    Suppressed,
    /// What is missing is in an offer that has not been answered.
    Held(OfferId),
    Full,
    Filtered {
        until: Duration,
    },
}

/// Whether `role` is `ancestor` or below it.
pub(super) fn is_within(role: &str, ancestor: &str) -> bool {
    role.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the master would bother to offer so much (M2).
pub(super) fn is_worth_offering<'a>(lots: impl IntoIterator<Item = &'a Lot>) -> bool {
    let sum = |(cpus, mem), lot: &Lot| (cpus + lot.resources.cpus, mem + lot.resources.mem);
    let (cpus, mem) = lots.into_iter().fold((Amount::ZERO, Amount::ZERO), sum);
    cpus >= Amount::from_milli(10) || mem >= Amount::whole(32)
}

impl Cluster {
    /// The role and the resources of the offer that the master would make of an agent now.
    pub(crate) fn next_offer(&self, agent: AgentIndex, terms: &OfferTerms) -> Result<(Name, Pool), NoOffer> {
        let state = &self.agents[agent];
        if !self.is_connected() {
            return Err(NoOffer::Disconnected);
        } else if state.presence != Presence::Up {
            return Err(NoOffer::Absent(state.presence));
        } else if !state.info.total.gpus.is_zero() && !self.profile().gpus {
            return Err(NoOffer::Gpus);
        }
        let mut obstacle = NoOffer::UnknownRole;
        for role in self.profile().roles.iter().filter(|role| terms.role.as_ref().is_none_or(|only| only == *role)) {
            match (self.offer_to_role(agent, role, terms), &obstacle) {
                (Ok(resources), _) => return Ok((role.clone(), resources)),
                (Err(NoOffer::Filtered { until }), NoOffer::Filtered { until: other }) if until < *other => {
                    obstacle = NoOffer::Filtered { until };
                }
                (Err(_), NoOffer::Filtered { .. }) => {}
                (Err(cause), _) => obstacle = cause,
            }
        }
        Err(obstacle)
    }

    fn offer_to_role(&self, agent: AgentIndex, role: &Name, terms: &OfferTerms) -> Result<Pool, NoOffer> {
        let state = &self.agents[agent];
        if !terms.force && self.offers.suppressed.contains(role) {
            return Err(NoOffer::Suppressed);
        }
        let usable = |lot: &&Lot| match &lot.reservation {
            Some(reservation) => is_within(role, &reservation.role),
            None => terms.unreserved.is_none(),
        };
        let part = terms.unreserved.clone().map(Lot::from);
        let lacks_part = part.as_ref().is_some_and(|part| !state.idle.has(part));
        let resources: Pool = part.into_iter().chain(state.idle.lots().iter().filter(usable).cloned()).collect();
        if lacks_part || !is_worth_offering(resources.lots()) {
            return Err(state.offers.open.first().map_or(NoOffer::Full, |offer| NoOffer::Held(*offer)));
        }
        let blocks = |filter: &&Filter| {
            !terms.force && filter.until > self.now && filter.role == *role && filter.refused.contains(&resources)
        };
        match state.offers.filters.iter().filter(blocks).map(|filter| filter.until).max() {
            Some(until) => Err(NoOffer::Filtered { until }),
            None => Ok(resources),
        }
    }

    /// Sets aside what [`Self::next_offer`] gave.
    pub(crate) fn make_offer(&mut self, agent: AgentIndex, (role, resources): (Name, Pool)) -> Offer {
        self.offers.made += 1;
        let id = OfferId(self.offers.made);
        let state = &mut self.agents[agent];
        state.idle.take_all(&resources);
        state.offers.open.push(id);
        state.offers.not_before = self.now + ALLOCATION_INTERVAL;
        let executors = state.executors.iter().filter(|executor| self.frameworks.is(executor.framework));
        let offer = Offer {
            id,
            agent: state.info.name.clone(),
            role: role.clone(),
            resources: resources.clone(),
            attributes: state.info.attributes.clone(),
            executors: executors.map(|executor| executor.info.id.clone()).collect(),
            maintenance: state.offers.maintenance,
        };
        self.offers
            .open
            .insert(id, OpenOffer { agent, role, resources, executors: offer.executors.clone(), timeout: None });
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

    pub(crate) fn schedule_maintenance(&mut self, agent: AgentIndex, window: Maintenance) {
        self.agents[agent].offers.maintenance = Some(window);
    }

    /// When the master next looks for something to offer.
    pub(crate) fn next_allocation(&self) -> Option<Duration> {
        let listening = self.is_connected() && !self.is_suppressed();
        self.offers.due.first().filter(|_| listening).map(|(time, _)| *time)
    }

    /// Sends a batch of the offers that are due, and says whether there were any.
    pub(crate) fn allocate(&mut self) -> bool {
        let mut batch = Vec::new();
        while batch.len() < LARGEST_BATCH && self.next_allocation().is_some_and(|time| time <= self.now) {
            let Some(&(_, agent)) = self.offers.due.first() else { break };
            match self.next_offer(agent, &OfferTerms::default()) {
                Ok(offer) => batch.push(self.make_offer(agent, offer)),
                Err(NoOffer::Filtered { until }) => self.set_due(agent, Some(until)),
                Err(_) => self.set_due(agent, None),
            }
        }
        let any = !batch.is_empty();
        if any {
            self.send_offers(batch);
        }
        any
    }

    /// Notes that an agent may have something to offer.
    pub(super) fn consider_offering(&mut self, agent: AgentIndex) {
        let state = &self.agents[agent];
        let time = state.offers.not_before.max(self.now);
        if self.profile().takes_offers && !state.idle.is_empty() && state.offers.due.is_none_or(|due| time < due) {
            self.set_due(agent, Some(time));
        }
    }

    fn set_due(&mut self, agent: AgentIndex, time: Option<Duration>) {
        if let Some(earlier) = std::mem::replace(&mut self.agents[agent].offers.due, time) {
            self.offers.due.remove(&(earlier, agent));
        }
        self.offers.due.extend(time.map(|time| (time, agent)));
    }

    pub(crate) fn open_offers(&self, agent: AgentIndex) -> &[OfferId] {
        &self.agents[agent].offers.open
    }

    pub(super) fn offered_pools(&self, agent: AgentIndex) -> impl Iterator<Item = &Pool> {
        self.open_offers(agent).iter().map(|offer| &self.offers.open[offer].resources)
    }

    /// Ends an offer, and leaves its resources to the caller.
    pub(super) fn close_offer(&mut self, id: OfferId) -> Option<OpenOffer> {
        let offer = self.offers.open.remove(&id)?;
        self.agents[offer.agent].offers.open.retain(|open| *open != id);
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
        while let Some(&offer) = self.offers.open.keys().next() {
            self.withdraw(offer);
        }
        self.clear_filters(&[]);
    }

    /// An offer whose answer was lost would stay out for ever, through no fault of the scheduler's.
    pub(super) fn time_out_offer(&mut self, id: OfferId) {
        if let Some(offer) = self.offers.open.get_mut(&id).filter(|offer| offer.timeout.is_none()) {
            offer.timeout = Some(self.timeouts.set(self.now + LOST_ANSWER_TIMEOUT, Timeout::Offer(id)));
        }
    }

    pub(super) fn decline(&mut self, offers: &[OfferId], refuse: Option<Duration>) {
        for id in offers {
            if let Some(offer) = self.close_offer(*id) {
                self.refuse(offer.agent, offer.role, offer.resources, refuse);
            }
        }
    }

    /// Takes resources back under a filter.
    pub(super) fn refuse(&mut self, agent: AgentIndex, role: Name, refused: Pool, time: Option<Duration>) {
        let time = time.unwrap_or(DEFAULT_REFUSAL);
        if !time.is_zero() && !refused.is_empty() {
            let (now, until) = (self.now, self.now + time.clamp(ALLOCATION_INTERVAL, LONGEST_REFUSAL));
            let filters = &mut self.agents[agent].offers.filters;
            let superseded = |old: &Filter| old.role == role && old.until <= until && refused.contains(&old.refused);
            filters.retain(|old| old.until > now && !superseded(old));
            filters.push(Filter { role, refused: refused.clone(), until });
            self.offers.filtered.insert(agent);
        }
        self.release(agent, refused);
    }

    fn clear_filters(&mut self, roles: &[Name]) {
        for agent in std::mem::take(&mut self.offers.filtered) {
            let filters = &mut self.agents[agent].offers.filters;
            filters.retain(|filter| !roles.is_empty() && !roles.contains(&filter.role));
            if !filters.is_empty() {
                self.offers.filtered.insert(agent);
            }
            self.consider_offering(agent);
        }
    }

    /// Whether no role of the scheduler gets offers.
    pub(crate) fn is_suppressed(&self) -> bool {
        self.profile().roles.iter().all(|role| self.offers.suppressed.contains(role))
    }

    pub(crate) fn suppressed_roles(&self) -> &[Name] {
        &self.offers.suppressed
    }

    pub(super) fn suppress(&mut self, roles: &[Name]) {
        if self.has_roles(roles) {
            let named = if roles.is_empty() { self.profile().roles.clone() } else { roles.to_vec() };
            self.offers.suppressed.retain(|role| !named.contains(role));
            self.offers.suppressed.extend(named);
        }
    }

    pub(super) fn revive(&mut self, roles: &[Name]) {
        if self.has_roles(roles) {
            // While only some roles were suppressed, agents that had nothing for the others left the queue.
            if self.profile().roles.len() > 1 {
                self.consider_offering_all();
            }
            self.offers.suppressed.retain(|role| !roles.is_empty() && !roles.contains(role));
            self.clear_filters(roles);
        }
    }

    pub(super) fn consider_offering_all(&mut self) {
        (0..self.agents.len()).for_each(|agent| self.consider_offering(agent));
    }

    fn has_roles(&mut self, roles: &[Name]) -> bool {
        let Some(stranger) = roles.iter().find(|role| !self.profile().roles.contains(role)) else { return true };
        let help = "list only roles that the framework subscribed with: the master drops the whole call";
        self.violate(invalid(format!("the framework does not have the role `{stranger}`"), help));
        false
    }
}

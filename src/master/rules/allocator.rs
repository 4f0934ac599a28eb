//! What the master would offer, and when it looks (M2).

use std::time::Duration;

use super::Master;
use crate::cluster::{AgentIndex, Presence};
use crate::model::{Amount, Lot, Name, OfferId, Pool, Resources};

pub(super) const ALLOCATION_INTERVAL: Duration = Duration::from_secs(1);
/// A scheduler that uses one offer of each batch would otherwise cost time in the square of the agents.
const LARGEST_BATCH: usize = 100;

/// How an offer differs from the one that the master would make unasked.
#[derive(Clone, Debug, Default)]
pub(crate) struct OfferTerms {
    /// Only so much of what is unreserved.
    pub unreserved: Option<Resources>,
    pub role: Option<Name>,
    /// Ignores suppression, constraints and filters.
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
    Constrained,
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
    let (mut cpus, mut mem) = (Amount::ZERO, Amount::ZERO);
    lots.into_iter().any(|lot| {
        (cpus, mem) = (cpus + lot.resources.cpus, mem + lot.resources.mem);
        cpus >= Amount::from_milli(10) || mem >= Amount::whole(32)
    })
}

impl Master {
    /// The role and the resources of the offer that the master would make of an agent now.
    pub(crate) fn next_offer(&self, agent: AgentIndex, terms: &OfferTerms) -> Result<(Name, Pool), NoOffer> {
        let state = &self.cluster.agents()[agent];
        if !self.is_connected() {
            return Err(NoOffer::Disconnected);
        } else if state.presence != Presence::Up {
            return Err(NoOffer::Absent(state.presence));
        } else if !state.info.total.gpus.is_zero() && !self.profile().gpus {
            return Err(NoOffer::Gpus);
        }
        let mut obstacle = NoOffer::UnknownRole;
        // Roles take turns, so that one which declines with no filter cannot starve the others.
        let roles = &self.profile().roles;
        let last_role = self.hosts[agent].offers.last_role.as_ref().filter(|_| roles.len() > 1);
        let last = last_role.and_then(|last| roles.iter().position(|role| role == last));
        let (served, waiting) = roles.split_at(last.map_or(0, |last| last + 1));
        for role in waiting.iter().chain(served).filter(|role| terms.role.as_ref().is_none_or(|only| only == *role)) {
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
        let state = &self.hosts[agent];
        if !terms.force && self.offers.suppressed.contains(role) {
            return Err(NoOffer::Suppressed);
        } else if !terms.force && !self.profile().offer_constraints.allow(role, &self.cluster.agents()[agent].info) {
            return Err(NoOffer::Constrained);
        }
        let usable = |lot: &&Lot| match &lot.reservation {
            Some(reservation) => is_within(role, &reservation.role),
            None => terms.unreserved.is_none(),
        };
        let part = terms.unreserved.clone().map(Lot::from);
        let lacks_part = part.as_ref().is_some_and(|part| !state.idle.has(part));
        let resources = match part.is_none() && state.idle.lots().iter().all(|lot| usable(&lot)) {
            true => state.idle.clone(),
            false => part.into_iter().chain(state.idle.lots().iter().filter(usable).cloned()).collect(),
        };
        if lacks_part || !is_worth_offering(resources.lots()) {
            return Err(self.open_offers(agent).first().map_or(NoOffer::Full, |offer| NoOffer::Held(*offer)));
        }
        match self.filtered_until(agent, role, &resources).filter(|_| !terms.force) {
            Some(until) => Err(NoOffer::Filtered { until }),
            None => Ok(resources),
        }
    }

    /// When the master next looks for something to offer.
    pub(crate) fn next_allocation(&self) -> Option<Duration> {
        let listening = self.profile().takes_offers && self.is_connected() && !self.is_suppressed();
        self.offers.due.first().filter(|_| listening).map(|(time, _)| *time)
    }

    /// Sends a batch of the offers that are due, and says whether there were any.
    pub(crate) fn allocate(&mut self) -> bool {
        let mut batch = Vec::new();
        while batch.len() < LARGEST_BATCH && self.next_allocation().is_some_and(|time| time <= self.cluster.now()) {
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
        let state = &self.hosts[agent];
        let time = state.offers.not_before.max(self.cluster.now());
        if self.profile().takes_offers && !state.idle.is_empty() && state.offers.due.is_none_or(|due| time < due) {
            self.set_due(agent, Some(time));
        }
    }

    pub(super) fn consider_offering_all(&mut self) {
        (0..self.cluster.agents().len()).for_each(|agent| self.consider_offering(agent));
    }

    pub(super) fn set_due(&mut self, agent: AgentIndex, time: Option<Duration>) {
        if let Some(earlier) = std::mem::replace(&mut self.hosts[agent].offers.due, time) {
            self.offers.due.remove(&(earlier, agent));
        }
        self.offers.due.extend(time.map(|time| (time, agent)));
    }
}

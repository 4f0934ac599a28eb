//! What holds offers back: filters and suppression (M7 to M12).

use std::time::Duration;

use super::Master;
use super::allocator::ALLOCATION_INTERVAL;
use super::invalid;
use crate::cluster::AgentIndex;
use crate::model::{Name, OfferId, Pool};

const DEFAULT_REFUSAL: Duration = Duration::from_secs(5);
const LONGEST_REFUSAL: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Debug)]
pub(super) struct Filter {
    role: Name,
    refused: Pool,
    until: Duration,
}

impl Master {
    pub(super) fn decline(&mut self, offers: &[OfferId], refuse: Option<Duration>) {
        for id in offers {
            if let Some(offer) = self.close_offer(*id) {
                self.refuse(offer.agent, offer.role, offer.resources.clone(), refuse);
                self.release(offer.agent, offer.resources);
            }
        }
    }

    /// Installs a filter (M9).
    pub(super) fn refuse(&mut self, agent: AgentIndex, role: Name, refused: Pool, time: Option<Duration>) {
        let time = time.unwrap_or(DEFAULT_REFUSAL);
        if !time.is_zero() && !refused.is_empty() {
            let (now, until) =
                (self.cluster.now(), self.cluster.now() + time.clamp(ALLOCATION_INTERVAL, LONGEST_REFUSAL));
            let filters = &mut self.hosts[agent].offers.filters;
            self.offers.filtered.extend(filters.is_empty().then_some(agent));
            let superseded = |old: &Filter| old.role == role && old.until <= until && refused.contains(&old.refused);
            filters.retain(|old| old.until > now && !superseded(old));
            filters.push(Filter { role, refused, until });
        }
    }

    /// When the last filter that blocks this offer ends, if any blocks it (M10).
    pub(super) fn filtered_until(&self, agent: AgentIndex, role: &Name, offer: &Pool) -> Option<Duration> {
        let blocks = |it: &&Filter| it.until > self.cluster.now() && it.role == *role && it.refused.contains(offer);
        self.hosts[agent].offers.filters.iter().filter(blocks).map(|filter| filter.until).max()
    }

    pub(super) fn clear_filters(&mut self, roles: &[Name]) {
        for agent in std::mem::take(&mut self.offers.filtered) {
            let filters = &mut self.hosts[agent].offers.filters;
            filters.retain(|filter| !roles.is_empty() && !roles.contains(&filter.role));
            if !filters.is_empty() {
                self.offers.filtered.push(agent);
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
            if self.profile().roles.len() > 1 && !self.offers.suppressed.is_empty() {
                self.consider_offering_all();
            }
            self.offers.suppressed.retain(|role| !roles.is_empty() && !roles.contains(role));
            self.clear_filters(roles);
        }
    }

    fn has_roles(&mut self, roles: &[Name]) -> bool {
        let Some(stranger) = roles.iter().find(|role| !self.profile().roles.contains(role)) else { return true };
        let help = "list only roles that the framework subscribed with: the master drops the whole call";
        self.violate(invalid(format!("the framework does not have the role `{stranger}`"), help));
        false
    }
}

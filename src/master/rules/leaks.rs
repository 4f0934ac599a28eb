//! The invariant `reservation-leak`: what a relaunch or a teardown leaves behind.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::Master;
use super::allocator::is_worth_offering;
use crate::cluster::{AgentIndex, Presence, TaskIndex};
use crate::engine::Invariant;
use crate::model::text::brief_list;
use crate::model::{Lot, Name, Reservation};

#[derive(Default)]
pub(super) struct Leaks {
    /// Agents on which a relaunch may have left a reservation behind.
    suspects: BTreeSet<AgentIndex>,
    /// For each name that has run on a dynamic reservation, its latest launch that the cluster took.
    launches: HashMap<Name, TaskIndex>,
}

impl Master {
    /// Remembers which reservations a launch runs on, and which an earlier launch may have left behind.
    pub(super) fn note_reservations_used(&mut self, task: TaskIndex) {
        let record = &self.cluster.tasks()[task];
        if let Some(earlier) = self.leaks.launches.get_mut(&record.name) {
            self.leaks.suspects.insert(self.cluster.tasks()[std::mem::replace(earlier, task)].agent);
        }
        let reserved = self.footprint(task).filter(|lot| lot.is_dynamic()).filter_map(|lot| lot.reservation.clone());
        for reservation in reserved.collect::<Vec<_>>() {
            self.leaks.launches.insert(record.name.clone(), task);
            self.hosts[record.agent].launched_on.entry(reservation).or_default().insert(record.name.clone());
        }
    }

    /// Reports reservations whose tasks have all moved elsewhere. The cluster must have been quiet for a while.
    pub(crate) fn check_for_leaks(&mut self) {
        for agent in std::mem::take(&mut self.leaks.suspects) {
            let ledger = self.ledger(agent);
            let could_be_offered = is_worth_offering(ledger.idle.lots().iter().chain(ledger.offered.lots()));
            if self.cluster.agents()[agent].presence != Presence::Up || !could_be_offered || !self.is_connected() {
                self.leaks.suspects.insert(agent);
                continue;
            }
            let abandoned = |lot: &&Lot| lot.reservation.as_ref().is_some_and(|kept| self.is_abandoned(agent, kept));
            let leaked: Vec<_> = self.hosts[agent].own.lots().iter().filter(abandoned).cloned().collect();
            let state = &mut self.hosts[agent];
            let users = leaked.iter().filter_map(|lot| state.launched_on.remove(lot.reservation.as_ref()?));
            let names: BTreeSet<_> = users.flatten().collect();
            if !leaked.is_empty() {
                let (names, host) = (brief_list(names), &self.cluster.agents()[agent].info.name);
                let cause =
                    format!("{names} now runs on other resources, but {host} still has {}", brief_list(&leaked));
                let help = "keep taking offers until the old reservations come back, then destroy and unreserve them";
                self.violate(Invariant::ReservationLeak.broken(cause, help));
            }
        }
    }

    fn is_abandoned(&self, agent: AgentIndex, reservation: &Arc<Reservation>) -> bool {
        let stays = |name: &Name| {
            let latest = self.leaks.launches[name];
            self.cluster.tasks()[latest].agent == agent
                && self.footprint(latest).any(|lot| lot.reservation.as_ref() == Some(reservation))
        };
        self.hosts[agent].launched_on.get(reservation).is_some_and(|users| !users.iter().any(stays))
    }

    /// Reports what a framework that tears down still holds (M54).
    pub(super) fn check_nothing_is_reserved(&mut self) {
        let remaining =
            self.cluster.agents().iter().zip(&self.hosts).filter(|(agent, _)| agent.presence != Presence::Gone);
        let held = brief_list(remaining.flat_map(|(agent, host)| {
            let volumes = host.volumes.values().filter(|(lot, own)| *own && !lot.is_dynamic()).map(|(lot, _)| lot);
            host.own.lots().iter().chain(volumes).map(|lot| format!("{lot} on {}", agent.info.name))
        }));
        if !held.is_empty() {
            let help = "destroy every volume and unreserve everything before the teardown: they outlive the framework";
            self.violate(Invariant::ReservationLeak.broken(format!("the framework tore down holding {held}"), help));
        }
    }
}

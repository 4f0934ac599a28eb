//! Reservations and volumes: making them, undoing them, and leaving them behind (M20 to M25).

use std::sync::Arc;

use super::accept::Allocation;
use super::launch::{check_amounts, check_id};
use super::offers::{is_within, is_worth_offering};
use super::violation::invalid;
use super::{AgentIndex, Change, Cluster, Invariant, Presence, TaskIndex, Violation};
use crate::model::text::brief_list;
use crate::model::{Lot, Name, Reservation};

const OWN_ONLY: &str = "label your own reservations and volumes, and release only those";

impl Cluster {
    pub(super) fn reserve(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        check_amounts(lots)?;
        for lot in lots {
            let flaw = |cause: &str, help| Err(invalid(format!("cannot reserve {lot}: {cause}"), help));
            let Some(reservation) = lot.reservation.as_deref().filter(|_| lot.is_dynamic() && lot.volume.is_none())
            else {
                return flaw("it is not a plain dynamic reservation", "list resources in their reserved form");
            };
            let parent = reservation.refines.as_ref().map(|parent| &parent.role);
            if reservation.role != from.role || from.role == "*" {
                return flaw(
                    &format!("the offer is for `{}`", from.role),
                    "reserve for the offer's role, which cannot be `*`",
                );
            } else if !self.is_own_principal(reservation.principal.as_ref()) {
                return flaw("the principal is not the framework's", "name the framework's principal");
            } else if parent.is_some_and(|parent| *parent == reservation.role || !is_within(&reservation.role, parent))
            {
                return flaw(
                    "its role is not below the one that it refines",
                    "refine a reservation to a strict sub-role",
                );
            }
        }
        let sources: Vec<_> = lots.iter().map(Lot::without_reservation).collect();
        from.take(sources.iter(), || "a reservation".into())?;
        for lot in lots {
            from.pool.add(lot.clone());
            self.agents[from.agent].own.add(lot.clone());
            self.changed(Change::Reserved(from.agent, lot.clone()));
        }
        Ok(())
    }

    pub(super) fn unreserve(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        check_amounts(lots)?;
        for lot in lots {
            let flaw = |cause: &str, help| Err(invalid(format!("cannot unreserve {lot}: {cause}"), help));
            if lot.volume.is_some() {
                return flaw("it is a volume", "destroy the volume first, then unreserve it as plain disk");
            } else if !lot.is_dynamic() {
                return flaw("it is not dynamically reserved", "leave static and unreserved resources alone");
            }
        }
        from.take(lots.iter(), || "an unreserve".into())?;
        for lot in lots {
            from.pool.add(lot.without_reservation());
            let agent = &mut self.agents[from.agent];
            if !agent.own.take(lot) {
                let cause = format!("{lot} on {} was unreserved, but another framework made it", agent.info.name);
                self.violate(Invariant::ForeignResource.broken(cause, OWN_ONLY));
            }
            let agent = &mut self.agents[from.agent];
            if !agent.own.lots().iter().any(|own| own.reservation == lot.reservation) {
                agent.launched_on.retain(|(reservation, _)| Some(reservation) != lot.reservation.as_ref());
            }
            self.changed(Change::Unreserved(from.agent, lot.clone()));
        }
        Ok(())
    }

    pub(super) fn create(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        check_amounts(lots)?;
        for (at, lot) in lots.iter().enumerate() {
            let flaw = |cause: &str, help| Err(invalid(format!("cannot create {lot}: {cause}"), help));
            let (Some(volume), Some(reservation), false) = (&lot.volume, &lot.reservation, lot.resources.is_empty())
            else {
                return flaw(
                    "it is not a volume on reserved disk",
                    "reserve the disk first, and give the volume an id",
                );
            };
            check_id("volume", &volume.id)?;
            let clashes = |other: &Lot| {
                other.volume.as_ref().is_some_and(|other| other.id == volume.id)
                    && other.reservation.as_ref().is_some_and(|other| other.role == reservation.role)
            };
            if self.agents[from.agent].volumes().chain(&lots[..at]).any(clashes) {
                return flaw("the role has a volume with that id on this agent", "give each volume an id of its own");
            } else if !self.is_own_principal(volume.principal.as_ref()) {
                return flaw("the principal is not the framework's", "name the framework's principal");
            }
        }
        let disks: Vec<_> = lots.iter().map(Lot::without_volume).collect();
        from.take(disks.iter(), || "a new volume".into())?;
        for lot in lots {
            from.pool.add(lot.clone());
            self.agents[from.agent].volumes.push((lot.clone(), true));
            self.changed(Change::Created(from.agent, lot.clone()));
        }
        Ok(())
    }

    pub(super) fn destroy(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        if let Some(lot) = lots.iter().find(|lot| !self.agents[from.agent].volumes().any(|volume| volume == *lot)) {
            let cause = format!("cannot destroy {lot}: the agent has no such volume");
            return Err(invalid(cause, "repeat the volume exactly as it was offered"));
        }
        from.take(lots.iter(), || "a destroy".into()).map_err(|fault| {
            invalid(fault.cause, "destroy a volume only when it is in the offer, so that nothing uses it")
        })?;
        for lot in lots {
            from.pool.add(lot.without_volume());
            let agent = &mut self.agents[from.agent];
            if agent.volumes.extract_if(.., |(volume, _)| volume == lot).any(|(_, own)| !own) {
                let cause = format!("{lot} on {} was destroyed, but another framework made it", agent.info.name);
                self.violate(Invariant::ForeignResource.broken(cause, OWN_ONLY));
            }
            self.changed(Change::Destroyed(from.agent, lot.clone()));
        }
        Ok(())
    }

    fn is_own_principal(&self, named: Option<&Name>) -> bool {
        self.profile().principal.as_ref().is_none_or(|own| named == Some(own))
    }

    /// Remembers which reservations a launch runs on, and which an earlier launch may have left behind.
    pub(super) fn note_reservations_used(&mut self, task: TaskIndex) {
        let record = &self.tasks[task];
        if let Some(earlier) = self.reserved_hosts.get(&record.name) {
            self.leak_suspects.extend(earlier);
        }
        for reservation in record.footprint().filter(|lot| lot.is_dynamic()).filter_map(|lot| lot.reservation.clone()) {
            let hosts = self.reserved_hosts.entry(record.name.clone()).or_default();
            if !hosts.contains(&record.agent) {
                hosts.push(record.agent);
            }
            let (launched_on, entry) = (&mut self.agents[record.agent].launched_on, (reservation, record.name.clone()));
            if !launched_on.contains(&entry) {
                launched_on.push(entry);
            }
        }
    }

    /// Reports reservations whose tasks have all moved elsewhere. The cluster must have been quiet for a while.
    pub(crate) fn check_for_leaks(&mut self) {
        for agent in std::mem::take(&mut self.leak_suspects) {
            let ledger = self.ledger(agent);
            let could_be_offered = is_worth_offering(ledger.idle.lots().iter().chain(ledger.offered.lots()));
            if self.agents[agent].presence != Presence::Up || !could_be_offered || !self.is_connected() {
                self.leak_suspects.insert(agent);
                continue;
            }
            let state = &self.agents[agent];
            let abandoned = |lot: &&Lot| lot.reservation.as_ref().is_some_and(|kept| self.is_abandoned(agent, kept));
            let leaked: Vec<_> = state.own.lots().iter().filter(abandoned).cloned().collect();
            let is_leaked =
                |reservation: &Arc<_>| leaked.iter().any(|lot| lot.reservation.as_ref() == Some(reservation));
            let gone = self.agents[agent].launched_on.extract_if(.., |(reservation, _)| is_leaked(reservation));
            let names: std::collections::BTreeSet<_> = gone.map(|(_, name)| name).collect();
            if !leaked.is_empty() {
                let (names, host) = (brief_list(names), &self.agents[agent].info.name);
                let cause =
                    format!("{names} now runs on other resources, but {host} still has {}", brief_list(&leaked));
                let help = "keep taking offers until the old reservations come back, then destroy and unreserve them";
                self.violate(Invariant::ReservationLeak.broken(cause, help));
            }
        }
    }

    fn is_abandoned(&self, agent: AgentIndex, reservation: &Arc<Reservation>) -> bool {
        let moved = |name: &Name| {
            let latest = &self.tasks[self.task_names[name]];
            let stays =
                latest.agent == agent && latest.footprint().any(|lot| lot.reservation.as_ref() == Some(reservation));
            latest.started && !stays
        };
        let mut users = self.agents[agent].launched_on.iter().filter(|(used, _)| used == reservation).peekable();
        users.peek().is_some() && users.all(|(_, name)| moved(name))
    }

    /// Reports what a framework that tears down still holds (M54).
    pub(super) fn check_nothing_is_reserved(&mut self) {
        let remaining = self.agents.iter().filter(|agent| agent.presence != Presence::Gone);
        let held = brief_list(remaining.flat_map(|agent| {
            let volumes = agent.volumes.iter().filter(|(lot, own)| *own && !lot.is_dynamic()).map(|(lot, _)| lot);
            agent.own.lots().iter().chain(volumes).map(|lot| format!("{lot} on {}", agent.info.name))
        }));
        if !held.is_empty() {
            let help = "destroy every volume and unreserve everything before the teardown: they outlive the framework";
            self.violate(Invariant::ReservationLeak.broken(format!("the framework tore down holding {held}"), help));
        }
    }
}

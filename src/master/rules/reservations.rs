//! Reservations and volumes: making them and undoing them (M20 to M25).

use std::collections::BTreeMap;

use super::Master;
use super::accept::Allocation;
use super::agent::volume_key;
use super::allocator::is_within;
use super::invalid;
use super::validation::{check_amounts, check_id};
use crate::engine::{Invariant, Violation};
use crate::model::{Lot, Name};

const OWN_ONLY: &str = "label your own reservations and volumes, and release only those";

/// An amount of exactly zero counts as absent (M14).
fn present(lots: &[Lot]) -> impl Iterator<Item = &Lot> {
    lots.iter().filter(|lot| !lot.resources.is_empty())
}

impl Master {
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
        for lot in present(lots) {
            from.pool.add(lot.clone());
            self.hosts[from.agent].own.add(lot.clone());
            self.note_reserved(from.agent, lot);
        }
        Ok(())
    }

    pub(super) fn unreserve(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        check_amounts(lots)?;
        for lot in lots {
            let flaw = |cause: &str, help| Err(invalid(format!("cannot unreserve {lot}: {cause}"), help));
            let is_volume = |other: &Lot| other.volume.is_some() && other.reservation == lot.reservation;
            let under_volume = || !lot.resources.disk.is_zero() && from.pool.lots().iter().any(is_volume);
            if lot.volume.is_some() || (!from.pool.has(lot) && under_volume()) {
                return flaw("it is a volume", "destroy the volume first, then unreserve it as plain disk");
            } else if !lot.is_dynamic() {
                return flaw("it is not dynamically reserved", "leave static and unreserved resources alone");
            }
        }
        from.take(lots.iter(), || "an unreserve".into())?;
        for lot in present(lots) {
            from.pool.add(lot.without_reservation());
            let host = &mut self.hosts[from.agent];
            if !host.own.take(lot) {
                // Reservations that agree in everything merge, so a part of it may have been its own.
                host.own = host.own.without(&lot.clone().into());
                let cause = format!(
                    "{lot} on {} was unreserved, but another framework made it",
                    self.cluster.agents()[from.agent].info.name
                );
                self.violate(Invariant::ForeignResource.broken(cause, OWN_ONLY));
            }
            let host = &mut self.hosts[from.agent];
            if let Some(reservation) = &lot.reservation
                && host.own.like(lot).is_none()
            {
                host.launched_on.remove(reservation);
            }
            self.note_released(from.agent, lot);
        }
        Ok(())
    }

    pub(super) fn create(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        check_amounts(lots)?;
        let mut created = BTreeMap::new();
        for lot in lots {
            let flaw = |cause: &str, help| Err(invalid(format!("cannot create {lot}: {cause}"), help));
            let (Some(volume), Some(key), false) = (&lot.volume, volume_key(lot), lot.resources.is_empty()) else {
                return flaw(
                    "it is not a volume on reserved disk",
                    "reserve the disk first, and give the volume an id",
                );
            };
            check_id("volume", &volume.id)?;
            if self.hosts[from.agent].volumes.contains_key(&key) || created.insert(key, (lot.clone(), true)).is_some() {
                return flaw("the role has a volume with that id on this agent", "give each volume an id of its own");
            } else if !self.is_own_principal(volume.principal.as_ref()) {
                return flaw("the principal is not the framework's", "name the framework's principal");
            }
        }
        let disks: Vec<_> = lots.iter().map(Lot::without_volume).collect();
        from.take(disks.iter(), || "a new volume".into())?;
        self.hosts[from.agent].volumes.extend(created);
        for lot in lots {
            from.pool.add(lot.clone());
            self.note_reserved(from.agent, lot);
        }
        Ok(())
    }

    pub(super) fn destroy(&mut self, lots: &[Lot], from: &mut Allocation) -> Result<(), Violation> {
        let existing = |lot: &Lot| Some(&self.hosts[from.agent].volumes.get(&volume_key(lot)?)?.0);
        if let Some(lot) = lots.iter().find(|lot| existing(lot) != Some(lot)) {
            let cause = format!("cannot destroy {lot}: the agent has no such volume");
            return Err(invalid(cause, "repeat the volume exactly as it was offered"));
        }
        from.take(lots.iter(), || "a destroy".into()).map_err(|violation| {
            invalid(violation.cause, "destroy a volume only when it is in the offer, so that nothing uses it")
        })?;
        for lot in lots {
            from.pool.add(lot.without_volume());
            let host = &mut self.hosts[from.agent];
            if volume_key(lot).and_then(|key| host.volumes.remove(&key)).is_some_and(|(_, own)| !own) {
                let cause = format!(
                    "{lot} on {} was destroyed, but another framework made it",
                    self.cluster.agents()[from.agent].info.name
                );
                self.violate(Invariant::ForeignResource.broken(cause, OWN_ONLY));
            }
            self.note_released(from.agent, lot);
        }
        Ok(())
    }

    fn is_own_principal(&self, named: Option<&Name>) -> bool {
        self.profile().principal.as_ref().is_none_or(|own| named == Some(own))
    }
}

//! An offer as the service sees it, and the labels by which it knows its own reservations.

use smol_str::format_smolstr;

use crate::{Lot, Name, Offer, Operation, Reservation, Resources};

const RESOURCE_ID: &str = "resource_id";
const FRAMEWORK_ID: &str = "framework_id";

/// An offer without what is reserved statically or by others.
pub(super) struct Offered<'a> {
    pub(super) offer: &'a Offer,
    pub(super) unreserved: Resources,
    /// The service's own reservations, each with its `resource_id`.
    pub(super) ours: Vec<(&'a Name, &'a Lot)>,
    framework: &'a Name,
}

impl<'a> Offered<'a> {
    pub(super) fn new(offer: &'a Offer, framework: &'a Name) -> Self {
        let own_id = |lot: &'a Lot| {
            let reservation = lot.reservation.as_ref()?;
            let is_ours = reservation.role == offer.role && reservation.labels.get(FRAMEWORK_ID) == Some(framework);
            reservation.labels.get(RESOURCE_ID).filter(|_| is_ours && lot.is_dynamic())
        };
        let ours = offer.resources.lots().iter().filter_map(|lot| Some((own_id(lot)?, lot))).collect();
        Self { offer, unreserved: offer.resources.unreserved(), ours, framework }
    }

    pub(super) fn lot(&self, id: &str) -> Option<&'a Lot> {
        self.ours.iter().find(|(known, _)| *known == id).map(|(_, lot)| *lot)
    }

    pub(super) fn reservation(&self, id: &Name) -> Reservation {
        let reservation = Reservation::new(self.offer.role.clone());
        reservation.with_label(RESOURCE_ID, id.clone()).with_label(FRAMEWORK_ID, self.framework.clone())
    }

    /// The operations that give whole reservations back. The master reports on each, as [`released_by`] reads.
    pub(super) fn release(&self, lots: &[(&Name, &Lot)]) -> Vec<Operation> {
        let volumes = lots.iter().filter(|(_, lot)| lot.volume.is_some());
        let destroy = volumes.map(|(_, lot)| Operation::Destroy(vec![(*lot).clone()]));
        let unreserve = lots.iter().map(|(id, lot)| Operation::Tracked {
            id: format_smolstr!("{id}@{}", self.offer.id),
            operation: Box::new(Operation::Unreserve(vec![lot.without_volume()])),
        });
        destroy.chain(unreserve).collect()
    }
}

/// The `resource_id` that the operation with this id unreserves.
pub(super) fn released_by(operation: &str) -> Option<&str> {
    operation.rsplit_once('@').map(|(claim, _)| claim)
}

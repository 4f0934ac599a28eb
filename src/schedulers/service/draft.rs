//! Works out the operations that provide a pod's resources from one offer.

use super::footprint::{Claim, Footprint, ReservationState, claim_id};
use super::needs::Need;
use super::offered::Offered;
use crate::{Lot, Name, Operation, Pool, Resources, Volume};

/// An accept in the making, with the footprint as it will be afterwards.
///
/// Amounts are read from the offer and never from the store, so a resize that was lost is simply made again.
pub(super) struct Draft<'a> {
    offered: &'a Offered<'a>,
    unreserved: Resources,
    pub(super) footprint: Footprint,
    pub(super) operations: Vec<Operation>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(offered: &'a Offered<'a>, footprint: Footprint) -> Self {
        Self { offered, unreserved: offered.unreserved.clone(), footprint, operations: Vec::new() }
    }

    /// The resources of an executor that already holds them.
    pub(super) fn held(&self, owner: &str, needs: Vec<Need>) -> Pool {
        needs.into_iter().map(|need| self.lot(&claim_id(owner, &need.name, self.footprint.id), need)).collect()
    }

    /// Makes the reservations of a task, or of the executor, exactly what it needs. `None` if the offer falls short.
    pub(super) fn provide(&mut self, owner: &str, task: Option<&Name>, needs: Vec<Need>) -> Option<Pool> {
        let ids: Vec<_> = needs.iter().map(|need| claim_id(owner, &need.name, self.footprint.id)).collect();
        for claim in &mut self.footprint.claims {
            if claim.task.as_ref() == task && !ids.contains(&claim.id) {
                claim.state = ReservationState::Releasing;
                let surplus = self.offered.lot(&claim.id).map(|lot| (&claim.id, lot));
                self.operations.extend(self.offered.release(surplus.as_slice()));
            }
        }
        ids.into_iter().zip(needs).map(|(id, need)| self.provide_one(id, task, need)).collect()
    }

    fn provide_one(&mut self, id: Name, task: Option<&Name>, need: Need) -> Option<Lot> {
        let offered = self.offered.lot(&id);
        let wanted = self.lot(&id, need);
        match self.footprint.claim_mut(&id) {
            Some(claim) if claim.state == ReservationState::Held => _ = offered?,
            Some(claim) => claim.state = ReservationState::Reserving,
            None => {
                let claim = Claim { id, task: task.cloned(), state: ReservationState::Reserving, offered: false };
                self.footprint.claims.push(claim);
            }
        }
        if let Some(volume) = offered.filter(|lot| lot.volume.is_some()) {
            return Some(volume.clone());
        }
        let has = offered.map(|lot| lot.resources.clone()).unwrap_or_default();
        let part = |resources| vec![Lot { resources, reservation: wanted.reservation.clone(), volume: None }];
        if let Some(more) = excess(&wanted.resources, &has) {
            self.unreserved.contains(&more).then(|| self.unreserved -= &more)?;
            self.operations.push(Operation::Reserve(part(more)));
        }
        self.operations.extend(excess(&has, &wanted.resources).map(|less| Operation::Unreserve(part(less))));
        if wanted.volume.is_some() {
            self.operations.push(Operation::Create(vec![wanted.clone()]));
        }
        Some(wanted)
    }

    fn lot(&self, id: &Name, need: Need) -> Lot {
        let reservation = self.offered.lot(id).and_then(|lot| lot.reservation.clone());
        let lot = Lot::reserved(need.resources, reservation.unwrap_or_else(|| self.offered.reservation(id).into()));
        match need.path {
            Some(path) => lot.with_volume(Volume::new(id.clone(), path)),
            None => lot,
        }
    }
}

/// What `larger` has beyond `smaller`, where both are of one kind of resource.
fn excess(larger: &Resources, smaller: &Resources) -> Option<Resources> {
    let mut rest = larger.clone();
    rest -= smaller;
    (!rest.is_empty() && !rest.is_negative()).then_some(rest)
}

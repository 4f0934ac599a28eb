//! What one instance has reserved on one agent, and how sure that is.

use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::ledger::FootprintId;
use super::store::{self, FOOTPRINTS};
use crate::schedulers::records;
use crate::{Driver, Name, TaskRef, TaskState};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Footprint {
    pub(super) id: FootprintId,
    pub(super) agent: Name,
    /// The id of its latest executor.
    pub(super) executor: Name,
    pub(super) claims: Vec<Claim>,
    /// The latest launch of each task here. They outlive the instance's record of them.
    pub(super) tenants: Vec<Tenant>,
    /// No record uses it any more, so it is to be released.
    #[serde(skip)]
    pub(super) retired: bool,
}

/// One reservation.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) id: Name,
    /// `None` for the executor's.
    pub(super) task: Option<Name>,
    pub(super) state: ReservationState,
    /// It was offered since the latest registration, so it may still be in an offer whose answer was lost.
    #[serde(skip)]
    pub(super) offered: bool,
}

/// Any accept can be lost, so only `Held` is certain.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ReservationState {
    Reserving,
    Held,
    Releasing,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tenant {
    pub(super) task: Name,
    pub(super) id: Name,
    #[serde(skip)]
    pub(super) ended: bool,
}

/// Whether a task in this state has let go of its resources.
pub(super) fn has_ended(state: TaskState) -> bool {
    !state.is_active() && state != TaskState::Unreachable
}

/// A reservation's `resource_id`, which ends in the id of its footprint.
pub(super) fn claim_id(owner: &str, resource: &str, footprint: FootprintId) -> Name {
    format_smolstr!("{owner}.{resource}.{footprint}")
}

pub(super) fn footprint_of(claim: &str) -> Option<FootprintId> {
    claim.rsplit_once('.')?.1.parse().ok()
}

impl Footprint {
    pub(super) fn new(id: FootprintId, agent: Name) -> Self {
        Self { id, agent, executor: Name::default(), claims: Vec::new(), tenants: Vec::new(), retired: false }
    }

    /// Whether the accept that first reserved it is known to have arrived.
    pub(super) fn is_confirmed(&self) -> bool {
        self.claims.iter().any(|claim| claim.state != ReservationState::Reserving)
    }

    /// Takes these claims as held. One accept reserves all of a new footprint, so any proof there covers the rest.
    pub(super) fn confirm(&mut self, proven: impl Fn(&Claim) -> bool, driver: &mut dyn Driver) {
        let is_new = !self.is_confirmed();
        let mut changed = false;
        for claim in &mut self.claims {
            if claim.state == ReservationState::Reserving && (is_new || proven(claim)) {
                claim.state = ReservationState::Held;
                changed = true;
            }
        }
        if changed {
            self.save(driver);
        }
    }

    pub(super) fn claim_mut(&mut self, id: &str) -> Option<&mut Claim> {
        self.claims.iter_mut().find(|claim| claim.id == id)
    }

    pub(super) fn is_vacant(&self) -> bool {
        self.tenants.iter().all(|tenant| tenant.ended)
    }

    pub(super) fn target(&self, tenant: &Tenant) -> TaskRef {
        TaskRef { task: tenant.id.clone(), agent: Some(self.agent.clone()) }
    }

    pub(super) fn save(&self, driver: &mut dyn Driver) {
        let key = store::key(FOOTPRINTS, self.id);
        match self.claims.is_empty() {
            true => driver.erase(&key),
            false => records::write(driver, &key, self),
        }
    }
}

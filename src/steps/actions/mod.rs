//! What the cluster can do to any scheduler.

pub(super) mod agents;
pub(super) mod clock;
pub(super) mod control;
pub(super) mod offers;
pub(super) mod restart;
pub(super) mod status;
mod targets;
pub(super) mod wire;

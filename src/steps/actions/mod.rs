//! What the cluster can do to any scheduler.

pub(super) mod agents;
pub(super) mod clock;
pub(super) mod control;
pub(super) mod status;

//! What a spec can expect of the cluster, with any scheduler.

pub(super) mod agent;
pub(super) mod always;
pub(crate) mod calls;
pub(super) mod claims;
pub(super) mod events;
pub(super) mod spread;
pub(crate) mod state;
mod task_view;
pub(super) mod tasks;

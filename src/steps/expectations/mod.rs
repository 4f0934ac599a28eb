//! What a spec can expect of the cluster, with any scheduler.

pub(super) mod agent;
pub(super) mod always;
pub(super) mod calls;
pub(super) mod claims;
pub(super) mod events;
pub(super) mod releases;
pub(super) mod spread;
pub(super) mod state;
mod task_view;
pub(super) mod tasks;

//! The real kube-scheduler: how it is started, the API that it is served, and how we know that it is quiet.

mod api;
mod launch;
mod log;
mod process;
mod session;
mod spares;

pub(super) use launch::Launch;
pub(super) use session::Session;
pub(super) use spares::Spares;

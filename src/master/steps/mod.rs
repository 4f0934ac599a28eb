//! The steps that only this back end has.

mod calls;
mod offers;
mod releases;
mod restart;
mod tasks;
mod wire;

use super::link::Link;
use crate::engine::{Stage, StepKind};

/// In the order of the step reference.
pub(super) static OWN: [StepKind; 14] = [
    offers::SEND_OFFER,
    offers::RESCIND_OFFER,
    tasks::REPEAT_STATUS,
    tasks::END_EXECUTOR,
    restart::RESTART_SCHEDULER,
    wire::DISCONNECT,
    wire::RECONNECT,
    wire::DROP_CALLS,
    wire::HOLD,
    wire::RELEASE,
    releases::EXPECT_UNRESERVED_TASKS,
    calls::EXPECT_DECLINED_OFFERS,
    calls::EXPECT_RECONCILED,
    calls::EXPECT_SUPPRESSED,
];

fn link(stage: &Stage) -> &Link {
    stage.plane_as()
}

/// The same, to make a move on.
fn link_mut(stage: &mut Stage) -> &mut Link {
    stage.plane_as_mut()
}

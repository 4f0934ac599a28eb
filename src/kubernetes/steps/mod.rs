//! The steps that only Kubernetes has.

mod apply;
mod nodes;
mod objects;
mod pods;
mod restart;

pub(super) use apply::portable as portable_apply;

use super::plane::Plane;
use super::state::State;
use crate::engine::{Outcome, Stage, StepKind};
use crate::model::Refusal;

pub(super) static OWN: [StepKind; 12] = [
    apply::APPLY,
    objects::PATCH,
    objects::SCALE,
    objects::ROLLOUT_RESTART,
    objects::DELETE,
    nodes::CORDON,
    nodes::UNCORDON,
    nodes::DRAIN,
    pods::EVICT,
    pods::LAUNCH_TASK,
    pods::KILL_TASK,
    restart::RESTART_SCHEDULER,
];

/// A whole spec, in which the Deployment `web` runs two pods before these steps.
macro_rules! example {
    ($steps:literal) => {
        concat!(
            "
scheduler: kubernetes
cluster: {agents: {n: {count: 2, cpus: 2, mem: 4Gi}}}
steps:
  - apply: web.yaml  # A Deployment of two pods.
  - stabilize",
            $steps
        )
    };
}
use example;

fn state(stage: &mut Stage) -> &mut State {
    &mut stage.plane_as_mut::<Plane>().state
}

/// Puts a refusal in the window, for an expectation to claim.
fn allowing_refusal(stage: &mut Stage, outcome: Result<(), Refusal>) -> Outcome {
    stage.allowing_refusal(outcome.map_err(Into::into))
}

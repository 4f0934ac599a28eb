//! The steps that schedulers can share. Declare them with [`Definition::request`](crate::Definition::request) and
//! [`Definition::question`](crate::Definition::question).

mod actions;
pub(crate) mod expectations;
mod metrics;
pub mod queues;
mod replay;
pub mod work;

use actions::{agents, clock, control, status};
use expectations::{agent, always, calls, claims, events, spread, state, tasks};

use crate::engine::StepKind;

/// The steps that every back end has, in the order of the step reference.
pub(crate) static SHARED: [StepKind; 28] = [
    status::SEND_STATUS,
    agents::ADD_AGENT,
    agents::CHANGE_AGENT,
    agents::LOSE_AGENT,
    agents::RETURN_AGENT,
    agents::REMOVE_AGENT,
    clock::ADVANCE,
    clock::STABILIZE,
    clock::FINISH_AFTER,
    clock::STOP_AFTER,
    replay::REPLAY,
    control::IF_POSSIBLE,
    control::INCLUDE,
    calls::EXPECT_LAUNCHED_TASKS,
    calls::EXPECT_KILLED_TASKS,
    calls::EXPECT_CALLS,
    events::EXPECT_EVENTS,
    tasks::EXPECT_TASKS,
    agent::EXPECT_AGENT,
    state::EXPECT_TIME,
    spread::EXPECT_SPREAD,
    metrics::EXPECT_METRICS,
    metrics::MEASURE,
    claims::EXPECT_VIOLATION,
    claims::EXPECT_NO_VIOLATION,
    claims::EXPECT_REFUSED,
    always::ALWAYS,
    always::SO_FAR,
];

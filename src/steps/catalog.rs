//! The steps that every scheduler has, in the order of the step reference.

use super::actions::{agents, clock, control, offers, restart, status, wire};
use super::expectations::{agent, always, calls, claims, events, releases, spread, state, tasks};
use super::{StepKind, Syntax};

pub(crate) static STEPS: [StepKind; 37] = [
    offers::SEND_OFFER,
    offers::RESCIND_OFFER,
    status::SEND_STATUS,
    status::REPEAT_STATUS,
    status::END_EXECUTOR,
    agents::ADD_AGENT,
    agents::LOSE_AGENT,
    agents::RETURN_AGENT,
    agents::REMOVE_AGENT,
    clock::ADVANCE,
    clock::STABILIZE,
    clock::FINISH_AFTER,
    restart::RESTART_SCHEDULER,
    wire::DISCONNECT,
    wire::RECONNECT,
    wire::DROP_CALLS,
    wire::HOLD,
    wire::RELEASE,
    control::IF_POSSIBLE,
    control::INCLUDE,
    calls::EXPECT_LAUNCHED_TASKS,
    releases::EXPECT_UNRESERVED_TASKS,
    calls::EXPECT_KILLED_TASKS,
    calls::EXPECT_DECLINED_OFFERS,
    calls::EXPECT_RECONCILED,
    calls::EXPECT_CALLS,
    events::EXPECT_EVENTS,
    tasks::EXPECT_TASKS,
    agent::EXPECT_AGENT,
    state::EXPECT_SUPPRESSED,
    state::EXPECT_TIME,
    spread::EXPECT_SPREAD,
    claims::EXPECT_VIOLATION,
    claims::EXPECT_NO_VIOLATION,
    claims::EXPECT_REFUSED,
    always::ALWAYS,
    always::SO_FAR,
];

pub(crate) fn is_built_in(name: &str) -> bool {
    STEPS.iter().any(|kind| kind.name == name)
}

pub(crate) fn syntax() -> impl Iterator<Item = Syntax> {
    let syntax = |kind: &StepKind| Syntax {
        name: kind.name.into(),
        short: kind.short.map(Into::into),
        example: kind.example,
        schema: (kind.schema)(),
    };
    STEPS.iter().map(syntax)
}

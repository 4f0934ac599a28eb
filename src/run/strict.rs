//! `strict: true`: what happened in a window that none of its expectations covers.

use crate::cluster::AgentIndex;
use crate::model::Lot;
use crate::model::text::brief_list;
use crate::steps::{Claims, Failure, FailureKind, Outcome};
use crate::world::World;

pub(super) fn check_covered(World { cluster, window, .. }: &World, claims: &Claims) -> Outcome {
    let host = |agent: AgentIndex| &cluster.agents()[agent].info.name;
    let launched = || window.launched.iter().map(|task| &cluster.tasks()[*task]);
    let launched_on: foldhash::HashSet<_> =
        launched().flat_map(|task| task.footprint().map(|lot| (task.agent, &lot.reservation))).collect();
    let is_uncovered = |(agent, lot): &&(AgentIndex, Lot)| {
        !launched_on.contains(&(*agent, &lot.reservation))
            && !claims.reserved_on.iter().any(|it| it.pattern.matches(host(*agent)))
    };
    let lot = |(agent, lot): &(AgentIndex, Lot)| format!("{lot} on {}", host(*agent));
    let found = [
        (claims.launches, "launch", brief_list(launched().map(|task| &task.name)), "`expect_launched_tasks`"),
        (claims.kills, "kill", brief_list(window.killed.keys().map(|task| &task.label)), "`expect_killed_tasks`"),
        (
            claims.releases,
            "release",
            brief_list(window.destroyed.iter().chain(&window.unreserved).map(lot)),
            "`expect_unreserved_tasks`",
        ),
        (
            claims.reservations,
            "reservation",
            brief_list(window.reserved.iter().filter(is_uncovered).map(lot)),
            "`expect_agent` with `reserved`",
        ),
    ];
    match found.into_iter().find(|(claimed, _, things, _)| !claimed && !things.is_empty()) {
        Some((_, what, things, step)) => {
            let cause = format!("the spec is strict, and no expectation covers the {what} of {things}");
            Err(Failure::new(FailureKind::Uncovered, cause)
                .with_help(format!("if it is right, add {step} after this step")))
        }
        None => Ok(()),
    }
}

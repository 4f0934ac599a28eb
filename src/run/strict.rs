//! `strict: true`: what happened in a window that none of its expectations covers.

use crate::cluster::AgentIndex;
use crate::model::text::brief_list;
use crate::model::{CallKind, Lot};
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
    let made = |volumes: bool| {
        brief_list(
            window.reserved.iter().filter(|(_, it)| it.volume.is_some() == volumes).filter(is_uncovered).map(lot),
        )
    };
    let found = [
        (CallKind::Launch, "launch", brief_list(launched().map(|task| &task.name)), "`expect_launched_tasks`"),
        (CallKind::Kill, "kill", brief_list(window.killed.keys().map(|task| &task.label)), "`expect_killed_tasks`"),
        (CallKind::Destroy, "release", brief_list(window.destroyed.iter().map(lot)), "`expect_unreserved_tasks`"),
        (CallKind::Unreserve, "release", brief_list(window.unreserved.iter().map(lot)), "`expect_unreserved_tasks`"),
        (CallKind::Reserve, "reservation", made(false), "`expect_agent` with `reserved`"),
        (CallKind::Create, "creation", made(true), "`expect_agent` with `reserved`"),
    ];
    match found.into_iter().find(|(kind, _, things, _)| !claims.covered.contains(kind) && !things.is_empty()) {
        Some((_, what, things, step)) => {
            let cause = format!("the spec is strict, and no expectation covers the {what} of {things}");
            Err(Failure::new(FailureKind::Uncovered, cause)
                .with_help(format!("if it is right, add {step} after this step")))
        }
        None => Ok(()),
    }
}

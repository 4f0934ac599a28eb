//! Each bug of `bugs/service.yaml` is caught by a spec of `specs/service`, at a known step and for a known cause.

use pretty_assertions::assert_eq;
use seeded::{FailureKind, Verdict, run_with};

/// Makes a test of each row: the bug, the spec's file and name, the failing step, its kind, and words of its cause.
macro_rules! caught {
    ($($bug:ident: $file:literal, $spec:literal, $step:literal, $kind:expr, $cause:literal;)*) => {$(
        #[test]
        fn $bug() {
            let run = run_with(&stringify!($bug).replace('_', "-"), [concat!("specs/service/", $file)]);
            let case = run.cases.iter().find(|case| case.id.contains($spec)).expect("the spec is in that file");
            let (step, failure) = case.failed_step().zip(case.failure()).expect("the spec fails");
            assert_eq!((step.text.as_str(), &failure.kind), ($step, &$kind));
            assert!(failure.diagnostic.message.contains($cause), "{}", failure.diagnostic.message);
        }
    )*};
}

fn violation(invariant: &str) -> FailureKind {
    FailureKind::Violation(invariant.to_owned())
}

#[test]
fn with_no_bug_every_spec_passes() {
    assert_eq!(run_with("", ["specs/service"]).verdict(), Verdict::Passed);
}

caught! {
    leak_after_replace: "recovery.yaml", "a replacement takes the room of the old footprint",
        "expect_unreserved_tasks: [hello-0-server]", FailureKind::Expectation, "missing hello-0-server";
    destroys_foreign_volume: "recovery.yaml", "another framework's volume in the same role is left alone",
        "send_offer: a1", violation("foreign-resource"), "another framework made it";
    unreserves_static: "uninstall.yaml", "uninstall leaves a static reservation alone",
        "stabilize", violation("invalid-operation"), "statically reserved";
    early_double_kill: "upstream/decommission.yaml", "a pod that shrinks is decommissioned",
        "expect_killed_tasks: []", FailureKind::Expectation, "unexpected world-0-server, world-1-server";
    kill_loop: "kills.yaml", "the master's answer to the kill of an unknown task causes no further kill",
        "send_status: {task: ghost, state: lost, force: true}", violation("livelock"), "kill ghost";
    kill_not_retried: "kills.yaml", "a kill is repeated every 5 s until it is answered",
        "expect_killed_tasks: [zombie]", FailureKind::Expectation, "missing zombie";
    acts_before_reconcile: "reconciliation.yaml", "no step moves until every task is reconciled",
        "expect_killed_tasks: []", FailureKind::Expectation, "unexpected hello-0-server";
    lost_overwrites_terminal: "reconciliation.yaml", "a task that has finished stays finished",
        "expect_launched_tasks: []", FailureKind::Expectation, "unexpected hello-0-server";
    stuck_on_lost: "lost-messages.yaml", "a task that is lost before it runs is launched again",
        "expect_plan: {plan: deploy, statuses: [pending]}", FailureKind::Expectation, "starting";
    replace_ignored_in_recovery: "recovery.yaml", "a replace frees a pod that waits for its old agent",
        "expect_launched_tasks: {hello-0-server: {agent: a3}}", FailureKind::Expectation, "actual none";
    recovery_takes_new_config: "update.yaml", "a pod that recovers during an update is still updated",
        "expect_plan: {plan: deploy, statuses: [pending, pending]}", FailureKind::Expectation, "complete";
    no_revive_on_register: "offers.yaml", "a new scheduler that finds work revives",
        "send_offer: a1", FailureKind::Impossible, "has suppressed offers";
    no_suppress_when_waiting: "offers.yaml", "a plan that has not been started is no reason to take offers",
        "expect_suppressed: true", FailureKind::Expectation, "actual false";
    crash_on_rescind: "lost-messages.yaml", "a launch that crosses a rescind is made again",
        "rescind_offer: a1", FailureKind::Scheduler, "offer-1 was rescinded";
}

//! Each public bug is caught by a spec of `specs/capacity`, at a known step.

use pretty_assertions::assert_eq;
use seeded::{FailureKind, Verdict, run_with};

#[track_caller]
fn assert_caught(bug: &str, file: &str, spec: &str, step: &str, kind: FailureKind) {
    let run = run_with(bug, [format!("specs/capacity/{file}")]);
    let case = run.cases.iter().find(|case| case.id.ends_with(spec)).expect("the spec is in that file");
    let caught = case.failed_step().zip(case.failure()).map(|(step, failure)| (step.text.as_str(), &failure.kind));
    assert_eq!(caught, Some((step, &kind)));
}

fn violation(invariant: &str) -> FailureKind {
    FailureKind::Violation(invariant.to_owned())
}

#[test]
fn with_no_bug_every_spec_passes() {
    assert_eq!(run_with("", ["specs/capacity"]).verdict(), Verdict::Passed);
}

#[test]
fn limit_ignores_task_size() {
    let spec = "a large task may not carry a queue over its limit";
    assert_caught("limit-ignores-task-size", "limits.yaml", spec, "settle", violation("over-entitlement"));
}

#[test]
fn order_by_raw_usage() {
    let spec = "the queue that uses more comes first if that is less of its guarantee";
    let step = "expect_launched_tasks: [next-b]";
    assert_caught("order-by-raw-usage", "least-served-first.yaml", spec, step, FailureKind::Expectation);
}

#[test]
fn finish_leaks_held_resources() {
    let spec = "finishing an application releases the node that it had reserved";
    let step = "expect_usage: {queue: a, used: {mem: 1024, cpus: 1}, reserved: {}, pending: {}}";
    assert_caught("finish-leaks-held-resources", "node-reservation.yaml", spec, step, FailureKind::Expectation);
}

#[test]
fn stale_limit_after_shrink() {
    let spec = "a limit shrinks with the cluster";
    assert_caught("stale-limit-after-shrink", "limits.yaml", spec, "settle", violation("over-entitlement"));
}

#[test]
fn lowering_forgets_usage() {
    let spec = "what a queue uses still counts once its entitlement is taken away";
    let step = "set_entitlement: {queue: p.d1, capacity: 0, max_capacity: 0}";
    assert_caught("lowering-forgets-usage", "limits.yaml", spec, step, violation("usage-drift"));
}

#[test]
fn dominant_share_of_wrong_total() {
    let spec = "the resource that runs out is judged by the partition's totals";
    assert_caught("dominant-share-of-wrong-total", "limits.yaml", spec, "settle", violation("over-entitlement"));
}

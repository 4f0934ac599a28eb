//! Seeded properties of the `capacity` scheduler, over random trees and workloads. Each seed makes a spec.
//! `SEEDS=100000` in the environment tries more of them.

mod faults;
mod model;
mod scenario;

use rayon::prelude::*;
use scenario::Scenario;
use schedspec::{CaseRecord, FailureKind, Schedulers};

type Move = fn(&mut Scenario) -> Option<()>;

const WORKLOAD: [Move; 12] = [
    Scenario::submit,
    Scenario::submit,
    Scenario::submit,
    Scenario::submit,
    Scenario::submit,
    Scenario::heartbeat,
    Scenario::heartbeat,
    Scenario::settle,
    Scenario::offer,
    Scenario::end_task,
    Scenario::end_task,
    Scenario::entitle,
];

const UPHEAVALS: [Move; 4] = [Scenario::finish_app, Scenario::finish_app, Scenario::restart, Scenario::remove_node];

/// A spec of so many random moves, with `also` after each.
fn spec(seed: u64, moves: usize, also: &[Move]) -> String {
    let mut scenario = Scenario::new(seed);
    for count in 1..=moves {
        let play = scenario.pick(if count % 10 == 0 { &UPHEAVALS } else { &WORKLOAD });
        for play in [play].iter().chain(also) {
            play(&mut scenario);
        }
    }
    scenario.settle();
    scenario.expect_books();
    scenario.text
}

fn run(spec: &str) -> CaseRecord {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("spec.yaml"), spec).unwrap();
    let mut run = schedspec::run(Schedulers::built_in(), [folder.path()]);
    assert!(run.errors.is_empty(), "{spec}\n{:?}", run.errors);
    run.cases.remove(0)
}

fn assert_all_pass(seeds: u64, spec: impl Fn(u64) -> String + Sync) {
    let seeds = std::env::var("SEEDS").map_or(seeds, |seeds| seeds.parse::<std::num::NonZeroU64>().unwrap().get());
    let failing = (0..seeds).into_par_iter().map(&spec).find_first(|spec| run(spec).outcome.is_bad());
    if let Some(spec) = failing {
        let case = run(&spec);
        panic!("{spec}\nat line {:?}: {:?}", case.failed_step().map(|step| step.span.line()), case.outcome);
    }
}

/// Every action launches what the plain model launches, so nothing acceptable is passed over.
#[test]
fn no_task_waits_while_it_is_acceptable_somewhere() {
    assert_all_pass(150, |seed| spec(seed, 80, &[]));
}

#[test]
fn a_parent_is_the_sum_of_its_children() {
    assert_all_pass(20, |seed| spec(seed, 30, &[Scenario::expect_books]));
}

#[test]
fn a_refused_request_changes_nothing() {
    assert_all_pass(20, |seed| spec(seed, 25, &[Scenario::ask_amiss, Scenario::entitle, Scenario::expect_books]));
}

#[test]
fn once_faults_heal_the_books_are_right_and_nothing_leaks() {
    assert_all_pass(200, faults::spec);
}

#[test]
fn the_model_tells_a_scheduler_with_other_rules_apart() {
    let differs = |seed| run(&spec(seed, 80, &[]).replace("calculator: dominant", "calculator: memory"));
    assert!(
        (0..20).any(|seed| differs(seed).failure().is_some_and(|failure| failure.kind == FailureKind::Expectation))
    );
}

#[test]
fn a_removed_queue_cannot_be_read() {
    let case = run(
        "scheduler: {capacity: {queues: {a: {}}}}\nsteps: [remove_queue: a, expect_queue: {queue: a, capacity: 0}]",
    );
    assert!(format!("{:?}", case.failure()).contains("unknown-queue"), "{:?}", case.outcome);
}

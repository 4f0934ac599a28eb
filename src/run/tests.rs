//! A scheduler that panics or never stops fails its own case.

use std::path::Path;
use std::time::Duration;

use pretty_assertions::assert_eq;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CaseOutcome, Run, Suite};
use crate::play::Options;
use crate::{Definition, Driver, Event, Name, Profile, Request, Resources, Scheduler, Schedulers, Task, TaskState};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mischief {
    Panic,
    CaughtPanic,
    Block,
    Flood,
    InstantTimers,
    TinyTimers,
    Relaunch,
}

#[derive(Deserialize, JsonSchema)]
struct Misbehave {
    how: Mischief,
}

impl Request for Misbehave {
    const NAME: &str = "misbehave";
    const SHORT: Option<&str> = Some("how");
}

struct Naughty(Option<Mischief>);

impl Scheduler for Naughty {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match (self.0, event) {
            (None, _) => {}
            (Some(Mischief::Panic), _) => panic!("on purpose\nand at length"),
            (Some(Mischief::CaughtPanic), _) => drop(std::panic::catch_unwind(|| panic!("nobody will know"))),
            // To the watchdog this is a loop like any other, and it leaves the cores to the other tests.
            (Some(Mischief::Block), _) => loop {
                std::thread::park();
            },
            (Some(Mischief::Flood), _) => loop {
                driver.teardown();
            },
            (Some(Mischief::InstantTimers), _) => driver.set_timer("again", Duration::ZERO),
            (Some(Mischief::TinyTimers), _) => driver.set_timer("again", Duration::from_nanos(1)),
            (Some(Mischief::Relaunch), Event::Status(status)) if status.state == TaskState::Running => driver.kill("t"),
            (Some(Mischief::Relaunch), _) => driver.launch(Task::new("t", "a1", Resources::new(1, 1))),
        }
    }
}

fn naughty() -> Schedulers {
    let definition = Definition::new("naughty", |_: &(), _| Ok(Naughty(None))).profile(|_| Profile::without_offers());
    Schedulers::from(definition.request(|scheduler, Misbehave { how }, driver| {
        scheduler.0 = Some(*how);
        driver.set_timer("begin", Duration::from_secs(1));
        Ok(())
    }))
}

fn run(schedulers: Schedulers, path: &Path, text: &str, watchdog: Duration) -> Run {
    Suite::of_text(schedulers, path, text).run(&Options { jobs: 1, watchdog, ..Options::default() }, |_| {})
}

/// The case fails at its second step for this cause, and the case after it, on the same job, still passes.
fn fails_alone(mischief: &str, watchdog: Duration, cause: &str) {
    let cluster = "cluster: {agents: {a1: {cpus: 1, mem: 1}}}";
    let text = format!(
        "{cluster}\nsteps: [misbehave: {mischief}, stabilize, expect_no_violation]\n---\nsteps: [expect_no_violation]"
    );
    let run = run(naughty(), Path::new("spec.yaml"), &text, watchdog);
    let message = &run.cases[0].failure().unwrap().diagnostic.message;
    assert!(message.contains(cause), "{message}");
    assert_eq!(run.cases[0].failed_step().unwrap().text, "stabilize");
    assert!(matches!(run.cases[1].outcome, CaseOutcome::Passed));
}

const PATIENT: Duration = Duration::from_secs(600);
const IMPATIENT: Duration = Duration::from_secs(1);

#[test]
fn a_panic_fails_its_step_with_its_place() {
    fails_alone("panic", PATIENT, "the scheduler panicked at src/run/tests.rs:");
}

#[test]
fn a_panic_that_the_scheduler_catches_fails_its_step_too() {
    fails_alone("caught_panic", PATIENT, "nobody will know");
}

#[test]
fn a_callback_that_never_returns_is_abandoned() {
    fails_alone("block", IMPATIENT, "did not return within 1s of real time");
}

#[test]
fn a_callback_that_calls_without_end_is_stopped() {
    fails_alone("flood", PATIENT, "more than 2,000,000 calls");
}

#[test]
fn loops_through_timers_and_calls_are_livelocks() {
    fails_alone("instant_timers", PATIENT, "`livelock`: the scheduler never became quiet");
    fails_alone("tiny_timers", PATIENT, "`livelock`: the step passed the limit of 1,000,000");
    fails_alone("relaunch", PATIENT, "`livelock`: tasks are ended and launched again");
}

#[test]
fn a_run_of_an_exploration_that_hangs_is_reported_with_its_moves() {
    let run = run(naughty(), Path::new("spec.yaml"), "explore: {faults: [], actions: [misbehave: block]}", IMPATIENT);
    assert!(run.cases[0].failure().unwrap().diagnostic.message.contains("did not return"));
    assert!(run.cases[0].counterexample().unwrap().contains("  - if_possible: {misbehave: block}\n"));
}

#[test]
fn every_step_refuses_a_stray_key() {
    for kind in Schedulers::built_in().iter().filter(|kind| !kind.manual().example_setup.is_empty()) {
        let names = kind
            .back_end()
            .steps()
            .map(|step| Name::from(step.name))
            .chain(kind.steps().iter().map(|step| step.name.clone()));
        for name in names {
            let text = format!(
                "{}\nsteps:\n  - {name}: {{stray: {{stray: 1}}}}\n  - expect_no_violation",
                kind.manual().example_setup
            );
            let run = run(Schedulers::built_in(), Path::new("spec.yaml"), &text, PATIENT);
            let CaseOutcome::Invalid(errors) = &run.cases[0].outcome else { panic!("`{name}` takes a stray key") };
            assert_eq!(errors[0].span.as_ref().unwrap().line(), text.lines().count() - 1, "{name}: {}", errors[0]);
        }
    }
}

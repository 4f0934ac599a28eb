//! `usage-drift` and `over-entitlement` are checked for any scheduler that answers the queue questions.

use std::collections::BTreeMap;

use pretty_assertions::assert_eq;
use schedspec::steps::queues::{ExpectQueue, ExpectUsage, IncUsage, QueueReading, SetEntitlement, Usage};
use schedspec::steps::work::LaunchTask;
use schedspec::{Definition, Driver, Event, Fraction, Name, Profile, Refusal, Request, Resources, Scheduler, Task};

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Flaws {
    never_releases: bool,
    releases_repeats: bool,
}

/// Launches whatever it is asked to on `a1`, whatever the maximum of the queue `p`, which is the parent of all.
struct Careless {
    never_releases: bool,
    releases_repeats: bool,
    max: Fraction,
    used: BTreeMap<Name, Resources>,
    tasks: BTreeMap<Name, (LaunchTask, bool)>,
}

impl Scheduler for Careless {
    fn on_event(&mut self, event: &Event, _: &mut dyn Driver) {
        if let Event::Status(status) = event
            && let Some((task, ended)) = self.tasks.get_mut(&status.task).filter(|_| !status.state.is_active())
            && (!std::mem::replace(ended, true) || self.releases_repeats)
            && !self.never_releases
        {
            *self.used.entry(task.queue.clone().unwrap()).or_default() -= &task.resources;
        }
    }
}

/// It says nothing of its queues' limits.
fn with_usage_alone() -> Definition<Careless, Flaws> {
    let start = |&Flaws { never_releases, releases_repeats }: &Flaws, _: &mut dyn Driver| {
        Ok(Careless { never_releases, releases_repeats, max: Fraction::new(1, 2), used: [].into(), tasks: [].into() })
    };
    Definition::new("careless", start)
        .profile(|_| Profile::without_offers())
        .request(|it, request: &LaunchTask, driver| {
            if it.tasks.contains_key(&request.name) {
                return Err(Refusal::new("duplicate-task", ""));
            }
            for name in request.tasks() {
                *it.used.entry(request.queue.clone().unwrap()).or_default() += &request.resources;
                let mut task = Task::new(name.clone(), "a1", request.resources.clone());
                task.admitted_earlier = request.reserve || name == "mixed-0";
                driver.launch(task);
                it.tasks.insert(name, (request.clone(), false));
            }
            Ok(())
        })
        .request(|it, IncUsage(change), _| {
            *it.used.entry(change.queue.clone()).or_default() += change.used.as_ref().unwrap();
            Ok(())
        })
        .request(|it, request: &SetEntitlement, _| {
            it.max = request.max_capacity.unwrap();
            Ok(())
        })
        .question(|it, asked: &ExpectUsage| {
            let mut usage = Usage::default();
            it.used
                .iter()
                .filter(|(queue, _)| queue.starts_with(&*asked.queue))
                .for_each(|(_, used)| usage.used += used);
            Ok(usage)
        })
}

fn definition() -> Definition<Careless, Flaws> {
    with_usage_alone().question(|it, asked: &ExpectQueue| {
        let max = if asked.queue == "p" { it.max } else { Fraction::ONE };
        Ok(QueueReading { absolute_max_capacity: Some(max), counted: vec!["mem".into()], ..QueueReading::default() })
    })
}

fn failure(flaws: &str, steps: &[&str]) -> Option<String> {
    failure_of(definition(), flaws, steps)
}

/// The failing step and its cause, after a first task of 2 GiB in `p.a` on an agent of 8 GiB.
fn failure_of(scheduler: Definition<Careless, Flaws>, flaws: &str, steps: &[&str]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let spec = format!(
        "scheduler: {{careless: {{{flaws}}}}}\ncluster: {{agents: {{a1: {{cpus: 8, mem: 8GiB}}}}}}\nsteps:
- launch_task: {{name: first, queue: p.a, cpus: 1, mem: 2GiB}}\n- {}\n- expect_no_violation",
        steps.join("\n- ")
    );
    std::fs::write(folder.path().join("spec.yaml"), spec).unwrap();
    let case = schedspec::run(scheduler, [folder.path()]).cases.remove(0);
    assert!(!case.steps.is_empty(), "{:?}", case.outcome);
    case.failure().map(|failure| format!("{} => {}", case.failed_step().unwrap().text, failure.diagnostic.message))
}

const FINISH: &str = "send_status: {task: first, state: finished}";

#[test]
fn a_charge_that_is_never_released_is_drift() {
    let cause =
        "violation of `usage-drift`: queue p says that its tasks use 1 cpus, but on the cluster they hold 0 cpus";
    assert_eq!(failure("never_releases: true", &[FINISH]), Some(format!("{FINISH} => {cause}")));
}

#[test]
fn a_charge_that_is_released_twice_is_drift() {
    let steps = ["launch_task: {name: second, queue: p.a, mem: 2GiB}", FINISH, "repeat_status: first"];
    assert_eq!(failure("", &steps), None);
    assert!(
        failure("releases_repeats: true", &steps)
            .unwrap()
            .starts_with("repeat_status: first => violation of `usage-drift`")
    );
}

#[test]
fn an_update_on_its_way_is_no_drift_until_it_arrives() {
    assert_eq!(failure("", &["hold: events", FINISH, "advance: 1s", "release"]), None);
    assert!(failure("never_releases: true", &["hold: events", FINISH, "release"]).unwrap().starts_with("release => "));
}

#[test]
fn a_launch_that_is_held_or_lost_is_no_drift() {
    let launch = "launch_task: {name: second, queue: p.b, mem: 1GiB}";
    assert_eq!(failure("", &["hold: calls", launch, "release"]), None);
    assert_eq!(failure("", &["drop_calls: {launch: 1}", launch]), None);
}

#[test]
fn a_launch_that_was_held_excuses_nothing_once_it_has_arrived() {
    let launch = "launch_task: {name: second, queue: p.b, mem: 1GiB}";
    let end = "send_status: {task: second, state: finished}";
    assert!(failure("never_releases: true", &["hold: calls", launch, "release", end]).unwrap().starts_with(end));
}

#[test]
fn amounts_put_in_by_hand_are_set_aside_and_hide_no_drift() {
    let by_hand = ["inc_usage: {queue: p.a, used: {mem: 7}}", "inc_usage: {queue: p.b, used: {cpus: 3}}"];
    let steps = [by_hand[0], by_hand[1], "launch_task: {name: second, queue: p.b, mem: 1GiB}", FINISH];
    assert_eq!(failure("", &steps), None);
    assert!(failure("never_releases: true", &steps).unwrap().starts_with(FINISH));
}

#[test]
fn a_launch_past_an_ancestors_maximum_is_over_entitlement() {
    assert_eq!(failure("", &["launch_task: {name: second, queue: p.b, cpus: 7, mem: 2GiB}"]), None);
    let over = failure("", &["launch_task: {name: second, queue: p.b, mem: 2049}"]).unwrap();
    assert!(over.ends_with("`over-entitlement`: launching second took queue p to 4097MiB of mem, past its maximum of 0.5 of 8GiB of mem"), "{over}");
}

#[test]
fn what_was_admitted_earlier_excuses_no_more_than_itself() {
    let mixed = |count| failure("", &[&format!("launch_task: {{name: mixed, count: {count}, queue: p.b, mem: 2GiB}}")]);
    assert_eq!(mixed(2), None);
    assert!(mixed(3).unwrap().contains("took queue p to 6GiB"));
}

#[test]
fn a_lowered_entitlement_is_no_violation_until_the_next_launch() {
    let lower = "set_entitlement: {queue: p, max_capacity: 10%}";
    assert_eq!(failure("", &[lower, "stabilize", "launch_task: {name: uncounted, queue: p.a, cpus: 1}"]), None);
    assert_eq!(failure("", &["hold: calls", "launch_task: {name: raced, queue: p.a, mem: 1}", lower, "release"]), None);
    assert_eq!(failure("", &[lower, "launch_task: {name: admitted, queue: p.a, mem: 1, reserve: true}"]), None);
    assert!(
        failure("", &[lower, "launch_task: {name: second, queue: p.a, mem: 1}"]).unwrap().contains("over-entitlement")
    );
}

#[test]
fn drift_is_checked_without_the_question_on_limits() {
    assert_eq!(failure_of(with_usage_alone(), "", &[FINISH]), None);
    assert!(failure_of(with_usage_alone(), "never_releases: true", &[FINISH]).unwrap().contains("usage-drift"));
}

#[test]
fn a_refused_request_moves_no_task_to_its_queue() {
    let [launch, again] = ["p.a", "p.b"].map(|queue| format!("launch_task: {{name: second, queue: {queue}, mem: 1}}"));
    assert_eq!(failure("", &["hold: calls", &launch, &again, "expect_refused", "release"]), None);
}

#[test]
fn a_launch_before_word_of_a_lost_agent_is_no_violation() {
    let steps = ["add_agent: {name: a2, mem: 8GiB}", "hold: events", "lose_agent: a2"];
    let launch = "launch_task: {name: second, queue: p.b, mem: 4GiB}";
    assert_eq!(failure("", &[steps[0], steps[1], steps[2], launch, "release"]), None);
    assert!(failure("", &[steps[0], steps[2], launch]).unwrap().contains("over-entitlement"));
}

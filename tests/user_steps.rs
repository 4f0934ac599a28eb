//! A user's own steps get types, units, bounds, patterns and the check for typos with no code of their own.

use std::collections::BTreeMap;
use std::time::Duration;

use pretty_assertions::assert_eq;
use schedspec::{
    CaseOutcome, Definition, Driver, Event, Fraction, Name, Period, Question, Request, Resources, Scheduler,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
struct Submit {
    name: Name,
    resources: Resources,
}

impl Request for Submit {
    const NAME: &str = "submit";
}

#[derive(Deserialize, JsonSchema)]
struct ExpectJob {
    task: Name,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(dead_code, reason = "a spec may name it")]
enum Phase {
    Waiting,
    Done,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it makes the type one of two")]
enum Limit {
    Unset(bool),
    Most(u32),
}

#[derive(Serialize, JsonSchema)]
struct Job {
    limit: Limit,
    phase: Phase,
    resources: Resources,
    weight: f32,
    share: Fraction,
    waited: Period,
    place: (u32, u32),
    owner: Option<Name>,
    scores: BTreeMap<Name, i32>,
    extra: serde_json::Value,
}

impl Question for ExpectJob {
    const NAME: &str = "expect_job";
    type Answer = Job;
}

#[derive(Deserialize, JsonSchema)]
struct ExpectWaiting {}

impl Question for ExpectWaiting {
    const NAME: &str = "expect_waiting";
    type Answer = Vec<Name>;
}

#[derive(Default)]
struct Idle(BTreeMap<Name, Resources>);

impl Scheduler for Idle {
    fn on_event(&mut self, _: &Event, _: &mut dyn Driver) {}
}

fn job(scheduler: &Idle, asked: &ExpectJob) -> Job {
    Job {
        limit: Limit::Most(3),
        phase: Phase::Waiting,
        resources: scheduler.0.get(&asked.task).cloned().unwrap_or_default(),
        weight: 0.1,
        share: Fraction::new(1, 3),
        waited: Period(Duration::from_secs(90)),
        place: (1, 2),
        owner: None,
        scores: [("a-1".into(), -1), ("a-2".into(), 5)].into(),
        extra: serde_json::json!({"on": true, "size": 2, "tags": ["x", "y"], "zone": "east"}),
    }
}

/// What is wrong with a step that follows two submissions, or nothing.
fn verdict(step: &str) -> String {
    let definition = Definition::new("idle", |_: &(), _| Ok(Idle::default()))
        .request(|it, Submit { name, resources }, _| {
            it.0.insert(name.clone(), resources.clone());
            Ok(())
        })
        .question(|it, asked| Ok(job(it, asked)))
        .question(|it, _: &ExpectWaiting| Ok(it.0.keys().cloned().collect()));
    let folder = tempfile::tempdir().unwrap();
    let spec =
        format!("steps:\n- submit: {{name: db, cpus: 500m, mem: 2GiB}}\n- submit: {{name: web, cpus: 2}}\n- {step}");
    std::fs::write(folder.path().join("spec.yaml"), spec).unwrap();
    match schedspec::run(definition, [folder.path()]).cases.remove(0).outcome {
        CaseOutcome::Failed(failure) => failure.diagnostic.message.replace("`expect_job` does not hold", "differs"),
        CaseOutcome::Invalid(errors) => format!("invalid: {}", errors[0].message),
        _ => String::new(),
    }
}

#[test]
fn each_type_of_field_holds_of_its_value_and_of_no_other() {
    let fields = [
        ("phase: WAITING", "phase: done", "phase: expected done, actual waiting"),
        ("phase: [waiting]", "phase: [done]", "phase: expected [done], actual waiting"),
        ("cpus: 0.5, mem: 2048, gpus: 0", "mem: {max: 1GiB}", "mem: expected {max: 1GiB}, actual 2GiB"),
        ("limit: 3", "limit: false", "limit: expected false, actual 3"),
        ("ports: []", "ports: 80", "ports: expected 80, actual []"),
        ("share: {min: 33%, max: 34%}", "share: 0.333", "share: expected 0.333, actual 1/3"),
        ("waited: 1m 30s", "waited: {max: 1m}", "waited: expected {max: 1m}, actual 1m 30s"),
        ("place: [1, 2]", "place: [2, 1]", "place: the order is [1, 2]"),
        ("owner: null", "owner: '*'", "owner: expected '*', actual none"),
        ("scores: {a-1: -1}", "scores: {a-3: 0}", "scores.a-3: expected 0, actual none"),
        ("scores: {a-*: {max: 5}}", "scores: {a-*: {min: 0}}", "scores.a-*: expected {min: 0}, actual -1"),
        ("scores: {'*-2': 5}", "scores: {b-*: {max: 5}}", "scores.b-*: expected {max: 5}, actual none"),
        ("extra: {on: True, zone: e*}", "extra: {on: false}", "extra.on: expected false, actual true"),
        ("extra: {size: {min: 2}}", "extra: {size: 3}", "extra.size: expected 3, actual 2"),
        ("extra: {tags: {contains: [y]}}", "extra: {tags: [y]}", "extra.tags: unexpected x"),
    ];
    for (right, wrong, difference) in fields {
        assert_eq!(verdict(&format!("expect_job: {{task: db, {right}}}")), "", "{right}");
        assert_eq!(verdict(&format!("expect_job: {{task: db, {wrong}}}")), format!("differs: {difference}"));
    }
    assert_eq!(verdict("expect_job: {task: db, weight: 0.1}"), "");
    assert!(verdict("expect_job: {task: db, weight: 0.11}").starts_with("differs: weight"));
    assert!(verdict("expect_job: {task: db, scores: {}}").starts_with("differs: scores.a-1"));
}

#[test]
fn an_answer_may_be_a_list() {
    for step in ["[web, db]", "{in_order: [db, web]}", "{contains: [w*]}", "2", "{min: 1}"] {
        assert_eq!(verdict(&format!("expect_waiting: {step}")), "", "{step}");
    }
    for step in
        ["[]", "[db]", "[db, db]", "[db, web, x]", "{in_order: [web, db]}", "{in_order: [db]}", "{contains: [x]}", "1"]
    {
        assert!(verdict(&format!("expect_waiting: {step}")).starts_with("`expect_waiting` does not hold"), "{step}");
    }
    assert_eq!(verdict("expect_waiting: {contains: []}"), "invalid: this expectation checks nothing");
}

#[test]
fn a_pattern_asks_about_each_task_that_was_requested() {
    assert_eq!(verdict("expect_job: {task: '*', cpus: {max: 1}}"), "differs of web: cpus: expected {max: 1}, actual 2");
    assert_eq!(verdict("expect_launched_tasks: {web: 0}"), "");
}

#[test]
fn a_task_that_nothing_asked_for_is_a_typo() {
    assert!(verdict("expect_job: {task: wbe, phase: waiting}").starts_with("`wbe` matches no task"));
}

#[test]
fn values_are_checked_against_their_types_on_loading() {
    let faults = [
        ("phase: asleep", "unknown value `asleep`"),
        ("waited: 90", "is not a duration"),
        ("place: [1]", "expected a list of 2"),
        ("scores: {a-1: 0.5}", "is not a whole number"),
        ("weight: 1GiB", "is not a plain number"),
        ("phase: []", "the list of values to choose from is empty"),
    ];
    for (field, cause) in faults {
        let verdict = verdict(&format!("expect_job: {{task: db, {field}}}"));
        assert!(verdict.starts_with("invalid: ") && verdict.contains(cause), "{verdict}");
    }
}

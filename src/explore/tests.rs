//! Exploration on a user's scheduler.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pretty_assertions::assert_eq;

use super::Settings;
use crate::run::{CaseOutcome, CaseRecord, Options, Suite};
use crate::{Definition, Driver, Event, Name, Profile, Resources, Scheduler, Schedulers, Task, TaskState};

#[derive(Clone, Default, serde::Deserialize)]
#[serde(default)]
struct Config {
    forgets_failures: bool,
    /// Panics at the first failure that any instance sees.
    is_flaky: bool,
    tag: Name,
}

/// Keeps one task running.
struct Keeper(Config, usize);

static FLAKES: AtomicUsize = AtomicUsize::new(0);

impl Scheduler for Keeper {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match event {
            Event::Status(status) if status.task != format!("db.{}", self.1) => return,
            Event::Status(status) if status.state == TaskState::Failed && self.0.forgets_failures => return,
            Event::Status(status) if !status.state.is_active() => {
                assert!(!self.0.is_flaky || FLAKES.fetch_add(1, Relaxed) > 0)
            }
            Event::Registered { .. } => {}
            _ => return,
        }
        self.1 += 1;
        let mut task = Task::new("db", "a1", Resources::new(1, 1)).with_id(format!("db.{}", self.1));
        task.env.insert("TAG".into(), self.0.tag.clone());
        driver.launch(task);
    }
}

fn explore(text: &str, settings: Settings) -> CaseRecord {
    let keeper = Definition::new("keeper", |config: &Config, _| Ok(Keeper(config.clone(), 0)))
        .profile(|_| Profile::without_offers());
    let suite = Suite::of_text(Schedulers::from(keeper), Path::new("keeper.yaml"), text);
    suite.run(&Options { explore: settings, ..Options::default() }, |_| {}).cases.remove(0)
}

fn spec(config: &str, explore: &str) -> String {
    format!(
        "scheduler: {{keeper: {{{config}}}}}\ncluster: {{agents: {{a1: {{cpus: 1, mem: 1}}}}}}\nsteps: [stabilize]\nexplore: {{{explore}}}"
    )
}

const RUNS_AGAIN: &str = "faults: [task_failed, message_delayed], eventually: [expect_tasks: {db: running}]";

#[test]
fn a_failure_shrinks_to_an_ordinary_spec() {
    let found = explore(&spec("forgets_failures: true, tag: a<<b>> in <tmp>", RUNS_AGAIN), Settings::default());
    let run = found.findings.as_ref().unwrap().runs;
    let expected = format!(
        "# Shrunk from run {run} of an exploration with seed 0. What broke:
# the tasks differ: db: expected running, actual failed
name: keeper under faults, seed 0, run {run}
scheduler:
  keeper:
    forgets_failures: true
    tag: a<<b>> in <tmp>
cluster:
  agents:
    a1:
      cpus: 1
      mem: 1
steps:
  - stabilize
  # The run:
  - if_possible: {{send_status: {{task: db, state: failed}}}}
  - stabilize
  - expect_tasks: {{db: running}}
"
    );
    assert_eq!(found.counterexample().unwrap(), expected);
    let replayed = explore(&expected, Settings::default());
    assert_eq!(replayed.failure().unwrap().diagnostic.message, found.failure().unwrap().diagnostic.message);
    assert!(matches!(
        explore(&expected.replace("failures: true", "failures: false"), Settings::default()).outcome,
        CaseOutcome::Passed
    ));
}

#[test]
fn a_shrunk_spec_needs_no_other_file() {
    let deployed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/_keeper.json");
    let text =
        spec("", RUNS_AGAIN).replace("[stabilize]", &format!("[restart_scheduler: {{from: {deployed:?}}}, stabilize]"));
    let found = explore(
        &text.replace("a1: {cpus: 1, mem: 1}}}", "a1: {cpus: 2, mem: 2}}}\nallow: duplicate-task"),
        Settings::default(),
    );
    assert!(found.counterexample().unwrap().contains("  - restart_scheduler: {config: {forgets_failures: true}}\n"));
}

#[test]
fn a_rule_that_breaks_on_the_way_is_kept_in_the_shrunk_spec() {
    let found = explore(&spec("", "faults: [task_failed], always: [expect_tasks: {db: running}]"), Settings::default());
    let run = "  - always: [{expect_tasks: {db: running}}]\n  - if_possible: {send_status: {task: db, state: failed}}\n  - expect_no_violation\n";
    assert!(found.counterexample().unwrap().ends_with(run), "{}", found.counterexample().unwrap());
}

#[test]
fn healing_undoes_every_fault_but_does_not_do_the_schedulers_work() {
    let faults = |faults: &str| {
        explore(
            &spec(
                "",
                &format!(
                    "faults: [{faults}], eventually: [expect_agent: {{agent: a1, state: up}}, expect_tasks: {{db: running}}]"
                ),
            ),
            Settings::default(),
        )
    };
    assert!(faults("message_delayed, message_repeated, call_dropped").failure().is_none());
    let lost_launch = faults("task_failed, call_dropped");
    assert!(
        lost_launch.counterexample().unwrap().contains("  - if_possible: {drop_calls: {launch: 0}}\n  - stabilize\n")
    );
}

#[test]
fn findings_depend_on_the_seed_and_not_on_the_jobs() {
    for config in ["", "forgets_failures: true"] {
        let findings = |seed, jobs| {
            format!(
                "{:?}",
                explore(&spec(config, RUNS_AGAIN), Settings { seed: Some(seed), jobs, ..Settings::default() }).findings
            )
        };
        assert_eq!(findings(7, 1), findings(7, 5));
        assert_ne!(findings(7, 1).replace('7', "8"), findings(8, 1).replace('7', "8"));
    }
}

#[test]
fn shards_share_the_runs_between_them() {
    let counts = |shard| {
        let findings =
            explore(&spec("", RUNS_AGAIN), Settings { runs: Some(50), shard, ..Settings::default() }).findings.unwrap();
        [findings.runs, findings.moves.iter().map(|(_, count)| count).sum()]
    };
    let shares = [1, 2, 3].map(|shard| counts(Some((shard, 3))));
    assert_eq!([0, 1].map(|at| shares.iter().map(|share| share[at]).sum::<u64>()), counts(None));
    assert_eq!(counts(None)[0], 50);
}

#[test]
fn what_never_could_happen_is_reported() {
    let record =
        explore(&spec("", "faults: [offer_rescinded, task_failed], actions: [return_agent: a1]"), Settings::default());
    assert_eq!(record.findings.unwrap().never_possible, ["offer_rescinded", "return_agent: a1"]);
}

#[test]
fn a_failure_that_does_not_replay_still_fails() {
    let record = explore(&spec("is_flaky: true", RUNS_AGAIN), Settings::default());
    assert!(record.failure().unwrap().diagnostic.message.starts_with("the scheduler is nondeterministic"));
}

//! Exploration on a user's scheduler.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pretty_assertions::assert_eq;

use crate::play::{Options, Settings};
use crate::run::{CaseOutcome, CaseRecord, Suite};
use crate::{Definition, Driver, Event, Name, OfferFrom, Profile, Request, Resources};
use crate::{Scheduler, Schedulers, Task, TaskState};

#[derive(Clone, Default, serde::Deserialize)]
#[serde(default)]
struct Config {
    forgets_failures: bool,
    /// Panics at the first failure that any instance sees.
    is_flaky: bool,
    /// Panics on being dropped, if it has launched twice.
    ends_badly: bool,
    /// Does not return, while the test lasts, on registering after a failover.
    hangs_on_reconnecting: bool,
    tag: Name,
}

/// A request whose own code panics outside any callback, once its pattern has become a name.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Faulty {
    task: Name,
}

impl Request for Faulty {
    const NAME: &str = "faulty";

    fn then_offer(&self) -> Option<OfferFrom> {
        assert!(self.task != "db", "a faulty step");
        None
    }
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
            Event::Registered { .. } if self.1 > 0 && self.0.hangs_on_reconnecting => loop {
                std::thread::park()
            },
            Event::Registered { .. } => {}
            _ => return,
        }
        self.1 += 1;
        let mut task = Task::new("db", "a1", Resources::new(1, 1)).with_id(format!("db.{}", self.1));
        task.env.insert("TAG".into(), self.0.tag.clone());
        driver.launch(task);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        assert!(!self.0.ends_badly || self.1 < 2, "a bad end");
    }
}

fn explore(text: &str, settings: Settings) -> CaseRecord {
    run(text, &Options { explore: settings, ..Options::default() })
}

fn run(text: &str, options: &Options) -> CaseRecord {
    let keeper = Definition::new("keeper", |config: &Config, _| Ok(Keeper(config.clone(), 0)))
        .profile(|_| Profile::without_offers())
        .request(|_, _: &Faulty, _| Ok(()));
    let suite = Suite::of_text(Schedulers::from(keeper), Path::new("keeper.yaml"), text);
    suite.run(options, |_| {}).cases.remove(0)
}

/// The cause of a case's failure, which its shrunk spec must give too.
#[track_caller]
fn reproduced(text: &str, options: &Options) -> String {
    let cause = |record: &CaseRecord| record.failure().expect("it fails").diagnostic.message.clone();
    let found = run(text, options);
    assert_eq!(cause(&found), cause(&run(found.counterexample().unwrap(), options)));
    cause(&found)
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

#[test]
fn a_panic_outside_a_callback_fails() {
    let cause = reproduced(&spec("", "faults: [], actions: [faulty: {task: d*}]"), &Options::default());
    assert!(cause.ends_with("a faulty step"), "{cause}");
}

#[test]
fn a_panic_in_the_schedulers_destructor_fails() {
    let cause = reproduced(&spec("ends_badly: true", RUNS_AGAIN), &Options::default());
    assert!(cause.ends_with("a bad end"), "{cause}");
}

#[test]
fn a_hang_while_healing_is_written_out_with_the_healing() {
    let text = spec("hangs_on_reconnecting: true", "faults: [], moves: 1, runs: 1, seed: 1");
    let options = Options { watchdog: std::time::Duration::from_millis(500), ..Options::default() };
    let cause = reproduced(&text.replace("[stabilize]", "[stabilize, disconnect]"), &options);
    assert!(cause.starts_with("the scheduler did not return"), "{cause}");
}

fn after_fault(fault: &str, config: &str, explore: &str) -> String {
    spec(config, explore).replace("[stabilize]", &format!("[stabilize, {fault}]"))
}

#[test]
fn a_fault_among_the_steps_must_strike_in_some_run() {
    for fault in ["drop_calls: {CALL: 1}", "restart_scheduler: {crash_after: CALL}"] {
        let record = |fault: &str, call| {
            let text = after_fault(&fault.replace("CALL", call), "", "faults: [task_failed]");
            explore(&text, Settings::default())
        };
        let idle = record(fault, "kill");
        let error = &idle.failure().expect("no kill ever comes").diagnostic;
        assert!(error.message.starts_with("this fault met no `kill` call"), "{error}");
        assert_eq!(error.span.as_ref().unwrap().text(), fault.replace("CALL", "kill"));
        assert!(matches!(record(&format!("if_possible: {{{fault}}}"), "kill").outcome, CaseOutcome::Passed));
    }
    let in_some_runs = after_fault("drop_calls: {launch: 1}", "", "faults: [task_failed]");
    assert!(matches!(explore(&in_some_runs, Settings::default()).outcome, CaseOutcome::Passed));
}

#[test]
fn a_shrunk_spec_passes_once_mended_though_a_fault_of_its_own_steps_meets_no_call() {
    for fault in ["drop_calls: {kill: 1}", "restart_scheduler: {crash_after: kill}"] {
        let found = explore(&after_fault(fault, "ends_badly: true", RUNS_AGAIN), Settings::default());
        assert!(found.counterexample().unwrap().contains(&format!("  - if_possible: {{{fault}}}\n  # The run:")));
        let mended = found.counterexample().unwrap().replace("badly: true", "badly: false");
        assert!(matches!(explore(&mended, Settings::default()).outcome, CaseOutcome::Passed));
    }
}

#[test]
fn a_failure_does_not_name_the_folder_of_its_run() {
    let text = spec("tag: <tmp>", "faults: [], eventually: [expect_tasks: {db: {env: {TAG: x}}}]");
    let cause = reproduced(&text, &Options::default());
    assert!(cause.ends_with("actual <tmp>"), "{cause}");
    assert!(explore(&text, Settings::default()).counterexample().unwrap().contains("actual <tmp>\n"));
}

#[cfg(all(feature = "adapters", unix))]
#[test]
fn a_saved_spec_names_the_commands_folder_from_where_it_is_saved() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
    let example = root.join("examples/python");
    let declares = "[submit: {arguments: {name: task, resources: resources}}, expect_waiting: {answer: [text]}]";
    let shrunk = |dir: &str, saved_in: Option<&str>| {
        let text = format!(
            "scheduler: {{process: {{command: [python3, scheduler.py], dir: {dir:?}, declares: {declares}}}}}
cluster: {{agents: {{a1: {{cpus: 1}}}}}}
explore: {{moves: 1, faults: [], eventually: [expect_agent: {{agent: a1, free: {{}}}}]}}"
        );
        let explore = Settings { saved_in: saved_in.map(|folder| root.join(folder)), ..Settings::default() };
        let suite = Suite::of_text(Schedulers::built_in(), &example.join("specs/a.yaml"), &text);
        let found = suite.run(&Options { explore, ..Options::default() }, |_| {}).cases.remove(0);
        let spec = found.counterexample().unwrap_or_else(|| panic!("{:?}", found.outcome));
        spec.lines().find_map(|line| line.strip_prefix("    dir: ")).unwrap().to_owned()
    };
    assert_eq!(shrunk("..", Some("specs/explore")), "../../examples/python");
    assert_eq!(shrunk("..", Some("examples/python")), ".");
    assert_eq!(Path::new(&shrunk("..", None)), example.join("specs/.."));
    assert_eq!(Path::new(&shrunk(&format!("{}/", example.display()), Some("specs"))), example);
}

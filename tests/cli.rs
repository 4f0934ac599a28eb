//! Selecting, running, exploring and watching, through the command.

#![cfg(feature = "cli")]

mod support;

use support::{Output, Project, Running, spec};

fn tagged() -> Project {
    let tags = [("plain", "[]"), ("smoke", "[smoke]"), ("slow", "[slow]"), ("both", "[smoke, slow]")];
    let specs = tags.map(|(name, tags)| format!("{}tags: {tags}\n", spec(name, true)));
    Project::with(&[("all.yaml", &specs.join("---\n"))])
}

/// Cases `n=0` and so on, of which these fail.
fn numbered(count: usize, failing: &[usize]) -> String {
    let case = |n| format!("  - {{n: {n}, capacity: {}}}\n", if failing.contains(&n) { "1" } else { "0.5" });
    let cases: String = (0..count).map(case).collect();
    format!(
        "name: n=<n>\nextends: _setup.yaml\ncases:\n{cases}steps:\n  - expect_queue: {{queue: a, capacity: <capacity>}}\n"
    )
}

#[test]
fn tags_combine_with_not_and_or() {
    let project = tagged();
    for (expression, names) in [
        ("smoke", &["smoke", "both"][..]),
        ("not slow", &["plain", "smoke"]),
        ("smoke and not slow", &["smoke"]),
        ("not (smoke or slow)", &["plain"]),
        ("not smoke or smoke and slow", &["plain", "slow", "both"]),
        ("not absent", &["plain", "smoke", "slow", "both"]),
    ] {
        assert_eq!(project.run(&["run", "--tag", expression]).exits(0).cases("PASS"), names, "{expression}");
    }
    assert_eq!(project.run(&["run", "--tag", "smoke", "--tag", "slow"]).cases("PASS"), ["smoke", "slow", "both"]);
    assert_eq!(project.run(&["run", "--tag", "smoke", "--filter", "bo"]).cases("PASS"), ["both"]);
}

#[test]
fn a_selection_that_matches_nothing_is_invalid() {
    let project = tagged();
    project.run(&["run", "--filter", "absent"]).exits(2).says("the filter `absent` matches no case");
    project.run(&["run", "--filter", "both", "--filter", "absent"]).exits(2);
    project.run(&["run", "--tag", "slow or smoek"]).exits(2).says("did you mean `smoke`?");
    project.run(&["run", "--tag", "slow", "--filter", "plain"]).exits(2).says("the selection matches no case");
    project.run(&["run", "--tag", "slow and not slow", "--shard", "1/2"]).exits(2);
}

#[test]
fn a_bad_call_is_invalid() {
    let (project, deep) = (tagged(), "(".repeat(10_000));
    for (option, value, cause) in [
        ("--tag", "smoke slow", "expected `and` or `or`"),
        ("--tag", "smoke and", "a tag is missing"),
        ("--tag", "(smoke", "a `)` is missing"),
        ("--tag", &deep, "limit of 64"),
        ("--shard", "0/4", "NUMBER/COUNT"),
        ("--shard", "5/4", "NUMBER/COUNT"),
        ("--shard", "1/0", "NUMBER/COUNT"),
        ("--jobs", "0", "--jobs"),
    ] {
        project.run(&["run", option, value]).exits(2).says(cause);
    }
}

#[test]
fn every_path_must_hold_a_spec() {
    let project = tagged();
    project.write("empty/notes.txt", "");
    project.run(&["run", "empty"]).exits(2).says("found no spec in empty");
    project.run(&["run", "specs", "typo"]).exits(2).says("cannot read typo");
    project.run(&["run", "typo", "specs"]).exits(2).says("cannot read typo");
}

#[test]
fn one_run_reports_the_faults_of_all_files_and_runs_the_rest() {
    let project = Project::with(&[("a.yaml", "steps: ["), ("b.yaml", "step: []"), ("c.yaml", &spec("good", true))]);
    project.run(&["run"]).exits(2).says("--> specs/a.yaml").says("--> specs/b.yaml:1:1").says("1 passed, 2 invalid");
}

#[test]
fn check_starts_nothing() {
    let project = Project::with(&[("a.yaml", &spec("wrong", false))]);
    project.run(&["check"]).exits(0).says("1 valid");
    project.write("specs/b.yaml", spec("typo", true).replace("expect_queue", "expect_queu"));
    project.run(&["check"]).exits(2).says("did you mean `expect_queue`?");
}

#[test]
fn shards_are_disjoint_complete_and_stable() {
    let project = Project::with(&[("many.yaml", &numbered(60, &[]))]);
    let shard = |path: &str, number: usize| -> Vec<String> {
        let output = project.run(&["run", path, "--shard", &format!("{number}/3")]).exits(0);
        output.cases("PASS").into_iter().filter(|name| name.starts_with("n=")).map(Into::into).collect()
    };
    let shards = [1, 2, 3].map(|number| shard("specs", number));
    assert!(shards.iter().all(|shard| shard.len() >= 10), "{shards:?}");
    let (mut together, all) = (shards.concat(), project.run(&["run"]));
    let mut all = all.cases("PASS");
    together.sort();
    all.sort();
    assert_eq!(together, all);

    project.write("specs/earlier.yaml", spec("added", true));
    assert_eq!(shard("specs", 2), shards[1]);
    assert_eq!(shard(project.path("specs").to_str().unwrap(), 2), shards[1]);
}

#[test]
fn an_empty_shard_passes_unless_a_file_is_invalid() {
    let project = Project::with(&[("one.yaml", &spec("one", false))]);
    let statuses = || ["1/2", "2/2"].map(|shard| project.run(&["run", "--shard", shard]).status);
    assert!(matches!(statuses(), [0, 1] | [1, 0]));
    project.write("specs/broken.yaml", "steps: [");
    assert_eq!(statuses(), [2, 2]);
}

#[test]
fn the_output_does_not_depend_on_the_jobs() {
    let project = Project::with(&[("many.yaml", &numbered(200, &[70, 71, 150]))]);
    for (extra, summary) in [("--steps", "197 passed, 3 failed"), ("--fail-fast", "70 passed, 1 failed, 129 not run")] {
        let [one, many] = ["1", "8"].map(|jobs| project.run(&["run", extra, "--jobs", jobs]).exits(1).says(summary));
        assert_eq!(one.without_timing(), many.without_timing());
    }
}

#[test]
fn the_same_run_gives_the_same_report_with_any_number_of_jobs() {
    let project = Project::empty();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let report = |jobs: usize| {
        project.run(&["run", fixtures, "--jobs", &jobs.to_string(), "--json", "report.json"]).exits(2);
        let mut report = project.json("report.json");
        report["elapsed"].take();
        report["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| drop(case["elapsed"].take()));
        report
    };
    let first = report(1);
    (1..15).for_each(|run| assert_eq!(report(1 + run % 7), first));
}

#[test]
fn a_failure_explains_itself_with_or_without_colour() {
    let text =
        "name: wrong\nextends: _setup.yaml\nsteps:\n  - send_offer: a1\n  - include: _check.yaml\n  - advance: 1s\n";
    let check = "steps:\n  - expect_queue: {queue: a, capacity: 0.25}\n";
    let project = Project::with(&[("a.yaml", text), ("_check.yaml", check)]);
    let plain = project.run(&["run"]).exits(1);
    snapbox::assert_data_eq!(
        &plain.text,
        snapbox::str![[r#"
FAIL specs/a.yaml::wrong
  passed  send_offer: a1
  FAILED  expect_queue: {queue: a, capacity: 0.25}
  skipped advance: 1s

error: `expect_queue` does not hold: capacity: expected 0.25, actual 0.5
 --> specs/_check.yaml:2:5
  |
2 |   - expect_queue: {queue: a, capacity: 0.25}
  |     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
 ::: specs/a.yaml:5:5
  |
5 |   - include: _check.yaml
  |     -------------------- included here
  difference (< expected, > actual):
     queue: a
    <capacity: 0.25
    >capacity: 0.5
  in this window, the scheduler made no call
         0s event offer-1 of a1: {cpus: 8, mem: 16GiB, disk: 100GiB}


0 passed, 1 failed in [..]s

"#]]
    );
    let coloured = Output::of(project.command(&["run"]).env("CLICOLOR_FORCE", "1")).says("\x1b[");
    let stripped = Output { text: anstream::adapter::strip_str(&coloured.text).to_string(), ..coloured };
    assert_eq!(stripped.without_timing(), plain.without_timing());
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    let project = Project::with(&[("a.yaml", &spec("wrong", false))]);
    for (arguments, status) in [("run", 1), ("schema", 0)] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(project.command(&[arguments]).stdout(writer).status().unwrap().code(), Some(status));
    }
}

#[test]
fn steps_explains_what_a_configuration_declares() {
    let project = Project::empty();
    project.run(&["steps", "submit"]).exits(2).says("unknown step").says("under `declares`").says("steps submit PATH");
    project.run(&["init", "elsewhere", "--scheduler", "process"]).exits(0);
    project
        .run(&["steps", "submit", "elsewhere"])
        .exits(0)
        .says("submit (process)")
        .says("Required. Of the type `task`.");
    project.run(&["init", "--scheduler", "process"]).exits(0);
    project.run(&["steps"]).exits(0).says("  expect_waiting");
    project.run(&["steps", "sumbit"]).exits(2).says("did you mean `submit`?");
    assert!(!project.run(&["steps", "--markdown"]).exits(0).text.contains("expect_waiting"));
}

fn exploring(explore: &str) -> Project {
    let steps = "steps:\n  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}\n  - stabilize\n";
    let text = format!("name: explored\nextends: _setup.yaml\n{steps}explore: {explore}\n");
    Project::with(&[("explored.yaml", &text), ("plain.yaml", &spec("plain", true))])
}

const FRAGILE: &str = "{faults: [task_failed], always: [{expect_tasks: {db: running}}]}";

#[test]
fn explore_counts_moves_and_names_what_never_happened() {
    let project = exploring("{runs: 5, faults: [task_failed], actions: [{if_possible: {remove_queue: a}}]}");
    let explore = |more: &[&str]| project.run(&[&["explore", "--runs", "30", "--seed", "7"], more].concat()).exits(0);
    let one = explore(&["--jobs", "1"]).says("explored 30 runs with seed 7").says(" task_failed\n").says("\n1 passed");
    assert_eq!(one.without_timing(), explore(&["--jobs", "4"]).without_timing());
    explore(&["--shard", "2/3"]).says("explored 10 runs").says("never could happen: remove_queue: a");
    project.run(&["run"]).exits(0).says("explored 5 runs with seed 0").says("never could happen").says("2 passed");
    project.run(&["explore", "--time", "50ms"]).exits(0).says("explored ");
    project.run(&["explore", "--time", "0s"]).exits(2);
    project.run(&["explore", "--runs", "0"]).exits(2);
    project.run(&["explore", "specs/plain.yaml"]).exits(2).says("no selected spec has an `explore` key");
}

#[test]
fn a_saved_counterexample_fails_and_overwrites_nothing() {
    let project = exploring(FRAGILE);
    project.run(&["run"]).exits(1).says("this spec fails in the same way");
    let save = || {
        let output = project.run(&["explore", "--save", "found/here", "--json", "run.json"]).exits(1);
        output.text.lines().find_map(|line| line.strip_prefix("saved ")).unwrap().to_owned()
    };
    let first = save();
    project.run(&["run", &first]).exits(1).says("the tasks differ");
    assert_eq!(project.json("run.json")["cases"][0]["exploration"]["counterexample"], project.read(&first));
    assert_eq!(save(), first);
    project.write(&first, "edited by hand");
    assert_ne!(save(), first);
    assert_eq!(project.read(&first), "edited by hand");
    project.run(&["explore", "--save", &first]).exits(2).says("cannot save in");
}

#[cfg(unix)]
#[test]
fn watch_reruns_what_a_saved_file_affects() {
    let included = "name: included\nextends: _setup.yaml\nsteps: [{include: _outer.yaml}]\n";
    let deployed = "name: deployed\nscheduler: {capacity: {from: ../deploy/queues.json}}\n\
                    steps: [{expect_queue: {queue: a, capacity: 1}}]\n";
    let project = Project::with(&[
        ("a.yaml", included),
        ("b.yaml", deployed),
        ("_outer.yaml", "steps: [{include: _inner.yaml}]"),
        ("_inner.yaml", "steps: [expect_no_violation]"),
    ]);
    project.write("deploy/queues.json", r#"{"queues": {"a": {"capacity": 1}}}"#);
    let watch = Running::start(project.command(&["run", "--watch", "--json", "specs/run.json"]));
    assert_eq!(watch.until("waiting").cases("PASS"), ["included", "deployed"]);
    let save = |name: &str, text: &str| save(&project, &watch, name, text);

    let rerun = save("specs/_inner.yaml", "steps: [{expect_suppressed: true}]").says("1 passed, 1 failed");
    assert_eq!((rerun.cases("FAIL"), rerun.cases("PASS")), (vec!["included"], vec![]));
    let rerun = save("deploy/queues.json", r#"{"queues": {"a": {"capacity": "100%"}}}"#).says("1 passed, 1 failed");
    assert_eq!((rerun.cases("FAIL"), rerun.cases("PASS")), (vec![], vec!["deployed"]));
    save("specs/c.yaml", &spec("new", true).replace("_setup", "_later")).says("cannot read specs/_later.yaml");
    assert_eq!(save("specs/_later.yaml", &project.read("specs/_setup.yaml")).cases("PASS"), ["new"]);
    assert_eq!(project.json("specs/run.json")["counts"]["passed"], 2);
    std::fs::remove_file(project.path("specs/a.yaml")).unwrap();
    watch.until("waiting").says("2 passed in");
    watch.interrupt().exits(0);
}

#[cfg(unix)]
#[test]
fn watch_follows_a_schedulers_script() {
    let project = Project::empty();
    project.run(&["init", "--scheduler", "process"]).exits(0);
    let watch = Running::start(project.command(&["run", "--watch"]));
    watch.until("waiting").says("1 passed in");
    save(&project, &watch, "scheduler.py", "raise SystemExit('not today')").says("not today").says("1 failed");
    watch.interrupt().exits(1);
}

#[test]
fn watch_follows_a_script_that_is_named_indirectly_and_not_there_yet() {
    let project = Project::empty();
    project.run(&["init", "--scheduler", "process"]).exits(0);
    let setup = project.read("specs/_setup.yaml").replace("../scheduler.py]", "later.py]\n    dir: ..");
    project.write("specs/_setup.yaml", setup);
    let watch = Running::start(project.command(&["run", "--watch"]));
    watch.until("waiting").says("1 failed");
    std::fs::rename(project.path("scheduler.py"), project.path("later.py")).unwrap();
    watch.until("waiting").says("1 passed in");
    watch.interrupt().exits(0);
}

#[test]
fn watch_goes_on_when_its_folder_is_replaced() {
    let project = Project::with(&[("a.yaml", &spec("old", true))]);
    project.write("next/_setup.yaml", project.read("specs/_setup.yaml"));
    project.write("next/a.yaml", spec("new", true));
    let watch = Running::start(project.command(&["run", "--watch"]));
    watch.until("waiting").says("::old");
    std::fs::rename(project.path("specs"), project.path("before")).unwrap();
    watch.until("waiting").says("cannot read specs");
    std::fs::rename(project.path("next"), project.path("specs")).unwrap();
    watch.until("waiting").says("::new");
    save(&project, &watch, "specs/a.yaml", &spec("new", false)).says("1 failed");
    watch.interrupt().exits(1);
}

/// As an editor saves, so that no rerun sees half a file.
fn save(project: &Project, watch: &Running, name: &str, text: &str) -> Output {
    project.write("draft", text);
    std::fs::rename(project.path("draft"), project.path(name)).unwrap();
    watch.until("waiting")
}

#[test]
fn watch_keeps_the_order_and_the_results_of_what_it_does_not_read_again() {
    let project =
        Project::with(&[("a.yaml", &spec("a", false)), ("b.yaml", &spec("b", true)), ("c.yaml", &spec("c", true))]);
    let watch = Running::start(project.command(&["run", "--watch", "--json", "run.json"]));
    watch.until("waiting").says("2 passed, 1 failed");
    let two = format!("{}---\n{}", spec("b1", true), spec("b2", true));
    assert_eq!(save(&project, &watch, "specs/b.yaml", &two).says("3 passed, 1 failed").cases("PASS"), ["b1", "b2"]);
    let report = project.json("run.json");
    let ids: Vec<_> = report["cases"].as_array().unwrap().iter().map(|case| case["id"].as_str().unwrap()).collect();
    assert_eq!(ids, ["specs/a.yaml::a", "specs/b.yaml::b1", "specs/b.yaml::b2", "specs/c.yaml::c"]);
    save(&project, &watch, "specs/b.yaml", "steps: [").says("1 passed, 1 failed, 1 invalid");
    save(&project, &watch, "specs/a.yaml", &spec("a", true)).says("2 passed, 1 invalid");
    save(&project, &watch, "specs/b.yaml", &spec("b1", false)).says("2 passed, 1 failed");
    save(&project, &watch, "specs/_setup.yaml", "scheduler: nobody").says("0 passed, 3 invalid");
    watch.interrupt().exits(2);
}

#[test]
fn watch_plays_what_fail_fast_left_with_the_fragments_as_they_are_now() {
    let included = "name: b\nextends: _setup.yaml\nsteps: [include: _check.yaml]\n";
    let project = Project::with(&[("a.yaml", &spec("a", false)), ("b.yaml", included), ("_check.yaml", "steps: [")]);
    let watch = Running::start(project.command(&["run", "--watch", "--fail-fast"]));
    watch.until("waiting").says("1 not run");
    save(&project, &watch, "specs/_check.yaml", "steps: [expect_no_violation]").says("1 passed, 1 failed");
    watch.interrupt().exits(1);
}

#[cfg(unix)]
#[test]
fn watch_follows_a_link_that_comes_to_lead_elsewhere() {
    let user = |file: &str| format!("extends: _setup.yaml\nsteps: [include: {file}]\n");
    let project = Project::with(&[("a.yaml", &user("_file.yaml")), ("b.yaml", &user("../folder/_check.yaml"))]);
    for (folder, holds) in [("good", false), ("bad", true)] {
        project.write(&format!("{folder}/_check.yaml"), format!("steps: [expect_suppressed: {holds}]"));
    }
    let link = |name: &str, target: &str| {
        std::os::unix::fs::symlink(project.path(target), project.path("draft")).unwrap();
        std::fs::rename(project.path("draft"), project.path(name)).unwrap();
    };
    link("specs/_file.yaml", "good/_check.yaml");
    link("folder", "good");
    let watch = Running::start(project.command(&["run", "--watch"]));
    watch.until("waiting").says("2 passed in");
    link("specs/_file.yaml", "bad/_check.yaml");
    watch.until("waiting").says("1 passed, 1 failed");
    link("folder", "bad");
    watch.until("waiting").says("0 passed, 2 failed");
    save(&project, &watch, "bad/_check.yaml", "steps: [expect_no_violation]").says("2 passed in");
    watch.interrupt().exits(0);
}

#[cfg(unix)]
#[test]
fn watch_follows_a_spec_that_is_a_link() {
    let project = Project::with(&[]);
    project.write("shared/specs/a.yaml", spec("a", true));
    std::os::unix::fs::symlink("../shared/specs/a.yaml", project.path("specs/a.yaml")).unwrap();
    let watch = Running::start(project.command(&["run", "--watch"]));
    watch.until("waiting").says("1 passed in");
    save(&project, &watch, "shared/specs/a.yaml", &spec("a", false)).says("1 failed");
    watch.interrupt().exits(1);
}

#[cfg(unix)]
#[test]
fn watch_is_not_kept_running_by_a_schedulers_own_log() {
    let logs = "name: logs\nscheduler: {process: {command: [sh, -c, 'echo >> $0; sleep 0.3', out.log]}}\n\
                steps: [expect_no_violation]\n";
    let project = Project::with(&[("a.yaml", logs), ("b.yaml", &spec("b", true))]);
    let watch = Running::start(project.command(&["run", "--watch"]));
    (0..3).for_each(|_| drop(watch.until("waiting").says("::logs")));
    let rerun = save(&project, &watch, "specs/b.yaml", &spec("b", false));
    assert_eq!(rerun.cases("FAIL"), ["b"]);
    watch.interrupt().exits(1);
}

#[test]
fn a_run_of_skipped_cases_alone_is_invalid_unless_it_is_a_shard() {
    let project = Project::with(&[("a.yaml", &(spec("idle", true) + "skip: later")), ("b.yaml", &spec("busy", true))]);
    project.run(&["run", "specs/a.yaml"]).exits(2).says("every selected case is skipped");
    project.run(&["run", "--filter", "idle"]).exits(2).says("every selected case is skipped");
    project.run(&["check", "specs/a.yaml"]).exits(0);
    (1..=8).for_each(|shard| _ = project.run(&["run", "--shard", &format!("{shard}/8")]).exits(0));
}

#[test]
fn what_never_happened_fails_an_exploration_only_in_its_own_number_of_runs() {
    let project = exploring("{runs: 20, faults: [], actions: [{remove_queue: a}]}");
    project.run(&["explore"]).exits(1).says("`remove_queue: a` never could happen");
    project.run(&["explore", "--runs", "19"]).exits(0).says("never could happen: remove_queue: a");
    project.run(&["explore", "--shard", "1/2"]).exits(0);
}

#[test]
fn a_shrunk_spec_replays_a_window_of_the_whole_run_and_a_hold() {
    for (explore, step) in [
        ("{faults: [], actions: [{kill_task: db}], eventually: [{expect_killed_tasks: []}]}", "so_far: {actions: "),
        ("{faults: [], actions: [{hold: calls}], always: [{expect_time: {max: 5m}}], moves: 200}", "stabilize"),
    ] {
        let project = exploring(explore);
        project.run(&["explore", "--save", "found"]).exits(1).says(step);
        project.run(&["run", "found"]).exits(1).says("differ");
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_is_an_error_unless_it_is_hidden() {
    let project = Project::with(&[("a.yaml", &spec("a", true))]);
    std::os::unix::fs::symlink("someone@host.1234", project.path("specs/.#a.yaml")).unwrap();
    project.run(&["run"]).exits(0);
    std::os::unix::fs::symlink("../moved", project.path("specs/more")).unwrap();
    project.run(&["run"]).exits(2).says("specs/more: the link is broken");
}

#[test]
fn the_history_of_a_long_wait_keeps_what_concerns_the_failure() {
    let spec = "
scheduler: {capacity: {preemption: {}, queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}
cluster: {agents: {n: {cpus: 8, mem: 4GiB}, idle: {cpus: 1, mem: 1}}}
steps:
  - launch_task: {name: low, count: 4, queue: a, mem: 1GiB}
  - stabilize
  - launch_task: {name: high, queue: b, mem: 1GiB}
  - stabilize: {for: 30m}
  - expect_killed_tasks: {low-*: 0}";
    let project = Project::empty();
    project.write("specs/a.yaml", spec);
    let text = project.run(&["run"]).exits(1).text;
    assert!(text.contains("call  kill low-3") && text.contains("other events and calls"), "{text}");
}

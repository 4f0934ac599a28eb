//! The `mesos` scheduler. The ignored tests need the real clients, which `tests/frameworks/install` installs.

#![cfg(feature = "cli")]

#[path = "frameworks/support.rs"]
mod support;

use schedspec::FailureKind::{Expectation, Refusal, Scheduler, Uncovered};
use support::{Spec, all_passed, run, violation};

const LAUNCH: &str = "send_line: run web 1 64, send_offer: a1";
const START: &str = "send_line: run web 1 64, send_offer: a1, send_status: {task: web, state: running}";

/// A spec for one of the frameworks of variant.py.
fn variant(name: &str, options: &str, steps: &str) -> Spec {
    Spec::new(&format!(
        "
scheduler:
  mesos: {{command: [python3, ROOT/tests/frameworks/variant.py, {name}, <tmp>/state], env: {{PYTHONPATH: ROOT/examples/mesos}}, {options}}}
cluster: {{agents: {{a1: {{cpus: 4, mem: 8GiB}}}}}}
steps: [{steps}]"
    ))
}

#[test]
fn the_example_passes_and_the_report_says_where_it_waited_on_real_time() {
    let run = all_passed(run("examples/mesos/specs"));
    assert!(run.cases[0].steps[0].note.as_ref().unwrap().contains("real time"));
}

#[test]
fn each_faulty_framework_breaks_its_invariant_although_the_spec_does_not_look() {
    let steps = format!("{START}, send_offer: a1, expect_tasks: {{web: running}}");
    variant("Framework", "", &steps).passes();
    for (name, invariant) in [
        ("ReusesOffers", "offer-reuse"),
        ("Overcommits", "overcommit"),
        ("NeverAcknowledges", "unacknowledged-status"),
        ("HoardsOffers", "offer-hoarding"),
    ] {
        variant(name, "patience: 500ms", &steps).fails(violation(invariant), "");
    }
}

#[test]
fn that_nothing_happened_does_not_pass_because_the_framework_was_slow() {
    let steps = format!("{START}, expect_killed_tasks: []");
    variant("Framework", "", &steps).passes();
    for name in ["KillsOnAnotherThread", "SlowCallbacks"] {
        variant(name, "patience: 1s", &steps).fails(Expectation, "unexpected web");
    }
    variant("KillsOnAnotherThread", "patience: 1s, probe: false", &steps).fails(Expectation, "unexpected web");
    variant("KillsOnATimer", "patience: 1s, quiet: 2s, watch_threads: false", &steps)
        .fails(Expectation, "unexpected web");
    variant("AnswersOffersLate", "watch_threads: false", &format!("{LAUNCH}, expect_launched_tasks: []"))
        .fails(Expectation, "unexpected web");
}

#[test]
#[cfg(target_os = "linux")]
fn a_thread_that_is_working_or_delaying_is_waited_for() {
    let steps = format!("{START}, expect_killed_tasks: []");
    variant("ComputesBeforeKilling", "patience: 1s, quiet: 0s", &steps).fails(Expectation, "unexpected web");
    for name in ["KillsOnATimer", "HasASlowWorker", "KillsFromAnEventLoop"] {
        variant(name, "", &steps).fails(Expectation, "unexpected web");
    }
}

#[test]
fn what_it_does_after_the_last_expectations_fails_the_case() {
    let steps = format!("{START}, expect_killed_tasks: []");
    let late = "called `kill web` after the last expectations";
    variant("KillsOnATick", "", &steps).fails(Scheduler, late);
    variant("KillsOnATick", "", &format!("{steps}, restart_scheduler")).fails(Scheduler, late);
    variant("KillsFromAnEventLoop", "watch_threads: false", &steps).fails(Scheduler, late);
    variant("CrashesOnATick", "", &steps).fails(Scheduler, "ended (exit status: 5)");
    variant("ReconcilesOnATick", "", &steps).passes();
    variant("KillsOnATick", "", &format!("{START}, expect_killed_tasks: [web]")).passes();
    // Nothing was said of the work that the restart cuts short.
    variant("KillsOnATick", "", &format!("{START}, restart_scheduler, expect_killed_tasks: []")).passes();
}

#[test]
fn a_late_kill_that_no_expectation_sees_is_noted_and_fails_a_strict_spec() {
    let steps = format!("{LAUNCH}, expect_launched_tasks: [web], send_status: {{task: web, state: running}}");
    let run = variant("KillsOnATick", "quiet: 1s", &format!("{steps}, expect_no_violation")).passes();
    assert!(run.cases[0].steps[3].note.as_ref().unwrap().contains("`kill web` came after a pause"));
    let spec = variant("KillsOnATick", "", &(steps + &", send_line: pause".repeat(10)));
    let text = std::fs::read_to_string(spec.file("spec.yaml")).unwrap();
    Spec::new(&(text + "\nstrict: true")).fails(Uncovered, "the kill of web");
}

#[test]
fn a_late_kill_that_was_denied_needs_an_expectation_of_its_own() {
    let steps = format!("{START}, expect_killed_tasks: []{}", ", send_line: pause".repeat(10));
    variant("KillsOnATick", "", &format!("{steps}, expect_no_violation")).fails(Uncovered, "kill of web");
    variant("ReconcilesOnATick", "", &format!("{steps}, expect_no_violation")).passes();
}

#[test]
fn a_call_during_an_expectations_command_counts_in_its_window() {
    let steps = format!("{START}, expect_killed_tasks: [], expect_output: {{command: [sleep, 1], text: ''}}");
    variant("KillsOnATick", "", &steps).fails(Expectation, "unexpected web");
}

#[test]
fn a_late_call_meets_an_expectation_and_breaks_the_earlier_ones_of_its_window() {
    variant("KillsOnATimer", "watch_threads: false", &format!("{START}, expect_killed_tasks: [web]")).passes();
    let steps = format!("{START}, expect_calls: {{kill: 0}}, expect_killed_tasks: [web]");
    variant("KillsOnATimer", "watch_threads: false", &steps).fails(Expectation, "kill");
}

#[test]
fn the_probe_stays_out_of_the_history_and_can_be_switched_off() {
    let steps = format!("{START}, expect_calls: {{acknowledge: 1, kill: 0, reconcile: 0}}");
    variant("DistrustsStrangers", "", &steps).passes();
    variant("CrashesOnStrangers", "", &steps).fails(Scheduler, "set `probe: false`");
    variant("CrashesOnStrangers", "probe: false", &steps).passes();
}

#[test]
fn a_framework_that_misbehaves_fails_with_the_cause() {
    let steps = "send_offer: a1, expect_no_violation";
    let report = variant("CrashesOnOffers", "", steps).report();
    assert!(
        report.contains("the framework ended (exit status: 1)") && report.contains("no offers, please"),
        "{report}"
    );
    variant("HangsOnOffers", "timeout: 5s", steps).fails_at("send_offer: a1", Scheduler, "within 5s of real time");
    variant("FloodsOnOffers", "timeout: 5m", steps).fails_at("send_offer: a1", Scheduler, "limit of 256 MiB");
    variant("CallsWithoutEnd", "", steps).fails_at("send_offer: a1", violation("livelock"), "revive, revive");
    variant("SendsTooMuch", "", steps).fails_at("send_offer: a1", violation("invalid-operation"), "limit of 16 MiB");
    variant("SpeaksXml", "", steps).fails(Scheduler, "415 Unsupported Media Type");
    variant("SendsNonsense", "", steps)
        .fails(violation("invalid-operation"), "400 Bad Request: `kill.task_id` is missing");
    variant("SendsNonsense", "", "send_offer: a1, expect_violation: invalid-operation").passes();
    let other =
        |configuration| Spec::new(&format!("scheduler: {{mesos: {configuration}}}\nsteps: [expect_no_violation]"));
    other("{command: ['true']}").fails(Scheduler, "ended before it subscribed");
    other("{command: [sleep, 600], timeout: 100ms}").fails(Scheduler, "did not subscribe within 100ms");
    other("{command: [./nowhere]}").fails(Scheduler, "cannot start `./nowhere`");
    other("{command: sleep 600}").is_invalid("expected a list");
}

#[test]
fn a_restart_keeps_only_what_the_framework_had_saved() {
    let steps = format!(
        "{START}, restart_scheduler, send_line: kill web, stabilize: {{for: 1m}}, expect_tasks: {{web: killed}}"
    );
    variant("Framework", "clock: master_only", &steps).passes();
    variant("LosesWorkOnRestart", "clock: master_only, patience: 500ms", &steps).fails(Expectation, "actual running");
    // It saves that the job has been launched only after the ACCEPT has been answered.
    let steps = format!("restart_scheduler: {{crash_after: accept}}, {LAUNCH}, send_offer: a1, expect_no_violation");
    variant("Framework", "", &steps).fails(violation("duplicate-task"), "web");
}

#[test]
fn a_call_while_the_master_is_away_is_refused_and_lost() {
    let steps =
        format!("{START}, disconnect, send_line: kill web, reconnect, stabilize, expect_tasks: {{web: running}}");
    variant("Framework", "", &steps).passes();
}

#[test]
fn a_framework_is_not_said_to_have_been_told_of_an_agent() {
    let steps = |events| format!("add_agent: {{name: a2, cpus: 1, mem: 1GiB}}, expect_events: {events}");
    variant("Framework", "", &steps("[]")).passes();
    variant("Framework", "patience: 100ms", &steps("[event: agent_added]")).fails(Expectation, "events differ");
    variant("Framework", "", "expect_events: [{event: registered, agents: []}]").passes();
}

#[test]
fn moving_the_clock_must_be_accepted() {
    let steps = "advance: 5s, expect_no_violation";
    variant("Framework", "", steps).is_invalid("real time");
    variant("Framework", "clock: master_only", steps).passes();
}

#[test]
fn commands_hand_over_work_and_check_what_is_printed() {
    let spec = |steps: &str| variant("Framework", "patience: 300ms", steps);
    let get =
        "import sys, urllib.request as u; print(u.build_opener(u.ProxyHandler({})).open(sys.argv[1]).read().decode())";
    spec(&format!(
        "expect_output: {{command: [python3, -c, '{get}', 'http://<master>/version'], json: {{version: 1.*}}}}"
    ))
    .passes();
    spec("run_command: [sh, -c, 'echo $MESOS_MASTER > <tmp>/a'], expect_output: {command: [cat, <tmp>/a], text: '127.0.0.1:*'}")
        .passes();
    spec("expect_output: {command: [seq, 3], lines: [1, 2]}").fails(Expectation, "unexpected");
    spec("expect_output: {command: [cat, nothing], text: ''}").fails(Expectation, "exit-1");
    spec("expect_output: {command: [seq, 3]}").is_invalid("checks nothing");
    spec("run_command: [sh, -c, 'echo oops >&2; exit 3'], expect_no_violation").fails(Refusal, "oops");
    spec("run_command: [sh, -c, 'exit 3'], expect_refused: exit-3").passes();
    spec("run_command: ['yes'], expect_no_violation").fails(Scheduler, "limit of 16 MiB");
}

#[test]
fn a_command_is_run_again_until_its_output_holds() {
    let steps = "expect_output: {command: [sh, -c, 'echo >> <tmp>/runs; cat <tmp>/runs'], lines: {min: 3}}";
    variant("Framework", "patience: 1m", steps).passes();
}

#[test]
fn exploration_finds_a_bug_and_its_shrunk_spec_fails_anywhere() {
    // The example does not launch a task again after it has failed.
    let spec = Spec::new(
        "
extends: ROOT/examples/mesos/specs/_setup.yaml
scheduler: {mesos: {quiet: 20ms, patience: 200ms}}
steps: [send_line: run web 1 64, stabilize, run_command: [cat, spec.yaml]]
explore: {runs: 10, faults: [task_failed], eventually: [expect_tasks: {web: running}]}",
    );
    assert_eq!(spec.shrunk_failure(), Expectation);
}

#[test]
#[ignore = "needs tests/frameworks/install"]
fn each_real_client_goes_from_subscribe_to_teardown() {
    assert_eq!(all_passed(run("tests/frameworks/specs/clients.yaml")).cases.len(), 6);
}

#[test]
#[ignore = "needs tests/frameworks/install"]
fn task_processing_copes_with_awkward_offers_and_updates() {
    all_passed(run("tests/frameworks/specs/task_processing/awkward.yaml"));
}

#[test]
#[ignore = "needs tests/frameworks/install"]
fn task_processing_shows_each_of_its_defects() {
    let run = run("tests/frameworks/specs/task_processing/defects.yaml");
    let causes = [
        "`offer-hoarding`",
        "expected running, actual killed",
        "`invalid-operation`",
        "missing web.1",
        "expected 3, actual 2",
    ];
    assert_eq!((run.cases.len(), run.verdict()), (causes.len(), schedspec::Verdict::Passed));
    for (case, cause) in run.cases.iter().zip(causes) {
        assert!(
            case.failure().is_some_and(|it| it.diagnostic.message.contains(cause)),
            "{}: {:?}",
            case.id,
            case.outcome
        );
    }
}

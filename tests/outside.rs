//! What other programs expect of schedspec: shells, test runners, CI services, and the tools that write its input.

mod support;

use pretty_assertions::assert_eq;
use support::{Output, Project, spec};

#[test]
fn github_gets_ten_annotations_that_are_spread_over_the_files() {
    let many: Vec<_> = (0..30).map(|at| spec(&format!("case {at}"), false)).collect();
    let project = Project::with(&[("a.yaml", &many.join("\n---\n")), ("z.yaml", &spec("last", false))]);
    let output = Output::of(project.command(&["run"]).env("GITHUB_ACTIONS", "true")).exits(1).says("has 21 more");
    let annotations: Vec<_> = output.text.lines().filter(|line| line.starts_with("::error ")).collect();
    assert_eq!(annotations.len(), 10);
    assert!(annotations[1].contains("file=specs/z.yaml"), "{annotations:?}");
}

#[test]
fn a_class_is_named_after_its_file() {
    let project = Project::with(&[("v1.2.yaml", &spec("a", true))]);
    project.run(&["run", "./specs", "--junit", "r.xml"]).exits(0);
    assert!(project.read("r.xml").contains(r#"classname="specs.v1_2""#));
}

#[test]
fn a_template_or_a_no_break_space_is_named_as_the_cause() {
    for (steps, cause) in [
        ("  - advance: {{ .Values.wait }}", "helm template"),
        ("{{- if .Values.slow }}\n  - advance: 1s\n{{- end }}", "helm template"),
        ("  - advance: \"{{ .Values.wait }}\"", "helm template"),
        ("  - advance:\u{a0}1s", "non-breaking"),
        ("  - advance: 1s\u{a0}x", "non-breaking"),
        ("\u{a0}\u{a0}- advance: 1s", "non-breaking"),
        ("  - expect_usage: {queue: a,\u{a0}used: {cpus: 0}}", "non-breaking"),
    ] {
        let text = format!("extends: _setup.yaml\nsteps:\n{steps}\n  - expect_no_violation\n");
        Project::with(&[("a.yaml", &text)]).run(&["run"]).exits(2).says(cause);
    }
}

#[cfg(unix)]
#[test]
fn a_reason_for_a_framework_is_one_that_mesos_has() {
    let check = |reason: &str| {
        let steps = format!("send_status: {{task: db, state: failed, reason: {reason}}}, expect_no_violation");
        Project::with(&[("a.yaml", &format!("scheduler: {{mesos: {{command: [it]}}}}\nsteps: [{steps}]"))])
            .run(&["check"])
    };
    check("oom").exits(2).says("Mesos has no reason `oom`").says("container_limitation_memory");
    check("REASON_CONTAINER_PREEMPTED").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_ends_although_its_daemon_holds_the_output_open() {
    let text = format!(
        "scheduler: {{mesos: {{command: [python3, {}/examples/mesos/framework.py, <tmp>/state.json]}}}}
steps: [expect_output: {{command: [sh, -c, 'setsid sleep 40 & sleep 0.2; echo started'], text: started}}]",
        support::ROOT
    );
    Project::with(&[("a.yaml", &text)]).run(&["run"]).exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn nohup_protects_a_run() {
    let answers = r#"read line; kill -HUP $PPID; sleep 0.3; echo '{"type":"done","turn":1,"answer":{"protocol":1}}'
        for turn in 2 3; do read line; echo '{"type":"done","turn":'$turn'}'; done; sleep 9"#;
    let text = "scheduler: {process: {command: [sh, it.sh]}}\nsteps: [expect_no_violation]";
    let project = Project::with(&[("a.yaml", text), ("it.sh", answers)]);
    Output::of(project.program("nohup").args([env!("CARGO_BIN_EXE_schedspec"), "run"])).exits(0);
}

/// This test's program stands in for a user's test target. Its first filter selects this test.
#[test]
fn the_test_target_takes_what_libtest_takes() {
    const NAME: &str = "the_test_target_takes_what_libtest_takes";
    if std::env::var_os("AS_HARNESS").is_some() {
        assert_eq!(schedspec::harness(schedspec::Schedulers::built_in(), ["specs"]), std::process::ExitCode::SUCCESS);
        return;
    }
    let known = format!("known_failure: soon\n{}", spec("chosen second", false));
    let matrix =
        "extends: _setup.yaml\nname: chosen third\nmatrix: {n: [1, 2]}\nsteps: [advance: <n>s, expect_no_violation]";
    let project = Project::with(&[("a.yaml", &spec("other", false)), ("b.yaml", &known), ("c.yaml", matrix)]);
    let mut command = project.program(std::env::current_exe().unwrap());
    command.args([NAME, "second", "--test-threads", "1", "third", "--no-capture"]);
    command.envs([("AS_HARNESS", "1"), ("SCHEDSPEC_SET", "n=7"), ("SCHEDSPEC_STEPS", "1")]);
    Output::of(&mut command)
        .exits(0)
        .says("1 passed; 0 failed; 1 ignored")
        .says("known failure: soon")
        .says("passed  advance: 7s");
}

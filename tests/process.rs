//! The `process` scheduler, and the care of children, which both adapters share.

#![cfg(feature = "cli")]

#[path = "frameworks/support.rs"]
mod support;

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use schedspec::FailureKind::{Expectation, Scheduler};
use support::{ROOT, Spec, all_passed, run, violation};

const CLUSTER: &str = "cluster: {agents: {a1: {cpus: 4, mem: 8GiB, disk: 10GiB, ports: 80-89}}}";

/// A spec for puppet.py, which also declares `poke` and `expect_heard`.
fn puppet(declares: &[&str], answers: &str, on: &str, more: &str, steps: &str) -> Spec {
    let names: Vec<_> = declares.iter().map(|step| step.split(':').next().unwrap()).collect();
    let (declares, names) =
        (declares.iter().map(|step| format!("\n      - {step}")).collect::<String>(), names.join(", "));
    let takes_offers = !more.contains("takes_offers");
    Spec::new(&format!(
        "
scheduler:
  process:
    command: [python3, ROOT/tests/frameworks/puppet.py]
    config:
      answers:
        start: {{protocol: 1, takes_offers: {takes_offers}, lists_queues: true, steps: [poke, expect_heard, {names}]}}
        {answers}
      on: {{{on}}}
    {more}
    declares:
      - poke: {{}}
      - expect_heard: {{answer: any}}{declares}
{CLUSTER}
steps: {steps}"
    ))
}

fn poked(reaction: &str) -> Spec {
    puppet(&[], "", &format!("poke: {reaction}"), "", "[poke, expect_no_violation]")
}

fn shell(script: &str, more: &str) -> Spec {
    Spec::new(&format!(
        "scheduler: {{process: {{command: [sh, -c, '{script}'], {more}}}}}\nsteps: [expect_no_violation]"
    ))
}

#[test]
fn the_python_example_passes_its_own_specs_and_the_rust_examples() {
    all_passed(run("examples/python/specs"));
    let copy = Spec::new("");
    for file in std::fs::read_dir(format!("{ROOT}/examples/first_fit/specs")).unwrap().flatten() {
        std::fs::copy(file.path(), copy.file("").join(file.file_name())).unwrap();
    }
    std::fs::remove_file(copy.file("spec.yaml")).unwrap();
    std::fs::write(copy.file("_setup.yaml"), format!("extends: {ROOT}/examples/python/specs/_setup.yaml")).unwrap();
    assert!(all_passed(run(copy.file(""))).cases.len() >= 3);
}

#[test]
fn arguments_arrive_exact_and_in_plain_units() {
    let step = "work: {short: name, arguments: {name: task, resources: resources, wait?: duration, share?: fraction, \
                sizes?: [size], mode?: low | high, env?: {'*': text}}}";
    let steps = "
  - work: {name: 007, cpus: 500m, mem: 2GiB, wait: 1m 30s, share: 25%, sizes: [1GiB], mode: HIGH, env: {A: 1.10}}
  - expect_heard: {request: {step: work, arguments: {name: '007', resources: {cpus: 0.5, mem: 2048}, wait: 90,
      share: 0.25, sizes: [1024], mode: high, env: {A: '1.10'}}}}
  - work: short
  - expect_heard: {request: {arguments: {name: short, wait: null}}}
  - expect_tasks: {short: {count: 0}}";
    puppet(&[step], "", "", "", steps).passes();
    for (written, cause) in [
        ("{name: a, mem: 2 gigs}", "unknown unit"),
        ("{name: a, wait: 30}", "with a unit"),
        ("{name: a, mode: mid}", "unknown value"),
        ("{name: a, nmae: b}", "unknown key"),
        ("{cpus: 1}", "`name` is missing"),
    ] {
        puppet(&[step], "", "", "", &format!("[work: {written}, expect_no_violation]")).is_invalid(cause);
    }
}

#[test]
fn a_wrong_declaration_or_an_undeclared_step_is_refused_on_loading() {
    for (step, cause) in [
        ("launch_tsk", "unknown shared step"),
        ("poke: {}", "declared twice"),
        ("advance: {}", "already a step"),
        ("work: {arguments: {a: txt}}", "unknown type"),
        ("work: {arguments: {a: text}, short: b}", "unknown field"),
        ("work: {arguments: {cpus: cpus, resources: resources}}", "two fields"),
        ("work: {answer: text}", "named `expect_"),
        ("expect_work: {}", "needs the type"),
        ("expect_work: {arguments: {a: text}, answer: text}", "a map of fields"),
        ("expect_work: {arguments: {a: text}, answer: {a: text}}", "both an argument"),
    ] {
        puppet(&[step], "", "", "", "[expect_no_violation]").is_invalid(cause);
    }
    puppet(&[], "", "", "", "[kill_task: a, expect_no_violation]").is_invalid("does not declare");
}

#[test]
fn answers_are_checked_against_their_type_and_then_matched() {
    let ask = |answer: &str, expected: &str| {
        let step =
            "expect_job: {arguments: {job: text}, answer: {tries: integer, age: duration, resources: resources}}";
        puppet(&[step], &format!("expect_job: {answer}"), "", "", &format!("[expect_job: {{job: a, {expected}}}]"))
    };
    let answer = "{tries: 2, age: 90, resources: {cpus: 0.30000000000000004, mem: 1024}}";
    ask(answer, "tries: {max: 2}, age: 1m 30s, cpus: 300m, mem: 1GiB").passes();
    ask(answer, "age: {max: 1m}").fails(Expectation, "age");
    ask("{resources: {}}", "tries: 0").fails(Expectation, "tries");
    ask("{resources: {cpu: 9}}", "cpus: {max: 1}").fails(Scheduler, "unknown field `cpu`");
    ask("{tries: 1}", "cpus: 0").fails(Scheduler, "with `resources`");
    ask("{tries: 1.5, resources: {}}", "tries: {min: 1}").fails(Scheduler, "a whole number");
    ask("null", "tries: 1").fails(Scheduler, "no `answer`");
    puppet(&[], "", "expect_heard: [{type: revive}]", "", "[expect_heard: {start: {turn: 1}}]")
        .fails(Scheduler, "must change nothing");
}

#[test]
fn the_queue_invariants_apply_to_a_program_that_declares_the_shared_steps() {
    let launch = "launch_task: [{type: launch, task: {name: db, agent: a1, resources: {cpus: 1}}}]";
    let spec = |used: &str| {
        let (answers, profile) =
            (format!("expect_usage: {{used: {used}}}\n        queues: [a]"), "profile: {takes_offers: false}");
        let steps = "[launch_task: {name: db, queue: a, cpus: 1}, expect_launched_tasks: [db], \
                     expect_usage: {queue: '*', used: {cpus: {max: 1}}}]";
        puppet(&["launch_task", "expect_usage"], &answers, launch, profile, steps)
    };
    spec("{cpus: 1}").passes();
    spec("{}").fails(violation("usage-drift"), "");
}

#[test]
fn timers_run_on_the_virtual_clock_and_the_store_outlives_a_restart() {
    let on = "poke: [{type: set_timer, name: t, after: 3600}, {type: set_timer, name: u, after: 5}, \
              {type: cancel_timer, name: u}, {type: save, key: a, value: x}, {type: save, key: b, value: y}, \
              {type: erase, key: b}], timer: [{type: reconcile}]";
    let steps = "
  - poke
  - advance: 59m
  - expect_calls: {reconcile: 0}
  - advance: 1m
  - expect_reconciled: implicit
  - expect_heard: {timer: {name: t, time: 3600}}
  - restart_scheduler
  - expect_heard: {start: {store: {a: x, b: null}}, timer: null}";
    puppet(&[], "", on, "", steps).passes();
}

#[test]
fn reservations_volumes_and_groups_cross_the_wire() {
    let disk = "resources: {disk: 1024}, reservation: {role: test, labels: {k: v}}";
    let volume = format!("{{{disk}, volume: {{id: data, path: d}}}}");
    let on = format!(
        "poke: [{{type: accept, offers: [1], refuse: 0, operations: [
          {{type: reserve, id: op, lots: [{{{disk}}}]}}, {{type: create, lots: [{volume}]}},
          {{type: launch_group, executor: {{id: e, resources: {{cpus: 0.1, mem: 32, disk: 1}}}},
           tasks: [{{name: db, id: db.1, agent: a1, resources: {{ports: [80, 81]}}, reserved: [{volume}], env: {{A: b}}}}]}}]}}]"
    );
    let steps = "
  - send_offer: a1
  - expect_heard: {offers: {offers: [{id: 1, agent: a1, resources: {cpus: 4, ports: 80-89}, reserved: []}]}}
  - poke
  - expect_launched_tasks: {db: {env: {A: b}}}
  - expect_heard: {operation_status: {operation: op, error: null}}
  - send_status: {task: db, state: finished}
  - expect_heard: {status: {task: db.1, state: finished}, executor_exited: {executor: e}}
  - send_offer: a1
  - expect_heard: {offers: {offers: [{reserved: [{volume: {id: data}, reservation: {labels: {k: v}}}]}]}}
  - rescind_offer: a1
  - expect_heard: {rescinded: {offer: 2}}";
    puppet(&[], "", &on, "", steps).passes();
}

#[test]
fn a_program_that_misbehaves_fails_with_the_cause() {
    for (reaction, cause) in [
        ("sys.exit(3)", "ended during `poke` (exit status: 3)"),
        ("'import os; os.kill(os.getpid(), 9)'", "SIGKILL"),
        ("'import subprocess; subprocess.Popen([\"sleep\", \"600\"]); sys.exit(4)'", "exit status: 4"),
        ("print('hello')", "not valid: expected value at line 1 column 1: hello"),
        ("[{type: revive, role: a}]", "unknown field `role`"),
        ("[{type: teardown, now: true}]", "unknown field `now`"),
        ("[{type: set_timer, name: t, after: -1}]", "negative time"),
        ("[{type: done, turn: 1}]", "ended turn 1 during turn 3"),
        ("'sys.stdout.buffer.write((json.dumps(done) + \"\\n{}\\n\").encode())'", "after it had said `done`"),
        ("\"while True: sys.stdout.write('x' * 10**6)\"", "limit of 16 MiB"),
        ("\"while True: sys.stderr.write('x' * 10**6)\"", "limit of 256 MiB"),
    ] {
        puppet(&[], "", &format!("poke: {reaction}"), "timeout: 5m", "[poke, expect_no_violation]")
            .fails(Scheduler, cause);
    }
    poked("[]").passes();
    shell("sleep 600", "timeout: 100ms").fails(Scheduler, "did not say `done` to `start` within 100ms");
    let missing = Spec::new("scheduler: {process: {command: [./nowhere]}}\nsteps: [expect_no_violation]");
    assert!(missing.fails(Scheduler, "cannot start `./nowhere`").contains("No such file"));
}

#[test]
fn a_program_that_floods_hangs_or_loops_fails_at_its_step() {
    let forever = |call: &str| format!("poke: \"while True: print(json.dumps({call}))\"");
    let timer = "[{type: set_timer, name: t, after: 0}]";
    for (on, timeout, kind, cause) in [
        (forever("dict(type='save', key='k', value='x' * 10**7)"), "5m", Scheduler, "256 MiB in one turn"),
        (forever("dict(type='revive')"), "2s", Scheduler, "the program "),
        ("poke: 'import time; time.sleep(600)'".into(), "2s", Scheduler, "did not say `done` to `poke` within 2s"),
        (format!("poke: {timer}, timer: {timer}"), "5m", violation("livelock"), "timer t, timer t"),
    ] {
        puppet(&[], "", &on, &format!("timeout: {timeout}"), "[advance: 1s, poke, expect_no_violation]")
            .fails_at("poke", kind, cause);
    }
}

#[test]
fn a_slip_among_the_keys_of_a_command_is_shown_in_its_place() {
    for (text, place, help) in [
        ("scheduler: {process: {comand: [a]}}\nsteps: [expect_no_violation]", "1:23", "`command`"),
        ("scheduler: {process: {command: [a], timeuot: 1s}}\nsteps: [expect_no_violation]", "1:37", "`timeout`"),
        ("scheduler: {mesos: {command: [a], quiet: 1}}\nsteps: [expect_no_violation]", "1:42", "with a unit"),
        ("scheduler: {mesos: {command: [a], env: {A: []}}}\nsteps: [expect_no_violation]", "1:44", "a single value"),
        ("scheduler: {mesos: {quiet: 1s}}\nsteps: [expect_no_violation]", "1:20", "`command` is missing"),
        ("scheduler: {mesos: {command: [a]}}\nsteps: [run_command: {command: [a], dirr: b}]", "2:37", "`dir`"),
    ] {
        let output = Spec::new(text).command(&["check", "spec.yaml"]).output().unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(report.contains(&format!("--> spec.yaml:{place}\n")) && report.contains(help), "{report}");
    }
}

#[test]
fn what_a_program_does_after_its_last_turn_is_not_missed() {
    let after_done =
        |then: &str| format!("poke: \"import time; print(json.dumps(done), flush=True); time.sleep(0.05); {then}\"");
    for steps in ["[poke, expect_no_violation]", "[poke, restart_scheduler, expect_no_violation]"] {
        puppet(&[], "", &after_done("sys.exit(7)"), "", steps).fails(Scheduler, "ended during `stop`");
        let late_call = after_done("done = dict(type='revive')");
        puppet(&[], "", &late_call, "", steps).fails(Scheduler, "wrote after");
    }
}

#[test]
fn the_handshake_must_agree_with_the_spec() {
    let says = |answer: &str, more| {
        shell(&format!(r#"read line; echo ''{{"type":"done","turn":1,{answer}}}''; sleep 600"#), more)
    };
    says(r#""answer":{"protocol":2,"new":1}"#, "").fails(Scheduler, "speaks protocol 2");
    says(r#""answer":{}"#, "").fails(Scheduler, "missing field `protocol`");
    says(r#""answer":{"protocol":1}"#, "declares: [kill_task]").fails(Scheduler, "does not list the step `kill_task`");
    says(r#""answer":{"protocol":1,"steps":["a"]}"#, "").fails(Scheduler, "`declares` lacks");
    says(r#""answer":{"protocol":1,"takes_offers":false}"#, "").fails(Scheduler, "takes_offers");
    says(r#""refusal":{"code":"bad-config"}"#, "").fails(schedspec::FailureKind::Refusal, "bad-config");
}

#[test]
fn a_failure_shows_the_end_of_what_was_printed() {
    let report = shell("seq 100000 >&2; exit 1", "").report();
    assert!(report.contains("| 100000") && !report.contains("| 90000"), "{report}");
}

#[test]
fn check_starts_nothing_and_run_starts_it_in_the_folder_of_its_file() {
    let spec = shell("touch started", "");
    assert!(spec.command(&["check", "spec.yaml"]).output().unwrap().status.success());
    assert!(!spec.file("started").exists());
    spec.fails(Scheduler, "ended");
    assert!(spec.file("started").exists());
}

/// Plays a spec whose program leaves a grandchild, and returns once that is gone. It holds a FIFO open meanwhile.
fn outlive(script: &str, more: &str, play: impl FnOnce(&Spec, &mut dyn FnMut())) {
    let spec = shell(&format!("exec 3>fifo; sleep 600 & echo started >&3; {script}"), more);
    let fifo = spec.file("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let (started, has_started) = std::sync::mpsc::channel();
    let (closed, has_closed) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut fifo = BufReader::new(std::fs::File::open(fifo).unwrap());
        started.send(fifo.read_line(&mut String::new()).unwrap()).unwrap();
        closed.send(fifo.read_to_end(&mut Vec::new()).unwrap()).unwrap();
    });
    let long = std::time::Duration::from_secs(60);
    play(&spec, &mut || assert!(has_started.recv_timeout(long).unwrap() > 0));
    has_closed.recv_timeout(long).expect("the grandchild is still running");
}

#[test]
fn the_whole_group_ends_on_success_failure_and_timeout() {
    let puppet = format!("python3 {ROOT}/tests/frameworks/puppet.py");
    outlive(&puppet, "config: {answers: {start: {protocol: 1}}}", |spec, _| drop(spec.passes()));
    outlive("exit 1", "", |spec, _| drop(spec.fails(Scheduler, "ended")));
    outlive("wait", "timeout: 2s", |spec, _| drop(spec.fails(Scheduler, "within 2s")));
}

#[test]
fn the_whole_group_ends_on_an_interrupt() {
    const SPEC: &str = "SPEC_TO_INTERRUPT";
    if let Some(path) = std::env::var_os(SPEC) {
        return drop(run(Path::new(&path)));
    }
    let under_cargo_test = |spec: &Spec| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "the_whole_group_ends_on_an_interrupt"]).env(SPEC, spec.file("spec.yaml"));
        command
    };
    let as_a_command = |spec: &Spec| spec.command(&["run", "spec.yaml"]);
    for (runner, signal, code) in [
        (under_cargo_test as fn(&Spec) -> Command, Signal::SIGINT, Some(130)),
        (as_a_command, Signal::SIGTERM, Some(130)),
        (as_a_command, Signal::SIGQUIT, None),
    ] {
        outlive("wait", "timeout: 5m", |spec, await_start| {
            let mut runner = runner(spec).stdout(Stdio::null()).spawn().unwrap();
            await_start();
            kill(Pid::from_raw(runner.id().cast_signed()), signal).unwrap();
            assert_eq!(runner.wait().unwrap().code(), code);
        });
    }
}

#[test]
fn exploration_finds_a_bug_and_its_shrunk_spec_fails_anywhere() {
    // The example does not launch a task again after it has failed.
    let spec = Spec::new(&format!(
        "extends: ROOT/examples/python/specs/_setup.yaml\n{CLUSTER}\nsteps: [submit: {{name: db, cpus: 1}}, stabilize]
explore: {{runs: 20, faults: [task_failed], eventually: [expect_tasks: {{db: running}}]}}"
    ));
    assert_eq!(spec.shrunk_failure(), Expectation);
}

//! Known failures, `--set`, logs, and the expectations of a window that are wrong together.

mod support;

use pretty_assertions::assert_eq;
use serde_json::json;
use support::Project;

const SETUP: &str =
    "scheduler: {capacity: {queues: {a: {capacity: 100%}}}}\ncluster: {agents: {a1: {cpus: 4, mem: 4GiB}}}\n";

fn spec(header: &str, steps: &str) -> Project {
    let launch = "launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}, stabilize";
    Project::with(&[("a.yaml", &format!("{SETUP}{header}\nsteps: [{launch}, {steps}]"))])
}

#[test]
fn a_known_failure_is_green_in_every_report_and_says_so() {
    let project = spec("known_failure: issue & 7", "expect_tasks: {db: failed}");
    let mut command = project.command(&["run", "--json", "r.json", "--junit", "r.xml", "--html", "r.html"]);
    support::Output::of(command.env("GITHUB_ACTIONS", "true"))
        .exits(0)
        .says("KNOWN specs/a.yaml (issue & 7)")
        .says("::notice file=specs/a.yaml,line=1,col=1,title=specs/a.yaml::known failure: issue & 7")
        .says("0 passed, 1 known to fail");
    let case = &project.json("r.json")["cases"][0];
    assert_eq!(
        [&case["outcome"], &case["known_failure"], &case["failure"]["kind"]],
        ["known_failure", "issue & 7", "expectation"]
    );
    assert!(project.read("r.xml").contains(r#"<skipped message="known failure: issue &amp; 7""#));
    assert!(project.read("r.html").contains("expected failed, actual running"));
}

#[test]
fn a_known_failure_fails_unless_it_shows_a_defect() {
    spec("known_failure: soon", "expect_tasks: {db: running}").run(&["run"]).exits(1).says("remove `known_failure`");
    spec("known_failure: soon", "expect_tasks: {db: running}").run(&["check"]).exits(0);
    spec("known_failure: false", "expect_tasks: {db: failed}").run(&["run"]).exits(2);
    spec("known_failure: soon", "expect_killed_tasks: {bd: 0}").run(&["run"]).exits(1).says("`bd` matches no task");
    let refused = "scheduler: {capacity: {queues: {a: {capacity: 50%, max_capacity: 9%}}}}\nknown_failure: soon\nsteps: [settle, expect_no_violation]";
    Project::with(&[("a.yaml", refused)]).run(&["run"]).exits(1).says("refused");
    let marked = format!("known_failure: soon\n{LAUNCHES}");
    program("leaky", "", &[LAUNCHES, &marked]).run(&["run", "-j1"]).exits(1).says("state leaks");
    let absent =
        "scheduler: {process: {command: [no-such-program]}}\nknown_failure: soon\nsteps: [expect_no_violation]";
    Project::with(&[("a.yaml", absent)]).run(&["run"]).exits(1).says("cannot start");
}

#[test]
fn update_leaves_a_known_failure_alone() {
    let project = spec("known_failure: soon", "expect_tasks: {db: failed}");
    let before = project.read("specs/a.yaml");
    project.run(&["run", "--update"]).exits(0);
    assert_eq!(project.read("specs/a.yaml"), before);
}

#[test]
fn set_gives_a_parameter_one_value() {
    let header = "matrix: {state: [failed, killed]}\ncases: [{task: web}, {task: etl}]";
    let project = spec(header, "expect_tasks: {<task>: <state>}");
    let run = project.run(&["run", "--set", "state=running", "--set", "task=db"]).exits(0);
    run.says("PASS specs/a.yaml [task=db, state=running]").says("\n1 passed in");
    project.run(&["run", "--set", "task=db"]).exits(1).says("2 failed");
    project
        .run(&["run", "--set", "stat=running"])
        .exits(2)
        .says("no selected spec has the parameter `stat`")
        .says("`state`");
    project.run(&["run", "--set", "state"]).exits(2).says("expected NAME=VALUE");
    project.run(&["run", "--set", "task=db", "--update"]).exits(2);
}

#[test]
fn every_wrong_expectation_of_a_window_is_reported() {
    let steps = "expect_tasks: {db: failed}, expect_launched_tasks: [db], expect_usage: {queue: a, used: {cpus: 3}},
        advance: 1s, expect_tasks: {db: killed}";
    let project = spec("", steps);
    project
        .run(&["run", "--json", "r.json"])
        .exits(1)
        .says("expected failed, actual running")
        .says("expected 3, actual 1");
    let case = &project.json("r.json")["cases"][0];
    let outcomes: Vec<_> = case["steps"].as_array().unwrap().iter().map(|step| &step["outcome"]).collect();
    assert_eq!(outcomes, ["passed", "passed", "failed", "passed", "failed", "skipped", "skipped"]);
    assert_eq!(case["errors"].as_array().unwrap().len(), 2);
}

/// It launches what is submitted on `a1`. `leaks` is kept from one `start` to the next.
const PROGRAM: &str = r#"
import json, os, sys
def send(kind, **members): print(json.dumps({"type": kind, **members}), flush=True)
leaks = set()
open("children", "a").write(f"{os.getpid()}\n")
for message in map(json.loads, sys.stdin):
    answer = None
    if message["type"] == "start":
        print("starting", file=sys.stderr)
        answer = {"protocol": 1, "steps": ["submit"], "takes_offers": False, "starts_again": "once" not in sys.argv}
        if "leaky" not in sys.argv: leaks.clear()
    elif message["type"] == "request":
        job = message["arguments"]
        print("got", job["job"], file=sys.stderr)
        if job["job"] == "hang": os.system("sleep 600")
        for name in job["announce"] or []: send("announce", task=name)
        if job["job"] not in leaks:
            send("launch", task={"name": job["job"] + "-0", "agent": "a1", "resources": job["resources"]})
        leaks.add(job["job"])
    send("done", turn=message["turn"], answer=answer)
"#;

fn program(mode: &str, profile: &str, specs: &[&str]) -> Project {
    let setup = format!(
        "scheduler:
  process:
    command: [python3, it.py, {mode}]
    profile: {{takes_offers: false, {profile}}}
    declares:
      - submit:
          arguments: {{job: text, n?: integer, on?: [agent], after?: [known_task], announce?: [text], resources: resources}}
          tasks: {{name: job, count: n}}
cluster: {{agents: {{a1: {{cpus: 2}}}}}}"
    );
    let specs: Vec<_> = specs.iter().map(|rest| format!("extends: _setup.yaml\n{rest}\n")).collect();
    Project::with(&[("it.py", PROGRAM), ("_setup.yaml", &setup), ("a.yaml", &specs.join("---\n"))])
}

const LAUNCHES: &str = "steps: [submit: {job: db, n: 1, cpus: 1}, expect_launched_tasks: [db-0]]";

fn children(project: &Project) -> usize {
    project.read("specs/children").lines().count()
}

#[test]
fn a_child_that_starts_again_serves_many_cases_and_runs() {
    let exploring = format!("{LAUNCHES}\nexplore: {{runs: 20, faults: [task_failed, scheduler_restarted]}}");
    let project = program("clean", "", &[LAUNCHES, LAUNCHES, &exploring]);
    project.run(&["run", "-j1"]).exits(0);
    assert_eq!(children(&project), 1);
    let project = program("once", "", &[LAUNCHES; 3]);
    project.run(&["run", "-j1"]).exits(0);
    assert_eq!(children(&project), 3);
}

#[test]
fn state_that_leaks_is_reported_as_such_and_a_real_failure_is_not() {
    program("leaky", "", &[LAUNCHES; 2]).run(&["run", "-j1"]).exits(1).says("state leaks").says("1 passed, 1 failed");
    let exploring = format!("{LAUNCHES}\nexplore: {{runs: 5, faults: [task_failed]}}");
    program("leaky", "", &[&exploring]).run(&["run"]).exits(1).says("state leaks");
    let project = program("clean", "", &[LAUNCHES, &LAUNCHES.replace("[db-0]", "[]")]);
    project.run(&["run", "-j1", "--json", "r.json"]).exits(1);
    assert_eq!(
        (&project.json("r.json")["cases"][1]["failure"]["kind"], children(&project)),
        (&json!("expectation"), 2)
    );
}

#[test]
fn a_restart_that_a_spec_asks_for_gets_a_fresh_child() {
    let project = program("leaky", "", &[&LAUNCHES.replace("]]", "], restart_scheduler, expect_no_violation]")]);
    project.run(&["run"]).exits(0);
    assert_eq!(children(&project), 2);
}

#[test]
fn what_a_child_prints_is_attached_to_its_step() {
    let project = program("clean", "", &[LAUNCHES; 2]);
    project.run(&["run", "-j1", "--steps", "--json", "r.json"]).exits(0).says("cpus: 1}\n          | got db\n  passed");
    let case = &project.json("r.json")["cases"][1];
    assert_eq!(
        [&case["log"], &case["steps"][0]["log"], &case["steps"][1]["log"]],
        [&json!(["starting"]), &json!(["got db"]), &json!(null)]
    );
}

#[test]
fn declared_arguments_name_agents_and_tasks() {
    let run = |steps: &str| program("clean", "", &[&format!("steps: [{steps}]")]).run(&["run"]);
    run("submit: {job: db, cpus: 1, on: [a1, a2]}, expect_no_violation").exits(2).says("unknown agent `a2`");
    run("submit: {job: db, cpus: 1, on: [a*]}, expect_no_violation").exits(2).says("write the names out");
    run("submit: {job: db, cpus: 1, after: [wbe]}, expect_no_violation").exits(1).says("wbe");
    run("submit: {job: db, n: 2000000, cpus: 1}, expect_no_violation").exits(2).says("limit of 1,000,000");
    run("submit: {job: db, n: 2, cpus: 1}, stabilize, expect_tasks: {db-*: running}").exits(1).says("db-1");
    run("submit: {job: db, n: 1, cpus: 1, on: [a1]}, stabilize, expect_tasks: {db-*: running}").exits(0);
    let announcing = "submit: {job: db, n: 1, cpus: 1, announce: [db-0, db-late]}, stabilize";
    run(&format!("{announcing}, expect_tasks: {{db-*: running}}")).exits(1).says("db-late");
    run(&format!("{announcing}, expect_tasks: {{db-0: running, db-late: pending}}")).exits(0);
}

#[test]
fn each_flag_of_a_profile_lifts_one_rule() {
    let oversubscribed =
        "submit: {job: a, cpus: 2}, submit: {job: b, cpus: 2}, send_status: {task: a-0, state: finished},
        expect_agent: {agent: a1, free: {cpus: 0}}, send_status: {task: b-0, state: finished},
        expect_agent: {agent: a1, free: {cpus: 2}}";
    let lost = "submit: {job: a, cpus: 2}, lose_agent: a1, return_agent: a1, expect_tasks: {a-0: gone},
        submit: {job: b, cpus: 2}, expect_launched_tasks: [b-0]";
    let empty = "submit: {job: a}, expect_launched_tasks: [a-0]";
    for (flag, steps) in [("oversubscribes", oversubscribed), ("tasks_die_with_agent", lost), ("empty_tasks", empty)] {
        let spec = format!("steps: [{steps}]");
        program("clean", &format!("{flag}: true"), &[&spec]).run(&["run"]).exits(0);
        program("clean", "", &[&spec]).run(&["run"]).exits(1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_child_outlives_a_runner_that_is_killed() {
    let project = program("clean", "", &["steps: [submit: {job: hang, cpus: 1}, expect_no_violation]"]);
    let mut runner = project.command(&["run"]).spawn().unwrap();
    let eventually = |what: &str, holds: &dyn Fn() -> bool| {
        let looks = (0..3000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        assert!(looks.into_iter().any(|_| holds()), "{what}");
    };
    let child = || std::fs::read_to_string(project.path("specs/children")).unwrap_or_default().trim().to_owned();
    // The program reads nothing while its own child sleeps, so the end of its input does not end it.
    let group = || {
        let stats = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("stat")).ok());
        let is_member = |stat: &String| {
            let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
            fields[0] != "Z" && fields[2] == child()
        };
        stats.filter(is_member).count()
    };
    eventually("the program starts its own child", &|| group() >= 2);
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually("both end", &|| group() == 0);
}

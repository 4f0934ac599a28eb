//! Every report says what the exit status says, and users' text stays text in each.

#![cfg(feature = "cli")]

mod support;

use std::process::{Command, ExitCode};

use serde_json::{Value as Json, json};
use support::{Output, Project, Running, spec};

const REPORTS: [&str; 6] = ["--json", "out/run.json", "--junit", "out/run.xml", "--html", "out/run.html"];

fn reporting(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.command(&[arguments, &REPORTS].concat());
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    command
}

/// The data that the page's script reads, with its shared values put back.
fn page_data(page: &str) -> Json {
    fn unpacked(packed: &Json, values: &[Json]) -> Json {
        let Some(index) = packed.as_str() else { return packed.clone() };
        match &values[index.parse::<usize>().unwrap()] {
            Json::Array(items) => items.iter().map(|item| unpacked(item, values)).collect(),
            Json::Object(entries) => entries.iter().map(|(key, it)| (key.clone(), unpacked(it, values))).collect(),
            text => text.clone(),
        }
    }
    let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    let mut values: Vec<Json> = serde_json::from_str(data).unwrap();
    let mut head = values.remove(0);
    head["cases"] = head["cases"].as_array().unwrap().iter().map(|case| unpacked(case, &values)).collect();
    head
}

/// `junit` is the number of test cases, failures, errors and skips.
#[track_caller]
fn assert_files_agree(project: &Project, status: i32, junit: [usize; 4]) {
    let verdict = [(0, "passed"), (1, "failed"), (2, "invalid"), (130, "interrupted")];
    let verdict = verdict.iter().find(|(number, _)| *number == status).unwrap().1;
    for head in [&project.json("out/run.json"), &page_data(&project.read("out/run.html"))["run"]] {
        assert_eq!((&head["verdict"], &head["exit_status"]), (&json!(verdict), &json!(status)));
        assert_eq!(head["format_version"], 1);
    }
    let xml = project.read("out/run.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag: &str| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["testcase", "failure", "error", "skipped"].map(count), junit, "{xml}");
    let stated = |name| document.root_element().attribute(name).unwrap().parse::<usize>().unwrap();
    assert_eq!(["tests", "failures", "errors"].map(stated), junit[..3]);
}

#[test]
fn the_reports_agree_with_the_exit_status() {
    let (good, bad) = (spec("good", true), spec("bad", false));
    let unknown_step = good.replace("expect_queue", "expect_queu");
    for (text, arguments, status, junit, summary) in [
        (good.as_str(), &[][..], 0, [2, 0, 0, 0], "2 passed in"),
        (&format!("{bad}skip: later\n"), &[], 0, [2, 0, 0, 1], "1 passed, 1 skipped"),
        (&bad, &[], 1, [2, 1, 0, 0], "1 passed, 1 failed"),
        (&bad, &["--fail-fast"], 1, [2, 1, 0, 1], "0 passed, 1 failed, 1 not run"),
        (&unknown_step, &[], 2, [2, 0, 1, 0], "1 passed, 1 invalid"),
        ("steps: [", &[], 2, [2, 0, 1, 0], "1 passed, 1 invalid"),
        (&good, &["--filter", "absent"], 2, [1, 0, 1, 0], "0 passed, 1 invalid"),
        (&good, &["missing"], 2, [1, 0, 1, 0], "0 passed, 1 invalid"),
    ] {
        let project = Project::with(&[("a.yaml", text), ("b.yaml", &good)]);
        let output = Output::of(&mut reporting(&project, &[&["run"], arguments].concat())).exits(status).says(summary);
        assert_files_agree(&project, status, junit);
        assert_eq!(output.text.contains("\n::error "), status != 0);
        assert!(project.read("summary.md").contains(summary));
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_still_writes_every_report() {
    let endless = "extends: _setup.yaml\nexplore: {runs: 1000000000000}\n";
    let project = Project::with(&[("a.yaml", &spec("first", true)), ("b.yaml", endless), ("c.yaml", &spec("c", true))]);
    let run = Running::start(reporting(&project, &["run", "--jobs", "1"]));
    run.until("PASS");
    run.interrupt().exits(130).says("1 passed, 2 not run, interrupted").says("::error title=schedspec::the run was");
    assert_files_agree(&project, 130, [4, 0, 1, 2]);
}

#[test]
fn every_report_names_the_steps_and_the_failing_line() {
    let text =
        "name: wrong\nextends: _setup.yaml\nsteps:\n  - advance: 2s\n  - include: _check.yaml\n  - advance: 1s\n";
    let check = "steps:\n  - expect_queue: {queue: a, capacity: 0.25}\n";
    let project = Project::with(&[("a.yaml", text), ("_check.yaml", check)]);
    let mut command = reporting(&project, &["run", "."]);
    command.current_dir(project.path("specs")).env("GITHUB_WORKSPACE", project.path(""));
    Output::of(&mut command)
        .says("::error file=specs/_check.yaml,line=2,col=5,title=a.yaml%3A%3Awrong::`expect_queue`");

    let case = &project.json("specs/out/run.json")["cases"][0];
    let place = |file, line| json!({"file": file, "line": line, "column": 5});
    let step = "expect_queue: {queue: a, capacity: 0.25}";
    let steps = json!([
        {"text": "advance: 2s", "place": place("a.yaml", 4), "outcome": "passed", "time": 2.0},
        {"text": step, "place": place("_check.yaml", 2), "included_from": [place("a.yaml", 5)], "outcome": "failed", "time": 2.0},
        {"text": "advance: 1s", "place": place("a.yaml", 6), "outcome": "skipped", "time": 2.0},
    ]);
    assert_eq!(case["steps"], steps);
    assert_eq!(page_data(&project.read("specs/out/run.html"))["cases"][0]["steps"], steps);
    assert_eq!(case["failure"]["kind"], "expectation");
    assert_eq!(case["failure"]["actual"], json!({"queue": "a", "capacity": 0.5}));
    assert_eq!(case["errors"][0]["place"], place("_check.yaml", 2));
    let listed =
        format!("passed  a.yaml:4:5: advance: 2s\nfailed  _check.yaml:2:5: {step}\nskipped a.yaml:6:5: advance");
    assert!(project.read("specs/out/run.xml").contains(&listed));
    assert!(project.read("summary.md").contains(&listed));
}

#[test]
fn users_text_stays_text() {
    let name = r#""a\e[31m<&]]> </script ><!-- ```` 100%,\uFFFF\n::error::x""#;
    let project = Project::with(&[("a.yaml", &spec(name, false))]);
    let output = Output::of(&mut reporting(&project, &["run"])).exits(1).says("100%25%2C");
    assert!(!output.text.contains('\x1b'));
    assert_eq!(output.text.lines().filter(|line| line.trim_start().starts_with("::")).count(), 1);
    assert_files_agree(&project, 1, [1, 1, 0, 0]);

    let id = "specs/a.yaml::a\x1b[31m<&]]> </script ><!-- ```` 100%,\u{ffff} ::error::x";
    assert_eq!(project.json("out/run.json")["cases"][0]["id"], id);
    let (page, xml) = (project.read("out/run.html"), project.read("out/run.xml"));
    assert_eq!(page_data(&page)["cases"][0]["id"], id);
    assert_eq!((page.matches("</script").count(), page.matches("<!--").count()), (2, 0));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let case = document.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
    assert_eq!(case.attribute("name").unwrap(), id.replace('\x1b', "\\u{1b}").replace('\u{ffff}', "\\u{ffff}"));
    assert!(project.read("summary.md").contains("\n`````text\n"));
}

#[test]
fn a_report_that_cannot_be_written_is_invalid_and_costs_no_spec() {
    let project = Project::with(&[("a.yaml", &spec("good", true))]);
    for path in ["specs", "specs/a.yaml", "specs/a.yaml/below.xml", "-", "./run.json"] {
        project.run(&["run", "--json", "run.json", "--junit", path]).exits(2).says("cannot write the report");
        assert_eq!(project.json("run.json")["verdict"], "invalid");
    }
    assert_eq!(project.read("specs/a.yaml"), spec("good", true));
    if cfg!(target_os = "linux") {
        project.run(&["run", "--json", "late.json", "--junit", "/dev/full"]).exits(2).says("cannot write the report");
        assert_eq!(project.json("late.json")["verdict"], "invalid");
    }
}

#[test]
fn the_timeline_follows_tasks_reservations_and_queues() {
    let text = "extends: _setup.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB, volume: 1GiB}
  - stabilize
  - expect_tasks: {db: running}
  - send_status: {task: db, state: finished}
  - stabilize
  - lose_agent: a1
";
    let project = Project::with(&[("a.yaml", text)]);
    project.run(&["run", "--html", "run.html"]).exits(0);
    let page = project.read("run.html");
    assert!(page.contains("default-src 'none'"));
    let trace = &page_data(&page)["cases"][0]["trace"];
    // Each value of a track, with the index of the step at which it begins.
    let by_step = |track: &Json, part: &str| -> Json {
        let step = |change: &Json| &trace["ticks"][change[0].as_u64().unwrap() as usize][0];
        track.as_array().unwrap().iter().map(|change| json!([step(change), change[1].pointer(part)])).collect()
    };
    let states = json!([[1, "staging"], [1, "running"], [3, "finished"]]);
    assert_eq!(by_step(&trace["tasks"][0]["states"], "/0"), states);
    let agent = &trace["agents"][0];
    assert_eq!(by_step(&agent["reserved"], ""), json!([[null, ""], [1, "{cpus: 2, mem: 4GiB, disk: 1GiB}"], [4, ""]]));
    assert_eq!(by_step(&agent["presence"], ""), json!([[null, "up"], [5, "unreachable"]]));
    assert_eq!(by_step(&trace["queues"]["a"], "/used"), json!([[null, 0.0], [1, 0.25], [3, 0.0]]));
    assert_eq!(by_step(&trace["queues"]["b"], "/guaranteed"), json!([[null, 0.5]]));
    let calls = |at: usize| trace["traffic"][at]["messages"].to_string();
    assert!(calls(2).contains("launch db"), "{}", calls(2));
    assert_eq!(calls(3), "[]");
    assert_eq!(by_step(&trace["queues"]["b"], "/most"), json!([[null, 1.0]]));
    assert_eq!(trace["ticks"].as_array().unwrap().iter().filter(|tick| tick[0] == 1).count(), 3);
    assert_eq!(trace["left_out"], json!([]));
}

#[test]
fn the_timeline_says_what_it_leaves_out() {
    let queues: Vec<_> = (0..25).map(|index| format!("q{index}: {{}}")).collect();
    let text = format!(
        "scheduler: {{capacity: {{queues: {{{}}}}}}}
cluster: {{agents: {{n: {{count: 102, cpus: 6, mem: 6}}}}}}
steps:
  - launch_task: {{name: w, count: 501, queue: q0, cpus: 1, mem: 1}}
  - stabilize
{}  - expect_no_violation",
        queues.join(", "),
        "  - advance: 1s\n".repeat(1000)
    );
    let project = Project::with(&[("a.yaml", &text)]);
    project.run(&["run", "--html", "run.html"]).exits(0);
    let trace = &page_data(&project.read("run.html"))["cases"][0]["trace"];
    assert_eq!(trace["left_out"], json!(["some agents", "some queues", "some tasks", "the end of the run"]));
    let length = |key: &str| trace[key].as_array().map_or_else(|| trace[key].as_object().unwrap().len(), Vec::len);
    assert_eq!(["agents", "tasks", "queues", "ticks"].map(length), [100, 500, 24, 1000]);
    let stabilize = &trace["traffic"][2];
    assert!(stabilize["messages"].as_array().unwrap().len() > 501, "every launch is kept");
    assert!(stabilize["omitted"].as_u64().unwrap() > 0);
    assert_eq!(trace["traffic"][1003]["omitted"], 0);
}

#[test]
fn tracing_changes_no_outcome() {
    let project = Project::empty();
    let [capacity, service] = ["capacity", "service"].map(|folder| format!("{}/specs/{folder}", support::ROOT));
    let run = |more: &[&str]| project.run(&[&["run", &capacity, &service, "--steps"], more].concat()).says("PASS");
    assert_eq!(run(&["--html", "run.html"]).without_timing(), run(&[]).without_timing());
}

/// This test's program stands in for a user's test target. Its filter selects this test, and then every case.
#[test]
fn cargo_test_writes_the_same_reports() {
    const NAME: &str = "cargo_test_writes_the_same_reports";
    if std::env::var_os("AS_HARNESS").is_some() {
        let code = schedspec::harness(schedspec::Schedulers::built_in(), [NAME]);
        std::process::exit((0..=255).find(|number| ExitCode::from(*number) == code).unwrap().into());
    }
    let skipped = format!("{}skip: later\n", spec("c", false));
    let exploring = "extends: _setup.yaml\nexplore: {runs: 3}\n";
    let project = Project::with(&[
        ("a.yaml", &spec("a", true)),
        ("b.yaml", &spec("b", false)),
        ("c.yaml", &skipped),
        ("d.yaml", exploring),
    ]);
    std::fs::rename(project.path("specs"), project.path(NAME)).unwrap();
    let harness = |variables: &[(&str, &str)]| {
        let mut command = project.program(std::env::current_exe().unwrap());
        command.args([NAME, "--nocapture"]).env("AS_HARNESS", "1").envs(variables.iter().copied());
        Output::of(command.envs([
            ("SCHEDSPEC_JSON", REPORTS[1]),
            ("SCHEDSPEC_JUNIT", REPORTS[3]),
            ("SCHEDSPEC_HTML", REPORTS[5]),
        ]))
    };
    let cases = || {
        let mut cases = project.json("out/run.json")["cases"].take();
        cases.as_array_mut().unwrap().iter_mut().for_each(|case| case["elapsed"] = 0.into());
        cases
    };

    harness(&[("GITHUB_ACTIONS", "true")]).exits(1).says("b.yaml,line=4,").says("explored 3 runs");
    assert_files_agree(&project, 1, [4, 1, 0, 1]);
    let from_harness = cases();
    Output::of(&mut reporting(&project, &["run", NAME])).exits(1);
    assert_eq!(from_harness, cases());

    project.write(&format!("{NAME}/c.yaml"), skipped.replace("expect_queue", "expect_queu"));
    project.write(&format!("{NAME}/e.yaml"), "steps: [");
    harness(&[]).exits(2).says("2 passed; 3 failed");
    assert_files_agree(&project, 2, [5, 1, 2, 0]);

    harness(&[("NEXTEST", "1")]).exits(2);
    assert_eq!(std::fs::read_dir(project.path("out/run")).unwrap().count(), 3);
}

#[test]
fn a_report_replaces_only_an_earlier_report_or_an_empty_file() {
    let (queues, spec) =
        (r#"{"queues": {}}"#, "scheduler: {capacity: {from: ../queues.json}}\nsteps: [expect_no_violation]");
    let project = Project::with(&[("a.yaml", spec)]);
    project.write("queues.json", queues);
    project.write("old.json", queues);
    project.run(&["run", "--json", "queues.json"]).exits(2).says("the specs read that file");
    assert_eq!(project.read("queues.json"), queues);
    project.write("specs/b.yaml", support::spec("other", true));
    project.write("index.html", "<!doctype html>\n<title>schedspec</title>");
    for file in ["queues.json", "old.json", "index.html"] {
        let before = project.read(file);
        project.run(&["run", "--filter", "other", "--html", file]).exits(2).says("not an earlier report");
        assert_eq!(project.read(file), before);
    }
    project.write("old.json", "");
    for option in ["--html", "--junit", "--json"] {
        project.run(&["run", option, "old.json"]).exits(0);
    }
    assert_eq!(project.json("old.json")["verdict"], "passed");
}

#[cfg(unix)]
#[test]
fn a_report_goes_whole_into_a_pipe_or_a_device() {
    let project = Project::with(&[("a.yaml", &support::spec("a", true))]);
    assert!(project.program("mkfifo").arg("pipe").status().unwrap().success());
    let pipe = project.path("pipe");
    let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
    project.run(&["run", "--json", "pipe", "--junit", "/dev/null", "--html", "/dev/null"]).exits(0);
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&reader.join().unwrap()).unwrap()["verdict"], "passed");
}

#[test]
fn the_page_of_a_check_says_valid() {
    let project = Project::with(&[("a.yaml", &support::spec("a", false))]);
    project.run(&["check", "--html", "page.html"]).exits(0);
    assert!(project.read("page.html").contains(r#""good":"valid""#));
}

#[test]
fn a_file_that_the_specs_read_is_kept_though_it_looks_like_a_report() {
    let project =
        Project::with(&[("a.yaml", "scheduler: {process: {command: [run, own]}}\nsteps: [expect_no_violation]")]);
    for text in ["", r#"{"format_version":1,"queues":{}}"#, "<?xml version=\"1.0\"?>\n<configuration/>"] {
        project.write("specs/own", text);
        project.run(&["check", "--junit", "specs/own"]).exits(2).says("the specs read that file");
        assert_eq!(project.read("specs/own"), text);
    }
}

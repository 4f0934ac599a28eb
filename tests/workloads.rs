//! `replay`, `expect_metrics` and `measure`.

#![cfg(all(feature = "cli", feature = "replay"))]

mod support;

use pretty_assertions::assert_eq;
use support::{Output, Project};

/// One agent has room for one job at a time, so the three wait 0, 90 and 30 seconds.
const JOBS: &str = "name,queue,submitted,seconds,cpus\na,a,1000,100,8\nb,b,1010,50,8\nc,a,1120,50,4\n";
const STEP: &str = "step: {launch_task: {name: <name>, queue: <queue>, user: u-<name>, cpus: <cpus>, mem: 1GiB}}";
const TIMES: &str = "at: <submitted>s, runs_for: <seconds>s";
const FIGURES: &str = "{tasks: 3, finished: 3, wait: {mean: 40s, p50: 30s, max: 90s}, turnaround: {p95: 140s}, makespan: 200s, utilization: {cpus: 87.5%}}";

fn project(file: &str, table: impl AsRef<[u8]>, replay: &str, then: &str) -> Project {
    let setup = "scheduler: {capacity: {queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}\ncluster: {agents: {n: {cpus: 8, mem: 8GiB}}}";
    let project =
        Project::with(&[("spec.yaml", &format!("{setup}\nsteps:\n- replay: {{file: {file}, {replay}}}\n- {then}\n"))]);
    project.write(&format!("specs/{file}"), table);
    project
}

fn run(file: &str, table: impl AsRef<[u8]>, times: &str) -> Output {
    project(file, table, &format!("{times}, {STEP}"), &format!("expect_metrics: {FIGURES}")).run(&["run"])
}

#[test]
fn a_table_means_the_same_however_it_was_saved() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let quoted = format!("\"{}", JOBS.replace(',', "\",\"").replace('\n', "\"\n\""));
    for table in [
        JOBS.into(),
        format!("\u{feff}{}", JOBS.replace('\n', "\r\n")).into_bytes(),
        JOBS.replace('\n', "\r").into(),
        format!("sep=;\n{}", JOBS.replace(',', ";").replace(";8\n", ";8,0\n")).into(),
        utf16(&JOBS.replace(',', "\t")),
        quoted.trim_end_matches('"').trim_end().to_owned().into_bytes().into_iter().chain(*b"\n").collect(),
        format!(
            "\n,,,,\n{}\n,,,,\n\n",
            JOBS.replace(',', " , ").replace("name", "NAME").replace("submitted", "Sub Mitted")
        )
        .into(),
        JOBS.replace('\n', ",,\n").into(),
        b"note,name,queue,submitted,seconds,cpus\n\"x,\ny\",c,a,1120,50,4\ncaf\xe9,b,b,1010,50,8\n,a,a,1e3,100,8"
            .into(),
    ] {
        run("jobs.csv", &table, TIMES).exits(0);
    }
    let line = |row: &str| {
        let cells = ["name", "queue", "submitted", "seconds", "cpus"].into_iter().zip(row.split(','));
        cells
            .map(|(key, cell)| (key, cell.parse::<u32>().map_or(cell.into(), serde_json::Value::from)))
            .collect::<serde_json::Value>()
            .to_string()
    };
    run("jobs.jsonl", JOBS.lines().skip(1).map(line).collect::<Vec<_>>().join("\n"), TIMES).exits(0);
    let stamped = JOBS
        .replace("1000", "2024-02-29 23:59:00")
        .replace("1010", "2024-02-29T23:59:10")
        .replace("1120", "2024-03-01 00:01");
    run("jobs.csv", stamped, "at: <submitted>, runs_for: <seconds>s").exits(0);
}

#[test]
fn a_bad_row_is_an_error_at_its_line() {
    for (old, new, line, cause) in [
        ("1010", "soon", 3, "neither a duration"),
        ("1010", "", 3, "no value for `<submitted>s`"),
        ("50,4", "-50,4", 4, "negative"),
        ("50,4", "50,", 4, "no value for `<cpus>`"),
        ("50,4", "50,four", 4, "four"),
        ("50,4", "50,0,5", 4, "6 cells"),
        ("b,b,1010,50,8", "b,b,1010,50", 3, "4 cells"),
        ("100,8", "100,\"8", 2, "never closed"),
    ] {
        for ending in ["\n", "\r\n"] {
            let table = JOBS.replace(old, new).replace('\n', ending);
            run("jobs.csv", table, TIMES).exits(2).says(&format!("jobs.csv:{line}:1")).says(if new == "soon" {
                "soons"
            } else {
                cause
            });
        }
    }
}

#[test]
fn a_long_table_that_is_checked_in_shares_reports_its_first_bad_row() {
    let check = |bad: &[usize]| {
        let row = |n: usize| format!("j{n},a,{n},1,{}\n", if bad.contains(&n) { "four" } else { "1" });
        let table = format!("name,queue,submitted,seconds,cpus\n{}", (0..5000).map(row).collect::<String>());
        project("jobs.csv", table, &format!("{TIMES}, {STEP}"), "expect_metrics: {finished: 5000}").run(&["run"])
    };
    check(&[]).exits(0);
    check(&[4900]).exits(2).says("jobs.csv:4902:1");
    check(&[2000, 4900]).exits(2).says("jobs.csv:2002:1");
}

#[test]
fn what_could_be_misread_is_refused() {
    let days = JOBS
        .replace("1000", "01/02/2024 10:00")
        .replace("1010", "02/02/2024 10:00")
        .replace("1120", "03/02/2024 10:00");
    run("jobs.csv", days, "at: <submitted>").exits(2).says("the day first or the month first");
    run("jobs.csv", JOBS, "at: <submitted>").exits(2).says("has no unit");
    run("jobs.csv", JOBS.replace(',', ";").replace("1010", "1.010"), TIMES).exits(2).says("thousands");
    run("jobs.csv", JOBS.replace("seconds", "second"), TIMES).exits(2).says("did you mean `second`");
    run("jobs.csv", JOBS.replace("queue", "Name"), TIMES).exits(2).says("two columns");
    run("jobs.csv", JOBS.lines().next().unwrap(), TIMES).exits(2).says("no row");
    run("jobs.csv", "PK\u{3}\u{4}", TIMES).exits(2).says("workbook");
    run("jobs.csv", JOBS, "at: <submitted>s, until: <seconds>s").exits(2).says("ends before it begins");
}

#[test]
fn unknown_values_of_the_standard_workload_format_are_filled_in_or_passed_over() {
    let job =
        |start: &str, requested, status| format!("{start} -1 -1 {requested} -1 -1 {status} -1 -1 -1 -1 -1 -1 -1\n");
    let jobs = [
        job("1 0 -1 60 8", -1, 1),
        job("2 0 -1 60 -1", 4, 1),
        job("3 0 -1 -1 8", 8, 5),
        job("4 0 -1 60 -1", -1, 1),
        job("1 0 -1 30 8", 8, 2),
    ];
    let step = "step: {launch_task: {name: j<job>, queue: a, user: u<user>, cpus: <processors>, mem: 1}}";
    let project = project(
        "jobs.swf",
        format!("; Version: 2.2\n{}", jobs.concat()),
        step,
        "expect_metrics: {finished: 2, utilization: {cpus: 75%}}",
    );
    project.run(&["run"]).exits(0).says("2 rows played, 3 passed over");
}

#[test]
fn until_ends_a_task_whether_or_not_it_was_launched() {
    let table = "name,queue,submitted,ended,cpus\na,a,0,100,8\nb,a,10,40,8\nc,a,20,130,8\nd,b,200,,1\n";
    let then = "expect_tasks: {a: finished, b: killed, c: finished, d: running}\n- expect_metrics: {killed: 1, wait: {max: 80s}, turnaround: {max: 110s}}";
    project("jobs.csv", table, &format!("at: <submitted>s, until: <ended>s, {STEP}"), then).run(&["run"]).exits(0);
}

#[test]
fn a_row_that_is_refused_fails_unless_it_is_optional() {
    let (table, optional) = (JOBS.replace("b,b", "b,z"), STEP.replace("step: ", "step: {if_possible: ") + "}");
    run("jobs.csv", &table, TIMES).exits(1).says("jobs.csv:3:1").says("unknown-queue");
    project("jobs.csv", &table, &optional, "expect_metrics: {tasks: 2}").run(&["run"]).exits(0).says("1 not possible");
    project("jobs.csv", table.replace(",a,", ",z,"), &optional, "expect_no_violation")
        .run(&["run"])
        .exits(1)
        .says("no row was possible");
}

#[test]
fn a_list_of_nodes_feeds_add_agent() {
    let then = "expect_agent: {agent: x2, free: {cpus: 0.5, mem: 64}}";
    let step = "step: {add_agent: {name: <sn>, cpus: <milli>m, mem: 64, attributes: {model: <model>}}}";
    project("nodes.csv", "sn,milli,model\nx1,1000,T4\nx2,500,\n", step, then).run(&["run"]).exits(0);
    project("nodes.csv", "sn,milli,model\nx2,1000,T4\nx2,500,\n", step, then)
        .run(&["run"])
        .exits(2)
        .says("nodes.csv:3");
}

#[test]
fn filters_take_some_tasks_and_must_take_one() {
    let replay = format!("{TIMES}, {STEP}");
    for (metrics, status) in [
        ("{queue: a, tasks: 2, wait: {max: 30s}}", 0),
        ("{user: u-b, wait: {mean: 90s}, makespan: 140s}", 0),
        ("{tasks: c, turnaround: {max: 80s}}", 0),
        ("{queue: b, wait: {max: {max: 89s}}}", 1),
        ("{queue: z, pending: 0}", 1),
        ("{user: nobody, pending: 0}", 1),
        ("{tasks: z*, pending: 0}", 1),
        ("{utilization: {gpus: {max: 50%}}}", 1),
        ("{queue: a}", 2),
        ("{utilization: {cpus: {max: 90}}}", 2),
    ] {
        project("jobs.csv", JOBS, &replay, &format!("expect_metrics: {metrics}")).run(&["run"]).exits(status);
    }
}

#[test]
fn a_rule_on_figures_holds_at_every_move() {
    for (rule, status) in [
        ("pending: {max: 1}", 0),
        ("wait: {max: {max: 90s}}", 0),
        ("wait: {p50: {max: 20s}}", 1),
        ("killed: 0, queue: z", 1),
    ] {
        let project = project("jobs.csv", JOBS, &format!("{TIMES}, {STEP}"), &format!("expect_metrics: {FIGURES}"));
        let spec = project
            .read("specs/spec.yaml")
            .replace("steps:", &format!("steps:\n- always: [{{expect_metrics: {{{rule}}}}}]"));
        project.write("specs/spec.yaml", spec);
        project.run(&["run"]).exits(status);
    }
}

#[test]
fn update_records_the_figures() {
    let project =
        project("jobs.csv", JOBS, &format!("{TIMES}, {STEP}"), "expect_metrics: {wait: {max: 1s}, finished: 0}");
    project.run(&["run", "--update"]).exits(0);
    assert!(project.read("specs/spec.yaml").contains("{wait: {max: 1m 30s}, finished: 3}"));
}

#[test]
fn measured_cases_stand_side_by_side_in_every_report() {
    let then = "measure: [wait.max, utilization.cpus]\n- measure: {figures: finished, queue: b}\n- expect_no_violation\nmatrix: {size: [8, 16]}";
    let project = project("jobs.csv", JOBS, &format!("{TIMES}, {STEP}"), then);
    project.write("specs/spec.yaml", project.read("specs/spec.yaml").replace("cpus: 8", "cpus: <size>"));
    let mut command = project.command(&["run", "--json", "run.json"]);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    Output::of(&mut command).exits(0).says("size=8     1m 30s             87.5%                   1");
    assert_eq!(project.json("run.json")["cases"][1]["figures"]["finished (queue b)"], 1.0);
    assert!(project.read("summary.md").contains("| size=8 | 1m 30s | 87.5% | 1 |"));
    project.write("specs/spec.yaml", project.read("specs/spec.yaml").replace("- expect_no_violation", ""));
    project.run(&["run"]).exits(2).says("expects nothing");
}

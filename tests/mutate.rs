//! `schedspec mutate`.

#![cfg(feature = "cli")]

mod support;

use pretty_assertions::assert_eq;
use serde_json::Value as Json;
use support::{Output, Project, ROOT};

const TWO_AGENTS: &str = "cluster: {agents: {a1: {cpus: 8, mem: 16GiB}, a2: {cpus: 8, mem: 16GiB}}}";
const ACTIONS: [&str; 5] = [
    "launch_task: {name: etl, count: 2, queue: a, cpus: 1, mem: 1GiB}",
    "send_offer: a1",
    "stabilize",
    "kill_task: etl-0",
    "stabilize",
];
const QUEUES: &str = "\
queues:
  a:
    capacity: 50%
    max_capacity: 50%
  b:
    capacity: 50%
    max_capacity: 80%
";

fn spec(steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
    format!("extends: _setup.yaml\n{TWO_AGENTS}\nsteps:\n{steps}")
}

/// A spec that plays much and expects next to nothing. Its last step is on line 9.
fn weak() -> Project {
    Project::with(&[("etl.yaml", &spec(&[&ACTIONS[..], &["expect_no_violation"]].concat()))])
}

fn graded(project: &Project, arguments: &[&str]) -> Json {
    project.run(&[&["mutate", "--json", "grade.json"], arguments].concat()).exits(0);
    project.json("grade.json")["mutation"].take()
}

fn ids<'a>(grade: &'a Json, outcome: &str) -> Vec<&'a str> {
    let mutants = grade["mutants"].as_array().unwrap().iter();
    mutants.filter(|mutant| mutant["outcome"] == outcome).map(|mutant| mutant["id"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_outcome(grade: &Json, id: &str, outcome: &str) {
    assert!(ids(grade, outcome).contains(&id), "`{id}` is not {outcome} in {:#}", grade["mutants"]);
}

/// Pastes each suggestion into its spec by itself: the spec must pass, and the mutant must then be caught.
fn check_suggestions(project: &Project, grade: &Json) -> usize {
    let mutants = grade["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["suggestion"].is_object());
    let check = |mutant: &Json| {
        let (step, after) = (mutant["suggestion"]["step"].as_str().unwrap(), &mutant["suggestion"]["after"]);
        let (file, line) = (after["file"].as_str().unwrap(), after["line"].as_u64().unwrap() as usize);
        let original = project.read(file);
        let mut lines: Vec<_> = original.lines().map(str::to_owned).collect();
        lines.insert(line, format!("  - {step}"));
        project.write(file, lines.join("\n"));
        assert_outcome(&graded(project, &[]), mutant["id"].as_str().unwrap(), "caught");
        project.write(file, original);
    };
    mutants.map(check).count()
}

#[test]
fn each_survivor_of_a_weak_spec_has_an_expectation_that_catches_it() {
    let project = weak();
    let grade = graded(&project, &[]);
    for mutant in [
        "a kill of etl-* takes another task",
        "any kill of etl-* is left out",
        "a launch of etl-* takes another agent",
        "any launch takes half its cpus",
        "any launch takes half its mem",
    ] {
        assert_outcome(&grade, &format!("capacity: {mutant}"), "survived");
    }
    assert_eq!(check_suggestions(&project, &grade), ids(&grade, "survived").len());
}

#[test]
fn a_call_that_is_added_is_noticed_only_by_a_spec_that_looks() {
    for (last, outcome) in [("expect_no_violation", "survived"), ("expect_calls: {launch: 1, kill: 0}", "caught")] {
        let steps = ["launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}", "stabilize", last];
        let grade = graded(&Project::with(&[("db.yaml", &spec(&steps))]), &[]);
        assert_outcome(&grade, "capacity: a launch of db is made twice", outcome);
        assert_outcome(&grade, "capacity: a running db is killed unasked", outcome);
    }
}

#[test]
fn a_kill_that_is_left_out_does_not_satisfy_expect_killed_tasks() {
    let project = Project::with(&[("etl.yaml", &spec(&[&ACTIONS[..4], &["expect_killed_tasks: [etl-0]"]].concat()))]);
    let grade = graded(&project, &[]);
    assert_outcome(&grade, "capacity: any kill of etl-* is left out", "caught");
    assert_outcome(&grade, "capacity: a kill of etl-* takes another task", "caught");
}

#[test]
fn a_kill_that_the_spec_makes_good_by_hand_survives() {
    let steps = [&ACTIONS[..4], &["send_status: {task: etl-0, state: killed}", "expect_tasks: {etl-0: killed}"]];
    let grade = graded(&Project::with(&[("etl.yaml", &spec(&steps.concat()))]), &[]);
    assert_outcome(&grade, "capacity: any kill of etl-* is left out", "survived");
}

#[test]
fn deleting_expectations_lowers_the_score() {
    let expectations = [
        "expect_tasks: {etl-0: killed}",
        "expect_tasks: {etl-*: {cpus: 1}}",
        "expect_tasks: {etl-*: {mem: 1GiB}}",
        "expect_tasks: {etl-1: running}",
    ];
    let score = |kept: usize| {
        let steps = [&ACTIONS[..], &["expect_no_violation"], &expectations[..kept]].concat();
        graded(&Project::with(&[("etl.yaml", &spec(&steps))]), &[])["score"].as_f64().unwrap()
    };
    let scores = [3, 2, 1, 0].map(score);
    assert!(scores.is_sorted_by(|more, fewer| more > fewer) && score(4) >= scores[0], "{scores:?}");
}

#[test]
fn any_case_can_catch_a_mutant_and_the_result_does_not_depend_on_jobs() {
    let project = weak();
    project.write("specs/strong.yaml", spec(&[&ACTIONS[..], &["expect_tasks: {etl-0: killed}"]].concat()));
    let grade = graded(&project, &["-j", "1"]);
    assert_outcome(&grade, "capacity: any kill of etl-* is left out", "caught");
    assert_eq!(grade, graded(&project, &["-j", "7"]));
    assert_outcome(&graded(&project, &["--filter", "etl"]), "capacity: any kill of etl-* is left out", "survived");
}

#[test]
fn a_change_that_leaves_the_same_outcome_is_no_survivor() {
    let project = weak();
    let grade = graded(&project, &[]);
    assert_outcome(&grade, "capacity: any decline refuses its offers for a day", "no_effect");
    let counted = ids(&grade, "caught").len() + ids(&grade, "survived").len();
    assert_eq!(grade["score"], ids(&grade, "caught").len() as f64 / counted as f64);
}

#[test]
fn a_mutant_that_keeps_the_scheduler_busy_for_years_is_stopped() {
    let project =
        Project::with(&[("etl.yaml", &spec(&[&ACTIONS[..], &["advance: 3000d", "expect_no_violation"]].concat()))]);
    assert_outcome(&graded(&project, &[]), "capacity: any kill of etl-* is left out", "too_long");
}

#[test]
fn shards_divide_the_mutants() {
    let all = |grade: Json| grade["mutants"].as_array().unwrap().iter().map(Json::to_string).collect::<Vec<_>>();
    let project = weak();
    let (mut whole, parts) =
        (all(graded(&project, &[])), ["1/2", "2/2"].map(|it| all(graded(&project, &["--shard", it]))));
    assert!(parts.iter().all(|part| !part.is_empty()));
    let mut joined = parts.concat();
    joined.sort();
    whole.sort();
    assert_eq!(joined, whole);
}

#[test]
fn a_field_of_an_answer_that_nothing_checks_survives() {
    let project = Project::with(&[("q.yaml", &spec(&["expect_queue: {queue: a, capacity: 50%}"]))]);
    let grade = graded(&project, &[]);
    assert_outcome(&grade, "capacity: capacity in any answer to expect_queue is wrong", "caught");
    assert_outcome(&grade, "capacity: max_capacity in any answer to expect_queue is wrong", "survived");
    assert_eq!(check_suggestions(&project, &grade), ids(&grade, "survived").len());
}

#[test]
fn a_deployed_file_is_reported_line_by_line_and_never_written_to() {
    let steps = [
        "launch_task: {name: etl, count: 20, queue: a, cpus: 1, mem: 2GiB}",
        "stabilize",
        "expect_tasks: {etl-*: {state: running, count: 8}}",
    ];
    let text =
        spec(&steps).replace("extends: _setup.yaml", "name: half\nscheduler: {capacity: {from: ../queues.yaml}}");
    let project = Project::with(&[("etl.yaml", &text)]);
    project.write("queues.yaml", QUEUES);
    let grade = graded(&project, &[]);
    assert_eq!(project.read("queues.yaml"), QUEUES);
    let line = |number: u64| {
        let lines = grade["files"][0]["lines"].as_array().unwrap();
        lines.iter().find(|line| line["line"] == number).unwrap().clone()
    };
    assert_eq!((&line(4)["guard"], &line(4)["guarded_by"][0]), (&"guarded".into(), &"specs/etl.yaml::half".into()));
    assert_eq!(line(7)["guard"], "unguarded");
    let refused = ids(&grade, "refused");
    assert!(refused.contains(&"queues.yaml: queues.b.max_capacity becomes 160%"), "{refused:?}");
    assert!(check_suggestions(&project, &grade) >= 2);
    let count = |grade: &Json| grade["mutants"].as_array().unwrap().len();
    let [files, behaviour] = ["files", "behaviour"].map(|kind| graded(&project, &["--only", kind]));
    assert!(files["files"] == grade["files"] && behaviour["files"] == Json::Array(Vec::new()));
    assert_eq!(count(&files) + count(&behaviour), count(&grade));
    project.run(&["mutate"]).says("    7 UNGUARDED max_capacity: 80%").says("gets through: max_capacity is removed");
}

#[test]
fn no_answer_is_altered_to_itself() {
    for share in ["0", "0.125", "0.25", "1"] {
        let steps = [
            format!("set_entitlement: {{queue: a, capacity: {share}}}"),
            format!("expect_queue: {{queue: a, capacity: {share}}}"),
        ];
        let text = spec(&steps.each_ref().map(String::as_str))
            .replace("extends: _setup.yaml", "scheduler: {capacity: {queues: {a: {}}}}");
        let grade = graded(&Project::with(&[("q.yaml", &text)]), &[]);
        assert_outcome(&grade, "capacity: capacity in any answer to expect_queue is wrong", "caught");
    }
}

#[test]
fn an_edit_of_an_anchor_reaches_its_aliases() {
    let text = spec(&["expect_queue: {queue: b, max_capacity: 50%}"]);
    let project =
        Project::with(&[("q.yaml", &text.replace("extends: _setup.yaml", "scheduler: {capacity: {from: _q.yaml}}"))]);
    for queues in
        ["a: &d {capacity: 20%, max_capacity: 50%}, b: {<<: *d}", "a: {max_capacity: &m 50%}, b: {max_capacity: *m}"]
    {
        project.write("specs/_q.yaml", format!("queues: {{{queues}}}"));
        assert_outcome(
            &graded(&project, &["--only", "files"]),
            "_q.yaml: queues.a.max_capacity becomes 100%",
            "caught",
        );
    }
}

#[test]
fn the_accepted_are_found_from_any_folder_above_and_a_typo_is_told_in_a_shard() {
    let project = weak();
    let id = "capacity: any kill of etl-* is left out";
    project.write(
        "_mutants.yml",
        format!("[{{mutant: '{id}', reason: r}}, {{mutant: kill of etl-* is left out, reason: r}}]"),
    );
    assert_outcome(&graded(&project, &["."]), id, "accepted");
    assert_outcome(&graded(&project, &["specs"]), id, "survived");
    project.run(&["mutate", ".", "--shard", "1/2"]).says(&format!("did you mean `{id}`?"));
    project.run(&["mutate", "--shard", "1/2", "--only", "files"]).exits(2).says("nothing to grade");
}

#[test]
fn a_suggestion_holds_for_every_case_of_a_matrix_or_says_that_it_does_not() {
    let steps = ["launch_task: {name: db, queue: a, cpus: <cpus>, mem: 1GiB}", "stabilize", "expect_no_violation"];
    let project = Project::with(&[("db.yaml", &format!("matrix: {{cpus: [1, 2]}}\n{}", spec(&steps)))]);
    let grade = graded(&project, &["--filter", "cpus=1"]);
    let suggestion = |id: &str| {
        let mutants = grade["mutants"].as_array().unwrap();
        mutants.iter().find(|mutant| mutant["id"] == format!("capacity: {id}")).unwrap()["suggestion"].clone()
    };
    assert_eq!(suggestion("any launch takes half its cpus")["only_for"], "specs/db.yaml [cpus=1]");
    let mem = suggestion("any launch takes half its mem");
    assert!(mem["step"].is_string() && mem["only_for"].is_null(), "{mem}");
}

#[test]
fn what_is_never_tried_and_what_never_fails_are_listed() {
    let steps =
        [&ACTIONS[..], &["expect_agent: {agent: a1, state: up}", "expect_tasks: {etl-0: killed}", "lose_agent: a2"]];
    let grade = graded(&Project::with(&[("etl.yaml", &spec(&steps.concat()))]), &[]);
    let has = |list: &str, name: &str| grade["never_tried"][0][list].as_array().unwrap().contains(&name.into());
    assert!(has("steps", "set_entitlement") && !has("steps", "kill_task"));
    assert!(has("faults", "scheduler_restarted") && !has("faults", "agent_lost"));
    assert!(has("keys", "queues.*.max_capacity") && !has("keys", "queues.*.capacity"));
    let lines: Vec<_> = grade["never_failed"].as_array().unwrap().iter().map(|place| &place["line"]).collect();
    assert_eq!(lines, [9]);
}

#[test]
fn the_minimum_decides_the_exit_status_and_accepted_survivors_do_not_count() {
    let project = weak();
    let grade = graded(&project, &[]);
    project.run(&["mutate", "--min", "99%", "--junit", "r.xml"]).exits(1).says("under the minimum of 99%");
    assert!(project.read("r.xml").contains("under the minimum"));
    project.run(&["mutate", "--min", "0%"]).exits(0);
    project.run(&["mutate", "--min", "80"]).exits(2).says("as in 80%");
    let entry = |id: &&str| format!("- {{mutant: \"{id}\", reason: It is allowed.}}\n");
    let list: String = ids(&grade, "survived").iter().map(entry).collect();
    project.write("specs/_mutants.yaml", list + &entry(&"capacity: any kil is left out"));
    project.run(&["mutate", "--min", "100%"]).exits(0).says("there is no such mutant");
    assert_eq!(ids(&graded(&project, &[]), "accepted"), ids(&grade, "survived"));
    project.write("specs/_mutants.yaml", "- mutant: x\n");
    project.run(&["mutate"]).exits(2).says("_mutants.yaml:1").says("reason");
}

#[test]
fn a_suite_that_is_not_green_or_has_no_mutant_is_refused() {
    let project = weak();
    project.write("specs/red.yaml", support::spec("red", false));
    let output = project.run(&["mutate"]).exits(2).says("the suite is not green").says("FAIL specs/red.yaml");
    assert!(!output.text.contains("the specs catch"));
    let idle = Project::with(&[("idle.yaml", &spec(&["expect_no_violation"]))]);
    idle.run(&["mutate", "--min", "50%"]).exits(2).says("nothing to grade");
}

#[test]
fn the_page_and_the_annotations_keep_a_name_as_text() {
    let steps = ["launch_task: {name: '<<b>>&', queue: a, cpus: 1, mem: 1GiB}", "stabilize", "expect_no_violation"];
    let project = Project::with(&[("db.yaml", &spec(&steps))]);
    let mut command = project.command(&["mutate", "--html", "r.html"]);
    Output::of(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md"))
        .exits(0)
        .says("::warning file=specs/db.yaml,line=5,col=5,title=schedspec::no spec fails if capacity: ");
    let page = project.read("r.html");
    assert!(page.contains("any launch of &lt;b&gt;&amp; is left out") && !page.contains("<b>"));
    assert!(project.read("summary.md").contains("Mutation: the specs catch"));
    // The page is known as a report, so it can be written again.
    project.run(&["mutate", "--html", "r.html"]).exits(0);
}

#[test]
#[cfg(unix)]
fn a_program_in_another_language_is_graded() {
    let output = Project::empty().run(&["mutate", &format!("{ROOT}/examples/python/specs")]).exits(0);
    output.says("the specs catch").says("never tried on process");
}

//! The tools for authors: `schema`, `steps`, `init`, completions and `--update`.

#![cfg(feature = "cli")]

mod support;

use serde::Deserialize;
use serde_json::Value as Json;
use support::{Output, Project, ROOT, files_in};

fn validator(paths: &[&str]) -> jsonschema::Validator {
    let schema = Project::empty().run(&[&["schema"], paths].concat()).exits(0).text;
    let schema: Json = serde_json::from_str(&schema).unwrap();
    jsonschema::draft7::meta::validate(&schema).unwrap();
    jsonschema::draft7::new(&schema).unwrap()
}

/// The documents of a file as an editor reads them, with no help from schedspec's own parser.
fn documents(yaml: &str) -> Vec<Json> {
    let read = |document| {
        let mut value = serde_yaml::Value::deserialize(document).unwrap();
        value.apply_merge().unwrap();
        serde_json::to_value(value).unwrap()
    };
    serde_yaml::Deserializer::from_str(yaml).map(read).filter(|document| !document.is_null()).collect()
}

#[test]
fn the_schema_accepts_every_spec() {
    let validator = validator(&[&format!("{ROOT}/specs")]);
    let (mut faults, files) = (Vec::new(), files_in("specs", "yaml"));
    assert!(files.len() > 50, "only {} specs were found", files.len());
    for file in files.iter().filter(|file| !file.ends_with("_mutants.yaml")) {
        for document in documents(&std::fs::read_to_string(file).unwrap()) {
            let errors = validator.iter_errors(&document);
            faults.extend(errors.map(|error| format!("{}: {}: {error}", file.display(), error.instance_path())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_schema_tells_a_slip_from_what_is_meant() {
    let validator = validator(&[]);
    for (meant, slip) in [
        ("steps: [stabilize]", "steps: [stabilise]"),
        ("steps: [{send_offer: a1}]", "steps: [{send_ofer: a1}]"),
        ("steps: [{advance: 1s}]", "steps: [advance]"),
        ("steps: [{advance: 1s}]", "steps: [{advance: 1s, send_offer: a1}]"),
        ("steps: [{launch_task: {name: 7, cpus: <n>, <key>: 1}}]", "steps: [{launch_task: {name: db, cpu: 1}}]"),
        ("steps: [{launch_task: {name: db, count: <n>}}]", "steps: [{launch_task: {name: db, count: many}}]"),
        ("steps: [{launch_task: <task>}]", "steps: [{launch_task: {queue: a}}]"),
        ("steps: [{send_status: {task: a, state: TASK_Running}}]", "steps: [{send_status: {task: a, state: runing}}]"),
        ("steps: [{always: [{expect_suppressed: true}]}]", "steps: [{always: [{expect_supressed: true}]}]"),
        ("steps: [{if_possible: {kill_task: a}}]", "steps: [{if_possible: {kil_task: a}}]"),
        ("explore: {faults: [agent_lost]}", "explore: {faults: [agent_last]}"),
        ("scheduler: {capacity: {from: queues.yaml}}", "scheduler: {capacty: {from: queues.yaml}}"),
        (
            "scheduler: {capacity: {queues: {a: {queues: {b: {}}}}}}",
            "scheduler: {capacity: {queues: {a: {queues: {b: {c: 1}}}}}}",
        ),
        ("cluster: {agents: {a: {cpus: 1}}}", "cluster: {agents: {a: {cores: 1}}}"),
        ("strict: true", "Strict: true"),
    ] {
        assert!(validator.is_valid(&documents(meant)[0]), "{meant}");
        assert!(!validator.is_valid(&documents(slip)[0]), "{slip}");
    }
}

#[test]
fn the_schema_describes_every_key_and_step() {
    let schema: Json = serde_json::from_str(&Project::empty().run(&["schema"]).text).unwrap();
    for properties in [&schema["properties"], &schema["definitions"]["step"]["properties"]] {
        for (name, property) in properties.as_object().unwrap() {
            assert!(property["description"].as_str().is_some_and(|text| !text.is_empty()), "{name}");
        }
    }
    assert!(schema.to_string().len() < 200_000, "users commit the schema, so it must stay small");
    Project::empty().run(&["schema", "missing"]).exits(2).says("cannot read missing");
}

#[test]
fn steps_lists_explains_and_suggests() {
    let project = Project::empty();
    project.run(&["steps"]).exits(0).says("  send_offer ").says("\nservice: ").says("  replace_pod ");
    project.run(&["steps", "launch_task"]).exits(0).says("Required. The task's name.").says("- launch_task: {");
    project.run(&["steps", "capacity"]).exits(0).says("queues.NAME.max_capacity");
    project.run(&["steps", "send_ofer"]).exits(2).says("did you mean `send_offer`?");
    project.run(&["completions", "bash"]).exits(0).says("--fail-fast");
}

#[test]
fn init_writes_a_passing_project_that_its_schema_accepts() {
    for scheduler in ["capacity", "service", "process", "mesos"] {
        let project = Project::empty();
        project.run(&["init", "--scheduler", scheduler]).exits(0);
        project.run(&["run"]).exits(0);
        let validator = jsonschema::draft7::new(&project.json("schedspec.schema.json")).unwrap();
        for file in std::fs::read_dir(project.path("specs")).unwrap() {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            documents(&text).iter().for_each(|document| validator.validate(document).unwrap());
        }
    }
}

#[test]
fn init_overwrites_nothing() {
    let project = Project::empty();
    project.write("new/src/main.rs", "mine");
    project.run(&["init", "new", "--scheduler", "rust"]).exits(2).says("exist already: src/main.rs");
    assert_eq!(project.read("new/src/main.rs"), "mine");
    assert!(!project.path("new/Cargo.toml").exists());
}

/// `.ci/package` builds such a project.
#[test]
fn a_rust_project_is_told_where_the_library_is() {
    let project = Project::empty();
    let init = |folder, more: &[&str]| project.run(&[&["init", folder, "--scheduler", "rust"], more].concat());
    init("built", &[]).exits(0);
    assert!(project.read("built/Cargo.toml").contains(&format!("schedspec = {{ path = {ROOT:?} }}")));
    init("told", &["--library", "file:///a/clone"]).exits(0);
    assert!(project.read("told/Cargo.toml").contains(r#"schedspec = { git = "file:///a/clone" }"#));
    init("lost", &["--library", "nowhere"]).exits(2).says("the schedspec library is not in nowhere");
}

/// After these steps, `a` and `b` have just been launched.
const LAUNCHED: &str = "\
extends: _setup.yaml # the queues
steps:
  - launch_task: {name: never, queue: b, cpus: 8, mem: 8GiB}
  - kill_task: never
  - launch_task: {name: a, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: b, queue: a, cpus: 2, mem: 1GiB}
  - send_offer: a1
";

fn updated(steps: &str) -> (Output, String) {
    let project = Project::with(&[("a.yaml", &format!("{LAUNCHED}  - {steps}\n"))]);
    let output = project.run(&["run", "--update"]);
    (output, project.read("specs/a.yaml")[LAUNCHED.len() + 4..].trim_end().to_owned())
}

#[test]
fn update_changes_only_what_differs() {
    for (before, after) in [
        (
            "expect_queue: { queue: a,   capacity: 0.1, max_capacity: 100% } # why",
            "expect_queue: { queue: a,   capacity: 0.5, max_capacity: 100% } # why",
        ),
        (
            "expect_tasks: {a: 'running' , b: \"running\"   } # é",
            "expect_tasks: {a: 'staging' , b: \"staging\"   } # é",
        ),
        (
            "expect_tasks:\n      a: \"running\"  # why\n      b: staging",
            "expect_tasks:\n      a: \"staging\"  # why\n      b: staging",
        ),
        ("expect_launched_tasks: []", "expect_launched_tasks: [a, b]"),
        ("expect_launched_tasks: 5", "expect_launched_tasks: 2"),
        ("expect_launched_tasks: a", "expect_launched_tasks: [a, b]"),
        ("expect_launched_tasks: [b]", "expect_launched_tasks: [b, a]"),
        ("expect_launched_tasks: [never, a, b]", "expect_launched_tasks: [a, b]"),
        ("expect_launched_tasks: [ a, b, never, never ]", "expect_launched_tasks: [ a, b ]"),
        ("expect_launched_tasks: [a, never]", "expect_launched_tasks: [a, b]"),
        (
            "expect_launched_tasks: [\n      a, # one\n      b,\n      never\n    ]",
            "expect_launched_tasks: [\n      a, # one\n      b\n    ]",
        ),
        ("expect_launched_tasks:\n      - a # one", "expect_launched_tasks:\n      - a # one\n      - b"),
        (
            "expect_launched_tasks:\n    - never # gone\n    - a\n    - b",
            "expect_launched_tasks:\n    # gone\n    - a\n    - b",
        ),
        ("expect_launched_tasks: {a: {cpus: 3}}", "expect_launched_tasks: {a: {cpus: 1}, b: 1}"),
        (
            "expect_killed_tasks: ['it''s', \"a\"] # \"b\"\n  - launch_task: {name: it's, queue: a, cpus: 1, mem: 1GiB}",
            "expect_killed_tasks: [] # \"b\"\n  - launch_task: {name: it's, queue: a, cpus: 1, mem: 1GiB}",
        ),
        ("expect_killed_tasks: [a, b]", "expect_killed_tasks: []"),
        ("send_offer: a1\n  - expect_launched_tasks: {a: {cpus: 1}}", "send_offer: a1\n  - expect_launched_tasks: []"),
        (
            "lose_agent: a1\n  - return_agent: a1\n  - expect_events: [{task: a}, {task: b}]",
            "lose_agent: a1\n  - return_agent: a1\n  - expect_events: [{task: a}, {task: b}, \
             {agent: a1, attributes: {}, event: agent_added, cpus: 8, disk: 100GiB, mem: 16GiB}]",
        ),
        ("expect_killed_tasks: # none\n    - a\n    - b", "expect_killed_tasks: [] # none"),
        ("expect_usage: {queue: a, used: {}}", "expect_usage: {queue: a, used: {cpus: 3, mem: 2GiB}}"),
        (
            "expect_usage:\n      queue: a\n      used:\n        mem: 1GiB # why",
            "expect_usage:\n      queue: a\n      used:\n        mem: 2GiB # why\n        cpus: 3",
        ),
        (
            "expect_usage: {queue: a, used: {cpus: 1, mem: {min: 1}}}",
            "expect_usage: {queue: a, used: {cpus: 3, mem: {min: 1}}}",
        ),
        (
            "expect_suppressed: true\n  - advance: 1s\n  - expect_calls: {kill: 2}",
            "expect_suppressed: false\n  - advance: 1s\n  - expect_calls: {kill: 0}",
        ),
    ] {
        let (output, text) = updated(before);
        assert_eq!(text, after, "{}", output.text);
        output.exits(0).says("UPDATED specs/a.yaml:").says("0 left alone");
    }
    updated("expect_launched_tasks: 5").0.says("-   - expect_launched_tasks: 5\n+   - expect_launched_tasks: 2\n");
}

#[test]
fn update_leaves_alone_what_is_no_recording() {
    for (steps, why) in [
        ("expect_usage: {queue: a, used: {cpus: {max: 1}}}", "a bound"),
        ("expect_launched_tasks: {min: 3}", "a bound"),
        ("expect_tasks: {a: {state: [running, failed]}}", "a bound or a choice"),
        ("expect_tasks: {a*: running}", "a pattern"),
        ("expect_launched_tasks: [a*]", "a pattern"),
        ("expect_launched_tasks: {a*: 1}", "a pattern"),
        ("expect_launched_tasks: [a, b, n*]", "a pattern"),
        ("expect_queue: {queue: a*, capacity: 1}", "a pattern"),
        ("always: [{expect_tasks: {a: running}}]", "a rule"),
        ("expect_tasks: {a: staging, never: running}", "never launched"),
        ("expect_killed_tasks: [nevre]", "matches nothing"),
        ("expect_usage: {queue: a, used: {cpus: 3, mem: 2GiB, custom: {fgpa: 1}}}", "matches nothing"),
        ("expect_tasks: {a: {env: {MODE: fast}}}", "is absent"),
        ("expect_violation: overcommit", "no value in it"),
        ("expect_launched_tasks: <n>\nmatrix: {n: [1]}", "a parameter"),
        ("expect_usage: {queue: a, used: <used>}\nmatrix: {used: [{cpus: 1}]}", "a parameter"),
        ("expect_usage: {queue: a, used: &used {cpus: 1}}\n  - inc_usage: {queue: b, used: *used}", "an anchor"),
        ("inc_usage: {queue: a, used: &used {cpus: 1}}\n  - expect_usage: {queue: a, used: *used}", "an anchor"),
        ("expect_launched_tasks: {a: 1, b: 1, never: {agent: a1, # why\n      cpus: 1}}", "a comment"),
        (
            "expect_queue: {queue: <q>, capacity: 0.5, used_capacity: 0}\nmatrix: {q: [a, b]}",
            "share the line, and disagree",
        ),
        ("expect_queue: {queue: <q>, used_capacity: 7}\nmatrix: {q: [a, b]}", "share the line, and disagree"),
        ("add_queue: <q>\n  - expect_time: 9h\nmatrix: {q: [a, c]}", "did not get that far"),
    ] {
        let (output, text) = updated(steps);
        assert_eq!(text, steps, "{}", output.text);
        output.exits(1).says("LEFT specs/a.yaml:").says(why);
    }
}

#[test]
fn update_goes_on_past_what_it_leaves_and_never_accepts_a_violation() {
    let (output, text) = updated("expect_launched_tasks: {min: 3}\n  - expect_suppressed: true");
    assert_eq!(text, "expect_launched_tasks: {min: 3}\n  - expect_suppressed: false");
    output.exits(1).says("1 expectation updated, 1 left alone");

    let hoarding = "scheduler: scripted\ncluster: {agents: {a1: {cpus: 1, mem: 1GiB}}}\n\
                    steps: [{send_offer: a1}, {advance: 1m}, expect_no_violation]\n";
    let project = Project::with(&[("a.yaml", hoarding)]);
    project.run(&["run", "--update"]).exits(1).says("offer-hoarding").says("0 expectations updated");
    assert_eq!(project.read("specs/a.yaml"), hoarding);
}

#[test]
fn update_rewrites_a_shared_line_only_if_all_agree() {
    let fragment = "steps:\n  - expect_queue: {queue: a, capacity: 0.1}\n";
    let user = |steps: &str| format!("extends: _setup.yaml\nsteps: [{steps}{{include: _check.yaml}}]\n");
    let project = Project::with(&[("_check.yaml", fragment), ("a.yaml", &user("")), ("b.yaml", &user(""))]);
    for arguments in [&["specs/a.yaml"][..], &["--filter", "a.yaml"]] {
        project
            .run(&[&["run", "--update"], arguments].concat())
            .exits(1)
            .says("`specs/b.yaml` shares the line, and is not");
    }
    project.write("specs/c.yaml", user("{include: _check.yaml}, {set_entitlement: {queue: a, capacity: 0.1}}, "));
    project.run(&["run", "--update"]).exits(1).says("disagree");
    assert_eq!(project.read("specs/_check.yaml"), fragment);
    std::fs::remove_file(project.path("specs/c.yaml")).unwrap();
    project.run(&["run", "--update"]).exits(0).says("1 expectation updated");
    assert_eq!(project.read("specs/_check.yaml"), fragment.replace("0.1", "0.5"));
}

#[test]
fn update_heeds_the_users_of_a_fragment_in_other_folders_and_invalid_ones() {
    let fragment = "steps: [expect_time: 1s]\n";
    let user = |time: &str| format!("extends: ../_setup.yaml\nsteps: [advance: {time}, include: ../lib/_time.yaml]\n");
    let project = Project::with(&[("lib/_time.yaml", fragment), ("a/s.yaml", &user("2s")), ("b/s.yaml", &user("1s"))]);
    project.run(&["run", "--update", "specs/a/s.yaml"]).exits(1).says("`specs/b/s.yaml` shares the line");
    for invalid in [user("soon"), user("1s") + "stray: 1\n"] {
        project.write("specs/b/s.yaml", invalid);
        project.run(&["run", "--update", "specs/a/s.yaml"]).exits(1).says("specs/b/s.yaml may share the line");
        project.run(&["run", "--update"]).exits(2).says("specs/b/s.yaml may share the line");
    }
    assert_eq!(project.read("specs/lib/_time.yaml"), fragment);
}

#[test]
fn update_keeps_line_ends_and_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let before =
        format!("# café\n{LAUNCHED}  - expect_killed_tasks:\n      - a\n  - expect_launched_tasks:\n      - a");
    let after =
        format!("# café\n{LAUNCHED}  - expect_killed_tasks: []\n  - expect_launched_tasks:\n      - a\n      - b");
    for encode in encodings {
        let project = Project::with(&[]);
        project.write("specs/a.yaml", encode(&before));
        project.run(&["run", "--update"]).exits(0);
        assert_eq!(std::fs::read(project.path("specs/a.yaml")).unwrap(), encode(&after));
    }
}

#[cfg(unix)]
#[test]
fn update_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::with(&[]);
    project.write("real.yaml", support::spec("a", false));
    symlink("../real.yaml", project.path("specs/a.yaml")).unwrap();
    let set_mode = |mode| std::fs::set_permissions(project.path("real.yaml"), PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o444);
    project.run(&["run", "--update"]).exits(2).says("it is read-only");
    set_mode(0o664);
    project.run(&["run", "--update"]).exits(0);
    assert_eq!(project.read("real.yaml"), support::spec("a", true));
    assert!(project.path("specs/a.yaml").is_symlink());
    assert_eq!(project.path("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[cfg(unix)]
#[test]
fn update_keeps_a_file_and_so_its_owner_and_its_hard_links() {
    use std::os::unix::fs::MetadataExt;

    let project = Project::with(&[("a.yaml", &support::spec("a", false))]);
    std::fs::hard_link(project.path("specs/a.yaml"), project.path("specs/b.yaml")).unwrap();
    let inode = || project.path("specs/a.yaml").metadata().unwrap().ino();
    let before = inode();
    project.run(&["run", "--update"]).exits(0);
    assert_eq!((inode(), project.read("specs/b.yaml")), (before, support::spec("a", true)));
    assert_eq!(std::fs::read_dir(project.path("specs")).unwrap().count(), 3);
}

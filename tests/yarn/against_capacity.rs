//! `specs/capacity` on Hadoop. Each spec passes there too, or meets a difference that `specs/differences.yaml` shows.

use std::collections::BTreeSet;

use crate::support::{Project, files_in};
use crate::translation::translated;

/// Errors of specs that use what only the mock Mesos master has.
const MESOS_ONLY: [&str; 5] = [
    "does not declare the step",
    "unknown key `volume`",
    "unknown key `reserve`",
    "no meaning on YARN",
    "cannot see reservations",
];

/// Each difference, with words from the id or the error of the cases that meet it.
const DIFFERENCES: [(&str, &[&str]); 15] = [
    ("siblings must sum to 100%", &["YARN refused with `bad-sum`"]),
    ("a parent must have children", &["a queue is added and removed only"]),
    ("the memory calculator records one cpu", &["grows past its guarantee and stops", "nothing is evicted for cpus"]),
    (
        "amounts are whole, and shares are floats",
        &[
            "extremes.yaml",
            "only in the partition",
            "least of its guarantee",
            "whatever its size",
            "just above its guarantee",
            "however slightly",
            "to the byte",
        ],
    ),
    ("equal queues take turns in another order", &["two busy queues", "no guarantee come last"]),
    ("a task that no node could hold is refused", &["YARN refused with `above-max-allocation`"]),
    ("a task with no master counts against the master limit", &["a blocked master", "guarantees are exact"]),
    ("an application ends with its master", &["a named application outlives"]),
    ("a mark outlasts its cause", &["loses its mark"]),
    ("preemption picks nothing larger than a round allows", &["no more is evicted than the user limit"]),
    ("a counter can go below zero", &["none goes below zero", "stops at zero"]),
    ("other things are refused", &["refusals.yaml"]),
    ("a wait is explained in other words", &["second.why"]),
    ("no offer is held", &["put in by hand rolls up"]),
    ("a resource type must be configured", &["yarn.resource-types does not list"]),
];

#[test]
#[ignore = "needs Hadoop 3.4"]
fn each_difference_from_capacity_is_a_known_one() {
    let project = Project::empty();
    // `rules/` pins down the model's own rules, which Hadoop does not claim to follow.
    for file in files_in("specs/capacity", "yaml").into_iter().filter(|it| !it.parent().unwrap().ends_with("rules")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        project.write(
            &format!("specs/{name}"),
            if name.starts_with('_') { std::fs::read_to_string(&file).unwrap() } else { translated(&file) },
        );
    }
    project.run(&["run", "--json", "run.json"]);
    let (run, mut met) = (project.json("run.json"), BTreeSet::<&&str>::new());
    for case in run["cases"].as_array().unwrap().iter().filter(|case| case["outcome"] != "passed") {
        let text = format!("{}: {}", case["id"], case["errors"][0]["message"]);
        let known = DIFFERENCES.iter().flat_map(|(_, signs)| *signs).filter(|sign| text.contains(**sign));
        assert!(known.clone().count() > 0 || MESOS_ONLY.iter().any(|sign| text.contains(sign)), "{text}");
        met.extend(known);
    }
    assert!(run["counts"]["passed"].as_u64().unwrap() >= 65, "{}", run["counts"]);
    for (name, signs) in DIFFERENCES {
        assert!(
            include_str!("specs/differences.yaml").contains(&format!("name: {name} (")),
            "no spec shows that {name}"
        );
        assert!(signs.iter().all(|sign| met.contains(&sign)), "some spec no longer differs in that {name}");
    }
}

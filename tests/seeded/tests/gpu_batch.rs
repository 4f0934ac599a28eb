//! The GPU example's policies catch its faults, and do not mind a harmless change.

use pretty_assertions::assert_eq;
use seeded::{Verdict, run_with};

#[test]
fn the_specs_pass_whichever_way_ties_are_broken() {
    for change in ["", "ties-reversed"] {
        assert_eq!(run_with(change, ["examples/gpu_batch/specs"]).verdict(), Verdict::Passed, "{change}");
    }
}

#[test]
fn each_fault_breaks_the_policy_that_is_about_it() {
    let faults = [
        ("half-a-gang-starts", "gangs.yaml", "train-*.count: expected [0, 4], actual 2"),
        ("production-is-evicted", "preemption.yaml", "used.gpus: expected {min: 32}, actual 24"),
        ("evicted-before-grace-ends", "preemption.yaml", "the kills differ: unexpected low-b-0, low-b-1"),
        ("rack-is-overfilled", "racks.yaml", "each: expected {max: 2}, actual 3"),
    ];
    for (fault, file, cause) in faults {
        let run = run_with(fault, [format!("examples/gpu_batch/specs/{file}")]);
        let first =
            run.cases.iter().find_map(|case| case.failure()).unwrap_or_else(|| panic!("{fault} went unnoticed"));
        assert!(first.diagnostic.message.ends_with(cause), "{fault}: {}", first.diagnostic);
    }
}

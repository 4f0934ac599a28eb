//! One general exploring spec for each scheduler finds seeded bugs, and shrinks each to a short spec.

use std::fs;

use pretty_assertions::assert_eq;
use seeded::{Verdict, run_with};

/// The most steps that a counterexample may have after the spec's own.
const MOST_STEPS: usize = 12;

/// How many steps a shrunk spec has after those of the spec that was explored.
fn steps(shrunk: &str) -> usize {
    let (_, run) = shrunk.split_once("# The run:").expect("a shrunk spec marks where its run begins");
    run.matches("\n  - ").count()
}

/// The bug is found and shrunk. Saved elsewhere, the shrunk spec fails in the same way, and passes without the bug.
fn is_found(bug: &str, spec: &str) {
    let run = run_with(bug, [spec]);
    let found = run.cases.iter().filter_map(|case| case.failure().zip(case.counterexample()));
    let (failure, shrunk) = found.min_by_key(|(_, shrunk)| steps(shrunk)).expect("the exploration finds the bug");
    println!("{bug}: {} steps, {:.2?}: {}\n{shrunk}", steps(shrunk), run.elapsed, failure.diagnostic.message);
    assert!((1..=MOST_STEPS).contains(&steps(shrunk)), "{} steps in:\n{shrunk}", steps(shrunk));

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shrunk.yaml"), shrunk).unwrap();
    let replay = run_with(bug, [folder.path()]);
    let again = replay.cases[0].failure().expect("the shrunk spec fails");
    assert_eq!((&again.kind, &again.diagnostic.message), (&failure.kind, &failure.diagnostic.message));
    assert_eq!(run_with("", [folder.path()]).verdict(), Verdict::Passed);
}

macro_rules! found {
    ($spec:literal: $($bug:ident),* $(,)?) => {$(
        #[test]
        fn $bug() {
            is_found(&stringify!($bug).replace('_', "-"), $spec);
        }
    )*};
}

found!("specs/explore/service.yaml":
    leak_after_replace, destroys_foreign_volume, unreserves_static, kill_loop, kill_not_retried,
    stuck_on_lost, replace_ignored_in_recovery,
    recovery_takes_new_config, no_suppress_when_waiting, crash_on_rescind,
);

found!("specs/explore/capacity.yaml":
    limit_ignores_task_size, stale_limit_after_shrink,
    lowering_forgets_usage, dominant_share_of_wrong_total,
);

//! A spec that needs more memory than the process may have is refused, and does not abort it.
#![cfg(target_os = "linux")]

mod support;

use support::{Output, Project};

fn check_in_256_mib(steps: &str) -> Output {
    let spec =
        format!("scheduler: {{capacity: {{queues: {{a: {{capacity: 1}}}}}}}}\nsteps:\n{steps}- expect_no_violation\n");
    let script = "ulimit -v 262144 && exec \"$0\" check --jobs 1";
    let project = Project::with(&[("spec.yaml", &spec)]);
    Output::of(project.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_schedspec")]))
}

#[test]
fn a_small_spec_passes_under_the_cap() {
    check_in_256_mib("- launch_task: {name: t, count: 100, queue: a, cpus: 1}\n").exits(0);
}

#[test]
fn many_tasks_are_refused() {
    check_in_256_mib("- launch_task: {name: t, count: 400000, queue: a, cpus: 1}\n").exits(2).says("not enough memory");
}

#[test]
fn many_values_are_refused() {
    let step = format!("- expect_launched_tasks: [{}]\n", "a,".repeat(400));
    check_in_256_mib(&step.repeat(5000)).exits(2).says("not enough memory");
}

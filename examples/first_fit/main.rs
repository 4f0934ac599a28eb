//! Runs the first-fit scheduler's specs: `cargo test --example first_fit`.

mod scheduler;

fn main() -> std::process::ExitCode {
    schedspec::harness(scheduler::definition(), ["examples/first_fit/specs"])
}

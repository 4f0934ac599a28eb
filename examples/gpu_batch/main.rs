//! Runs the GPU batch scheduler's specs: `cargo test --example gpu_batch`.

mod scheduler;

fn main() -> std::process::ExitCode {
    schedspec::harness(scheduler::definition(), ["examples/gpu_batch/specs"])
}

//! A batch scheduler for one machine, which takes jobs in order or backfills. `cargo test --example backfilling` runs its specs.

mod scheduler;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Without a subcommand, the arguments are libtest's.
    match std::env::args().nth(1).as_deref() {
        Some("run") => schedspec::cli(scheduler::definition()),
        _ => schedspec::harness(scheduler::definition(), ["examples/backfilling/specs"]),
    }
}

//! `cargo test` runs each case in `specs/` as a test.

fn main() -> std::process::ExitCode {
    schedspec::harness(first_fit::definition(), ["specs"])
}

//! Runs every case in `specs/` as a test. Copy this file, and add your own scheduler with `.with(definition)`.

use std::process::ExitCode;

use schedspec::Schedulers;

fn main() -> ExitCode {
    schedspec::harness(Schedulers::built_in(), ["specs"])
}

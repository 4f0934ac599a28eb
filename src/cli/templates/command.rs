//! The `schedspec` command with this scheduler in it: `cargo run -- --help`.

fn main() -> std::process::ExitCode {
    schedspec::cli(first_fit::definition())
}

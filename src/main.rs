//! The `schedspec` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    schedspec::cli(schedspec::Schedulers::built_in())
}

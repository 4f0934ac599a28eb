//! The reference schedulers with bugs that a test can switch on. See the README beside this crate.

#![allow(clippy::all, reason = "the patches are bugs, and the rest is linted where it is written")]

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

pub use schedspec::*;

include!(concat!(env!("OUT_DIR"), "/copy.rs"));

static ACTIVE: AtomicUsize = AtomicUsize::new(usize::MAX);

#[allow(dead_code, reason = "only patches call it")]
fn is_on(bug: usize) -> bool {
    ACTIVE.load(Relaxed) == bug
}

/// Runs specs on the patched schedulers with one bug on, or none if the name is empty. Paths are relative to the repository.
pub fn run_with(bug: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Run {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let index = BUGS.iter().position(|(name, _)| *name == bug);
    assert!(index.is_some() || bug.is_empty(), "there is no bug named {bug}");
    ACTIVE.store(index.unwrap_or(usize::MAX), Relaxed);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in tests/seeded");
    let patched = Schedulers::built_in()
        .with(schedulers::capacity::definition())
        .with(schedulers::service::definition())
        .with(schedulers::gpu_batch::definition());
    run(patched, paths.into_iter().map(|path| root.join(path)))
}

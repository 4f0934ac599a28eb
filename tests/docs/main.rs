//! The manual is true: its examples run, and its links and commands exist. `docs/architecture.md` says how a page
//! marks its examples. Each test counts what it found, so that one which finds nothing fails.

#![cfg(feature = "cli")]

mod examples;
mod links;
mod manual;
mod mentions;
mod reference;
#[cfg(unix)]
mod sessions;
#[path = "../support/mod.rs"]
mod support;

#[track_caller]
fn found_at_least(least: usize, found: usize, what: &str) {
    println!("{found} {what}");
    assert!(found >= least, "found {found} {what}, and there were at least {least}");
}

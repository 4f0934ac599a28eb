//! Declarative scenario tests for cluster schedulers.
//!
//! A spec says in YAML what happens to a scheduler and what it must do about it. schedspec plays the spec against a
//! mock cluster that enforces a real master's rules on a virtual clock, and reports each step.
//!
//! To test your own scheduler, implement [`Scheduler`], describe it in a [`Definition`], and hand that to
//! [`harness`] in a `harness = false` test target.

// What only the command or an adapter uses is checked for use in the full build.
#![cfg_attr(not(all(feature = "cli", unix)), allow(dead_code, unused_imports))]

#[cfg(feature = "adapters")]
#[cfg_attr(not(unix), path = "adapters/without_unix.rs")]
mod adapters;
mod built_in;
#[cfg(feature = "cli")]
mod cli;
mod cluster;
mod engine;
mod explore;
mod harness;
#[cfg(all(feature = "kubernetes", unix))]
mod kubernetes;
mod lock;
mod master;
mod model;
#[cfg(feature = "cli")]
mod mutate;
mod play;
mod report;
mod run;
#[cfg(feature = "schedulers")]
pub mod schedulers;
mod spec;
pub mod steps;
#[cfg(all(feature = "yarn", unix))]
mod yarn;

#[cfg(feature = "cli")]
pub use cli::cli;
pub use engine::{Failure, FailureKind, OfferFrom, Question, Refers, Request, Schedulers};
pub use harness::harness;
pub use master::{Busy, Definition, Handle};
pub use model::*;
pub use run::{CaseOutcome, CaseRecord, Run, StepOutcome, StepRecord, Verdict, run};
pub use spec::{Details, Diagnostic, Span};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

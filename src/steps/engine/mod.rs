//! What every step stands on: how it is compiled, the stage that it is played on, and how it fails.

mod backlog;
mod census;
mod context;
mod failure;
mod names;
mod queue_watch;
mod selector;
mod setup;
mod stage;
mod step;

pub(crate) use census::Counts;
pub(crate) use context::{Context, Library, long_form};
pub(crate) use failure::{Difference, Outcome};
pub use failure::{Failure, FailureKind};
pub(crate) use names::Names;
pub(crate) use selector::Selector;
pub(crate) use setup::{AgentSpec, Clock, ClusterSpec};
pub(crate) use stage::{Moment, Stage};
pub(crate) use step::{Action, Body, Claims, Expectation, Step, StepKind, Syntax};

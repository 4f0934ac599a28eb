//! What every step stands on: how it is compiled, the stage that it is played on, and how it fails.

mod census;
mod context;
mod failure;
mod names;
mod queue_watch;
mod rules;
mod selector;
mod setup;
mod stage;
mod step;
mod unclaimed;
mod window;

pub(crate) use census::{Census, Counts};
pub(crate) use context::{Context, Library, effective_argument, long_form};
pub(crate) use failure::{Difference, Outcome};
pub use failure::{Failure, FailureKind};
pub(crate) use names::{Names, WrittenRequest};
pub(crate) use rules::Memory;
pub(crate) use selector::Selector;
pub(crate) use setup::{AgentSpec, Clock, ClusterSpec};
pub(crate) use stage::{Moment, Stage};
pub(crate) use step::{Action, Body, Claims, Expectation, Step, StepKind, Syntax};
pub(crate) use unclaimed::Unclaimed;
pub(crate) use window::{EarlierAction, Window};

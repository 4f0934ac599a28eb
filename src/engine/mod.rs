//! What every step stands on: how it is compiled, the stage that it is played on, and how it fails.
//!
//! It knows no scheduler and no back end, and reaches both through [`ControlPlane`].

mod agents;
mod context;
mod counts;
mod declared;
mod failure;
mod groups;
mod guard;
mod late_agents;
mod livelock;
pub(crate) mod matcher;
mod measurement;
mod moves;
mod mutator;
mod names;
mod plane;
mod registry;
mod rules;
mod selector;
mod setup;
mod stage;
mod status;
mod step;
mod traits;
mod transcript;
mod unclaimed;
mod usage;
mod violation;
mod watcher;
mod window;

#[cfg(any(feature = "kubernetes", feature = "yarn"))]
pub(crate) use agents::OnlyAgents;
pub(crate) use agents::{AgentList, Agents, NameList, selectors};
pub(crate) use context::{Context, Library, effective_argument, long_form};
pub(crate) use counts::{Counts, RunningCounts};
pub(crate) use declared::{Declared, OptionalRequest, Parsed};
pub(crate) use failure::{Difference, Outcome, Stop};
pub use failure::{Failure, FailureKind};
pub(crate) use groups::Groups;
#[cfg(feature = "tokio")]
pub(crate) use guard::has_last_panic;
pub(crate) use guard::{Activity, catch_panic, take_last_panic};
pub(crate) use measurement::{Figure, Measurement, Plots};
pub(crate) use moves::{Choice, Dice, Explorable, Fault, Launch, Move, OwnMove, if_possible};
pub(crate) use mutator::{Mutator, family};
pub(crate) use names::{Names, WrittenRequest};
pub(crate) use plane::{
    Arguments, ClusterControl, ControlPlane, Ledger, News, SchedulerControl, SchedulerError, Timing, Wait,
};
pub use registry::Schedulers;
pub(crate) use registry::{BackEnd, Configured, Manual, Reuse, SchedulerKind, Setup};
pub(crate) use rules::Memory;
pub(crate) use selector::Selector;
pub(crate) use setup::{AgentSetup, AgentSpec, Clock, ClusterSpec, check_amounts};
pub(crate) use stage::Stage;
pub(crate) use status::{StatusLine, status_line};
pub(crate) use step::{Action, Body, Claims, Expectation, Step, StepKind, Syntax};
pub use traits::{OfferFrom, Question, Refers, Request};
pub(crate) use transcript::{FEW_MESSAGES, Fate, Message, Notice, Recording, Transcript};
pub(crate) use unclaimed::Unclaimed;
pub(crate) use usage::Usage;
pub(crate) use violation::{Invariant, Violation};
pub(crate) use watcher::{Asked, Watcher};
pub(crate) use window::{EarlierAction, Window};

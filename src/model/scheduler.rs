//! The system under test.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Driver, Event, Name, Period};

/// A scheduler: it hears events and answers through the driver.
pub trait Scheduler: 'static {
    /// Reacts to one event. The calls that it makes reach the cluster after it returns.
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver);
}

/// What a scheduler says of itself. The defaults are safe for most.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Whether it launches through offers. If not, it launches straight onto an agent. Default: true.
    pub takes_offers: bool,
    /// The roles that it is offered resources for. Default: `test`.
    pub roles: Vec<Name>,
    /// The roles that start out suppressed at each registration.
    pub suppressed_roles: Vec<Name>,
    /// The principal that its reservations and volumes must name.
    pub principal: Option<Name>,
    /// Whether its tasks outlive a break in their agent's connection. Default: true.
    pub checkpoint: bool,
    /// Whether it is told `dropped`, `gone`, `unreachable` and `unknown`, and not just `lost`. Default: true.
    pub partition_aware: bool,
    /// Whether it is offered agents that have GPUs. Default: true.
    pub gpus: bool,
    /// Whether it is told `killing`. Default: false.
    pub killing_state: bool,
    /// Whether it acknowledges updates itself. By default that is done for it, after its callback.
    pub acknowledges: bool,
    /// How long it may stay disconnected before it is removed. Default: for ever.
    pub failover_timeout: Option<Period>,
    /// Whether a lost agent's tasks are `gone` at once, and do not come back with it. Default: false.
    pub tasks_die_with_agent: bool,
    /// Whether a task may ask for no resources. Default: false.
    pub empty_tasks: bool,
    /// Whether a launch without an offer may take more than its agent has free, ports aside. Default: false.
    pub oversubscribes: bool,
    /// Which agents each of its roles may be offered. Only a Mesos framework can set that.
    #[serde(skip)]
    pub offer_constraints: OfferConstraints,
}

/// Which agents each role may be offered. The default allows all.
#[derive(Clone, Default)]
pub struct OfferConstraints(Option<Arc<Allows>>);

type Allows = dyn Fn(&str, &Agent) -> bool + Send + Sync;

impl OfferConstraints {
    pub(crate) fn new(allows: impl Fn(&str, &Agent) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(allows)))
    }

    pub(crate) fn allow(&self, role: &str, agent: &Agent) -> bool {
        self.0.as_ref().is_none_or(|allows| allows(role, agent))
    }
}

impl PartialEq for OfferConstraints {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(|it| Arc::as_ptr(it).addr()) == other.0.as_ref().map(|it| Arc::as_ptr(it).addr())
    }
}

impl Eq for OfferConstraints {}

impl fmt::Debug for OfferConstraints {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.0.is_some() { "some" } else { "none" })
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            takes_offers: true,
            roles: vec!["test".into()],
            suppressed_roles: Vec::new(),
            principal: None,
            checkpoint: true,
            partition_aware: true,
            gpus: true,
            killing_state: false,
            acknowledges: false,
            failover_timeout: None,
            tasks_die_with_agent: false,
            empty_tasks: false,
            oversubscribes: false,
            offer_constraints: OfferConstraints::default(),
        }
    }
}

impl Profile {
    /// The profile of a scheduler that launches straight onto agents.
    pub fn without_offers() -> Self {
        Self { takes_offers: false, ..Self::default() }
    }
}

/// A scheduler's "no" to a request, a question or a configuration. `expect_refused` checks the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// A stable name such as `bad-capacity`. Start it with `unknown-` if something named does not exist.
    pub code: Name,
    /// The cause, in words.
    #[serde(default)]
    pub message: String,
}

impl Refusal {
    /// A refusal with a code and its cause.
    pub fn new(code: impl Into<Name>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.message.is_empty() {
            true => write!(f, "`{}`", self.code),
            false => write!(f, "`{}`: {}", self.code, self.message),
        }
    }
}

impl std::error::Error for Refusal {}

//! What the cluster tells a scheduler.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::brief_list;
use super::{Labels, Name, Period, Pool, Resources, TaskState};

/// Something that happened, delivered to [`Scheduler::on_event`](super::Scheduler::on_event).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The first event of each instance, and again after each disconnection. Offers from before it are void.
    Registered {
        /// The framework's id, which stays the same over restarts.
        framework: Name,
        /// Every agent that can be reached now.
        agents: Vec<Agent>,
    },
    /// The connection to the master broke. Offers are void, and calls are lost until the next registration.
    Disconnected,
    /// An agent joined or came back.
    AgentAdded(Agent),
    /// An agent now has these resources and attributes. Its tasks stay, even if they no longer fit.
    AgentChanged(Agent),
    /// An agent became unreachable or is gone. Its tasks get updates of their own.
    AgentLost(Name),
    /// Resources to accept or decline.
    Offers(Vec<Offer>),
    /// An offer was taken back.
    Rescinded(OfferId),
    /// A task's state. The same update can come more than once.
    Status(Status),
    /// The outcome of an [`Operation::Tracked`](super::Operation::Tracked).
    OperationStatus {
        /// The id that the scheduler gave the operation.
        id: Name,
        /// The agent that it was for, if its offers name one.
        agent: Option<Name>,
        /// Why it failed, or `None` if it was applied.
        error: Option<String>,
    },
    /// An executor ended and its resources are free.
    ExecutorExited {
        /// Where it ran.
        agent: Name,
        /// Its id.
        executor: Name,
    },
    /// The timer of this name is due.
    Timer(Name),
    /// The master refused or ended the subscription.
    Error(String),
}

/// A machine of the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Agent {
    /// Its id and host name.
    pub name: Name,
    /// All that it has, in use or not.
    pub total: Resources,
    /// Its partition; `None` is the default one.
    pub label: Option<Name>,
    /// Its rack, zone and the like.
    pub attributes: Labels,
}

/// An offer's id, never used twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OfferId(pub u64);

impl fmt::Display for OfferId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "offer-{}", self.0)
    }
}

/// Resources of one agent, for one accept or decline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Offer {
    /// What an accept or decline names.
    pub id: OfferId,
    /// The agent's name.
    pub agent: Name,
    /// The role that the resources are allocated to.
    pub role: Name,
    /// What is on offer.
    pub resources: Pool,
    /// The agent's attributes.
    pub attributes: Labels,
    /// The ids of this scheduler's executors that run on the agent.
    pub executors: Vec<Name>,
    /// When the agent will be down.
    pub maintenance: Option<Maintenance>,
}

/// A time when an agent will be down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Maintenance {
    /// When it begins, counted from the start of the spec.
    pub start: Period,
    /// How long it lasts; for good if absent.
    pub duration: Option<Period>,
}

/// What an acknowledgement names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UpdateId(pub u64);

/// Who reported a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The master: an invalid launch, a lost agent or a reconciliation.
    Master,
    /// The task's agent or executor.
    Agent,
}

/// An update on one task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The task's id.
    pub task: Name,
    /// Its state.
    pub state: TaskState,
    /// Its agent, if the master knows it.
    pub agent: Option<Name>,
    /// Who reported it.
    pub source: Source,
    /// Why, as Mesos names it in lower case without `REASON_`: `reconciliation`, `agent_removed`.
    pub reason: Option<Name>,
    /// Why, in words.
    pub message: Option<Name>,
    /// Whether its readiness check passes; `None` if it reports none.
    pub ready: Option<bool>,
    /// Whether its health check passes; `None` if it reports none.
    pub healthy: Option<bool>,
    /// Set if the update must be acknowledged.
    pub update: Option<UpdateId>,
}

impl Status {
    /// An agent's update that needs no acknowledgement, for unit tests.
    pub fn new(task: impl Into<Name>, state: TaskState) -> Self {
        Self {
            task: task.into(),
            state,
            agent: None,
            source: Source::Agent,
            reason: None,
            message: None,
            ready: None,
            healthy: None,
            update: None,
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Registered { framework, .. } => write!(f, "registered as {framework}"),
            Self::Disconnected => f.write_str("disconnected"),
            Self::AgentAdded(agent) => write!(f, "agent {} added: {}", agent.name, agent.total),
            Self::AgentChanged(agent) => write!(f, "agent {} changed: {}", agent.name, agent.total),
            Self::AgentLost(agent) => write!(f, "agent {agent} lost"),
            Self::Offers(offers) if offers.is_empty() => f.write_str("no offers"),
            Self::Offers(offers) => {
                let each = offers.iter().map(|offer| format!("{} of {}: {}", offer.id, offer.agent, offer.resources));
                f.write_str(&brief_list(each))
            }
            Self::Rescinded(offer) => write!(f, "{offer} rescinded"),
            Self::Status(status) => {
                write!(f, "{} is {}", status.task, status.state)?;
                if status.ready == Some(false) {
                    f.write_str(", not ready")?;
                }
                if status.healthy == Some(false) {
                    f.write_str(", unhealthy")?;
                }
                status.reason.iter().try_for_each(|reason| write!(f, " ({reason})"))
            }
            Self::OperationStatus { id, error: None, .. } => write!(f, "operation {id} finished"),
            Self::OperationStatus { id, error: Some(cause), .. } => write!(f, "operation {id} failed: {cause}"),
            Self::ExecutorExited { agent, executor } => write!(f, "executor {executor} on {agent} exited"),
            Self::Timer(name) => write!(f, "timer {name}"),
            Self::Error(cause) => write!(f, "error: {cause}"),
        }
    }
}

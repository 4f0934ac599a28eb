//! What a scheduler asks of the cluster.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::brief_list;
use super::{Executor, Lot, Name, OfferId, Period, Profile, Task, UpdateId};

/// One message to the master. [`Driver`](super::Driver) has a method for each of the common ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// Uses offers of one agent. What the operations leave is declined.
    Accept {
        /// The offers, whose resources are pooled.
        offers: Vec<OfferId>,
        /// Applied in order.
        operations: Vec<Operation>,
        /// How long to go without what is left; 5 s if `None`.
        refuse: Option<Duration>,
    },
    /// Gives offers back.
    Decline {
        /// The offers, of any agents.
        offers: Vec<OfferId>,
        /// How long to go without them; 5 s if `None`.
        refuse: Option<Duration>,
    },
    /// Launches straight onto an agent, for a scheduler that takes no offers.
    Launch(Box<Task>),
    /// Asks for a task to be killed.
    Kill(TaskRef),
    /// Confirms an update, so that the task's next one can come.
    Acknowledge {
        /// The task's id.
        task: Name,
        /// The update.
        update: UpdateId,
    },
    /// Asks for the state of these tasks, or of all if there are none.
    Reconcile(Vec<TaskRef>),
    /// Stops offers for these roles, or for all if there are none.
    Suppress(Vec<Name>),
    /// Resumes offers and clears filters for these roles, or for all if there are none.
    Revive(Vec<Name>),
    /// Stops an executor and its tasks.
    Shutdown {
        /// Where it runs.
        agent: Name,
        /// Its id.
        executor: Name,
    },
    /// Subscribes. The harness does this for every scheduler but a Mesos framework.
    Subscribe(Box<Subscription>),
    /// Changes the roles, capabilities and suppressed roles of the subscription.
    UpdateFramework(Box<Profile>),
    /// Kills every task and removes the framework for good.
    Teardown,
    /// A request from a wire format that a master refuses outright, with the cause. It has no kind.
    Malformed(String),
}

/// A task as a kill or a reconciliation names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskRef {
    /// The task's id.
    pub task: Name,
    /// Where the scheduler believes it to be.
    pub agent: Option<Name>,
}

impl<T: Into<Name>> From<T> for TaskRef {
    fn from(task: T) -> Self {
        Self { task: task.into(), agent: None }
    }
}

/// What a scheduler subscribes with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subscription {
    /// The id of the framework to take over; `None` makes a new one.
    pub framework: Option<Name>,
    /// What it says of itself.
    pub profile: Profile,
}

/// One part of an accept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Launches tasks, each checked by itself.
    Launch(Vec<Task>),
    /// Launches tasks under one executor, all or none. Killing one kills the group.
    LaunchGroup {
        /// The executor, new or already running there.
        executor: Arc<Executor>,
        /// The group.
        tasks: Vec<Task>,
    },
    /// Reserves resources, listed in their reserved form.
    Reserve(Vec<Lot>),
    /// Undoes dynamic reservations. A volume must be destroyed first.
    Unreserve(Vec<Lot>),
    /// Makes volumes of reserved disk.
    Create(Vec<Lot>),
    /// Destroys volumes. Their disk stays reserved.
    Destroy(Vec<Lot>),
    /// An operation whose outcome is reported in an [`Event::OperationStatus`](super::Event::OperationStatus).
    Tracked {
        /// The id to report it under.
        id: Name,
        /// Anything but a launch.
        operation: Box<Operation>,
    },
    /// An operation from a wire format that these types cannot hold, such as a resource with no type.
    Malformed {
        /// What is wrong with it.
        cause: String,
        /// The ids of the tasks that it would have launched.
        tasks: Vec<Name>,
    },
}

/// A kind of call, or of operation inside an accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallKind {
    Accept,
    Decline,
    Launch,
    Reserve,
    Unreserve,
    Create,
    Destroy,
    Kill,
    Acknowledge,
    Reconcile,
    Suppress,
    Revive,
    Shutdown,
    Subscribe,
    UpdateFramework,
    Teardown,
}

impl CallKind {
    pub(crate) const COUNT: usize = Self::Teardown as usize + 1;
}

impl Call {
    /// Its kind, and then that of each operation in it.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = CallKind> + '_ {
        self.kind().into_iter().chain(self.operations().iter().filter_map(Operation::kind))
    }

    fn kind(&self) -> Option<CallKind> {
        Some(match self {
            Self::Accept { .. } => CallKind::Accept,
            Self::Decline { .. } => CallKind::Decline,
            Self::Launch(_) => CallKind::Launch,
            Self::Kill(_) => CallKind::Kill,
            Self::Acknowledge { .. } => CallKind::Acknowledge,
            Self::Reconcile(_) => CallKind::Reconcile,
            Self::Suppress(_) => CallKind::Suppress,
            Self::Revive(_) => CallKind::Revive,
            Self::Shutdown { .. } => CallKind::Shutdown,
            Self::Subscribe(_) => CallKind::Subscribe,
            Self::UpdateFramework(_) => CallKind::UpdateFramework,
            Self::Teardown => CallKind::Teardown,
            Self::Malformed(_) => return None,
        })
    }

    /// The offers that it answers.
    pub fn offers(&self) -> &[OfferId] {
        match self {
            Self::Accept { offers, .. } | Self::Decline { offers, .. } => offers,
            _ => &[],
        }
    }

    /// The tasks that it launches.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        let direct = if let Self::Launch(task) = self { Some(&**task) } else { None };
        direct.into_iter().chain(self.operations().iter().flat_map(Operation::tasks))
    }

    fn operations(&self) -> &[Operation] {
        if let Self::Accept { operations, .. } = self { operations } else { &[] }
    }
}

impl Operation {
    /// The tasks that it launches.
    pub fn tasks(&self) -> &[Task] {
        match self {
            Self::Launch(tasks) | Self::LaunchGroup { tasks, .. } => tasks,
            Self::Tracked { operation, .. } => operation.tasks(),
            _ => &[],
        }
    }

    fn kind(&self) -> Option<CallKind> {
        match self {
            Self::Launch(_) | Self::LaunchGroup { .. } => Some(CallKind::Launch),
            Self::Reserve(_) => Some(CallKind::Reserve),
            Self::Unreserve(_) => Some(CallKind::Unreserve),
            Self::Create(_) => Some(CallKind::Create),
            Self::Destroy(_) => Some(CallKind::Destroy),
            Self::Tracked { operation, .. } => operation.kind(),
            Self::Malformed { .. } => None,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tasks = || brief_list(self.tasks().iter().map(|task| format!("{} {}", task.name, task.resources.total())));
        match self {
            Self::Launch(_) => write!(f, "launch {}", tasks()),
            Self::LaunchGroup { executor, .. } => write!(f, "launch {} under {}", tasks(), executor.id),
            Self::Reserve(lots) => write!(f, "reserve {}", brief_list(lots)),
            Self::Unreserve(lots) => write!(f, "unreserve {}", brief_list(lots)),
            Self::Create(lots) => write!(f, "create {}", brief_list(lots)),
            Self::Destroy(lots) => write!(f, "destroy {}", brief_list(lots)),
            Self::Tracked { id, operation } => write!(f, "{operation} as operation {id}"),
            Self::Malformed { cause, .. } => write!(f, "a malformed operation ({cause})"),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let roles = |roles: &[Name]| roles.iter().map(|role| format!(" {role}")).collect::<String>();
        match self {
            Self::Accept { offers, operations, .. } => {
                write!(f, "accept {}: {}", brief_list(offers), brief_list(operations))
            }
            Self::Decline { offers, refuse: None } => write!(f, "decline {}", brief_list(offers)),
            Self::Decline { offers, refuse: Some(time) } => {
                write!(f, "decline {} for {}", brief_list(offers), Period(*time))
            }
            Self::Launch(task) => write!(f, "launch {} {} on {}", task.name, task.resources, task.agent),
            Self::Kill(target) => write!(f, "kill {}", target.task),
            Self::Acknowledge { task, .. } => write!(f, "acknowledge {task}"),
            Self::Reconcile(tasks) if tasks.is_empty() => f.write_str("reconcile all tasks"),
            Self::Reconcile(tasks) => write!(f, "reconcile {}", brief_list(tasks.iter().map(|each| &each.task))),
            Self::Suppress(names) => write!(f, "suppress{}", roles(names)),
            Self::Revive(names) => write!(f, "revive{}", roles(names)),
            Self::Shutdown { agent, executor } => write!(f, "shut down executor {executor} on {agent}"),
            Self::Subscribe(_) => f.write_str("subscribe"),
            Self::UpdateFramework(_) => f.write_str("update the framework"),
            Self::Teardown => f.write_str("teardown"),
            Self::Malformed(_) => f.write_str("a malformed request"),
        }
    }
}

//! The requests that take more keys on YARN than on `capacity`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::Request;
use crate::model::{Fraction, Labels, Name, Resources};
use crate::steps::work::LaunchTask;

/// Asks for containers, in a new application or in one that runs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Submit {
    /// The task's name.
    pub name: Name,
    /// The queue to submit to. Without it, the placement rules decide, or else it is `default`.
    pub queue: Option<Name>,
    /// What each task takes.
    pub resources: Resources,
    /// Makes so many tasks, named `NAME-0`, `NAME-1` and so on.
    pub count: Option<u32>,
    /// The partition to run in. Default: the queue's.
    pub label: Option<Name>,
    /// Who submits it. Default: `anonymous`.
    pub user: Option<Name>,
    /// That user's groups from now on, primary first. At first a user is in the one group of the same name.
    pub groups: Option<Vec<Name>>,
    /// The application's priority. The higher goes first.
    pub priority: Option<i32>,
    /// The application to add it to; one of its own if absent.
    pub app: Option<Name>,
    /// Makes the first task the master of a new application, which ends with it.
    #[serde(default)]
    pub master: bool,
    /// Its environment variables.
    #[serde(default)]
    pub env: Labels,
}

impl Request for Submit {
    const NAME: &str = "launch_task";
    const EXAMPLE: &str = "
- launch_task: {name: etl, count: 3, master: true, queue: a, user: ann, groups: [analysts], cpus: 1, mem: 1GiB}
- stabilize
- expect_tasks: {etl-*: running}";

    fn tasks(&self) -> Vec<Name> {
        LaunchTask { name: self.name.clone(), count: self.count, ..LaunchTask::default() }.tasks()
    }
}

/// Changes queues' shares of their parents, by editing the configuration and refreshing it. Under a plan queue or a
/// managed parent it calls `setEntitlement`. What is not given stays as it is.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SetEntitlements {
    /// One queue's path below the root.
    pub queue: Option<Name>,
    /// The share that it is guaranteed.
    pub capacity: Option<Fraction>,
    /// The share that it may grow to.
    pub max_capacity: Option<Fraction>,
    /// Several queues at once, since siblings must always sum to 100%.
    #[serde(default)]
    pub queues: IndexMap<Name, Entitlement, foldhash::fast::RandomState>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Entitlement {
    /// The share that it is guaranteed.
    pub capacity: Option<Fraction>,
    /// The share that it may grow to.
    pub max_capacity: Option<Fraction>,
}

impl Request for SetEntitlements {
    const NAME: &str = "set_entitlement";
    const EXAMPLE: &str = "
- set_entitlement: {queues: {a: {capacity: 25%, max_capacity: 50%}, b: {capacity: 75%}}}
- expect_queue: {queue: a, capacity: 25%, limit: {mem: 16GiB}}
- set_entitlement: {queue: a, capacity: 30%}
- expect_refused: bad-sum";
}

//! The steps that the `capacity` scheduler adds to the shared ones.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Name, OfferFrom, Question, Request, Resources};

/// One heartbeat of an agent, which places or reserves at most one task. It takes no time and leaves no offer held.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Heartbeat {
    /// The agent, or a pattern.
    pub agent: Name,
}

impl Request for Heartbeat {
    const NAME: &str = "heartbeat";
    const SHORT: Option<&str> = Some("agent");
    const EXAMPLE: &str = "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- heartbeat: a1
- expect_launched_tasks: [w-0]";

    fn then_offer(&self) -> Option<OfferFrom> {
        Some(OfferFrom::Agent(self.agent.clone()))
    }
}

/// Rounds of one heartbeat for each agent, until a round changes nothing. It takes no time and leaves no offer held.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Settle {}

impl Request for Settle {
    const NAME: &str = "settle";
    const EXAMPLE: &str = "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- settle
- expect_launched_tasks: {w-0: {agent: a1}, w-1: {agent: a2}}";

    fn then_offer(&self) -> Option<OfferFrom> {
        Some(OfferFrom::All)
    }
}

/// Ends an application. What it has pending, reserved or counted for its master is released at once. Its
/// launched tasks are killed, and each is released when it has ended.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FinishApp {
    /// The name that `launch_task` gave as `app`.
    pub app: Name,
}

impl Request for FinishApp {
    const NAME: &str = "finish_app";
    const SHORT: Option<&str> = Some("app");
    const EXAMPLE: &str = "
- launch_task: {name: w, count: 2, app: etl, queue: a, cpus: 1, mem: 1GiB}
- heartbeat: a1
- finish_app: etl
- expect_killed_tasks: [w-0]
- expect_usage: {queue: a, pending: {}}";
}

/// Checks an application's state and counts its tasks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectApp {
    /// The name that `launch_task` gave as `app`.
    pub app: Name,
}

/// Where an application is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AppState {
    /// The master limit keeps it back.
    Waiting,
    /// Its tasks may be placed.
    Active,
    /// It has ended.
    Finished,
}

/// The answer to [`ExpectApp`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct AppReading {
    /// `waiting`, `active` or `finished`.
    pub state: AppState,
    /// How many of its tasks wait to be placed.
    pub pending: usize,
    /// How many of its tasks are on the cluster.
    pub launched: usize,
}

impl Question for ExpectApp {
    const NAME: &str = "expect_app";
    const EXAMPLE: &str = "
- launch_task: {name: driver, app: etl, master: true, queue: a, cpus: 1, mem: 1GiB}
- expect_app: {app: etl, state: active, pending: 1, launched: 0}";
    type Answer = AppReading;
}

/// Checks what a user holds in a leaf queue, and the limits on that.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectUser {
    /// The leaf's path below the root.
    pub queue: Name,
    /// The user; if absent, the one of tasks that name none.
    pub user: Option<Name>,
    /// The partition; the default one if absent.
    pub label: Option<Name>,
}

/// The answer to [`ExpectUser`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UserReading {
    /// The memory and cpus that the user's tasks hold or have reserved a node for.
    #[schemars(with = "Resources")]
    pub used: serde_json::Value,
    /// The memory and cpus of the masters of the user's active applications.
    #[schemars(with = "Resources")]
    pub am_used: serde_json::Value,
    /// The user gets another task while `used` is within this, in the resources that are counted.
    #[schemars(with = "Resources")]
    pub limit: serde_json::Value,
    /// The most that the user's masters may use, in the resources that are counted.
    #[schemars(with = "Resources")]
    pub am_limit: serde_json::Value,
}

impl Question for ExpectUser {
    const NAME: &str = "expect_user";
    const EXAMPLE: &str = "
- launch_task: {name: db, user: u0, queue: a, cpus: 1, mem: 1GiB}
- settle
- expect_user: {queue: a, user: u0, used: {cpus: 1, mem: 1GiB}, limit: {mem: 16GiB}}";
    type Answer = UserReading;
}

/// Checks which task has reserved an agent.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectNode {
    /// The agent, or a pattern.
    pub agent: Name,
}

/// The answer to [`ExpectNode`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct NodeReading {
    /// The one task that waits for room on it, or `[]`.
    pub reserved_for: Vec<Name>,
}

impl Question for ExpectNode {
    const NAME: &str = "expect_node";
    const EXAMPLE: &str = "
- expect_node: {agent: a1, reserved_for: []}";
    type Answer = NodeReading;
}

/// Some tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TaskList {
    /// Their names.
    pub tasks: Vec<Name>,
    /// How many they are.
    pub count: usize,
}

/// Checks the tasks that are on the cluster now, in the order that they were placed.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectPlacements {}

impl Question for ExpectPlacements {
    const NAME: &str = "expect_placements";
    const SHORT: Option<&str> = Some("tasks");
    const EXAMPLE: &str = "
- launch_task: {name: x, count: 2, queue: a, cpus: 1, mem: 1GiB}
- launch_task: {name: y, queue: b, cpus: 1, mem: 1GiB}
- settle
- expect_placements: {tasks: {in_order: [x-0, y, x-1]}}";
    type Answer = TaskList;
}

/// Checks the tasks that the latest round of preemption marked, and that have not ended.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectMarkedTasks {
    /// Only those in or below this queue.
    pub queue: Option<Name>,
}

impl Question for ExpectMarkedTasks {
    const NAME: &str = "expect_marked_tasks";
    const SHORT: Option<&str> = Some("tasks");
    const EXAMPLE: &str = "
- expect_marked_tasks: []
- expect_marked_tasks: {queue: b, count: 0}";
    type Answer = TaskList;
}

/// Checks what a round of preemption would work out for a queue now. With preemption off, every target is 0.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectPreemption {
    /// The queue's path below the root, or a pattern.
    pub queue: Name,
    /// The partition; the default one if absent.
    pub label: Option<Name>,
}

/// The answer to [`ExpectPreemption`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PreemptionReading {
    /// The memory that is its due.
    #[schemars(with = "Resources")]
    pub ideal: serde_json::Value,
    /// The memory that the round would pick from it, or from the leaves below it.
    #[schemars(with = "Resources")]
    pub target: serde_json::Value,
}

impl Question for ExpectPreemption {
    const NAME: &str = "expect_preemption";
    const EXAMPLE: &str = "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- expect_preemption: {queue: a, ideal: {mem: 1GiB}, target: {}}";
    type Answer = PreemptionReading;
}

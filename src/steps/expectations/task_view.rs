//! What a spec can check of one task.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, TaskIndex};
use crate::model::{Labels, Name, Pool, Resources, TaskState};
use crate::steps::matcher::{Expected, Field, Item, Shape};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "`describe` fills in only the fields that a step names")]
struct TaskView {
    /// Its state on the cluster, or a list of states of which any will do.
    state: TaskState,
    /// Its agent, or a pattern.
    agent: Name,
    resources: Resources,
    /// The part of its resources that is reserved.
    reserved: Resources,
    /// Some of its environment variables.
    env: Labels,
    /// The result of its readiness check.
    ready: Option<bool>,
    /// The result of its health check.
    healthy: Option<bool>,
    /// Its id, or a pattern.
    id: Name,
    /// The id of its executor, or a pattern.
    executor: Option<Name>,
}

pub(super) fn fields() -> &'static [Field] {
    static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of::<TaskView>);
    SHAPE.fields()
}

/// Whether a field stays as it was at the launch.
pub(super) fn is_fixed(key: &str) -> bool {
    matches!(key, "agent" | "resources" | "reserved" | "env" | "id" | "executor")
}

pub(super) fn item(cluster: &Cluster, task: TaskIndex) -> Item {
    let record = &cluster.tasks()[task];
    Item { label: record.name.clone(), id: record.id.clone(), task: Some(task), times: 1 }
}

pub(super) fn describe(cluster: &Cluster, item: &Item, expected: &Expected) -> Json {
    let Some((task, record)) = item.task.map(|task| (task, &cluster.tasks()[task])) else { return Json::Null };
    let field = |key: &str| match key {
        "state" => json!(cluster.state_of(task)),
        "agent" => json!(cluster.agents()[record.agent].info.name),
        "resources" => json!(record.resources.total()),
        "reserved" => json!(reserved_part(&record.resources)),
        "env" => json!(record.env),
        "ready" => json!(record.ready),
        "healthy" => json!(record.healthy),
        "id" => json!(record.id),
        "executor" => json!(record.executor.as_ref().map(|executor| &executor.id)),
        _ => Json::Null,
    };
    Json::Object(expected.keys().map(|key| (key.to_owned(), field(key))).collect())
}

pub(super) fn reserved_part(pool: &Pool) -> Resources {
    let mut reserved = Resources::default();
    pool.lots().iter().filter(|lot| lot.reservation.is_some()).for_each(|lot| reserved += &lot.resources);
    reserved
}

//! What a spec can check of one task.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::{Value as Json, json};

use crate::cluster::Target;
use crate::engine::Stage;
use crate::engine::matcher::{Expected, Field, Shape};
use crate::model::{Labels, Name, Resources, TaskState};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "`describe` fills in only the fields that a step names")]
struct TaskView {
    /// Its state on the cluster, or a list of states of which any will do.
    state: TaskState,
    /// Its agent: a name, a pattern, a list of which any will do, or `{hosting: TASK}`.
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

/// The state of a task from its request to its first launch.
pub(super) const PENDING: &str = "pending";

/// The fields of a launch.
pub(super) fn fields() -> &'static [Field] {
    static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of::<TaskView>);
    SHAPE.fields()
}

/// The fields of a task that may not have been launched.
pub(super) fn fields_with_pending() -> &'static [Field] {
    static FIELDS: LazyLock<Vec<Field>> = LazyLock::new(|| {
        let mut fields = fields().to_vec();
        for field in fields.iter_mut().filter(|field| field.name == "state") {
            if let Shape::Choice(states) = &mut field.shape {
                states.insert(0, PENDING.into());
            }
        }
        let description = Some("While it is `pending`, the scheduler's latest explanation, or a pattern.".into());
        fields.push(Field { name: "why".into(), shape: Shape::Text, description, in_place: false });
        fields
    });
    &FIELDS
}

/// Whether a field stays as it was at the launch.
pub(super) fn is_fixed(key: &str) -> bool {
    matches!(key, "agent" | "resources" | "reserved" | "env" | "id" | "executor")
}

/// `why` is the scheduler's explanation of a task that waits, if it has been asked for one.
pub(super) fn describe(stage: &Stage, item: &Target, expected: &Expected, why: Option<&str>) -> Json {
    let cluster = stage.cluster();
    let Some((task, record)) = item.task.map(|task| (task, &cluster.tasks()[task])) else {
        let is_withdrawn = cluster.open_request(&item.label).is_some_and(|request| request.withdrawn);
        let unknown: Json = Resources::KEYS.into_iter().map(|key| (key, Json::Null)).collect();
        return json!({"state": if is_withdrawn { "killed" } else { PENDING }, "why": why, "resources": unknown});
    };
    let field = |key: &str| match key {
        "state" => json!(cluster.state_of(task)),
        "agent" => json!(cluster.agents()[record.agent].info.name),
        "resources" => json!(record.resources.total()),
        "reserved" => json!(record.resources.reserved()),
        "env" => json!(record.details().env),
        "ready" => json!(record.ready),
        "healthy" => json!(record.healthy),
        "id" => json!(record.id),
        "executor" => json!(stage.plane.executor_of(task)),
        _ => Json::Null,
    };
    Json::Object(expected.keys().map(|key| (key.to_owned(), field(key))).collect())
}

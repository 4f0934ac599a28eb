//! `replay`: one action for each row of a table, at that row's time.

#[cfg(feature = "replay")]
mod play;
#[cfg(feature = "replay")]
mod swf;
#[cfg(feature = "replay")]
mod table;
#[cfg(feature = "replay")]
mod times;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::engine::StepKind;
use crate::engine::matcher::schema_of;
use crate::model::Name;

pub(super) const REPLAY: StepKind = StepKind {
    name: "replay",
    short: None,
    example: "
- replay:
    file: jobs.csv  # name,submitted,seconds,cores
    at: <submitted>s
    runs_for: <seconds>s
    step: {launch_task: {name: <name>, queue: a, cpus: <cores>, mem: 1GiB}}
- expect_metrics: {finished: 3}",
    schema: || {
        let mut schema = schema_of::<Written>();
        let description = schema["properties"]["step"]["description"].take();
        schema["properties"]["step"] = json!({"description": description, "type": ["object", "string"]});
        schema
    },
    #[cfg(feature = "replay")]
    compile: play::compile,
    #[cfg(not(feature = "replay"))]
    compile: |node, _| Err(node.error("this step needs schedspec's feature `replay`")),
};

/// Plays an action once for each row of a table, at the row's time, while the cluster plays by itself. `<NAME>` stands for
/// the row's cell in that column. After the last row it goes on as `stabilize: {until: done}` does.
/// [workloads.md](workloads.md) has the formats.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the templates are read from the node")]
struct Written {
    /// A table: CSV, TSV, JSON Lines, or the Standard Workload Format.
    file: Name,
    /// The row's time: a duration such as `<seconds>s`, or a timestamp. The earliest row is now. Without it, every row is.
    at: Option<Name>,
    /// How long the row's tasks run, from their launch.
    runs_for: Option<Name>,
    /// When they end, launched or not, on the same scale as `at`.
    until: Option<Name>,
    /// The action.
    #[schemars(with = "serde_json::Value")]
    step: IgnoredAny,
}

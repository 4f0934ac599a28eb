//! `restart_scheduler`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::example;
use crate::engine::matcher::schema_of;
use crate::engine::{Body, Context, SchedulerControl, StepKind};
use crate::kubernetes::KubeScheduler;
use crate::kubernetes::plane::Plane;
use crate::spec::{Diagnostic, Node};

pub(super) const RESTART_SCHEDULER: StepKind = StepKind {
    name: "restart_scheduler",
    short: None,
    example: example!(
        "
  - launch_task: {name: big, cpus: 3}
  - restart_scheduler: {change: {config: {percentageOfNodesToScore: 100}}}
  - expect_tasks: {big: pending, deployment/web: running}"
    ),
    schema: schema_of::<Restart>,
    compile,
};

/// Ends the scheduler's process and starts another, which tries every waiting pod again.
#[derive(Deserialize, JsonSchema)]
struct Restart {
    /// New keys for the scheduler, in place of all those under `kubernetes`.
    #[schemars(with = "Option<serde_json::Value>")]
    config: Option<IgnoredAny>,
    /// Changes to those keys: maps merge key by key, and anything else is replaced.
    #[schemars(with = "Option<serde_json::Value>")]
    change: Option<IgnoredAny>,
}

fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
    let configured = match node.parse()? {
        Restart { config: Some(_), change: Some(_) } => return Err(node.error("give `config` or `change`, not both")),
        Restart { config: Some(_), .. } => Some(context.reconfigure(node.nearest("config"), false)?),
        Restart { change: Some(_), .. } => Some(context.reconfigure(node.nearest("change"), true)?),
        _ => None,
    };
    Body::playing(move |stage| {
        let plane = stage.plane_as_mut::<Plane>();
        configured.iter().for_each(|it| plane.scheduler = KubeScheduler::of(it.as_ref()).clone());
        Ok(plane.start()?)
    })
}

//! `patch`, `scale`, `rollout_restart` and `delete`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use super::{allowing_refusal, example, state};
use crate::engine::matcher::schema_of;
use crate::engine::{Body, Context, Failure, StepKind};
use crate::kubernetes::KubeScheduler;
use crate::kubernetes::objects::manifest::{check_pod, typed};
use crate::kubernetes::objects::{Fields, Key, Kind, merge, reference, task_name};
use crate::kubernetes::state::agent_for;
use crate::model::Name;
use crate::spec::{Diagnostic, Node};

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// The object that a step names, which must be of one of `kinds` if any are given.
fn object(step: &Node, context: &mut Context, kinds: &[Kind]) -> Result<(Kind, Key), Diagnostic> {
    let node = step.nearest("object");
    let (kind, key) = reference(node.text())
        .ok_or_else(|| node.mismatch("`KIND/NAME` or `KIND/NAMESPACE/NAME`, as in `deployment/web`"))?;
    if !kinds.is_empty() && !kinds.contains(&kind) {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
        return Err(node.error(format!("the step is for one of {}, and this is a {}", names.join(", "), kind.name())));
    }
    let (names, name) = (&mut context.names, kind.describe(&key));
    match kind {
        Kind::Pod => drop(names.task(&node.with_text(task_name(&key)))?),
        Kind::Node => drop(names.agent(&node.with_text(key.clone()))?),
        // The cluster makes these itself too, but under `if_possible` a typo would pass.
        Kind::Namespace | Kind::PersistentVolume | Kind::PersistentVolumeClaim if !context.may_skip => {}
        _ if names.objects.contains(name.as_str()) => {}
        _ => return Err(Diagnostic::unknown("object", &name, &names.objects).at(&node.span)),
    }
    Ok((kind, key))
}

fn edit((kind, key): (Kind, Key), change: impl Fn(&mut Json) + Send + Sync + 'static) -> Result<Body, Diagnostic> {
    Body::playing(move |stage| {
        let missing = || Failure::impossible(format!("there is no {}", kind.describe(&key)));
        let mut object = state(stage).store.get(kind, &key).ok_or_else(missing)?.clone();
        change(&mut object);
        let outcome = state(stage).apply(kind, object);
        allowing_refusal(stage, outcome)
    })
}

pub(super) const PATCH: StepKind = StepKind {
    name: "patch",
    short: None,
    example: example!(
        "
  - patch: {object: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}}
  - expect_tasks: {web-2: {state: pending, why: \"*node affinity/selector*\"}}"
    ),
    schema: schema_of::<Patch>,
    compile: patch,
};

/// Changes an object with a JSON merge patch: maps merge, `null` removes a key, and a list is replaced whole.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "both are read from the node")]
struct Patch {
    /// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    object: Name,
    /// The fields to change.
    #[schemars(with = "Json")]
    merge: IgnoredAny,
}

/// The written keys of a patch, each with its checked value or with null.
fn as_patch(written: &Node, checked: &Json) -> Json {
    match written.entries() {
        Some(entries) => {
            entries.iter().map(|(key, value)| (key.text(), as_patch(value, &checked[key.text()]))).collect()
        }
        None if written.is_null() => Json::Null,
        None => checked.clone(),
    }
}

fn without_nulls(node: &Node) -> Node {
    let Some(entries) = node.entries() else { return node.clone() };
    node.with_entries(entries.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (key.clone(), without_nulls(it))))
}

fn patch(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
    node.parse::<Patch>()?;
    let (target, written) = (object(node, context, &[])?, node.nearest("merge"));
    if written.expect_entries("a map of fields")?.is_empty() {
        return Err(written.error("the patch changes nothing"));
    } else if let Some(name) =
        written.get("metadata").and_then(|it| it.get("name").or(it.get("namespace")).or(it.is_null().then_some(it)))
    {
        return Err(name.error("a patch cannot change an object's name or namespace"));
    }
    let changes = as_patch(written, &typed(target.0, &without_nulls(written))?);
    let (pod, profiles) =
        (&changes["spec"]["template"]["spec"], &KubeScheduler::of(context.scheduler.as_ref()).launch.profiles);
    check_pod(pod, written, if pod.get("schedulerName").is_some() { profiles } else { &[] })?;
    if target.0 == Kind::Node {
        context.names.describe_agent(&agent_for(&changes));
    }
    edit(target, move |object| merge(object, &changes))
}

pub(super) const SCALE: StepKind = StepKind {
    name: "scale",
    short: None,
    example: example!(
        "
  - scale: {object: deployment/web, replicas: 3}
  - expect_launched_tasks: [web-2]"
    ),
    schema: schema_of::<Scale>,
    compile: |node, context| {
        let replicas = node.parse::<Scale>()?.replicas;
        context.names.check_room_for(replicas as usize, node)?;
        let target = object(node, context, &[Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet])?;
        edit(target, move |object| object["spec"]["replicas"] = replicas.into())
    },
};

/// Sets the replicas of a Deployment, a ReplicaSet or a StatefulSet.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct Scale {
    /// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    object: Name,
    /// How many pods it is to have.
    replicas: u32,
}

pub(super) const ROLLOUT_RESTART: StepKind = StepKind {
    name: "rollout_restart",
    short: Some("object"),
    example: example!(
        "
  - rollout_restart: deployment/web
  - stabilize
  - expect_tasks: {deployment/web: {state: running, count: 2}, web-0: killed}"
    ),
    schema: schema_of::<RolloutRestart>,
    compile: |node, context| {
        node.parse::<RolloutRestart>()?;
        edit(object(node, context, &[Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet])?, |object| {
            let stamp = &mut object["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT];
            *stamp = json!((stamp.text().parse::<u64>().unwrap_or(0).wrapping_add(1)).to_string());
        })
    },
};

/// Rolls out the same template again, for a Deployment, a StatefulSet or a DaemonSet.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct RolloutRestart {
    /// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    object: Name,
}

pub(super) const DELETE: StepKind = StepKind {
    name: "delete",
    short: Some("object"),
    example: example!(
        "
  - delete: deployment/web
  - stabilize
  - expect_tasks: {web-0: killed, web-1: killed}"
    ),
    schema: schema_of::<Delete>,
    compile: |node, context| {
        node.parse::<Delete>()?;
        let (kind, key) = object(node, context, &[])?;
        Body::playing(move |stage| state(stage).delete(kind, &key).map_err(Failure::impossible))
    },
};

/// Deletes an object with all that it owns. No budget stands in the way.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct Delete {
    /// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    object: Name,
}

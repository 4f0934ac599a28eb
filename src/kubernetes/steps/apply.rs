//! `apply`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use super::{allowing_refusal, example, state};
use crate::engine::matcher::schema_of;
use crate::engine::{Body, Context, Notice, StepKind, Syntax};
use crate::kubernetes::KubeScheduler;
use crate::kubernetes::objects::manifest::{Manifests, Reader};
use crate::kubernetes::objects::{DEFAULT_NAMESPACE, Fields, Kind};
use crate::kubernetes::state::agent_for;
use crate::model::Name;
use crate::spec::yaml::{Mapping, Yaml};
use crate::spec::{Diagnostic, Files, Node};

pub(super) const APPLY: StepKind = StepKind {
    name: "apply",
    short: Some("files"),
    example: example!(
        "
  - apply: {files: web.yaml, namespace: staging}
  - expect_launched_tasks: [staging/web-0, staging/web-1]"
    ),
    schema: || {
        Syntax::described_by::<Apply>(
            json!({"anyOf": [schema_of::<Apply>(), {"type": "object", "required": ["kind"]}, {"type": ["string", "array"]}]}),
        )
    },
    compile,
};

/// Creates or updates objects, as `kubectl apply` does. Namespaces and classes go first, a namespace that is not given is
/// made, and a changed template rolls out. What admission turns down is refused as `invalid-object`.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the files are read from the node")]
struct Apply {
    /// A file, a folder, an object written in place, or a list of those.
    #[schemars(with = "Json")]
    files: IgnoredAny,
    /// The namespace of objects that give none. Default: `default`.
    namespace: Option<Name>,
    /// Kinds to leave out.
    #[serde(default)]
    skip: Vec<Name>,
}

fn read(node: &Node, files: &Files, profiles: &[Name]) -> Result<Manifests, Diagnostic> {
    let is_long =
        node.entries().is_some() && ["kind", "apiVersion", "metadata"].iter().all(|key| node.get(key).is_none());
    let (namespace, skip) =
        if is_long { node.parse().map(|it: Apply| (it.namespace, it.skip))? } else { Default::default() };
    let namespace = namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let mut reader = Reader { files, namespace, skip: &skip, profiles, read: Manifests::default() };
    reader.take(if is_long { node.nearest("files") } else { node })?;
    node.get("skip").map_or(Ok(()), |written| reader.check_skipped(written))?;
    reader.read.objects.sort_by_key(|object| object.kind);
    Ok(reader.read)
}

/// The step with its objects written in place. Those that are passed over, such as Secrets, are left out.
pub(crate) fn portable(node: &Node) -> Option<Yaml> {
    let objects = read(node, &Files::default(), &[]).ok()?.objects;
    let files = objects.iter().map(|object| object.written.to_yaml_as_written()).collect();
    let namespace = node.get("namespace").map(|it| ("namespace".into(), it.to_yaml_as_written()));
    (!objects.is_empty()).then(|| Mapping::from_iter([("files".into(), files)].into_iter().chain(namespace)).into())
}

fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
    let Manifests { objects, passed_over } =
        read(node, context.files(), &KubeScheduler::of(context.scheduler.as_ref()).launch.profiles)?;
    if objects.is_empty() && passed_over.is_empty() {
        return Err(node.error("the step applies no object"));
    }
    for object in &objects {
        context.names.objects.insert(object.kind.describe(&object.json.key()).into());
        context.names.check_room_for(object.json["spec"]["replicas"].count_or(0), &object.written)?;
        if object.kind == Kind::Node {
            context.names.define_agent(&agent_for(&object.json));
        }
    }
    let note = passed_over
        .into_iter()
        .map(String::from)
        .reduce(|all, next| all + ", " + &next)
        .map(|kinds| Notice { is_warning: false, text: node.error(format!("passed over: {kinds}")) });
    Body::playing(move |stage| {
        state(stage).transcript.notices.extend(note.clone());
        objects.iter().try_for_each(|object| {
            let outcome = state(stage).apply(object.kind, object.json.clone());
            allowing_refusal(stage, outcome)
        })
    })
}

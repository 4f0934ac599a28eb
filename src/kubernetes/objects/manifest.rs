//! Reading what `kubectl apply` takes: files, folders, lists and objects written in place.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value as Json;

use super::scalars::{self, Within};
use super::{Fields, Kind};
use crate::model::Name;
use crate::model::text::brief_list;
use crate::spec::{self, Diagnostic, Files, Node, parse};

/// Kinds that would change what is placed where, and are not imitated.
const NOT_IMITATED: [&str; 8] = [
    "CronJob",
    "DeviceClass",
    "HorizontalPodAutoscaler",
    "ReplicationController",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceQuota",
    "ResourceSlice",
];
pub(crate) struct Object {
    pub kind: Kind,
    pub json: Json,
    pub written: Node,
}

#[derive(Default)]
pub(crate) struct Manifests {
    pub objects: Vec<Object>,
    /// The kinds that were left out.
    pub passed_over: BTreeSet<Name>,
}

pub(crate) struct Reader<'a> {
    pub files: &'a Files,
    /// For objects that give none.
    pub namespace: &'a str,
    pub skip: &'a [Name],
    /// The names of the scheduler's profiles. With none, any will do.
    pub profiles: &'a [Name],
    pub read: Manifests,
}

/// Whether an object was written by a cluster, and not by a person.
pub(crate) fn is_from_snapshot(object: &Json) -> bool {
    !object["metadata"]["uid"].text().is_empty()
}

/// Checks an object of a kind, or a part of one, and gives it with the types that the API has.
pub(crate) fn typed(kind: Kind, node: &Node) -> Result<Json, Diagnostic> {
    let node = scalars::as_kubectl_reads(node, false);
    let mut json = kind.read(&node)?;
    scalars::check_types(&node, &json, Within::Fields)?;
    // The reader takes an absent `resources` as written in place, and so as empty.
    for spec in ["/spec", "/spec/template/spec"].into_iter().filter(|_| kind == Kind::Pod || kind.is_workload()) {
        json.pointer_mut(spec)
            .filter(|spec| spec["resources"].entries().next().is_none())
            .map(|spec| spec.remove("resources"));
    }
    Ok(json)
}

fn has_pod_template(node: &Node) -> bool {
    let parts = node.entries().unwrap_or_default().iter().map(|(_, value)| value);
    node.get("spec").and_then(|spec| spec.get("containers")).is_some_and(|it| it.items().is_some())
        || parts.chain(node.items().unwrap_or_default()).any(has_pod_template)
}

impl Reader<'_> {
    /// Fails on a kind under `skip` that is neither built in nor among the objects, and so is misspelt.
    pub(crate) fn check_skipped(&self, written: &Node) -> Result<(), Diagnostic> {
        let seen = self.read.passed_over.iter().map(Name::as_str);
        let known = Kind::ALL.map(Kind::name).into_iter().chain(NOT_IMITATED).chain(seen);
        let is_known = |kind: &&Node| known.clone().any(|it| it.eq_ignore_ascii_case(kind.text()));
        let unknown = written.items().unwrap_or_default().iter().find(|kind| !is_known(kind));
        unknown.map_or(Ok(()), |kind| Err(Diagnostic::unknown("kind", kind.text(), known.clone()).at(&kind.span)))
    }

    /// Takes a path, an object or a list of those.
    pub(crate) fn take(&mut self, node: &Node) -> Result<(), Diagnostic> {
        if let Some(items) = node.items() {
            return items.iter().try_for_each(|item| self.take(item));
        } else if node.entries().is_some() {
            return self.object(node, false);
        }
        let path = spec::path_named_by(node)?;
        let is_manifest = |file: &Path| {
            let is_hidden = file.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
            !is_hidden
                && file
                    .extension()
                    .is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it.eq_ignore_ascii_case(known)))
        };
        let mut files: Vec<_> = match path.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(|file| is_manifest(file)).collect(),
            Err(_) => vec![path.clone()],
        };
        files.sort();
        let mut documents = Vec::new();
        for file in files {
            self.files.note_use(file.clone(), node);
            documents.extend(parse(self.files.source(&file).map_err(|error| error.at(&node.span))?)?);
        }
        documents.retain(|document| !document.is_null());
        if documents.is_empty() {
            return Err(node.error(format!("{} holds no object", path.display())));
        }
        documents
            .iter()
            .try_for_each(|it| self.object(it, true).map_err(|error| error.with_related(&node.span, "applied here")))
    }

    fn object(&mut self, node: &Node, is_in_file: bool) -> Result<(), Diagnostic> {
        node.expect_entries("a Kubernetes object")?;
        let field = |key| node.get(key).ok_or_else(|| node.error(format!("the key `{key}` is missing")));
        let (kind, version) = (field("kind")?, field("apiVersion")?);
        if let Some(items) = node.get("items").filter(|_| kind.text().ends_with("List")) {
            return items.items().unwrap_or_default().iter().try_for_each(|item| self.object(item, is_in_file));
        }
        let hook = node.get("metadata").and_then(|it| it.get("annotations")?.get("helm.sh/hook"));
        if hook.is_some_and(|hook| hook.text().split(',').any(|it| it.trim().starts_with("test"))) {
            self.read.passed_over.insert("Helm's test hooks".into());
        } else if self.skip.iter().any(|skipped| skipped.eq_ignore_ascii_case(kind.text())) {
            self.read.passed_over.insert(kind.text().into());
        } else if let Some(kind) = imitated(node, kind, version)? {
            let title = format!("{}/{} ", kind.name(), node.nearest("metadata").nearest("name").text());
            let deployed = is_in_file.then(|| self.files.deployed(node, &title, super::placement::fields_of(kind)));
            let node = deployed.as_ref().unwrap_or(node);
            let json = self.complete(kind, node, typed(kind, node)?)?;
            self.read.objects.push(Object { kind, json, written: node.clone() });
        } else {
            self.read.passed_over.insert(kind.text().into());
        }
        Ok(())
    }

    fn complete(&self, kind: Kind, node: &Node, mut json: Json) -> Result<Json, Diagnostic> {
        if json.name().is_empty() {
            return Err(node.nearest("metadata").error("the object has no `metadata.name`"));
        } else if !kind.is_namespaced() {
            json["metadata"].remove("namespace");
        } else if json.namespace().is_empty() {
            json["metadata"]["namespace"] = self.namespace.into();
        }
        let spec = if kind == Kind::Pod { &json["spec"] } else { &json["spec"]["template"]["spec"] };
        if (kind == Kind::Pod || kind.is_workload()) && spec["nodeName"].text().is_empty() {
            let written = if kind == Kind::Pod {
                node.nearest("spec")
            } else {
                node.nearest("spec").nearest("template").nearest("spec")
            };
            check_pod(spec, written, self.profiles).map_err(|error| skippable(error, kind.name()))?;
        }
        Ok(json)
    }
}

/// Refuses a pod that this scheduler would never place, or could place only with what is not imitated.
pub(crate) fn check_pod(spec: &Json, written: &Node, profiles: &[Name]) -> Result<(), Diagnostic> {
    let wanted = spec["schedulerName"].as_str().unwrap_or(super::admission::DEFAULT_SCHEDULER);
    if !profiles.is_empty() && !profiles.iter().any(|profile| profile == wanted) {
        let cause =
            format!("no profile serves the `schedulerName` `{wanted}`: the configuration has {}", brief_list(profiles));
        Err(written.nearest("schedulerName").error(cause))
    } else if !spec["resourceClaims"].items().is_empty() {
        Err(written.nearest("resourceClaims").error("claims of devices would affect placement, and are not imitated"))
    } else {
        Ok(())
    }
}

fn skippable(error: Diagnostic, kind: &str) -> Diagnostic {
    error.with_help(format!("to test without it, write `apply: {{files: ..., skip: [{kind}]}}`"))
}

/// `None` for a kind that cannot affect placement.
fn imitated(node: &Node, kind: &Node, version: &Node) -> Result<Option<Kind>, Diagnostic> {
    let group = |version: &str| version.rsplit_once('/').map_or("", |(group, _)| group).to_owned();
    let is_built_in = |group: String| !group.contains('.') || group.ends_with(".k8s.io");
    let (name, is_built_in) = (kind.text(), is_built_in(group(version.text())));
    let is_near = |known: &Kind| strsim::damerau_levenshtein(&known.name().to_lowercase(), &name.to_lowercase()) <= 1;
    match Kind::ALL.into_iter().filter(|_| is_built_in).find(is_near) {
        Some(known) if known.name() != name => Err(Diagnostic::unknown("kind", name, [known.name()]).at(&kind.span)),
        Some(known) if known.api_version() == version.text() => Ok(Some(known)),
        Some(known) => Err(version.error(format!("Kubernetes serves a {name} as `{}`", known.api_version()))),
        None if name == "Kustomization" && version.text().starts_with("kustomize.config") => {
            Err(kind.error("a Kustomization is not an object").with_help("apply the output of `kubectl kustomize`"))
        }
        None if NOT_IMITATED.contains(&name) && is_built_in => {
            Err(skippable(kind.error(format!("a {name} would affect placement, and is not imitated")), name))
        }
        None if has_pod_template(node) && name != "PodTemplate" => Err(skippable(
            kind.error(format!("a {name} holds a pod template, and its controller is not imitated")),
            name,
        )),
        None => Ok(None),
    }
}

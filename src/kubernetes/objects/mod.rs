//! Kubernetes objects as JSON: their kinds, how they are read from manifests, and what their fields mean.

pub(super) mod admission;
mod kind;
pub(super) mod manifest;
pub(super) mod matching;
mod placement;
pub(super) mod quantity;
mod scalars;
pub(super) mod validation;

use serde_json::Value as Json;
use smol_str::format_smolstr;

pub(super) use kind::Kind;

use crate::model::Name;

/// `NAMESPACE/NAME`, or the name alone for a kind that has no namespaces.
pub(super) type Key = Name;

pub(super) const DEFAULT_NAMESPACE: &str = "default";

/// Reads fields as Kubernetes does, with what is absent as empty.
pub(super) trait Fields {
    fn text(&self) -> &str;

    fn items(&self) -> &[Json];

    fn entries(&self) -> impl Iterator<Item = (&String, &Json)>;

    fn count_or(&self, default: usize) -> usize;

    fn name(&self) -> &str;

    fn namespace(&self) -> &str;

    fn labels(&self) -> &Json;

    fn key(&self) -> Key;

    /// Sets a field that is absent.
    fn or_set(&mut self, key: &str, value: impl Into<Json>);

    /// Adds to the list in a field.
    fn append(&mut self, key: &str, item: Json);

    fn remove(&mut self, key: &str) -> Option<Json>;
}

impl Fields for Json {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Json] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.as_object().into_iter().flatten()
    }

    fn count_or(&self, default: usize) -> usize {
        self.as_i64().map_or(default, |count| count.max(0) as usize)
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    fn labels(&self) -> &Json {
        &self["metadata"]["labels"]
    }

    fn key(&self) -> Key {
        key(self.namespace(), self.name())
    }

    fn or_set(&mut self, key: &str, value: impl Into<Json>) {
        if self[key].is_null() {
            self[key] = value.into();
        }
    }

    fn append(&mut self, key: &str, item: Json) {
        match self[key].as_array_mut() {
            Some(items) => items.push(item),
            None => self[key] = vec![item].into(),
        }
    }

    fn remove(&mut self, key: &str) -> Option<Json> {
        self.as_object_mut()?.remove(key)
    }
}

/// The items of the list in a field, which is not made if it is absent.
pub(super) fn items_mut<'a>(object: &'a mut Json, pointer: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    object.pointer_mut(pointer).and_then(Json::as_array_mut).into_iter().flatten()
}

pub(super) fn key(namespace: &str, name: &str) -> Key {
    if namespace.is_empty() { name.into() } else { format_smolstr!("{namespace}/{name}") }
}

/// What a spec calls the pod of this key.
pub(super) fn task_name(key: &str) -> Name {
    key.strip_prefix("default/").unwrap_or(key).into()
}

pub(super) fn pod_key(task: &str) -> Key {
    if task.contains('/') { task.into() } else { key(DEFAULT_NAMESPACE, task) }
}

/// Reads `KIND/NAME` or `KIND/NAMESPACE/NAME`.
pub(super) fn reference(text: &str) -> Option<(Kind, Key)> {
    let (kind, rest) = text.split_once('/').filter(|(_, rest)| !rest.is_empty())?;
    let kind = Kind::named(kind)?;
    Some((kind, if kind.is_namespaced() { pod_key(rest) } else { rest.into() }))
}

/// The reference to the controller that owns an object, or null.
pub(super) fn controller_of(object: &Json) -> &Json {
    let owners = object["metadata"]["ownerReferences"].items();
    owners.iter().find(|owner| owner["controller"] == true).unwrap_or(&Json::Null)
}

/// Applies a JSON merge patch (RFC 7386).
pub(super) fn merge(target: &mut Json, patch: &Json) {
    let Some(changes) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = serde_json::json!({});
    }
    for (key, value) in changes {
        if value.is_null() { drop(target.remove(key)) } else { merge(&mut target[key], value) }
    }
}

/// A number, or a percentage of `total`.
pub(super) fn scaled(value: &Json, total: usize, rounds_up: bool) -> Option<usize> {
    let Some(percent) = value.as_str() else { return value.as_i64().map(|count| count.max(0) as usize) };
    let hundredfold = percent.strip_suffix('%')?.parse::<u32>().ok()? as usize * total;
    Some(if rounds_up { hundredfold.div_ceil(100) } else { hundredfold / 100 })
}

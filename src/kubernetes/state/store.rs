//! The objects of the cluster, and which of them the scheduler has yet to hear of.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::kubernetes::objects::{Fields, Key, Kind};

/// Whether a change can alter what the scheduler decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Routine,
    Significant,
}

#[derive(Default)]
pub(crate) struct Store {
    objects: [BTreeMap<Key, Json>; Kind::ALL.len()],
    changed: IndexMap<(Kind, Key), Weight, foldhash::fast::RandomState>,
    made: u64,
}

impl Store {
    pub(crate) fn get(&self, kind: Kind, key: &str) -> Option<&Json> {
        self.objects[kind as usize].get(key)
    }

    /// The object, or null.
    pub(crate) fn at(&self, kind: Kind, key: &str) -> &Json {
        self.get(kind, key).unwrap_or(&Json::Null)
    }

    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = (&Key, &Json)> {
        self.objects[kind as usize].iter()
    }

    /// Those of a namespace, or all if the kind has none.
    pub(crate) fn within<'a>(
        &'a self,
        kind: Kind,
        namespace: &str,
    ) -> impl Iterator<Item = (&'a Key, &'a Json)> + use<'a> {
        let prefix = if kind.is_namespaced() { format!("{namespace}/") } else { String::new() };
        let from = self.objects[kind as usize].range::<str, _>((Included(prefix.as_str()), Unbounded));
        from.take_while(move |(key, _)| key.starts_with(&prefix))
    }

    /// Adds an object, or replaces the one of its name. One that has no uid gets that one's, or a new one.
    pub(crate) fn put(&mut self, kind: Kind, mut object: Json) -> Key {
        let key = object.key();
        self.made += 1;
        let uid = self
            .get(kind, &key)
            .map_or_else(|| format!("uid-{}", self.made).into(), |it| it["metadata"]["uid"].clone());
        object["metadata"].or_set("uid", uid);
        (object["apiVersion"], object["kind"]) = (kind.api_version().into(), kind.name().into());
        self.objects[kind as usize].insert(key.clone(), object);
        self.note(kind, &key, Weight::Significant);
        key
    }

    /// Does nothing if there is no such object.
    pub(crate) fn edit(&mut self, kind: Kind, key: &Key, weight: Weight, change: impl FnOnce(&mut Json)) {
        if let Some(object) = self.objects[kind as usize].get_mut(key) {
            change(object);
            self.note(kind, key, weight);
        }
    }

    pub(crate) fn remove(&mut self, kind: Kind, key: &Key) -> Option<Json> {
        self.note(kind, key, Weight::Significant);
        self.objects[kind as usize].remove(key)
    }

    fn note(&mut self, kind: Kind, key: &Key, weight: Weight) {
        let noted = self.changed.entry((kind, key.clone())).or_insert(weight);
        *noted = weight.max(*noted);
    }

    /// Gives an object the version under which it is about to be served, which is no change.
    pub(crate) fn stamp(&mut self, kind: Kind, key: &str, version: u64) -> Option<&Json> {
        let object = self.objects[kind as usize].get_mut(key)?;
        object["metadata"]["resourceVersion"] = version.to_string().into();
        Some(object)
    }

    pub(crate) fn take_changes(&mut self) -> Vec<((Kind, Key), Weight)> {
        std::mem::take(&mut self.changed).into_iter().collect()
    }

    /// Notes every object as changed, for a scheduler that has just started.
    pub(crate) fn note_all(&mut self) {
        for (kind, objects) in Kind::ALL.into_iter().zip(&self.objects) {
            self.changed.extend(objects.keys().map(|key| ((kind, key.clone()), Weight::Significant)));
        }
    }
}

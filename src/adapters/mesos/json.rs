//! JSON as a master reads it: unknown fields are ignored, null is absent, a number may be a string, and a
//! single value may stand for a list.

use serde_json::Value as Json;

use crate::adapters::child::excerpt;
use crate::model::Name;

/// The error is the cause of a 400.
pub(super) type Parsed<T> = Result<T, String>;

/// A value, with the path that led to it.
#[derive(Clone)]
pub(super) struct Field<'a> {
    value: &'a Json,
    path: String,
}

impl<'a> Field<'a> {
    pub(super) fn root(value: &'a Json) -> Self {
        Self { value, path: String::new() }
    }

    fn wrong(&self, wanted: &str) -> String {
        let subject = if self.path.is_empty() { "the body".into() } else { format!("`{}`", self.path) };
        format!("{subject} must be {wanted}, but is {}", excerpt(self.value.to_string().as_bytes()))
    }

    fn path_to(&self, key: &str) -> String {
        if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) }
    }

    pub(super) fn optional(&self, key: &str) -> Parsed<Option<Self>> {
        let members = self.value.as_object().ok_or_else(|| self.wrong("an object"))?;
        Ok(members.get(key).filter(|value| !value.is_null()).map(|value| Self { value, path: self.path_to(key) }))
    }

    pub(super) fn required(&self, key: &str) -> Parsed<Self> {
        self.optional(key)?.ok_or_else(|| format!("`{}` is missing", self.path_to(key)))
    }

    pub(super) fn has(&self, key: &str) -> Parsed<bool> {
        Ok(self.optional(key)?.is_some())
    }

    /// Reads a member if it is there.
    pub(super) fn maybe<T>(&self, key: &str, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.optional(key)?.as_ref().map(read).transpose()
    }

    /// Reads each item of a list, which may be absent.
    pub(super) fn each<T>(&self, key: &str, mut read: impl FnMut(&Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let Some(list) = self.optional(key)? else { return Ok(Vec::new()) };
        let items = list.value.as_array().map_or(std::slice::from_ref(list.value), Vec::as_slice);
        items
            .iter()
            .enumerate()
            .map(|(at, value)| read(&Self { value, path: format!("{}[{at}]", list.path) }))
            .collect()
    }

    pub(super) fn text(&self) -> Parsed<Name> {
        self.value.as_str().map(Name::from).ok_or_else(|| self.wrong("a string"))
    }

    /// Reads `{"value": "..."}`.
    pub(super) fn id(&self) -> Parsed<Name> {
        self.required("value")?.text()
    }

    fn or_from_text<T: std::str::FromStr>(&self, direct: Option<T>, wanted: &str) -> Parsed<T> {
        direct.or_else(|| self.value.as_str()?.parse().ok()).ok_or_else(|| self.wrong(wanted))
    }

    pub(super) fn number(&self) -> Parsed<f64> {
        self.or_from_text(self.value.as_f64(), "a number")
    }

    pub(super) fn whole(&self) -> Parsed<u64> {
        let from_float = || self.value.as_f64().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as u64);
        self.or_from_text(self.value.as_u64().or_else(from_float), "a whole number")
    }

    pub(super) fn flag(&self) -> Parsed<bool> {
        self.or_from_text(self.value.as_bool(), "true or false")
    }

    /// The name of an enum's value, which must be one of these.
    pub(super) fn one_of(&self, names: &[&'static str]) -> Parsed<&'static str> {
        names.iter().copied().find(|name| self.value == name).ok_or_else(|| self.wrong(&names.join(" or ")))
    }
}

//! The parsed tree, in which every scalar keeps its text and its place.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{Diagnostic, Span};
use crate::model::Name;

pub(crate) type Entry = (Node, Node);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub span: Span,
    /// Whether a `<` occurs anywhere in it, so that it may hold a parameter.
    pub(super) templated: bool,
    /// Whether it is or holds a null that removes its key: one from a parameter, or one over an inherited value.
    pub(super) removes: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// A key with nothing after it.
    Empty,
    /// Unquoted text, which may be a number, a boolean or null.
    Plain(Name),
    Quoted(Name),
    List(Arc<[Node]>),
    /// Every key is a scalar, and none is repeated.
    Map(Arc<[Entry]>),
}

impl Node {
    pub(crate) fn new(kind: Kind, span: Span) -> Self {
        let any = |test: fn(&Self) -> bool| match &kind {
            Kind::List(items) => items.iter().any(test),
            Kind::Map(entries) => entries.iter().any(|(key, value)| test(key) || test(value)),
            _ => false,
        };
        let templated = match &kind {
            Kind::Plain(text) | Kind::Quoted(text) => text.as_bytes().contains(&b'<'),
            _ => any(|part| part.templated),
        };
        Self { removes: any(|part| part.removes), kind, span, templated }
    }

    /// Whether this is a null that removes its key.
    pub(crate) fn is_removal(&self) -> bool {
        self.removes && self.is_null()
    }

    /// The node without the keys that a null removes, at any depth.
    pub(crate) fn without_removed(&self) -> Cow<'_, Self> {
        self.without_removed_outside(&[])
    }

    /// The same, but what is under these keys of a map stays as it is.
    pub(crate) fn without_removed_outside(&self, kept: &[&str]) -> Cow<'_, Self> {
        let entry = |(key, value): &Entry| match kept.contains(&key.text()) {
            _ if key.is_removal() || value.is_removal() => None,
            true => Some((key.clone(), value.clone())),
            false => Some((key.clone(), value.without_removed().into_owned())),
        };
        let kind = match &self.kind {
            Kind::List(items) if self.removes => {
                Kind::List(items.iter().map(|item| item.without_removed().into_owned()).collect())
            }
            Kind::Map(entries) if self.removes => Kind::Map(entries.iter().filter_map(entry).collect()),
            _ => return Cow::Borrowed(self),
        };
        Cow::Owned(Self { templated: self.templated, ..Self::new(kind, self.span.clone()) })
    }

    /// A list that stands where this node does.
    pub(crate) fn with_items(&self, items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Kind::List(items.into_iter().collect()), self.span.clone())
    }

    /// A scalar that stands where this node does.
    pub(crate) fn with_text(&self, text: impl Into<Name>) -> Self {
        Self::new(Kind::Quoted(text.into()), self.span.clone())
    }

    /// A map that stands where this node does.
    pub(crate) fn with_entries(&self, entries: impl IntoIterator<Item = Entry>) -> Self {
        Self::new(Kind::Map(entries.into_iter().collect()), self.span.clone())
    }

    pub(crate) fn scalar(&self) -> Option<&Name> {
        match &self.kind {
            Kind::Plain(text) | Kind::Quoted(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a key, or nothing for what is not a scalar.
    pub(crate) fn text(&self) -> &str {
        self.scalar().map_or("", Name::as_str)
    }

    pub(crate) fn items(&self) -> Option<&[Node]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    pub(crate) fn entries(&self) -> Option<&[Entry]> {
        if let Kind::Map(entries) = &self.kind { Some(entries) } else { None }
    }

    /// The items of a list, or else the node itself.
    pub(crate) fn one_or_many(&self) -> &[Node] {
        self.items().unwrap_or(std::slice::from_ref(self))
    }

    /// The same, with lists in a list opened too, as `extends` leaves those that add up.
    pub(crate) fn flattened(&self) -> Vec<&Node> {
        self.items().map_or_else(|| vec![self], |items| items.iter().flat_map(Self::flattened).collect())
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries()?.iter().find(|(known, _)| known.text() == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// The value under a key if there is one, and otherwise the node itself: the best place to point at.
    pub(crate) fn nearest(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(self)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Plain(text) if matches!(text.as_str(), "null" | "Null" | "NULL" | "~"))
    }

    /// This map with only the entries whose keys pass.
    pub(crate) fn keeping(&self, keep: impl Fn(&str) -> bool) -> Self {
        let mut kept = self.entries().unwrap_or_default().iter().filter(|(key, _)| keep(key.text()));
        // With its length known, the map takes one allocation and no copy.
        let count = kept.clone().count();
        self.with_entries((0..count).map(|_| kept.next().cloned().expect("the entries have been counted")))
    }

    /// This map with another value under a key that it has.
    pub(crate) fn replacing(&self, key: &str, value: Node) -> Self {
        let entry = |(known, old): &Entry| (known.clone(), if known.text() == key { &value } else { old }.clone());
        self.with_entries(self.entries().unwrap_or_default().iter().map(entry))
    }

    /// Reads the node into a serde type. Unknown keys are errors at every depth.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        T::deserialize(self).map_err(|error| error.at(&self.span))
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.span)
    }

    /// The error for a node that is not of the kind that is `wanted`.
    pub(crate) fn mismatch(&self, wanted: impl fmt::Display) -> Diagnostic {
        self.is_not(&wanted)
    }

    #[cold]
    #[inline(never)]
    fn is_not(&self, wanted: &dyn fmt::Display) -> Diagnostic {
        match &self.kind {
            Kind::Empty => self.error(format!("the value is left empty: expected {wanted}")),
            Kind::List(_) => self.error(format!("expected {wanted}, found a list")),
            Kind::Map(_) => self.error(format!("expected {wanted}, found a map")),
            Kind::Plain(_) if self.removes => self.error(format!("expected {wanted}, found `null`")).with_help(
                "in an expectation, a null parameter is a written `null`: to leave a check out, make the step a parameter",
            ),
            Kind::Plain(text) | Kind::Quoted(text) => {
                self.error(format!("expected {wanted}, found `{text}`")).suggesting(text, [""; 0])
            }
        }
    }

    pub(crate) fn expect_scalar(&self, wanted: &str) -> Result<&Name, Diagnostic> {
        self.scalar().ok_or_else(|| self.mismatch(wanted))
    }

    pub(crate) fn expect_entries(&self, wanted: &str) -> Result<&[Entry], Diagnostic> {
        self.entries().ok_or_else(|| self.mismatch(wanted))
    }

    pub(crate) fn expect_items(&self, wanted: &str) -> Result<&[Node], Diagnostic> {
        self.items().ok_or_else(|| self.mismatch(wanted))
    }

    /// Refuses any key of this map that is not one of `valid`.
    pub(crate) fn check_keys<T: AsRef<str>>(
        &self,
        valid: impl IntoIterator<Item = T> + Clone,
    ) -> Result<(), Diagnostic> {
        let is_valid = |key: &str| valid.clone().into_iter().any(|known| known.as_ref() == key);
        match self.entries().unwrap_or_default().iter().find(|(key, _)| !is_valid(key.text())) {
            Some((key, _)) => Err(key.unknown_key(valid)),
            None => Ok(()),
        }
    }

    /// Refuses the keys of this map that mean nothing on some system.
    #[cfg(any(feature = "kubernetes", feature = "yarn"))]
    pub(crate) fn refuse_keys(&self, system: &str, is_foreign: impl Fn(&str) -> bool) -> Result<(), Diagnostic> {
        match self.entries().unwrap_or_default().iter().find(|(key, _)| is_foreign(key.text())) {
            Some((key, _)) => Err(key.error(format!("`{}` has no meaning on {system}", key.text()))),
            None => Ok(()),
        }
    }

    pub(crate) fn unknown_key<T: AsRef<str>>(&self, valid: impl IntoIterator<Item = T>) -> Diagnostic {
        let error = Diagnostic::unknown("key", self.text(), valid).at(&self.span);
        match self.text().split_once(':') {
            Some((key, value)) => error.with_help(format!("put a space after the colon: `{key}: {value}`")),
            None if error.help.is_none() => error.with_help("no keys are taken here"),
            None => error,
        }
    }

    /// Calls `visit` on every scalar, keys too.
    pub(crate) fn each_scalar(&self, visit: &mut impl FnMut(&Name)) {
        match &self.kind {
            Kind::Empty => {}
            Kind::Plain(text) | Kind::Quoted(text) => visit(text),
            Kind::List(items) => items.iter().for_each(|item| item.each_scalar(visit)),
            Kind::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|it| it.each_scalar(visit))
            }
        }
    }

    /// The node on one line, as a report shows it, cut off after about `width` bytes.
    pub(crate) fn summary(&self, width: usize) -> String {
        let mut line = String::with_capacity(self.span.bytes().len().min(width).min(1 << 10) + 8);
        match self.entries() {
            Some([entry]) => write_entry(entry, &mut line, width),
            _ => self.write_flow(&mut line, width),
        }
        if line.len() > width {
            line.truncate(line.floor_char_boundary(width));
            line.push_str("...");
        }
        line
    }

    pub(crate) fn write_flow(&self, line: &mut String, width: usize) {
        fn sequence<T>(
            items: &[T],
            ends: [char; 2],
            line: &mut String,
            width: usize,
            write: fn(&T, &mut String, usize),
        ) {
            line.push(ends[0]);
            for (at, item) in items.iter().enumerate() {
                if line.len() > width {
                    return line.push_str("...");
                }
                line.push_str(if at == 0 { "" } else { ", " });
                write(item, line, width);
            }
            line.push(ends[1]);
        }
        match &self.kind {
            Kind::Empty => {}
            Kind::Plain(text) | Kind::Quoted(text) if text.is_empty() || text.bytes().any(|byte| byte < b' ') => {
                let _ = write!(line, "{text:?}");
            }
            Kind::Quoted(text)
                if text.starts_with('*') || text.contains([',', '[', ']', '{', '}']) || text.contains(": ") =>
            {
                let _ = write!(line, "{text:?}");
            }
            Kind::Plain(text) | Kind::Quoted(text) => line.push_str(text),
            Kind::List(items) => sequence(items, ['[', ']'], line, width, Self::write_flow),
            Kind::Map(entries) => sequence(entries, ['{', '}'], line, width, write_entry),
        }
    }
}

fn write_entry((key, value): &Entry, line: &mut String, width: usize) {
    key.write_flow(line, width);
    line.push_str(": ");
    value.write_flow(line, width);
}

/// Refuses a key that is repeated, and shows both places.
pub(super) fn check_unique(entries: &[Entry]) -> Result<(), Diagnostic> {
    let mut seen = foldhash::HashMap::default();
    for (at, (key, _)) in entries.iter().enumerate().filter(|(_, (key, value))| !key.removes && !value.is_removal()) {
        let is_same = |(earlier, value): &&Entry| earlier.text() == key.text() && !value.is_removal();
        let first = match entries.len() {
            ..=12 => entries[..at].iter().find(is_same).map(|(earlier, _)| earlier),
            _ => seen.insert(key.text(), key),
        };
        if let Some(first) = first {
            return Err(key
                .error(format!("the key `{}` is repeated", key.text()))
                .with_related(&first.span, "first given here"));
        }
    }
    Ok(())
}

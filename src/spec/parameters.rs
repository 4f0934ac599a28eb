//! `<name>` in keys and values, replaced in the tree and never in the text.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use super::node::{Entry, check_unique};
use super::{Diagnostic, Kind, Node};
use crate::model::Name;

const LONGEST_TEXT: usize = 1 << 20;
const MOST_COPIED_NODES: usize = 10_000_000;

struct Parameter {
    key: Node,
    value: Node,
    used: Cell<bool>,
}

/// What every scope of one run of a case shares.
#[derive(Default)]
pub(crate) struct BuiltIn {
    tmp: OnceCell<std::io::Result<super::TempDir>>,
    /// Names that stay as they are written, for the scheduler's adapter to replace when it starts.
    late: Cell<&'static [&'static str]>,
    copied: Cell<usize>,
    /// Within a `replay`, unknown names and escapes stay as they are written, for the columns of its table.
    leaves_columns: Cell<bool>,
}

impl BuiltIn {
    pub(crate) fn leave_for_later(&self, names: &'static [&'static str]) {
        self.late.set(names);
    }

    /// The folder behind `<tmp>`, if the case uses it. It is removed when dropped.
    pub(crate) fn into_tmp(self) -> Option<super::TempDir> {
        self.tmp.into_inner()?.ok()
    }

    fn value(&self, name: &str, at: &Node) -> Result<Option<Name>, Diagnostic> {
        if self.late.get().contains(&name) {
            return Ok(Some(format!("<{name}>").into()));
        } else if name != "tmp" {
            return Ok(self.leaves_columns.get().then(|| format!("<{name}>").into()));
        }
        match self.tmp.get_or_init(super::TempDir::new) {
            Ok(folder) => Ok(Some(folder.path().to_string_lossy().into())),
            Err(error) => Err(at.error(format!("cannot make the folder for `<tmp>`: {error}"))),
        }
    }
}

/// The parameters of a case or of one include, inside those of whatever encloses it.
pub(crate) struct Scope<'a> {
    own: Vec<Parameter>,
    outer: Option<Rc<Scope<'a>>>,
    built_in: &'a BuiltIn,
}

/// Splits text at its first parameter into what comes before, the name, whether it is escaped as `<<name>>`, and the rest.
pub(super) fn split(text: &str) -> Option<(&str, &str, bool, &str)> {
    // Most parameters are a whole value, with a plain name.
    if let [b'<', name @ .., b'>'] = text.as_bytes()
        && !name.is_empty()
        && name.iter().all(u8::is_ascii_alphanumeric)
    {
        return Some(("", &text[1..=name.len()], false, ""));
    }
    text.bytes().enumerate().filter(|(_, byte)| *byte == b'<').find_map(|(at, _)| {
        let after = &text[at + 1..];
        let (name, rest) = after.split_at(after.find(|c| !is_name_char(c))?);
        let (before, rest) = (&text[..at], rest.strip_prefix('>').filter(|_| !name.is_empty())?);
        Some(match (before.strip_suffix('<'), rest.strip_prefix('>')) {
            (Some(before), Some(rest)) => (before, name, true, rest),
            _ => (before, name, false, rest),
        })
    })
}

/// Text that reads back as it is, with only the `live` names taken for parameters.
pub(crate) fn escape_parameters(mut rest: &str, live: &[&str]) -> String {
    let mut text = String::new();
    while let Some((_, name, escaped, after)) = split(rest) {
        let at = rest.len() - after.len() - name.len() - if escaped { 3 } else { 2 };
        let ends = if live.contains(&name) { ["<", ">"] } else { ["<<", ">>"] };
        text.extend([&rest[..at], ends[0], name, ends[1]]);
        rest = &rest[at + name.len() + 2..];
    }
    text + rest
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

pub(super) fn size(node: &Node) -> usize {
    let mut scalars = 1;
    node.each_scalar(&mut |_| scalars += 1);
    scalars
}

fn depth(node: &Node) -> usize {
    let items = node.items().unwrap_or_default().iter();
    let values = node.entries().unwrap_or_default().iter().map(|(_, value)| value);
    1 + items.chain(values).map(depth).max().unwrap_or(0)
}

impl<'a> Scope<'a> {
    pub(crate) fn empty(built_in: &'a BuiltIn) -> Rc<Self> {
        Rc::new(Self { own: Vec::new(), outer: None, built_in })
    }

    /// A scope inside this one. The values may use this one's parameters.
    pub(crate) fn with<'e>(
        self: &Rc<Self>,
        entries: impl IntoIterator<Item = (&'e Node, &'e Node)>,
    ) -> Result<Rc<Self>, Diagnostic> {
        let mut own = Vec::new();
        for (key, value) in entries {
            if key.text() == "tmp" || key.text().is_empty() || !key.text().chars().all(is_name_char) {
                let help = "use letters, digits, `_` and `-`; `tmp` is built in";
                return Err(key.error(format!("`{}` cannot name a parameter", key.text())).with_help(help));
            } else if matches!(value.kind, Kind::Empty) {
                return Err(value.mismatch("a value, or `null` to leave an optional key out"));
            }
            let value = self.apply(value)?;
            if value.scalar().is_none() && depth(&value) > 64 {
                return Err(key.error("lists and maps are nested past the limit of 64 deep"));
            }
            own.push(Parameter { key: key.clone(), value, used: Cell::new(false) });
        }
        Ok(Rc::new(Self { own, outer: Some(Rc::clone(self)), built_in: self.built_in }))
    }

    /// The keys of this scope's own parameters that nothing has used.
    pub(crate) fn unused(&self) -> impl Iterator<Item = &Node> {
        self.own.iter().filter(|parameter| !parameter.used.get()).map(|parameter| &parameter.key)
    }

    fn visible(&self) -> impl Iterator<Item = &Parameter> {
        std::iter::successors(Some(self), |scope| scope.outer.as_deref()).flat_map(|scope| &scope.own)
    }

    /// The value of a parameter, placed where it is used.
    fn value(&self, name: &str, at: &Node) -> Result<Node, Diagnostic> {
        if let Some(parameter) = self.visible().find(|parameter| parameter.key.text() == name) {
            parameter.used.set(true);
            if parameter.value.scalar().is_none() {
                self.built_in.copied.set(self.built_in.copied.get() + size(&parameter.value));
                if self.built_in.copied.get() > MOST_COPIED_NODES {
                    return Err(at.error("parameters expand past the limit of 10,000,000 values a case"));
                }
            }
            let removes = parameter.value.removes || parameter.value.is_null();
            return Ok(Node { kind: parameter.value.kind.clone(), span: at.span.clone(), templated: false, removes });
        }
        self.built_in.value(name, at)?.map(|text| at.with_text(text)).ok_or_else(|| {
            let error =
                Diagnostic::unknown("parameter", name, self.visible().map(|known| known.key.text())).at(&at.span);
            match error.help {
                Some(_) => error,
                None => error.with_help(format!(
                    "declare it under `matrix` or `cases`, or write `<<{name}>>` for the text itself"
                )),
            }
        })
    }

    /// The node with every parameter replaced. A null one drops its list item, and stays in a map, where its reader
    /// may take it out with [`Node::without_removed`].
    pub(crate) fn apply(&self, node: &Node) -> Result<Node, Diagnostic> {
        let kind = match &node.kind {
            _ if !node.templated => return Ok(node.clone()),
            Kind::Empty => Kind::Empty,
            Kind::Plain(text) | Kind::Quoted(text) => match split(text) {
                Some(("", name, false, "")) => return self.value(name, node),
                _ => Kind::Quoted(self.interpolate(text, node)?.into()),
            },
            Kind::List(items) => {
                let present = |item: &Node| {
                    self.apply(item).map(|it| (!item.templated || !it.is_null()).then_some(it)).transpose()
                };
                Kind::List(items.iter().filter_map(present).collect::<Result<_, _>>()?)
            }
            Kind::Map(entries) => Kind::Map(self.apply_to_entries(entries)?),
        };
        Ok(Node { templated: false, ..Node::new(kind, node.span.clone()) })
    }

    fn apply_to_entries(&self, entries: &[Entry]) -> Result<Arc<[Entry]>, Diagnostic> {
        // Copied whole and then changed in place, since this is where a matrix spends most of its time.
        let mut applied: Arc<[Entry]> = entries.into();
        for (key, value) in Arc::make_mut(&mut applied) {
            let outer = self.built_in.leaves_columns.get();
            let is_replay = value.templated && key.text() == "replay" && value.get("step").is_some();
            self.built_in.leaves_columns.set(outer || is_replay);
            let replace = |node: &mut Node| self.apply(node).map(|applied| *node = applied);
            let outcome = [&mut *key, value].into_iter().filter(|node| node.templated).try_for_each(replace);
            self.built_in.leaves_columns.set(outer);
            outcome?;
            key.expect_scalar("a name as a key")?;
        }
        if entries.iter().any(|(key, _)| key.templated) {
            check_unique(&applied)?;
        }
        Ok(applied)
    }

    fn interpolate(&self, mut rest: &str, at: &Node) -> Result<String, Diagnostic> {
        let mut text = String::new();
        while let Some((before, name, escaped, after)) = split(rest) {
            text.push_str(before);
            if escaped {
                text.extend(if self.built_in.leaves_columns.get() { ["<<", name, ">>"] } else { ["<", name, ">"] });
            } else {
                let value = self.value(name, at)?;
                let not_text =
                    || at.error(format!("`<{name}>` is a list or a map, so it cannot be part of a longer text"));
                text.push_str(value.scalar().ok_or_else(not_text)?);
            }
            if text.len() > LONGEST_TEXT {
                return Err(at.error("parameters expand past the limit of 1 MiB a text"));
            }
            rest = after;
        }
        Ok(text + rest)
    }
}

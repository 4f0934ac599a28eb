//! A node whose `<name>`s stand for the cells of a row.

use super::parameters::split;
use super::{Diagnostic, Kind, Node};
use crate::model::Name;

/// The keys whose value a row must give, since without them a step would ask for nothing of that and still pass.
const NEEDED_KEYS: [&str; 4] = ["name", "count", "cpus", "mem"];

/// The cells of one row, by the number that a template has given each column.
pub(crate) type Cells<'a, 'b> = &'a dyn Fn(usize) -> &'b str;

pub(crate) struct Template {
    node: Node,
    form: Form,
}

enum Form {
    Fixed,
    /// Each column with the text before it, and then the text after the last.
    Text(Vec<(String, usize)>, String),
    List(Vec<Template>),
    Map(Vec<(Node, Template)>),
}

impl Template {
    /// Adds the columns that it names to `columns`, each with its first place.
    pub(crate) fn new(node: &Node, columns: &mut Vec<Node>) -> Self {
        let form = match &node.kind {
            Kind::List(items) => Form::List(items.iter().map(|item| Self::new(item, columns)).collect()),
            Kind::Map(entries) => {
                Form::Map(entries.iter().map(|(key, it)| (key.clone(), Self::new(it, columns))).collect())
            }
            _ if split(node.text()).is_none() => Form::Fixed,
            _ => {
                let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), node.text());
                while let Some((before, name, is_escaped, after)) = split(rest) {
                    (text, rest) = (text + before, after);
                    if is_escaped {
                        text.extend(["<", name, ">"]);
                        continue;
                    }
                    let column = columns.iter().position(|known| known.text() == name).unwrap_or(columns.len());
                    columns.extend((column == columns.len()).then(|| node.with_text(name)));
                    parts.push((std::mem::take(&mut text), column));
                }
                Form::Text(parts, text + rest)
            }
        };
        Self { node: node.clone(), form }
    }

    /// `None` if it uses a cell that is empty. In a map or a list, such a value is left out.
    pub(crate) fn fill(&self, cells: Cells) -> Result<Option<Node>, Diagnostic> {
        Ok(match &self.form {
            Form::Fixed => Some(self.node.clone()),
            Form::Text(..) => self.text(cells).map(|text| match text.as_str() {
                "null" | "Null" | "NULL" | "~" => self.node.with_text(text),
                _ => Node::new(Kind::Plain(text), self.node.span.clone()),
            }),
            Form::List(items) => {
                Some(self.node.with_items(
                    items.iter().filter_map(|it| it.fill(cells).transpose()).collect::<Result<Vec<_>, _>>()?,
                ))
            }
            Form::Map(entries) => {
                let mut filled = Vec::with_capacity(entries.len());
                for (key, value) in entries {
                    match value.fill(cells)? {
                        Some(value) => filled.push((key.clone(), value)),
                        None if NEEDED_KEYS.contains(&key.text()) => return Err(value.empty()),
                        None => {}
                    }
                }
                Some(self.node.with_entries(filled))
            }
        })
    }

    /// The text of a scalar, unless it uses a cell that is empty.
    pub(crate) fn text(&self, cells: Cells) -> Option<Name> {
        let Form::Text(parts, end) = &self.form else { return self.node.scalar().cloned() };
        let mut text = smol_str::SmolStrBuilder::new();
        let mut push = |part: &str| {
            if !part.is_empty() {
                text.push_str(part);
            }
        };
        for (before, column) in parts {
            push(before);
            push(Some(cells(*column)).filter(|cell| !cell.is_empty())?);
        }
        push(end);
        Some(text.finish())
    }

    pub(crate) fn error(&self, cause: impl Into<String>) -> Diagnostic {
        self.node.error(cause)
    }

    pub(crate) fn empty(&self) -> Diagnostic {
        self.error(format!("the row has no value for `{}`", self.node.text()))
    }
}

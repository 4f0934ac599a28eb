//! One spec: its keys, what it extends, and its cases.

use std::sync::Arc;

use indexmap::IndexMap;

use super::files::{Fragment, check_chain};
use super::node::Entry;
use super::{Diagnostic, Files, Node};

const MOST_CASES: usize = 100_000;

/// The keys of a spec.
pub(crate) const KEYS: [&str; 14] = [
    "name",
    "description",
    "tags",
    "scheduler",
    "cluster",
    "steps",
    "extends",
    "matrix",
    "cases",
    "strict",
    "allow",
    "skip",
    "explore",
    "clock",
];

/// A spec with all that it extends merged in. Its parameters are not yet replaced.
pub(crate) struct Document {
    pub root: Node,
    /// As it stands in its own file.
    pub written: Node,
    matrix: Vec<(Node, Arc<[Node]>)>,
    cases: Vec<Node>,
    case_count: usize,
}

impl Document {
    pub(crate) fn new(written: Node, files: &Files) -> Result<Self, Diagnostic> {
        let root = extended(&written, files, &mut Vec::new())?;
        let non_empty = |node: &Node, what: &str| match node.expect_items(what)? {
            [] => Err(node.error("the list is empty, so the spec would have no case")),
            items => Ok(Arc::from(items)),
        };
        let mut matrix = Vec::new();
        if let Some(node) = root.get("matrix") {
            for (name, values) in node.expect_entries("a map of names to lists of values")? {
                matrix.push((name.clone(), non_empty(values, "a list of values")?));
            }
        }
        let cases: Arc<[Node]> =
            root.get("cases").map(|node| non_empty(node, "a list of maps")).transpose()?.unwrap_or_default();
        for case in cases.iter() {
            for (key, _) in case.expect_entries("a map of parameters")? {
                if let Some((other, _)) = matrix.iter().find(|(name, _)| name.text() == key.text()) {
                    let error = key.error(format!("the parameter `{}` is in both `cases` and `matrix`", key.text()));
                    return Err(error.with_related(&other.span, "and here"));
                }
            }
        }
        let case_count =
            matrix.iter().fold(cases.len().max(1), |count, (_, values)| count.saturating_mul(values.len()));
        if case_count > MOST_CASES {
            let place = root.entry("matrix").or(root.entry("cases")).map_or(&root, |(key, _)| key);
            return Err(place.error("the spec expands past the limit of 100,000 cases"));
        }
        Ok(Self { root, written, matrix, cases: cases.to_vec(), case_count })
    }

    pub(crate) fn case_count(&self) -> usize {
        self.case_count
    }

    /// The names and values of one case's parameters. The matrix's last name varies fastest.
    pub(crate) fn parameters(&self, case: usize) -> Vec<(&Node, &Node)> {
        let mut rest = case;
        let mut parameters = Vec::new();
        for (name, values) in self.matrix.iter().rev() {
            parameters.push((name, &values[rest % values.len()]));
            rest /= values.len();
        }
        let listed = self.cases.get(rest).and_then(Node::entries).unwrap_or_default();
        parameters.extend(listed.iter().rev().map(|(name, value)| (name, value)));
        parameters.reverse();
        parameters
    }
}

/// A spec or a fragment over all that it extends.
fn extended(own: &Node, files: &Files, chain: &mut Vec<Arc<Fragment>>) -> Result<Node, Diagnostic> {
    own.expect_entries("a spec: a map with `steps`")?;
    own.check_keys(KEYS)?;
    let Some(name) = own.get("extends") else { return Ok(own.clone()) };
    let fragment = files.open(name)?;
    check_chain(chain.iter().map(Arc::as_ref), &fragment, name)?;
    chain.push(Arc::clone(&fragment));
    let base =
        extended(&fragment.root, files, chain).map_err(|error| error.with_related(&name.span, "extended here"))?;
    // A map with one key names a scheduler, so two different ones do not merge; nor do defaults go over a deployed file.
    let scheduler = |spec: &Node| Some(spec.get("scheduler")?.entries()?.first()?.0.scalar()?.clone());
    let is_from_file = |name: &str| own.nearest("scheduler").nearest(name).get("from").is_some();
    let replaces_scheduler = scheduler(own).is_some_and(|name| is_from_file(&name) || Some(name) != scheduler(&base));
    Ok(merged(&base.keeping(|key| key != "scheduler" || !replaces_scheduler), own))
}

/// Maps merge key by key, and anything else is replaced.
pub(crate) fn merged(base: &Node, own: &Node) -> Node {
    let (Some(defaults), Some(overrides)) = (base.entries(), own.entries()) else { return own.clone() };
    let mut entries: IndexMap<&str, Entry, foldhash::fast::RandomState> =
        defaults.iter().map(|entry| (entry.0.text(), entry.clone())).collect();
    for (key, value) in overrides {
        let value = entries.get(key.text()).map_or_else(|| value.clone(), |(_, default)| merged(default, value));
        entries.insert(key.text(), (key.clone(), value));
    }
    own.with_entries(entries.into_values())
}

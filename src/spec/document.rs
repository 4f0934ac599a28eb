//! One spec: its keys, what it extends, and its cases.

use std::sync::Arc;

use indexmap::IndexMap;

use super::files::{Fragment, check_chain};
use super::include::include_argument;
use super::node::Entry;
use super::{Assignment, Diagnostic, Files, Node};

const MOST_CASES: usize = 100_000;

/// The keys of a spec.
pub(crate) const KEYS: [&str; 15] = [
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
    "known_failure",
    "explore",
    "clock",
];

/// A spec with all that it extends merged in. Its parameters are not yet replaced.
#[derive(Clone)]
pub(crate) struct Document {
    pub root: Node,
    /// As it stands in its own file.
    pub written: Node,
    matrix: Vec<(Node, Arc<[Node]>)>,
    cases: Vec<Node>,
    case_count: usize,
    extended: Vec<Arc<Fragment>>,
}

impl Document {
    pub(crate) fn new(written: Node, files: &Files) -> Result<Self, Diagnostic> {
        let mut chain = Vec::new();
        // A null in the configuration may yet remove a key of the file under `from`.
        let root = extended(&written, files, &mut chain)?.without_removed_outside(&["scheduler"]).into_owned();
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
        Ok(Self { root, written, matrix, cases: cases.to_vec(), case_count, extended: chain })
    }

    /// Gives a parameter this one value, if the spec has it.
    pub(crate) fn set(&mut self, Assignment { name, value }: &Assignment) {
        if let Some((_, values)) = self.matrix.iter_mut().find(|(key, _)| key.text() == name) {
            self.case_count /= std::mem::replace(values, [value.clone()].into()).len();
        } else if self.has_parameter(name) {
            let (combinations, mut seen) = (self.case_count / self.cases.len(), foldhash::HashSet::default());
            self.cases
                .iter_mut()
                .filter(|row| row.get(name).is_some())
                .for_each(|row| *row = row.replacing(name, value.clone()));
            self.cases.retain(|row| seen.insert(row.to_yaml()));
            self.case_count = combinations * self.cases.len();
        }
    }

    /// The same spec with one more step, before the one that is written at this index.
    pub(crate) fn with_step(&self, at: usize, step: Node) -> Self {
        let written = self.root.nearest("steps");
        let mut steps = written.one_or_many().to_vec();
        steps.insert(at, step);
        Self { root: self.root.replacing("steps", written.with_items(steps)), ..self.clone() }
    }

    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        self.matrix.iter().any(|(key, _)| key.text() == name) || self.cases.iter().any(|row| row.get(name).is_some())
    }

    pub(super) fn extends(&self, fragment: &Fragment) -> bool {
        self.extended.iter().any(|extended| extended.identity == fragment.identity)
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
    check_steps_are_kept(&base, own, files)?;
    let mut spec = merged(&base.keeping(|key| key != "scheduler" || !replaces_scheduler), own);
    for path in ADDED_UP {
        let at =
            |spec: &Node| path.iter().try_fold(spec, |node, key| node.get(key)).filter(|it| !it.is_null()).cloned();
        if let Some((inherited, added)) = at(&base).zip(at(own)) {
            spec = replaced_at(&spec, path, added.with_items([inherited, added.clone()]));
        }
    }
    Ok(spec)
}

/// The lists to which a spec adds, where it replaces any other.
const ADDED_UP: [&[&str]; 3] = [&["tags"], &["explore", "always"], &["explore", "eventually"]];

fn replaced_at(node: &Node, path: &[&str], value: Node) -> Node {
    match path {
        [] => value,
        [key, rest @ ..] => node.replacing(key, replaced_at(node.nearest(key), rest, value)),
    }
}

/// Refuses steps that would take the place of inherited ones, unless they include those.
fn check_steps_are_kept(base: &Node, own: &Node, files: &Files) -> Result<(), Diagnostic> {
    let given = |spec: &Node| spec.entry("steps").filter(|(_, steps)| !steps.is_null()).cloned();
    let Some(((inherited, _), (key, steps))) = given(base).zip(given(own)) else { return Ok(()) };
    let mut included =
        steps.one_or_many().iter().filter_map(|step| files.open(include_argument(step)?.nearest("file")).ok());
    if included.any(|fragment| fragment.root.span.path() == inherited.span.path()) {
        return Ok(());
    }
    let file = inherited.span.path().file_name().unwrap_or_default().display();
    Err(key
        .error("the spec and the fragment that it extends both have `steps`, and the fragment's would not be played")
        .with_related(&inherited.span, "the fragment's steps")
        .with_help(format!("to play them, add the step `include: {file}`; otherwise take them out of the fragment")))
}

/// Maps merge key by key, and anything else is replaced. A null over a value is marked as removing its key.
pub(crate) fn merged(base: &Node, own: &Node) -> Node {
    let (Some(defaults), Some(overrides)) = (base.entries(), own.entries()) else {
        return Node { removes: own.removes || own.is_null(), ..own.clone() };
    };
    let mut entries: IndexMap<&str, Entry, foldhash::fast::RandomState> =
        defaults.iter().map(|entry| (entry.0.text(), entry.clone())).collect();
    for (key, value) in overrides {
        let value = entries.get(key.text()).map_or_else(|| value.clone(), |(_, default)| merged(default, value));
        entries.insert(key.text(), (key.clone(), value));
    }
    own.with_entries(entries.into_values())
}

//! Expectations on named things: a list of them, how many there are, or groups of them by pattern.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Value as Json, json};

use super::pairing::pair_names;
use super::{Expected, Field, Shape, Unit};
use crate::cluster::TaskIndex;
use crate::model::Name;
use crate::spec::yaml::{Mapping, Yaml};
use crate::spec::{Diagnostic, Node};
use crate::steps::{Names, Selector};

/// One launch, kill, decline or task.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// What a spec would call it.
    pub label: Name,
    pub id: Name,
    pub task: Option<TaskIndex>,
    /// How often it happened.
    pub times: usize,
}

/// Describes an item, in at least the fields that an expectation looks at.
pub(crate) type Describe<'a> = &'a dyn Fn(&Item, &Expected) -> Json;

/// A name or a pattern, and what is expected of the things that match it.
#[derive(Debug)]
pub(crate) struct Group {
    pub selector: Selector,
    written: Node,
    count: Option<Expected>,
    details: Option<Expected>,
}

impl Group {
    /// A value that is not a map of fields stands for the field `short`, which may be `count`.
    pub(crate) fn new(
        selector: Selector,
        value: &Node,
        fields: &[Field],
        short: &str,
        names: &mut Names,
    ) -> Result<Self, Diagnostic> {
        let is_short = value.entries().is_none() || (short == "count" && Expected::is_form(value));
        let long = if is_short { value.with_entries([(value.with_text(short), value.clone())]) } else { value.clone() };
        long.check_keys(fields.iter().map(|field| field.name.as_str()).chain(["count"]))?;
        // Where a count is the short form, nothing else may have happened, so even `{min: 0}` says something.
        let read_count = if short == "count" { Expected::any_count } else { Expected::count };
        let count = long.get("count").map(|count| read_count(count, names)).transpose()?;
        let only_counts = count.is_some() && long.entries().is_some_and(|entries| entries.len() == 1);
        let details =
            (!only_counts).then(|| Expected::of_fields(&long, fields, |key| key == "count", names)).transpose()?;
        Ok(Self { selector, written: value.clone(), count, details })
    }

    pub(crate) fn has_count(&self) -> bool {
        self.count.is_some()
    }

    pub(crate) fn describes(&self, item: &Item, describe: Describe) -> bool {
        self.details.as_ref().is_none_or(|details| details.holds(&describe(item, details)))
    }

    /// Whether it holds when so many matching things are as described, and so many are not.
    pub(crate) fn holds_of(&self, described: usize, others: usize, may_match_nothing: bool) -> bool {
        match &self.count {
            Some(count) => count.holds(&described.into()),
            None if self.selector.is_wild() => others == 0 && (described > 0 || may_match_nothing),
            None => others == 0 && described == 1,
        }
    }

    /// `None` if it holds of the matching items, and otherwise the value as it would have to be written.
    pub(crate) fn compare(
        &self,
        matching: impl Iterator<Item = Item>,
        describe: Describe,
        may_match_nothing: bool,
        notes: &mut Vec<String>,
    ) -> Option<Yaml> {
        let (mut described, mut others, mut first_other) = (0, 0, None);
        for item in matching {
            match self.details.as_ref().map(|details| (details, describe(&item, details))) {
                Some((details, actual)) if !details.holds(&actual) => {
                    others += item.times;
                    first_other.get_or_insert((item, details, actual));
                }
                _ => described += item.times,
            }
        }
        if self.holds_of(described, others, may_match_nothing) {
            return None;
        }
        if let Some((item, details, actual)) = first_other.as_ref().filter(|_| self.selector.is_wild()) {
            let mut actual = details.observed(actual);
            actual.as_mapping_mut().map(|fields| fields.shift_remove("count"));
            let (example, actual) = (&item.label, crate::spec::yaml::flow(&actual));
            notes.push(format!(
                "{others} of the tasks that match `{}` differ, such as {example}: {actual}",
                self.selector
            ));
        }
        let is_short = self.written.entries().is_none() || Expected::is_form(&self.written);
        Some(match first_other.filter(|_| self.count.is_none()) {
            Some((_, details, actual)) => match details.observed(&actual) {
                Yaml::Mapping(fields) if is_short => fields.into_values().next().unwrap_or_default(),
                fields => fields,
            },
            None if self.count.is_none() && described == 0 => Yaml::Null,
            None if is_short => described.into(),
            None => {
                let mut written = self.written.to_yaml();
                written["count"] = described.into();
                written
            }
        })
    }
}

/// Whether a name in a list stands for one occurrence, or for any number unless the list repeats a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeats {
    Count,
    Collapse,
}

/// All that happened of one kind.
#[derive(Debug)]
pub(crate) enum Tally {
    Total(Expected),
    List(Vec<Selector>, Repeats),
    Groups(Vec<Group>),
}

impl Tally {
    pub(crate) fn new(
        node: &Node,
        fields: &[Field],
        repeats: Repeats,
        names: &mut Names,
        select: fn(&mut Names, &Node) -> Result<Selector, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let is_count =
            node.text().starts_with(|c: char| c.is_ascii_digit() || c == '-') && Unit::Plain.read(node.text()).is_ok();
        match node.entries() {
            _ if is_count || Expected::is_form(node) => Ok(Self::Total(Expected::count(node, names)?)),
            Some([]) => Err(node.error("this expectation checks nothing").with_help("write `[]` for none")),
            Some(entries) => {
                let group =
                    |(key, value): &(Node, Node)| Group::new(select(names, key)?, value, fields, "count", names);
                Ok(Self::Groups(entries.iter().map(group).collect::<Result<_, _>>()?))
            }
            None => {
                let selectors =
                    node.one_or_many().iter().map(|name| select(names, name)).collect::<Result<Vec<_>, _>>()?;
                let distinct: foldhash::HashSet<_> = node.one_or_many().iter().map(Node::text).collect();
                let repeats = if distinct.len() < selectors.len() { Repeats::Count } else { repeats };
                Ok(Self::List(selectors, repeats))
            }
        }
    }

    /// The fields of the items that it looks at.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        let groups = if let Self::Groups(groups) = self { groups.as_slice() } else { &[] };
        groups.iter().flat_map(|group| &group.details).flat_map(Expected::keys)
    }

    pub(crate) fn schema(fields: &[Field]) -> Json {
        let count = Shape::Number(Unit::Count).expected_schema();
        let mut details = Shape::Fields(fields.to_vec()).expected_schema();
        details["properties"]["count"] = count.clone();
        details["properties"]["count"]["description"] = "How many match the name and are as described.".into();
        let name = json!({"type": ["string", "number"]});
        let groups = json!({"type": "object", "minProperties": 1, "additionalProperties": {"anyOf": [count, details]}});
        json!({"anyOf": [{"type": "array", "items": name}, name, groups]})
    }

    /// `None` if exactly these items are expected, and otherwise the argument as it would have to be written.
    pub(crate) fn compare(&self, items: &[Item], describe: Describe, notes: &mut Vec<String>) -> Option<Yaml> {
        match self {
            Self::Total(count) => {
                let total: usize = items.iter().map(|item| item.times).sum();
                (!count.holds(&total.into())).then(|| total.into())
            }
            Self::List(selectors, repeats) => compare_list(selectors, items, *repeats),
            Self::Groups(groups) => compare_groups(groups, items, describe, notes),
        }
    }
}

/// Finds items by label without a search for each name.
struct Index<'a> {
    items: &'a [Item],
    by_label: BTreeMap<Name, Vec<usize>>,
    /// By id and by `launch#N`, made if a name is no label.
    by_identity: OnceCell<HashMap<Name, Vec<usize>>>,
}

impl<'a> Index<'a> {
    fn new(items: &'a [Item]) -> Self {
        let mut by_label = BTreeMap::<_, Vec<_>>::new();
        items.iter().enumerate().for_each(|(at, item)| by_label.entry(item.label.clone()).or_default().push(at));
        Self { items, by_label, by_identity: OnceCell::new() }
    }

    fn matching(&self, selector: &Selector) -> Vec<usize> {
        let labelled: Vec<_> = selector.pattern.select(&self.by_label).flat_map(|(_, at)| at).copied().collect();
        if !labelled.is_empty() || selector.is_wild() {
            return labelled;
        }
        let by_identity = self.by_identity.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (at, item) in self.items.iter().enumerate() {
                let identities = item.task.map(Selector::of_launch).into_iter().chain([item.id.clone()]);
                identities.for_each(|identity| index.entry(identity).or_default().push(at));
            }
            index
        });
        by_identity.get(selector.pattern.text()).cloned().unwrap_or_default()
    }
}

fn compare_list(selectors: &[Selector], items: &[Item], repeats: Repeats) -> Option<Yaml> {
    let index = Index::new(items);
    let mut left: Vec<_> = items.iter().map(|item| if repeats == Repeats::Count { item.times } else { 1 }).collect();
    let mut served = vec![false; selectors.len()];
    // Names take their own first; only patterns can compete for an item.
    let (wild, exact): (Vec<_>, Vec<_>) = (0..selectors.len()).partition(|at| selectors[*at].is_wild());
    for want in exact {
        if let Some(at) = index.matching(&selectors[want]).into_iter().find(|at| left[*at] > 0) {
            (left[at], served[want]) = (left[at] - 1, true);
        }
    }
    let rest: Vec<_> =
        items.iter().zip(left).flat_map(|(item, times)| std::iter::repeat_n(item.label.as_str(), times)).collect();
    let serves = pair_names(&wild.iter().map(|want| &selectors[*want].pattern).collect::<Vec<_>>(), &rest);
    serves.iter().flatten().for_each(|want| served[wild[*want]] = true);
    if !served.contains(&false) && !serves.contains(&None) {
        return None;
    }
    let kept = selectors.iter().zip(served).filter(|(_, served)| *served).map(|(selector, _)| selector.node.to_yaml());
    let unexpected = rest.iter().zip(serves).filter(|(_, serves)| serves.is_none()).map(|(label, _)| (*label).into());
    Some(kept.chain(unexpected).collect())
}

fn compare_groups(groups: &[Group], items: &[Item], describe: Describe, notes: &mut Vec<String>) -> Option<Yaml> {
    let index = Index::new(items);
    let mut covered = vec![false; items.len()];
    let mut differences = Vec::new();
    for group in groups {
        let matching = index.matching(&group.selector);
        matching.iter().for_each(|at| covered[*at] = true);
        differences.push(group.compare(matching.iter().map(|at| items[*at].clone()), describe, false, notes));
    }
    if !covered.contains(&false) && differences.iter().all(Option::is_none) {
        return None;
    }
    let mut actual = Group::rewrite(groups, differences);
    for (item, _) in items.iter().zip(covered).filter(|(_, covered)| !covered) {
        let count = actual.entry(item.label.as_str().into()).or_insert(0.into());
        *count = (count.as_u64().unwrap_or_default() + item.times as u64).into();
    }
    Some(Yaml::Mapping(actual))
}

impl Group {
    /// The groups with their differences put in. One that matched nothing is left out.
    pub(crate) fn rewrite(groups: &[Self], differences: Vec<Option<Yaml>>) -> Mapping {
        let entry = |(group, actual): (&Self, Option<Yaml>)| {
            (Yaml::from(group.selector.node.text()), actual.unwrap_or_else(|| group.written.to_yaml()))
        };
        groups.iter().zip(differences).map(entry).filter(|(_, value)| !value.is_null()).collect()
    }
}

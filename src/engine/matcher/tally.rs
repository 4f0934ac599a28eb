//! Expectations on named things: a list of them, how many there are, or groups of them by pattern.

use std::cell::OnceCell;

use foldhash::HashMap;
use serde_json::{Value as Json, json};

use super::pairing::pair_names;
use super::{Expected, Field, Shape, Unit};
use crate::cluster::Target;
use crate::engine::{Names, Selector};
use crate::model::{Name, NameMap, Pattern};
use crate::spec::yaml::{Mapping, Yaml};
use crate::spec::{Diagnostic, Node};

/// Describes an item, in at least the fields that an expectation looks at.
pub(crate) type Describe<'a> = &'a dyn Fn(&Target, &Expected) -> Json;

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
        let read_count =
            if short == "count" && selector.pattern.text() != "*" { Expected::any_count } else { Expected::count };
        let count = long.get("count").map(|count| read_count(count, names)).transpose()?;
        let only_counts = count.is_some() && long.entries().is_some_and(|entries| entries.len() == 1);
        let details =
            (!only_counts).then(|| Expected::of_fields(&long, fields, |key| key == "count", names)).transpose()?;
        // With a count, a misspelt key would read as a task that is not as described.
        let maps =
            fields.iter().filter(|field| count.is_some() && !field.in_place && matches!(field.shape, Shape::Map(_)));
        let entries = maps.filter_map(|field| long.get(&field.name)?.entries()).flatten();
        entries.filter(|(_, value)| value.scalar().is_some()).for_each(|(key, _)| names.key(key));
        Ok(Self { selector, written: value.clone(), count, details })
    }

    pub(crate) fn count(&self) -> Option<&Expected> {
        self.count.as_ref()
    }

    /// The fields of the items that it looks at.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.details.iter().flat_map(Expected::keys)
    }

    pub(crate) fn describes(&self, item: &Target, describe: Describe) -> bool {
        self.details.as_ref().is_none_or(|details| details.holds(&describe(item, details)))
    }

    /// The same for groups that match and describe alike, whatever their counts.
    pub(crate) fn signature(&self) -> crate::model::Name {
        let description = if self.written.entries().is_some() {
            self.written.keeping(|key| key != "count")
        } else {
            self.written.clone()
        };
        smol_str::format_smolstr!("{}\n{}", self.selector, description.summary(usize::MAX / 2))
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
        matching: impl Iterator<Item = Target>,
        describe: Describe,
        may_match_nothing: bool,
        notes: &mut Vec<String>,
    ) -> Option<Yaml> {
        let (mut described, mut others, mut first_other) = (0, 0, None);
        for item in matching {
            match self.details.as_ref().map(|details| (details, describe(&item, details))) {
                Some((details, actual)) if !details.holds(&actual) => {
                    others += 1;
                    first_other.get_or_insert((item, details, actual));
                }
                _ => described += 1,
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
        self.groups().iter().flat_map(Group::keys)
    }

    fn groups(&self) -> &[Group] {
        if let Self::Groups(groups) = self { groups } else { &[] }
    }

    /// Its zeros and its `max` bounds, each with the group that it is for, or `None` if it is for all items.
    pub(crate) fn upper_limits(&self) -> impl Iterator<Item = (Option<&Group>, usize)> {
        let total = match self {
            Self::Total(count) => count.upper_limit(),
            Self::List(selectors, _) => selectors.is_empty().then_some(0),
            Self::Groups(_) => None,
        };
        let of_groups =
            self.groups().iter().filter_map(|group| Some((Some(group), group.count.as_ref()?.upper_limit()?)));
        total.map(|limit| (None, limit)).into_iter().chain(of_groups)
    }

    /// The patterns that say something of all that they match, and give no count.
    pub(crate) fn patterns_for_all(&self) -> impl Iterator<Item = &Pattern> {
        self.groups().iter().filter(|it| it.count.is_none() && it.selector.is_wild()).map(|it| &it.selector.pattern)
    }

    /// A test for an item that it asks for, and that has nothing of its name among these.
    pub(crate) fn missing<'a>(&'a self, items: &[Target]) -> impl Fn(&Target) -> bool + use<'a> {
        const MOST_SELECTORS: usize = 20;
        let wanted: Vec<_> = match self {
            Self::List(selectors, _) => selectors.iter().collect(),
            _ => self.groups().iter().filter(|it| !it.holds_of(0, 0, false)).map(|it| &it.selector).collect(),
        };
        let index = Index::new(items);
        let absent: Vec<_> =
            wanted.into_iter().filter(|it| index.matching(it).is_empty()).take(MOST_SELECTORS).collect();
        let wants_any = items.is_empty() && matches!(self, Self::Total(_));
        move |item| wants_any || absent.iter().any(|selector| selector.names(item))
    }

    /// Takes out the items that it matches, given that it holds of them all.
    pub(crate) fn cover(&self, items: &mut Vec<Target>, describe: Describe) {
        let (index, mut covered) = (Index::new(items), vec![self.groups().is_empty(); items.len()]);
        for group in self.groups() {
            index
                .matching(&group.selector)
                .into_iter()
                .for_each(|at| covered[at] |= group.describes(&items[at], describe));
        }
        let mut covered = covered.into_iter();
        items.retain(|_| covered.next() == Some(false));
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
    pub(crate) fn compare(&self, items: &[Target], describe: Describe, notes: &mut Vec<String>) -> Option<Yaml> {
        match self {
            Self::Total(count) => (!count.holds(&items.len().into())).then(|| items.len().into()),
            Self::List(selectors, repeats) => compare_list(selectors, items, *repeats),
            Self::Groups(groups) => compare_groups(groups, items, describe, notes),
        }
    }
}

/// A tally's counts so far, for a rule on items that only ever grow and never change.
#[derive(Default)]
pub(crate) struct RunningTally {
    pub items_seen: usize,
    /// For each group, how many of its items are as described, and how many are not.
    groups: Vec<[usize; 2]>,
    has_strays: bool,
    has_held: bool,
}

impl RunningTally {
    /// Counts new items, and says whether the tally is sure to hold. If not, it must be compared in full.
    pub(crate) fn add(&mut self, tally: &Tally, new: &[Target], describe: Describe) -> bool {
        self.items_seen += new.len();
        self.groups.resize(tally.groups().len(), [0; 2]);
        for item in new {
            let mut is_named = false;
            for (group, counts) in
                tally.groups().iter().zip(&mut self.groups).filter(|(group, _)| group.selector.names(item))
            {
                counts[usize::from(!group.describes(item, describe))] += 1;
                is_named = true;
            }
            self.has_strays |= !is_named;
        }
        let holds = |(group, [described, others]): (&Group, &[usize; 2])| group.holds_of(*described, *others, false);
        match tally {
            _ if std::mem::replace(&mut self.has_held, true) && new.is_empty() => true,
            Tally::Total(count) => count.holds(&self.items_seen.into()),
            Tally::List(..) => false,
            Tally::Groups(groups) => !self.has_strays && groups.iter().zip(&self.groups).all(holds),
        }
    }
}

/// Finds items by label without a search for each name.
struct Index<'a> {
    items: &'a [Target],
    /// The first item with each label.
    by_label: NameMap<usize>,
    /// For each item, the next with its label.
    next: Vec<Option<usize>>,
    /// By id and by `launch#N`, made if a name is no label.
    by_identity: OnceCell<HashMap<Name, Vec<usize>>>,
}

impl<'a> Index<'a> {
    fn new(items: &'a [Target]) -> Self {
        let (mut by_label, mut next) = (NameMap::with_capacity(items.len()), vec![None; items.len()]);
        items.iter().enumerate().rev().for_each(|(at, item)| next[at] = by_label.insert(item.label.clone(), at));
        Self { items, by_label, next, by_identity: OnceCell::new() }
    }

    fn matching(&self, selector: &Selector) -> Vec<usize> {
        let alike = |(_, first): (&Name, &usize)| std::iter::successors(Some(*first), |at| self.next[*at]);
        let labelled: Vec<_> = self.by_label.select(&selector.pattern).flat_map(alike).collect();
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

fn compare_list(selectors: &[Selector], items: &[Target], repeats: Repeats) -> Option<Yaml> {
    let index = Index::new(items);
    let mut seen = foldhash::HashSet::default();
    let mut left: Vec<_> = items.iter().map(|item| repeats == Repeats::Count || seen.insert(&item.id)).collect();
    let mut served = vec![false; selectors.len()];
    // Names take their own first; only patterns can compete for an item.
    let (wild, exact): (Vec<_>, Vec<_>) = (0..selectors.len()).partition(|at| selectors[*at].is_wild());
    for want in exact {
        if let Some(at) = index.matching(&selectors[want]).into_iter().find(|at| left[*at]) {
            (left[at], served[want]) = (false, true);
        }
    }
    let rest: Vec<_> =
        items.iter().zip(left).filter(|(_, is_left)| *is_left).map(|(item, _)| item.label.as_str()).collect();
    let serves = pair_names(&wild.iter().map(|want| &selectors[*want].pattern).collect::<Vec<_>>(), &rest);
    serves.iter().flatten().for_each(|want| served[wild[*want]] = true);
    if !served.contains(&false) && !serves.contains(&None) {
        return None;
    }
    let kept = selectors.iter().zip(served).filter(|(_, served)| *served).map(|(selector, _)| selector.node.to_yaml());
    let unexpected = rest.iter().zip(serves).filter(|(_, serves)| serves.is_none()).map(|(label, _)| (*label).into());
    Some(kept.chain(unexpected).collect())
}

fn compare_groups(groups: &[Group], items: &[Target], describe: Describe, notes: &mut Vec<String>) -> Option<Yaml> {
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
        *count = (count.as_u64().unwrap_or_default() + 1).into();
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

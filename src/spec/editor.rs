//! The edits of deployed files that `mutate` tries. They are made to what has been read, so no file is written to.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashSet;
use indexmap::IndexMap;
use num_traits::{CheckedDiv, CheckedMul, Zero};

use super::{Kind, Node, Span};
use crate::lock::locked;
use crate::model::text::{exact, number_and_unit};

/// Words that a setting takes, each with the other choice.
const OPPOSITES: [[&str; 2]; 15] = [
    ["true", "false"],
    ["DoNotSchedule", "ScheduleAnyway"],
    ["MostAllocated", "LeastAllocated"],
    ["Honor", "Ignore"],
    ["In", "NotIn"],
    ["Exists", "DoesNotExist"],
    ["NoSchedule", "PreferNoSchedule"],
    ["Never", "PreemptLowerPriority"],
    ["OrderedReady", "Parallel"],
    ["Immediate", "WaitForFirstConsumer"],
    ["RUNNING", "STOPPED"],
    ["fifo", "fair"],
    ["memory", "dominant"],
    ["serial", "parallel"],
    [
        "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
        "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator",
    ],
];

/// What happens to a setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Becomes(String),
    Removed,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Becomes(value) => write!(f, "becomes {value}"),
            Self::Removed => f.write_str("is removed"),
        }
    }
}

impl Change {
    /// A value halved, doubled or flipped, as far as it can be, and then its removal.
    pub(crate) fn all_of(key: &str, value: &str) -> Vec<Self> {
        // A bare whole number may be a count.
        let is_count = !matches!(key, "cpu" | "cpus") && !value.contains('.');
        let opposite = OPPOSITES.iter().filter(|_| key != "name").find_map(|pair| {
            pair.iter().position(|word| word.eq_ignore_ascii_case(value)).map(|at| pair[1 - at].to_owned())
        });
        opposite
            .into_iter()
            .chain(halved_and_doubled(value, is_count))
            .map(Self::Becomes)
            .chain([Self::Removed])
            .collect()
    }
}

fn halved_and_doubled(value: &str, is_count: bool) -> Vec<String> {
    // In a list such as `[memory=4096,vcores=4]`, the first amount changes.
    if let Some((name, rest)) = value.split_once('=').filter(|_| value.starts_with('[')) {
        let (first, rest) = rest.split_at(rest.find([',', ']']).unwrap_or(rest.len()));
        return halved_and_doubled(first, is_count)
            .into_iter()
            .map(|amount| format!("{name}={amount}{rest}"))
            .collect();
    }
    let is_unit = |unit: &str| unit.len() <= 3 && unit.chars().all(|c| c.is_ascii_alphabetic() || c == '%');
    let Some((number, unit)) = number_and_unit(value).ok().filter(|(_, unit)| is_unit(unit)) else { return Vec::new() };
    let half = number.checked_div(&2.into()).map(|half| if is_count && unit.is_empty() { half.trunc() } else { half });
    let others = if number.is_zero() { [None, Some(1.into())] } else { [half, number.checked_mul(&2.into())] };
    others.into_iter().flatten().map(|other| exact(other) + unit).collect()
}

/// One change of one setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    /// The file's canonical path.
    pub file: PathBuf,
    /// The way to the setting, which stays the same when lines move.
    pub key: String,
    pub change: Change,
}

/// Makes one edit, or lists those that could be made.
pub(crate) enum Editor {
    Finding(Mutex<IndexMap<Edit, Span>>),
    Making(Edit),
}

/// Says whether the setting at the end of these keys may be edited.
pub(crate) type IsEditable = fn(&[&str]) -> bool;

impl Editor {
    pub(crate) fn found(&self) -> IndexMap<Edit, Span> {
        match self {
            Self::Finding(found) => locked(found).clone(),
            Self::Making(_) => IndexMap::new(),
        }
    }

    /// The one of these changes that is to be made.
    pub(crate) fn choose(
        &self,
        file: &Path,
        key: &str,
        changes: Vec<Change>,
        place: impl FnOnce() -> Span,
    ) -> Option<Change> {
        match self {
            Self::Making(edit) => {
                changes.into_iter().find(|it| edit.key == key && edit.change == *it && edit.file == file)
            }
            Self::Finding(found) => {
                let place = place();
                let edit = |change| (Edit { file: file.into(), key: key.into(), change }, place.clone());
                locked(found).extend(changes.into_iter().map(edit));
                None
            }
        }
    }

    /// A document with the edit made in it. Its keys are named after `title`.
    pub(crate) fn edited(&self, document: &Node, title: &str, is_editable: IsEditable) -> Node {
        let Ok(file) = document.span.path().canonicalize() else { return document.clone() };
        Walk { editor: self, file, is_editable, keys: Vec::new(), seen: HashSet::default(), made: None }
            .within(document, title)
    }
}

struct Walk<'a> {
    editor: &'a Editor,
    file: PathBuf,
    is_editable: IsEditable,
    keys: Vec<&'a str>,
    /// An alias repeats what its anchor has, so each written setting is edited once, for all its uses.
    seen: HashSet<Range<usize>>,
    made: Option<(Span, Span, Change)>,
}

impl<'a> Walk<'a> {
    fn within(&mut self, node: &'a Node, path: &str) -> Node {
        if let Some(entries) = node.entries() {
            let dot = if path.is_empty() || path.ends_with(' ') { "" } else { "." };
            let entry = |(key, value): &'a (Node, Node)| {
                self.keys.push(key.text());
                let value = self.setting(value, &format!("{path}{dot}{}", key.text()), &key.span);
                self.keys.pop();
                Some((key.clone(), value?))
            };
            node.with_entries(entries.iter().filter_map(entry))
        } else if let Some(items) = node.items() {
            let item = |(item, label): (&'a Node, _)| self.setting(item, &format!("{path}[{label}]"), &item.span);
            node.with_items(items.iter().zip(labels(items)).filter_map(item))
        } else {
            node.clone()
        }
    }

    /// `None` if it is removed.
    fn setting(&mut self, value: &'a Node, path: &str, place: &Span) -> Option<Node> {
        let is_editable = (self.is_editable)(&self.keys) && !self.is_address(value) && !value.is_null();
        let repeated = self.made.clone().filter(|(key, written, change)| {
            key == place || (is_alias(&value.span, written) && *change != Change::Removed)
        });
        let mut change = repeated.map(|(.., change)| change);
        if change.is_none() && is_editable && self.seen.insert(place.bytes()) {
            let changes = Change::all_of(self.keys.last().unwrap_or(&""), value.text());
            change = self.editor.choose(&self.file, path, changes, || place.clone());
            self.made = change.clone().map(|it| (place.clone(), value.span.clone(), it)).or(self.made.take());
        }
        match (change, &value.kind) {
            (None, _) => Some(self.within(value, path)),
            (Some(Change::Removed), _) => None,
            (Some(Change::Becomes(text)), Kind::Quoted(_)) => Some(value.with_text(text)),
            (Some(Change::Becomes(text)), _) => Some(Node::new(Kind::Plain(text.into()), value.span.clone())),
        }
    }

    /// Another port or a default address could lead a scheduler to a server that nobody meant it to call.
    fn is_address(&self, value: &Node) -> bool {
        let key = self.keys.last().map(|key| key.to_lowercase()).unwrap_or_default();
        let mut has_url = false;
        value.each_scalar(&mut |text| has_url |= text.contains("://"));
        has_url || (key != "hostport" && ["port", "host", "address", "endpoint"].iter().any(|it| key.ends_with(it)))
    }
}

fn is_alias(value: &Span, anchored: &Span) -> bool {
    let anchor = anchored.text().split_whitespace().next().and_then(|word| word.strip_prefix('&'));
    anchor.is_some() && anchor == value.text().strip_prefix('*')
}

/// What the items of a list are called: their names if all differ, and otherwise their numbers.
fn labels(items: &[Node]) -> Vec<String> {
    let name = |item: &Node| Some(item.nearest("name").nearest("schedulerName").scalar()?.to_string());
    let names: indexmap::IndexSet<_> = items.iter().filter_map(name).collect();
    match names.len() == items.len() {
        true => names.into_iter().collect(),
        false => (0..items.len()).map(|at| at.to_string()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::Change;

    #[test]
    fn a_value_is_halved_doubled_or_flipped_in_its_own_form() {
        for (value, others) in [
            ("5", "2 10"),
            ("0", "1"),
            ("0.5", "0.25 1"),
            ("1Gi", "0.5Gi 2Gi"),
            ("25%", "12.5% 50%"),
            ("-1", "0 -2"),
            ("True", "false"),
            ("ScheduleAnyway", "DoNotSchedule"),
            ("[memory=4096,vcores=4]", "[memory=2048,vcores=4] [memory=8192,vcores=4]"),
            ("1.2.3", ""),
            ("2nd-rack", ""),
            ("", ""),
        ] {
            let expected = others.split_whitespace().map(|other| Change::Becomes(other.into()));
            assert_eq!(Change::all_of("key", value), expected.chain([Change::Removed]).collect::<Vec<_>>(), "{value}");
        }
    }
}

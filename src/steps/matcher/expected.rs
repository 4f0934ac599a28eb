//! What a spec expects of a value.

use num_rational::Ratio;
use serde_json::Value as Json;

use super::pairing::pair_up;
use super::{Field, Shape, Unit};
use crate::model::{Name, Pattern, Ports};
use crate::spec::yaml::{Mapping, Yaml, to_yaml};
use crate::spec::{Diagnostic, IN_PLACE, Kind, Node};
use crate::steps::Names;

#[derive(Clone, Debug)]
pub(crate) struct Expected {
    node: Node,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Null,
    Bool(bool),
    Equal(Unit, Ratio<i128>),
    Between(Unit, Box<[Option<Ratio<i128>>; 2]>),
    AnyOf(Vec<Expected>),
    Text(Box<Pattern>),
    Choice(Name),
    Ports(Ports),
    Length(Box<Expected>),
    List(Vec<Expected>, Order),
    /// If `whole`, whatever has no part must be zero or absent.
    Parts {
        parts: Vec<Part>,
        whole: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    Any,
    Same,
    Contained,
}

#[derive(Clone, Debug)]
struct Part {
    key: Name,
    lookup: Lookup,
    value: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lookup {
    Key,
    /// Every key that matches, and at least one.
    Pattern,
    /// An amount, which is zero if absent.
    Amount,
    /// The same, under the answer's `resources`.
    InPlace,
}

static ZERO: std::sync::LazyLock<Json> = std::sync::LazyLock::new(|| 0.into());

fn has_only(node: &Node, keys: &[&str]) -> bool {
    node.entries()
        .is_some_and(|entries| !entries.is_empty() && entries.iter().all(|(key, _)| keys.contains(&key.text())))
}

fn checks_nothing(node: &Node) -> Diagnostic {
    node.error("this expectation checks nothing")
}

impl Expected {
    /// Whether a map is one of the matcher's own forms, and so no struct.
    pub(crate) fn is_form(node: &Node) -> bool {
        has_only(node, &["min", "max"]) || has_only(node, &["in_order", "contains"])
    }

    pub(crate) fn count(node: &Node, names: &mut Names) -> Result<Self, Diagnostic> {
        if node.is_null() || node.text().starts_with('-') {
            return Err(node.mismatch("a count"));
        }
        Self::new(node, &Shape::Number(Unit::Count), names)
    }

    pub(crate) fn new(node: &Node, shape: &Shape, names: &mut Names) -> Result<Self, Diagnostic> {
        let each = |items: &[Node], shape, names: &mut Names| -> Result<Vec<Self>, Diagnostic> {
            items.iter().map(|item| Self::new(item, shape, names)).collect()
        };
        let test = match (shape, &node.kind) {
            _ if node.is_null() && *shape != Shape::Ports => Test::Null,
            (Shape::Any, _) => return Self::new(node, &Self::shape_by_looks(node), names),
            (Shape::Bool, _) => Test::Bool(node.parse()?),
            (Shape::Ports, _) => Test::Ports(node.parse()?),
            (Shape::Number(_) | Shape::Choice(_), Kind::List(items)) if items.is_empty() => {
                return Err(node.error("the list of values to choose from is empty"));
            }
            (Shape::Number(_) | Shape::Choice(_), Kind::List(items)) => Test::AnyOf(each(items, shape, names)?),
            (Shape::Number(unit), Kind::Map(_)) => Self::bound(node, *unit)?,
            (Shape::Number(unit), _) => Test::Equal(*unit, Self::number(node, *unit)?),
            (Shape::Text, _) => Test::Text(Box::new(Pattern::new(node.parse::<Name>()?))),
            (Shape::Choice(choices), _) => Test::Choice(Self::choice(node, choices)?),
            (Shape::List(item), Kind::List(items)) => Test::List(each(items, item, names)?, Order::Any),
            (Shape::List(item), Kind::Map(entries)) if !has_only(node, &["min", "max"]) => {
                node.check_keys(["in_order", "contains", "min", "max"])?;
                let [(form, list)] = &entries[..] else {
                    return Err(node.mismatch("a list, `in_order` or `contains`"));
                };
                match (form.text(), list.expect_items("a list")?) {
                    ("contains", []) => return Err(checks_nothing(node)),
                    ("contains", items) => Test::List(each(items, item, names)?, Order::Contained),
                    (_, items) => Test::List(each(items, item, names)?, Order::Same),
                }
            }
            (Shape::List(_), _) => {
                Test::Length(Box::new(Self::count(node, names).map_err(|_| node.mismatch("a list or its length"))?))
            }
            (Shape::Map(value), _) => Self::map(node, value, names)?,
            (Shape::Fields(fields), _) => return Self::of_fields(node, fields, |_| false, names),
            (Shape::Resources, _) => Self::resources(node, names)?,
        };
        Ok(Self { node: node.clone(), test })
    }

    /// The keys of a map that name fields. Keys that are `for_others` are left to the caller.
    pub(crate) fn of_fields(
        node: &Node,
        fields: &[Field],
        for_others: impl Fn(&str) -> bool,
        names: &mut Names,
    ) -> Result<Self, Diagnostic> {
        let mut parts = Vec::new();
        for (key, value) in node.expect_entries("a map")?.iter().filter(|(key, _)| !for_others(key.text())) {
            let Some(field) = fields.iter().find(|field| field.name == key.text()) else {
                return Err(key.unknown_key(fields.iter().map(|field| &field.name)));
            };
            if field.name == "agent" && field.shape == Shape::Text && !value.is_null() {
                names.agent(value)?;
            }
            parts.push(match field.in_place {
                true => Self::amount(field, value, Lookup::InPlace, names)?,
                false => {
                    Part { key: field.name.clone(), lookup: Lookup::Key, value: Self::new(value, &field.shape, names)? }
                }
            });
        }
        if parts.is_empty() {
            let fields: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            return Err(checks_nothing(node).with_help(format!("give at least one of: {}", fields.join(", "))));
        }
        Ok(Self { node: node.clone(), test: Test::Parts { parts, whole: false } })
    }

    fn shape_by_looks(node: &Node) -> Shape {
        match &node.kind {
            Kind::Plain(_) if node.parse::<bool>().is_ok() => Shape::Bool,
            Kind::Plain(_) if node.parse::<Json>().is_ok_and(|value| value.is_number()) => Shape::Number(Unit::Plain),
            Kind::Map(_) if has_only(node, &["min", "max"]) => Shape::Number(Unit::Plain),
            Kind::Map(_) if !Self::is_form(node) => Shape::Map(Box::new(Shape::Any)),
            Kind::Map(_) | Kind::List(_) => Shape::List(Box::new(Shape::Any)),
            _ => Shape::Text,
        }
    }

    fn number(node: &Node, unit: Unit) -> Result<Ratio<i128>, Diagnostic> {
        let text = node.expect_scalar("a number or a bound")?;
        unit.read(text).map_err(|cause| node.error(cause).suggesting(text, [""; 0]))
    }

    fn bound(node: &Node, unit: Unit) -> Result<Test, Diagnostic> {
        node.check_keys(["min", "max"])?;
        let end = |key| node.get(key).map(|value| Self::number(value, unit)).transpose();
        match [end("min")?, end("max")?] {
            [None, None] => Err(checks_nothing(node).with_help("give `min`, `max` or both")),
            [Some(min), Some(max)] if min > max => Err(node.error("`min` is above `max`")),
            ends => Ok(Test::Between(unit, Box::new(ends))),
        }
    }

    fn choice(node: &Node, choices: &[Name]) -> Result<Name, Diagnostic> {
        let written = node.expect_scalar("one of the choices")?;
        let lower = written.to_ascii_lowercase();
        let find = |text: &str| choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
        let found = find(&lower).or_else(|| find(lower.strip_prefix("task_")?));
        found.cloned().ok_or_else(|| Diagnostic::unknown("value", written, choices).at(&node.span))
    }

    fn map(node: &Node, shape: &Shape, names: &mut Names) -> Result<Test, Diagnostic> {
        let mut parts = Vec::new();
        for (key, value) in node.expect_entries("a map")? {
            let lookup = if key.text().contains('*') { Lookup::Pattern } else { Lookup::Key };
            parts.push(Part { key: key.text().into(), lookup, value: Self::new(value, shape, names)? });
        }
        Ok(Test::Parts { whole: parts.is_empty(), parts })
    }

    fn resources(node: &Node, names: &mut Names) -> Result<Test, Diagnostic> {
        let mut parts = Vec::new();
        for (key, value) in node.expect_entries("resources, such as `{cpus: 1}`")? {
            let known = Shape::resource_fields().iter().find(|field| field.name == key.text());
            let field = known.ok_or_else(|| key.unknown_key(crate::model::Resources::KEYS))?;
            parts.push(Self::amount(field, value, Lookup::Amount, names)?);
        }
        Ok(Self::amounts(parts))
    }

    fn amounts(parts: Vec<Part>) -> Test {
        let is_bound = |part: &Part| matches!(part.value.test, Test::Between(..) | Test::Parts { whole: false, .. });
        Test::Parts { whole: !parts.iter().any(is_bound), parts }
    }

    fn amount(field: &Field, node: &Node, lookup: Lookup, names: &mut Names) -> Result<Part, Diagnostic> {
        let value = match &field.shape {
            Shape::Map(shape) => {
                let mut parts = Vec::new();
                for (key, value) in node.expect_entries("a map of resources to amounts")? {
                    names.custom_resource(key);
                    parts.push(Part {
                        key: key.text().into(),
                        lookup: Lookup::Amount,
                        value: Self::new(value, shape, names)?,
                    });
                }
                Self { node: node.clone(), test: Self::amounts(parts) }
            }
            shape => Self::new(node, shape, names)?,
        };
        Ok(Part { key: field.name.clone(), lookup, value })
    }

    /// The keys of the answer that it looks at.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        let parts = if let Test::Parts { parts, .. } = &self.test { parts.as_slice() } else { &[] };
        parts.iter().map(|part| if part.lookup == Lookup::InPlace { IN_PLACE } else { &part.key })
    }

    pub(crate) fn holds(&self, actual: &Json) -> bool {
        match &self.test {
            Test::Null => actual.is_null(),
            Test::Bool(wanted) => actual.as_bool() == Some(*wanted),
            Test::Equal(unit, wanted) => unit.of_answer(actual) == Some(*wanted),
            Test::Between(unit, ends) => unit.of_answer(actual).is_some_and(|number| {
                ends[0].is_none_or(|min| min <= number) && ends[1].is_none_or(|max| number <= max)
            }),
            Test::AnyOf(choices) => choices.iter().any(|choice| choice.holds(actual)),
            Test::Text(pattern) => match actual {
                Json::String(text) => pattern.matches(text),
                Json::Number(_) | Json::Bool(_) => pattern.matches(&actual.to_string()),
                _ => false,
            },
            Test::Choice(wanted) => actual.as_str().is_some_and(|text| text.eq_ignore_ascii_case(wanted)),
            Test::Ports(wanted) => serde_json::from_value::<Ports>(actual.clone()).is_ok_and(|ports| ports == *wanted),
            Test::Length(length) => actual.as_array().is_some_and(|items| length.holds(&items.len().into())),
            Test::List(wanted, order) => actual.as_array().is_some_and(|found| match order {
                Order::Same => wanted.len() == found.len() && wanted.iter().zip(found).all(|(want, it)| want.holds(it)),
                Order::Any if wanted.len() != found.len() => false,
                _ => paired(wanted, found).iter().flatten().count() == wanted.len(),
            }),
            Test::Parts { parts, whole } => {
                actual.is_object()
                    && parts.iter().all(|part| part.holds(actual))
                    && !(*whole && extras(parts, actual).next().is_some())
            }
        }
    }

    /// The expectation as it would have to be written to hold: what matches stays as it is.
    pub(crate) fn observed(&self, actual: &Json) -> Yaml {
        match (&self.test, actual) {
            _ if self.holds(actual) => self.node.to_yaml(),
            (Test::Equal(_, _), _) if self.node.text().ends_with(|c: char| c.is_ascii_digit()) => to_yaml(actual),
            (Test::Equal(unit, _) | Test::Between(unit, _), _) => to_yaml(unit.show(actual)),
            (Test::Length(_), Json::Array(items)) => items.len().into(),
            (Test::List(wanted, order), Json::Array(found)) => {
                let list = observed_list(wanted, found, *order);
                match self.node.entries() {
                    Some([(form, _)]) => Yaml::Mapping(Mapping::from_iter([(form.text().into(), list)])),
                    _ => list,
                }
            }
            (Test::Parts { parts, whole }, Json::Object(_)) => {
                let mut map = if let Yaml::Mapping(written) = self.node.to_yaml() { written } else { Mapping::new() };
                for part in parts {
                    let failing = part.values(actual).find(|value| !part.value.holds(value));
                    failing.map(|value| map.insert(part.key.as_str().into(), part.value.observed(value)));
                }
                for (key, value) in extras(parts, actual).filter(|_| *whole) {
                    let unit = if matches!(key.as_str(), "mem" | "disk") { Unit::Size } else { Unit::Plain };
                    map.insert(key.as_str().into(), to_yaml(unit.show(value)));
                }
                Yaml::Mapping(map)
            }
            _ => to_yaml(actual),
        }
    }
}

impl Part {
    /// The values that it is compared with, of which there is at least one.
    fn values<'a>(&self, actual: &'a Json) -> impl Iterator<Item = &'a Json> + use<'a> {
        static NO_PORTS: Json = Json::Array(Vec::new());
        static NO_AMOUNTS: std::sync::LazyLock<Json> = std::sync::LazyLock::new(|| serde_json::Map::new().into());
        let nothing = || match self.value.test {
            Test::Ports(_) => &NO_PORTS,
            Test::Parts { .. } => &*NO_AMOUNTS,
            _ => &*ZERO,
        };
        let mut matching = Vec::new();
        let first = match self.lookup {
            Lookup::Key => &actual[self.key.as_str()],
            Lookup::Amount => actual.get(self.key.as_str()).unwrap_or_else(nothing),
            Lookup::InPlace => actual[IN_PLACE].get(self.key.as_str()).unwrap_or_else(nothing),
            Lookup::Pattern => {
                let pattern = Pattern::new(self.key.clone());
                let entries = actual.as_object().into_iter().flatten();
                matching.extend(entries.filter(|(key, _)| pattern.matches(key)).map(|(_, value)| value));
                matching.pop().unwrap_or(&Json::Null)
            }
        };
        matching.into_iter().chain([first])
    }

    fn holds(&self, actual: &Json) -> bool {
        self.values(actual).all(|value| self.value.holds(value))
    }
}

fn extras<'a>(parts: &'a [Part], actual: &'a Json) -> impl Iterator<Item = (&'a String, &'a Json)> {
    let is_nothing =
        |value: &Json| value.as_f64() == Some(0.0) && parts.iter().all(|part| part.lookup == Lookup::Amount);
    let entries = actual.as_object().into_iter().flatten();
    entries.filter(move |(key, value)| !parts.iter().any(|part| part.key == **key) && !is_nothing(value))
}

fn paired(wanted: &[Expected], found: &[Json]) -> Vec<Option<usize>> {
    pair_up(wanted.len(), found.len(), |want, at| wanted[want].holds(&found[at]))
}

/// Matched items as written, each unmatched one against a leftover as its closest candidate, then the rest.
fn observed_list(wanted: &[Expected], found: &[Json], order: Order) -> Yaml {
    if order == Order::Same {
        return found
            .iter()
            .enumerate()
            .map(|(at, it)| wanted.get(at).map_or_else(|| to_yaml(it), |want| want.observed(it)))
            .collect();
    }
    let serves = paired(wanted, found);
    let mut served = vec![false; wanted.len()];
    serves.iter().flatten().for_each(|want| served[*want] = true);
    let mut leftovers = found.iter().zip(&serves).filter(|(_, serves)| serves.is_none()).map(|(item, _)| item);
    let shown = |(want, served): (&Expected, bool)| match served {
        true => Some(want.node.to_yaml()),
        false => leftovers.next().map(|candidate| want.observed(candidate)),
    };
    let mut list: Vec<_> = wanted.iter().zip(served).filter_map(shown).collect();
    list.extend(leftovers.filter(|_| order == Order::Any).map(to_yaml));
    list.into()
}

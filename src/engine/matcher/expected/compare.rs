//! Whether an expectation holds of a value, and what it would have to say instead.

use serde_json::Value as Json;

use super::{Expected, Lookup, Order, Part, Test};
use crate::engine::matcher::number::Number;
use crate::engine::matcher::pairing::{pair_names, pair_up};
use crate::engine::matcher::{Shape, Unit};
use crate::model::{Name, Pattern, Ports};
use crate::spec::IN_PLACE;
use crate::spec::yaml::{Mapping, Yaml, to_yaml};

type Entries = serde_json::Map<String, Json>;

static ZERO: std::sync::LazyLock<Json> = std::sync::LazyLock::new(|| 0.into());

/// A program's `number` is cut to 15 digits, so one that a spec writes with more is tried at that length too.
fn is_met(unit: Unit, written: Number, test: impl Fn(Number) -> bool) -> bool {
    test(written) || (unit == Unit::Plain && test(written.as_answered()))
}

impl Expected {
    /// The keys of the answer that it looks at.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.parts().iter().map(|part| if part.lookup == Lookup::InPlace { IN_PLACE } else { &part.key })
    }

    pub(crate) fn holds(&self, actual: &Json) -> bool {
        match &self.test {
            Test::Null(_) => actual.is_null(),
            Test::Bool(wanted) => actual.as_bool() == Some(*wanted),
            Test::Equal(unit, wanted) => {
                unit.of_answer(actual).is_some_and(|it| is_met(*unit, *wanted, |wanted| it == wanted))
            }
            Test::Between(unit, ends) => unit.of_answer(actual).is_some_and(|number| {
                ends[0].is_none_or(|min| is_met(*unit, min, |min| min <= number))
                    && ends[1].is_none_or(|max| is_met(*unit, max, |max| number <= max))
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
            Test::List(wanted, order, _) => actual.as_array().is_some_and(|found| match order {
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

    /// Puts null in an answer's maps for each key that one of its patterns must cover, and that is not there.
    pub(crate) fn add_missing_keys(&self, actual: &mut Json, missing: &impl Fn(&Pattern, &Entries) -> Vec<Name>) {
        let Json::Object(entries) = actual else { return };
        for part in self.parts() {
            if part.lookup == Lookup::Pattern {
                let keys = missing(&Pattern::new(part.key.clone()), entries);
                keys.into_iter().for_each(|key| _ = entries.entry(key).or_insert(Json::Null));
            } else if let Some(value) = entries.get_mut(part.key.as_str()) {
                part.value.add_missing_keys(value, missing);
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
            (Test::Null(shape), _) => as_expectation(actual, shape),
            (Test::List(wanted, order, item), Json::Array(found)) => {
                let list = observed_list(wanted, found, *order, item);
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
    let is_nothing = |value: &Json| {
        (value.is_null() || value.as_f64() == Some(0.0)) && parts.iter().all(|part| part.lookup == Lookup::Amount)
    };
    let entries = actual.as_object().into_iter().flatten();
    entries.filter(move |(key, value)| !parts.iter().any(|part| part.key == **key) && !is_nothing(value))
}

fn paired(wanted: &[Expected], found: &[Json]) -> Vec<Option<usize>> {
    let patterns = wanted.iter().map(|want| if let Test::Text(pattern) = &want.test { Some(&**pattern) } else { None });
    match patterns.collect::<Option<Vec<_>>>().zip(found.iter().map(Json::as_str).collect::<Option<Vec<_>>>()) {
        Some((patterns, names)) => pair_names(&patterns, &names),
        None => pair_up(&vec![0..found.len(); wanted.len()], found.len(), |want, at| wanted[want].holds(&found[at])),
    }
}

/// Matched items as written, each unmatched one against a leftover as its closest candidate, then the rest.
fn observed_list(wanted: &[Expected], found: &[Json], order: Order, item: &Shape) -> Yaml {
    if order == Order::Same {
        return found
            .iter()
            .enumerate()
            .map(|(at, it)| wanted.get(at).map_or_else(|| as_expectation(it, item), |want| want.observed(it)))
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
    list.extend(leftovers.filter(|_| order == Order::Any).map(|it| as_expectation(it, item)));
    list.into()
}

/// A value as a spec would expect it: with its resources in place, and without what is absent.
fn as_expectation(actual: &Json, shape: &Shape) -> Yaml {
    let entry = |(key, value): (&String, &Json)| {
        let field = shape.fields().iter().find(|field| field.name == key).map(|field| &field.shape);
        let shape = if let Shape::Map(value) = shape { Some(&**value) } else { field };
        Some((key.as_str().into(), as_expectation(value, shape.filter(|_| !value.is_null())?)))
    };
    match (shape, actual) {
        (Shape::List(item), Json::Array(items)) => items.iter().map(|it| as_expectation(it, item)).collect(),
        (Shape::Fields(_) | Shape::Resources | Shape::Map(_), Json::Object(entries)) => {
            let has_in_place = shape.fields().iter().any(|field| field.in_place);
            let in_place = actual[IN_PLACE].as_object().filter(|_| has_in_place).into_iter().flatten();
            Yaml::Mapping(entries.iter().chain(in_place).filter_map(entry).collect())
        }
        (Shape::Number(unit), _) => to_yaml(unit.show(actual)),
        _ => to_yaml(actual),
    }
}

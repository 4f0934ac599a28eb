//! Reading what a spec expects of a value.

mod compare;

use serde_json::Value as Json;

use super::number::Number;
use super::{Field, Shape, Unit};
use crate::engine::Names;
use crate::model::{Name, Pattern, Ports};
use crate::spec::{Diagnostic, Kind, Node};

#[derive(Clone, Debug)]
pub(crate) struct Expected {
    node: Node,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    /// The shape is that of a value which is there after all.
    Null(Box<Shape>),
    Bool(bool),
    Equal(Unit, Number),
    Between(Unit, Box<[Option<Number>; 2]>),
    AnyOf(Vec<Expected>),
    Text(Box<Pattern>),
    Choice(Name),
    Ports(Ports),
    Length(Box<Expected>),
    /// With the shape of its items.
    List(Vec<Expected>, Order, Box<Shape>),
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
        let mut is_negative = false;
        node.each_scalar(&mut |text| is_negative |= text.starts_with('-'));
        if node.is_null() || is_negative {
            return Err(node.mismatch("a count of 0 or more"));
        }
        Self::new(node, &Shape::Number(Unit::Count), names)
    }

    /// A count that may be `{min: 0}`, where that says which things are allowed at all.
    pub(crate) fn any_count(node: &Node, names: &mut Names) -> Result<Self, Diagnostic> {
        match node.entries() {
            Some([(key, least)]) if key.text() == "min" && least.text() == "0" => {
                Ok(Self { node: node.clone(), test: Test::Between(Unit::Count, Box::new([Some(0.into()), None])) })
            }
            _ => Self::count(node, names),
        }
    }

    /// The most that a count may be, if it is a zero, has a `max` or is a list of choices.
    pub(crate) fn upper_limit(&self) -> Option<usize> {
        match &self.test {
            Test::Equal(_, number) if *number == 0.into() => Some(0),
            Test::AnyOf(choices) => choices.iter().map(Self::largest).collect::<Option<Vec<_>>>()?.into_iter().max(),
            Test::Between(_, ends) => ends[1].map(|most| most.to_float() as usize),
            _ => None,
        }
    }

    fn largest(&self) -> Option<usize> {
        if let Test::Equal(_, number) = &self.test { Some(number.to_float() as usize) } else { self.upper_limit() }
    }

    /// Of a field that holds resources, those that it checks; `None` if it checks them as a whole.
    pub(crate) fn named_resources(&self, field: &str) -> Option<Vec<&str>> {
        let parts = self.parts().iter().find(|part| part.key == field).map(|part| &part.value);
        let Some(bounded) = parts else { return Some(Vec::new()) };
        let custom = bounded.parts().iter().flat_map(|part| part.value.parts());
        let names = bounded.parts().iter().chain(custom).map(|part| part.key.as_str());
        matches!(bounded.test, Test::Parts { whole: false, .. }).then(|| names.collect())
    }

    fn parts(&self) -> &[Part] {
        if let Test::Parts { parts, .. } = &self.test { parts } else { &[] }
    }

    pub(crate) fn new(node: &Node, shape: &Shape, names: &mut Names) -> Result<Self, Diagnostic> {
        let each = |items: &[Node], shape, names: &mut Names| -> Result<Vec<Self>, Diagnostic> {
            items.iter().map(|item| Self::new(item, shape, names)).collect()
        };
        let test = match (shape, &node.kind) {
            _ if node.is_null() && *shape != Shape::Ports => Test::Null(Box::new(shape.clone())),
            (Shape::Any, _) => return Self::new(node, &Self::shape_by_looks(node), names),
            (Shape::Bool, _) => Test::Bool(node.parse()?),
            (Shape::Ports, _) => Test::Ports(node.parse()?),
            (Shape::Number(_) | Shape::Choice(_) | Shape::Text, Kind::List(items)) if items.is_empty() => {
                return Err(node.error("the list of values to choose from is empty"));
            }
            (Shape::Choice(all), Kind::List(items))
                if all
                    .iter()
                    .all(|it| items.iter().any(|item| Self::choice(item, all).is_ok_and(|item| item == *it))) =>
            {
                return Err(
                    checks_nothing(node).with_help("it lists every value that there is: leave out the wrong ones")
                );
            }
            (Shape::Number(_) | Shape::Choice(_) | Shape::Text, Kind::List(items)) => {
                Test::AnyOf(each(items, shape, names)?)
            }
            (Shape::Number(unit), Kind::Map(_)) => Self::bound(node, *unit)?,
            (Shape::Number(unit), _) => Test::Equal(*unit, Self::number(node, *unit)?),
            (Shape::Text, _) => Test::Text(Box::new(Pattern::new(node.parse::<Name>()?))),
            (Shape::Choice(choices), _) => Test::Choice(Self::choice(node, choices)?),
            (Shape::Tuple(shapes), _) => match node.items().filter(|items| items.len() == shapes.len()) {
                Some(items) => Test::List(
                    items
                        .iter()
                        .zip(shapes)
                        .map(|(it, shape)| Self::new(it, shape, names))
                        .collect::<Result<_, _>>()?,
                    Order::Same,
                    Box::new(Shape::Any),
                ),
                None => return Err(node.mismatch(format_args!("a list of {}", shapes.len()))),
            },
            (Shape::List(item), Kind::List(items)) => Test::List(each(items, item, names)?, Order::Any, item.clone()),
            (Shape::List(item), Kind::Map(entries)) if !has_only(node, &["min", "max"]) => {
                node.check_keys(["in_order", "contains", "min", "max"])?;
                let [(form, list)] = &entries[..] else {
                    return Err(node.mismatch("a list, `in_order` or `contains`"));
                };
                match (form.text(), list.expect_items("a list")?) {
                    ("contains", []) => return Err(checks_nothing(node)),
                    ("contains", items) => Test::List(each(items, item, names)?, Order::Contained, item.clone()),
                    (_, items) => Test::List(each(items, item, names)?, Order::Same, item.clone()),
                }
            }
            (Shape::List(_), Kind::Map(_)) => Test::Length(Box::new(Self::count(node, names)?)),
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
        let own = node.expect_entries("a map")?.iter().filter(|(key, _)| !for_others(key.text()));
        let mut parts = Vec::with_capacity(own.clone().count());
        for (key, value) in own {
            let Some(field) = fields.iter().find(|field| field.name == key.text()) else {
                return Err(key.unknown_key(fields.iter().map(|field| &field.name)));
            };
            if field.name == "agent" && field.shape == Shape::Text && !value.is_null() {
                value.one_or_many().iter().try_for_each(|agent| names.agent(agent).map(drop))?;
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

    fn number(node: &Node, unit: Unit) -> Result<Number, Diagnostic> {
        let text = node.expect_scalar("a number or a bound")?;
        unit.read(text).map_err(|cause| node.error(cause).suggesting(text, [""; 0]))
    }

    fn bound(node: &Node, unit: Unit) -> Result<Test, Diagnostic> {
        node.check_keys(["min", "max"])?;
        let end = |key| node.get(key).map(|value| Self::number(value, unit)).transpose();
        let ([min, max], [least, most]) = ([end("min")?, end("max")?], unit.range());
        let binds_below = min.is_some_and(|min| least.is_none_or(|least| min > least));
        let binds_above = max.is_some_and(|max| most.is_none_or(|most| max < most));
        match [min, max] {
            [None, None] => Err(checks_nothing(node).with_help("give `min`, `max` or both")),
            [Some(min), Some(max)] if min > max => Err(node.error("`min` is above `max`")),
            [_, Some(max)] if most.is_some_and(|most| max > most) => Err(node
                .nearest("max")
                .error("no share is above 1, so this bound checks nothing")
                .with_help("write a percentage with `%`")),
            _ if !binds_below && !binds_above => {
                let range = if max.is_some() {
                    "no share is above 1"
                } else if unit == Unit::Count {
                    "no count is below 0"
                } else {
                    "no amount is below 0"
                };
                Err(checks_nothing(node)
                    .with_help(format!("{range}: give a bound that a wrong value would break, or leave it out")))
            }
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
            let is_field = shape.fields().iter().any(|field| field.name == "absent");
            let value = match value.get("absent").filter(|_| has_only(value, &["absent"]) && !is_field) {
                Some(absent) if absent.parse::<bool>()? => {
                    Self { node: value.clone(), test: Test::Null(Box::new(shape.clone())) }
                }
                Some(absent) => {
                    return Err(absent.error("`absent` can only be `true`").with_help("give the value instead"));
                }
                None if value.is_null() => {
                    names.key(key);
                    Self::new(value, shape, names)?
                }
                None => Self::new(value, shape, names)?,
            };
            parts.push(Part { key: key.text().into(), lookup, value });
        }
        Ok(Test::Parts { whole: parts.is_empty(), parts })
    }

    fn resources(node: &Node, names: &mut Names) -> Result<Test, Diagnostic> {
        let entries = node.expect_entries("resources, such as `{cpus: 1}`")?;
        let mut parts = Vec::with_capacity(entries.len());
        for (key, value) in entries {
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
}

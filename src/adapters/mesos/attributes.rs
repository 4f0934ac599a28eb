//! Agents' attributes on the wire, and a framework's constraints on them.

use std::collections::BTreeMap;

use regex_lite::Regex;
use serde_json::{Value as Json, json};

use super::wire::{Checked, Members, refuse_if};
use crate::model::{Agent, Name, OfferConstraints};

/// An agent gives an attribute the type that its text looks like.
pub(super) fn write(name: &str, value: &str) -> Json {
    let range = |range: &str| {
        let (begin, end) = range.split_once('-')?;
        Some(json!({"begin": begin.trim().parse::<u64>().ok()?, "end": end.trim().parse::<u64>().ok()?}))
    };
    let ranges = || value.strip_prefix('[')?.strip_suffix(']')?.split(',').map(range).collect::<Option<Json>>();
    match (value.parse::<f64>().ok().filter(|number| number.is_finite()), ranges()) {
        (Some(number), _) => json!({"name": name, "type": "SCALAR", "scalar": {"value": number}}),
        (_, Some(ranges)) => json!({"name": name, "type": "RANGES", "ranges": {"range": ranges}}),
        _ => json!({"name": name, "type": "TEXT", "text": {"value": value}}),
    }
}

enum Subject {
    Attribute(Name),
    Hostname,
    /// A region or a zone, of which the mock's agents have none.
    Domain,
}

enum Test {
    Exists,
    Equals(Name),
    Matches(Regex),
}

struct Constraint {
    subject: Subject,
    test: Test,
    is_negated: bool,
}

impl Constraint {
    fn read(constraint: &Json) -> Checked<Self> {
        let selector = &constraint["selector"];
        let subject = match (selector["attribute_name"].text(), selector["pseudoattribute_type"].as_str()) {
            (Some(name), None) => Subject::Attribute(name),
            (None, Some("HOSTNAME")) => Subject::Hostname,
            (None, Some("REGION" | "ZONE")) => Subject::Domain,
            _ => return Err("a selector needs one of `attribute_name` and `pseudoattribute_type`".into()),
        };
        let predicates: Vec<_> = constraint["predicate"].as_object().into_iter().flatten().collect();
        let [(kind, operand)] = predicates[..] else { return Err("a predicate needs exactly one member".into()) };
        let test = match (operand["value"].text(), operand["regex"].as_str()) {
            (Some(value), _) => Test::Equals(value),
            (_, Some(regex)) => {
                let whole = Regex::new(regex).and_then(|_| Regex::new(&format!("^(?:{regex})$")));
                Test::Matches(whole.map_err(|error| format!("the regex {regex:?} is not valid: {error}"))?)
            }
            _ => Test::Exists,
        };
        Ok(Self { subject, test, is_negated: kind.contains("not_") })
    }

    fn holds(&self, agent: &Agent) -> bool {
        let (value, is_text) = match &self.subject {
            Subject::Attribute(name) => {
                let value = agent.attributes.get(name);
                (value, value.is_none_or(|value| write(name, value).has("text")))
            }
            Subject::Hostname => (Some(&agent.name), true),
            Subject::Domain => (None, true),
        };
        let is_met = match &self.test {
            Test::Exists => value.is_some(),
            // A master leaves it to the framework to judge what is not text.
            _ if !is_text => return true,
            Test::Equals(wanted) => value == Some(wanted),
            Test::Matches(regex) => value.is_some_and(|value| regex.is_match(value)),
        };
        is_met != self.is_negated
    }
}

/// A role with constraints is offered an agent that meets all those of any one group.
pub(super) fn read_constraints(constraints: &Json, roles: &[Name]) -> Checked<OfferConstraints> {
    let mut by_role = BTreeMap::new();
    for entry in constraints["role_constraints"].items() {
        let (role, groups) = (entry["key"].text().unwrap_or_default(), entry["value"]["groups"].items());
        let group = |group: &Json| group["attribute_constraints"].items().iter().map(Constraint::read).collect();
        let flaws = [
            (!roles.contains(&role), "the framework does not have that role"),
            (groups.is_empty(), "there is no group"),
            (groups.iter().any(|group| !group.has("attribute_constraints")), "a group is empty"),
        ];
        let groups: Checked<Vec<Vec<_>>> = refuse_if(flaws).and_then(|()| groups.iter().map(group).collect());
        by_role.insert(role.clone(), groups.map_err(|cause| format!("in the offer constraints of `{role}`, {cause}"))?);
    }
    if by_role.is_empty() {
        return Ok(OfferConstraints::default());
    }
    Ok(OfferConstraints::new(move |role, agent| {
        by_role.get(role).is_none_or(|groups| groups.iter().any(|group| group.iter().all(|it| it.holds(agent))))
    }))
}

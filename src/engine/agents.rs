//! The agents that a step names.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::{Failure, Names, Selector};
use crate::cluster::{AgentIndex, AgentState, Cluster, Presence};
use crate::model::{Name, Pattern};
use crate::spec::{Diagnostic, Node};

/// Stands in a step's arguments for a name, a pattern or a list of them, which is read from the node to keep its place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NameList;

impl<'de> Deserialize<'de> for NameList {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(from).map(|_| Self)
    }
}

impl JsonSchema for NameList {
    fn schema_name() -> Cow<'static, str> {
        "NameList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}, "minItems": 1}]})
    }
}

/// Reads a name, a pattern or a list of them.
pub(crate) fn selectors(
    node: &Node,
    names: &mut Names,
    select: fn(&mut Names, &Node) -> Result<Selector, Diagnostic>,
) -> Result<Vec<Selector>, Diagnostic> {
    match node.one_or_many() {
        [] => Err(node.error("the list is empty, so the step would do nothing")),
        items => items.iter().map(|item| select(names, item)).collect(),
    }
}

/// Stands in a step's arguments for agents: names, patterns, `{hosting: TASK}` or `{attributes: {KEY: VALUE}}`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct AgentList(NameList);

/// The arguments of a step that only names agents.
#[cfg(any(feature = "kubernetes", feature = "yarn"))]
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
pub(crate) struct OnlyAgents {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<crate::model::Labels>,
}

impl AgentList {
    /// The forms that are maps.
    pub(crate) fn indirect_schema() -> serde_json::Value {
        let forms = serde_json::json!({"^hosting$": {"type": ["string", "array"]}, "^attributes$": {"type": "object"}});
        serde_json::json!({"type": "object", "patternProperties": forms, "additionalProperties": false, "minProperties": 1})
    }
}

impl JsonSchema for AgentList {
    fn schema_name() -> Cow<'static, str> {
        "AgentList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let list = serde_json::json!({"type": "array", "items": {"type": "string"}, "minItems": 1});
        json_schema!({"anyOf": [{"type": "string"}, list, Self::indirect_schema()]})
    }
}

/// Agents named under `agent`, through the tasks under `hosting`, or by their `attributes`.
#[derive(Debug, Default)]
pub(crate) struct Agents {
    named: Vec<Selector>,
    hosting: Vec<Selector>,
    attributes: Vec<(Name, Selector)>,
}

impl Agents {
    pub(crate) const KEYS: [&str; 3] = ["agent", "hosting", "attributes"];

    pub(crate) fn optional(node: &Node, names: &mut Names) -> Result<Option<Self>, Diagnostic> {
        let mut given = Self::KEYS.into_iter().filter_map(|key| node.entry(key).filter(|(_, value)| !value.is_null()));
        let Some((key, value)) = given.next() else { return Ok(None) };
        if let Some((second, value)) = given.next() {
            return Err(value.error(format!("give `{}` or `{}`, not both", key.text(), second.text())));
        }
        let mut agents = Self::default();
        match key.text() {
            "agent" if value.entries().is_some() => {
                return value.check_keys(&Self::KEYS[1..]).and_then(|()| Self::new(value, names)).map(Some);
            }
            "agent" => agents.named = selectors(value, names, Names::agent)?,
            "hosting" => agents.hosting = selectors(value, names, Names::task)?,
            _ => {
                for (attribute, wanted) in value.expect_entries("a map of attributes to values")? {
                    names.attribute(attribute)?;
                    agents.attributes.push((attribute.text().into(), names.attribute_value(attribute.text(), wanted)?));
                }
                if agents.attributes.is_empty() {
                    return Err(value
                        .error("the map names no attribute")
                        .with_help("write `agent: '*'` for all agents"));
                }
            }
        }
        Ok(Some(agents))
    }

    pub(crate) fn new(node: &Node, names: &mut Names) -> Result<Self, Diagnostic> {
        Self::optional(node, names)?
            .ok_or_else(|| node.error("the step names no agent").with_help("give `agent` or `hosting`"))
    }

    /// Its pattern, if it is just one.
    pub(crate) fn pattern(&self) -> Option<&Pattern> {
        if let [only] = self.named.as_slice() { Some(&only.pattern).filter(|it| it.is_wild()) } else { None }
    }

    /// Each agent once, in the order given.
    pub(crate) fn resolve(&self, cluster: &Cluster) -> Result<Vec<AgentIndex>, Failure> {
        let mut agents = indexmap::IndexSet::<_, foldhash::fast::RandomState>::default();
        for selector in &self.named {
            agents.extend(selector.some_agents(cluster)?);
        }
        for selector in &self.hosting {
            let tasks = selector.some_tasks(cluster)?.into_iter().map(|task| &cluster.tasks()[task]);
            let hosts: Vec<_> =
                tasks.filter(|task| task.is_active() || !selector.is_wild()).map(|task| task.agent).collect();
            if hosts.is_empty() {
                return Err(selector.nothing("no task that is active", []));
            }
            agents.extend(hosts);
        }
        if let Some((_, first)) = self.attributes.first() {
            let has_all = |agent: &AgentIndex| {
                let AgentState { info, presence } = &cluster.agents()[*agent];
                let has = |(key, value): &(Name, Selector)| {
                    info.attributes.get(key).is_some_and(|it| value.pattern.matches(it))
                };
                *presence != Presence::Gone && self.attributes.iter().all(has)
            };
            agents.extend((0..cluster.agents().len()).filter(has_all));
            if agents.is_empty() {
                return Err(first.nothing("no agent that has all these attributes", []));
            }
        }
        Ok(agents.into_iter().collect())
    }
}

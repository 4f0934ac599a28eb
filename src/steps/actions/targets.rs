//! The agents that an action names.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::cluster::{AgentIndex, Cluster};
use crate::spec::{Diagnostic, Node};
use crate::steps::{Failure, Names, Selector};

/// Stands in a step's arguments for a name, a pattern or a list of them, which is read from the node to keep its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct NameList;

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
pub(super) fn selectors(
    node: &Node,
    names: &mut Names,
    select: fn(&mut Names, &Node) -> Result<Selector, Diagnostic>,
) -> Result<Vec<Selector>, Diagnostic> {
    match node.one_or_many() {
        [] => Err(node.error("the list is empty, so the step would do nothing")),
        items => items.iter().map(|item| select(names, item)).collect(),
    }
}

/// Agents named under `agent`, or through the tasks under `hosting`.
#[derive(Debug, Default)]
pub(super) struct Agents {
    named: Vec<Selector>,
    hosting: Vec<Selector>,
}

impl Agents {
    pub(super) fn optional(node: &Node, names: &mut Names) -> Result<Option<Self>, Diagnostic> {
        let given = |key| node.get(key).filter(|value| !value.is_null());
        Ok(match (given("agent"), given("hosting")) {
            (Some(_), Some(hosting)) => return Err(hosting.error("give `agent` or `hosting`, not both")),
            (Some(agents), _) => Some(Self { named: selectors(agents, names, Names::agent)?, ..Self::default() }),
            (_, Some(tasks)) => Some(Self { hosting: selectors(tasks, names, Names::task)?, ..Self::default() }),
            _ => None,
        })
    }

    pub(super) fn new(node: &Node, names: &mut Names) -> Result<Self, Diagnostic> {
        Self::optional(node, names)?
            .ok_or_else(|| node.error("the step names no agent").with_help("give `agent` or `hosting`"))
    }

    /// Each agent once, in the order given.
    pub(super) fn resolve(&self, cluster: &Cluster) -> Result<Vec<AgentIndex>, Failure> {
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
        Ok(agents.into_iter().collect())
    }
}

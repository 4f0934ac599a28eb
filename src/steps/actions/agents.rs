//! Agents come and go: `add_agent`, `lose_agent`, `return_agent` and `remove_agent`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::targets::{Agents, NameList};
use crate::cluster::{AgentIndex, AgentSetup, Cluster};
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::schema_of;
use crate::steps::{Action, AgentSpec, Body, Context, Failure, Outcome, Stage, StepKind, Syntax};

pub(crate) const ADD_AGENT: StepKind = StepKind {
    name: "add_agent",
    short: None,
    example: "
- add_agent: {big: {cpus: 64, mem: 256GiB, attributes: {rack: r2}}}
- launch_task: {name: db, queue: a, cpus: 32, mem: 64GiB}
- stabilize
- expect_tasks: {db: {agent: big}}",
    schema: || {
        let agent = schema_of::<AgentSpec>();
        let mut named = agent.clone();
        named["properties"]["agent"] = json!({"type": "string", "description": "Its name."});
        named["properties"]["name"] = json!({"type": "string", "description": "The same as `agent`."});
        Syntax::described_by::<AddAgent>(json!({"anyOf": [{"type": "object", "additionalProperties": agent}, named]}))
    },
    compile: AddAgent::compile,
};

/// Agents join, written as under `cluster.agents`. One alone can also be `{agent: NAME, cpus: 8, ...}`.
#[derive(JsonSchema)]
struct AddAgent(#[schemars(with = "()")] Vec<AgentSetup>);

impl AddAgent {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let entries = match ["agent", "name"].into_iter().find_map(|key| node.entry(key)) {
            Some((key, name)) if name.scalar().is_some() => {
                vec![(name.clone(), node.keeping(|other| other != key.text()))]
            }
            _ => node.expect_entries("a map of names to agents")?.to_vec(),
        };
        let mut agents = Vec::new();
        for (name, spec) in entries {
            agents.extend(spec.parse::<AgentSpec>()?.expand(&name.parse()?, &spec, context)?);
        }
        if agents.is_empty() { Err(node.error("the step adds no agent")) } else { Body::action(Self(agents)) }
    }
}

impl Action for AddAgent {
    fn play(&self, stage: &mut Stage) -> Outcome {
        self.0.iter().try_for_each(|agent| stage.cluster_mut().add_agent(agent.clone())).map_err(Failure::impossible)
    }
}

type Fate = fn(&mut Cluster, AgentIndex) -> Result<(), String>;

/// Does the same to each of some agents, all in one move.
struct EachAgent(Agents, Fate);

impl EachAgent {
    fn compile(node: &Node, context: &mut Context, fate: Fate) -> Result<Body, Diagnostic> {
        Body::action(Self(Agents::new(node, &mut context.names)?, fate))
    }
}

impl Action for EachAgent {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let cluster = stage.cluster_mut();
        self.0.resolve(cluster)?.into_iter().try_for_each(|agent| (self.1)(cluster, agent)).map_err(Failure::impossible)
    }
}

pub(crate) const LOSE_AGENT: StepKind = StepKind {
    name: "lose_agent",
    short: Some("agent"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- lose_agent: {hosting: db}
- expect_tasks: {db: unreachable}",
    schema: schema_of::<LoseAgent>,
    compile: |node, context| {
        let gradually = node.parse::<LoseAgent>()?.gradually;
        EachAgent::compile(node, context, if gradually { Cluster::disconnect_agent } else { Cluster::lose_agent })
    },
};

/// An agent becomes unreachable. Its tasks are reported so and go on running there, and its offers are rescinded.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct LoseAgent {
    /// An agent, a pattern or a list.
    agent: Option<NameList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Only breaks its connection now; the master gives up on it 75 s later.
    #[serde(default)]
    gradually: bool,
}

pub(crate) const RETURN_AGENT: StepKind = StepKind {
    name: "return_agent",
    short: Some("agent"),
    example: "
- lose_agent: a1
- return_agent: a1
- expect_agent: {agent: a1, state: up}",
    schema: schema_of::<ReturnAgent>,
    compile: |node, context| {
        node.parse::<ReturnAgent>()?;
        EachAgent::compile(node, context, Cluster::return_agent)
    },
};

/// A lost agent comes back with its tasks, reservations and volumes.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct ReturnAgent {
    /// An agent, a pattern or a list.
    agent: Option<NameList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
}

pub(crate) const REMOVE_AGENT: StepKind = StepKind {
    name: "remove_agent",
    short: Some("agent"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a1
- remove_agent: a1
- expect_tasks: {db: gone_by_operator}",
    schema: schema_of::<RemoveAgent>,
    compile: |node, context| match node.parse::<RemoveAgent>()?.cleanly {
        true => EachAgent::compile(node, context, |cluster, agent| cluster.remove_agent(agent, true)),
        false => EachAgent::compile(node, context, |cluster, agent| cluster.remove_agent(agent, false)),
    },
};

/// An operator marks an agent gone for good, with its tasks and reservations.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct RemoveAgent {
    /// An agent, a pattern or a list.
    agent: Option<NameList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// It shuts itself down instead, and its tasks are `lost`.
    #[serde(default)]
    cleanly: bool,
}

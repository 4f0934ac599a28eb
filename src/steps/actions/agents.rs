//! Agents come, change and go: `add_agent`, `change_agent`, `lose_agent`, `return_agent` and `remove_agent`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::cluster::AgentIndex;
use crate::engine::matcher::schema_of;
use crate::engine::{
    Action, AgentList, AgentSetup, AgentSpec, Agents, Body, Context, ControlPlane, Failure, NameList, Outcome, Stage,
    StepKind, Syntax, check_amounts,
};
use crate::model::{Agent, Labels, Name, Resources};
use crate::spec::{Diagnostic, Node};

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
        self.0.iter().try_for_each(|agent| stage.plane_mut().add_agent(agent)).map_err(Failure::impossible)
    }
}

type Apply = dyn Fn(&mut dyn ControlPlane, AgentIndex) -> Result<(), String> + Send + Sync;

/// Does the same to each of some agents, all in one move.
struct EachAgent(Agents, Box<Apply>);

fn each_agent(
    node: &Node,
    context: &mut Context,
    apply: impl Fn(&mut dyn ControlPlane, AgentIndex) -> Result<(), String> + Send + Sync + 'static,
) -> Result<Body, Diagnostic> {
    Body::action(EachAgent(Agents::new(node, &mut context.names)?, Box::new(apply)))
}

impl Action for EachAgent {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let (agents, plane) = (self.0.resolve(stage.cluster())?, stage.plane_mut());
        agents.into_iter().try_for_each(|agent| (self.1)(plane, agent)).map_err(Failure::impossible)
    }
}

pub(crate) const CHANGE_AGENT: StepKind = StepKind {
    name: "change_agent",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 4, mem: 4GiB}
- send_offer: a1
- change_agent: {agent: a1, cpus: 2, attributes: {rack: r9}}
- expect_agent: {agent: a1, used: {cpus: 4, mem: 4GiB}, free: {cpus: {max: 0}}}",
    schema: schema_of::<ChangeAgent>,
    compile: ChangeAgent::compile,
};

/// An agent grows, shrinks or is relabelled while in use. What is not named stays as it is, and so do its tasks, even if
/// they no longer fit.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct ChangeAgent {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    resources: Resources,
    /// New values of attributes. `null` removes one.
    #[serde(default)]
    attributes: BTreeMap<Name, Option<Name>>,
    /// On Kubernetes, all its taints from now on.
    taints: Option<Vec<Name>>,
}

impl ChangeAgent {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let Self { resources, attributes, taints, .. } = node.parse()?;
        check_amounts(&resources, node)?;
        let custom = node.get("custom").and_then(Node::entries).unwrap_or_default().iter().map(|(key, _)| key.text());
        let named = Resources::KEYS.into_iter().filter(|key| *key != "custom" && node.get(key).is_some());
        let named: Vec<Name> = named.chain(custom).map(Name::from).collect();
        if named.is_empty() && attributes.is_empty() && taints.is_none() {
            return Err(node.error("the step changes nothing").with_help("give resources or `attributes`"));
        }
        for (key, _) in node.nearest("attributes").entries().unwrap_or_default().iter().filter(|(_, it)| it.is_null()) {
            context.names.attribute(key)?;
        }
        let change = move |mut agent: Agent| {
            named.iter().for_each(|name| agent.total.clear(name));
            agent.total += &resources;
            agent.attributes.retain(|key, _| !attributes.contains_key(key));
            agent.attributes.extend(attributes.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))));
            agent
        };
        context.names.describe_agent(&change(Agent::default()));
        each_agent(&node.keeping(|key| key != "attributes"), context, move |plane, agent| {
            plane.change_agent(agent, change(plane.cluster().agents()[agent].info.clone()), taints.as_deref())
        })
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
        each_agent(node, context, move |plane, agent| plane.lose_agent(agent, gradually))
    },
};

/// An agent becomes unreachable. Its tasks are reported so and go on running there, and its offers are rescinded.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct LoseAgent {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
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
        each_agent(node, context, |plane, agent| plane.return_agent(agent))
    },
};

/// A lost agent comes back with its tasks, reservations and volumes.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct ReturnAgent {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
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
    compile: |node, context| {
        let cleanly = node.parse::<RemoveAgent>()?.cleanly;
        each_agent(node, context, move |plane, agent| plane.remove_agent(agent, cleanly))
    },
};

/// An operator marks an agent gone for good, with its tasks and reservations.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct RemoveAgent {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
    /// It shuts itself down instead, and its tasks are `lost`.
    #[serde(default)]
    cleanly: bool,
}

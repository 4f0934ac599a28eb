//! The steps that only YARN has.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use super::config::Layers;
use super::plane::Plane;
use crate::cluster::{AgentIndex, Presence};
use crate::engine::matcher::schema_of;
use crate::engine::{
    Agents, Body, Context, Failure, Move, NameList, OnlyAgents, Outcome, OwnMove, Stage, StepKind, Syntax, if_possible,
};
use crate::model::Name;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};

pub(super) static OWN: [StepKind; 4] = [HEARTBEAT, SEND_OFFER, SETTLE, REFRESH_QUEUES];

fn on_nodes(
    node: &Node,
    context: &mut Context,
    play: fn(&mut Stage, &[AgentIndex]) -> Outcome,
) -> Result<Body, Diagnostic> {
    node.parse::<OnlyAgents>()?;
    let named = Agents::optional(node, &mut context.names)?;
    Body::playing(move |stage| {
        let agents = named
            .as_ref()
            .map_or_else(|| Ok(stage.plane_as::<Plane>().up_nodes()), |it| it.resolve(stage.cluster()))?;
        agents
            .iter()
            .try_for_each(|agent| stage.cluster().require(*agent, |it| it == Presence::Up))
            .map_err(Failure::impossible)?;
        play(stage, &agents)
    })
}

/// Gives each agent one heartbeat, and says whether any placed or reserved a container.
fn heartbeats(stage: &mut Stage, agents: &[AgentIndex]) -> Result<bool, Failure> {
    let has_changed = stage.plane_as_mut::<Plane>().heartbeats(agents)?;
    stage.settle(|_| "heartbeats".into()).map(|()| has_changed)
}

fn until_no_change(stage: &mut Stage, agents: &[AgentIndex]) -> Outcome {
    while heartbeats(stage, agents)? {}
    Ok(())
}

/// One heartbeat of a NodeManager. By Hadoop's defaults that places or reserves at most one container. It takes no time.
/// With no agent named, it is for all that are up.
#[derive(JsonSchema)]
struct Heartbeat;

const HEARTBEAT: StepKind = StepKind {
    name: "heartbeat",
    short: Some("agent"),
    example: "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- heartbeat: a1
- expect_launched_tasks: [w-0]",
    schema: || Syntax::described_by::<Heartbeat>(schema_of::<OnlyAgents>()),
    compile: |node, context| on_nodes(node, context, |stage, agents| heartbeats(stage, agents).map(drop)),
};

/// Heartbeats of one agent after another, each until one changes nothing. It takes no time.
/// With no agent named, it is for all that are up.
#[derive(JsonSchema)]
struct SendOffer;

const SEND_OFFER: StepKind = StepKind {
    name: "send_offer",
    short: Some("agent"),
    example: "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a2
- expect_launched_tasks: {w-0: {agent: a2}, w-1: {agent: a2}}",
    schema: || Syntax::described_by::<SendOffer>(schema_of::<OnlyAgents>()),
    compile: |node, context| {
        on_nodes(node, context, |stage, agents| agents.chunks(1).try_for_each(|agent| until_no_change(stage, agent)))
    },
};

/// Rounds of one heartbeat for each agent, until a round changes nothing. It takes no time.
/// With no agent named, it is for all that are up.
#[derive(JsonSchema)]
struct Settle;

const SETTLE: StepKind = StepKind {
    name: "settle",
    short: Some("agent"),
    example: "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- settle
- expect_launched_tasks: {w-0: {agent: a1}, w-1: {agent: a2}}",
    schema: || Syntax::described_by::<Settle>(schema_of::<OnlyAgents>()),
    compile: |node, context| on_nodes(node, context, until_no_change),
};

/// As `yarn rmadmin -refreshQueues`. If Hadoop refuses the change, the queues stay as they were.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the layers are read from the node")]
struct Refresh {
    /// Files or a folder. If they list the root's queues, they take the place of the file that did, and of all that
    /// steps have changed. Otherwise they go over the present files.
    config: Option<NameList>,
    /// Hadoop's keys, with values that go over those of the files.
    #[schemars(with = "Option<BTreeMap<String, Json>>")]
    set: Option<IgnoredAny>,
}

const REFRESH_QUEUES: StepKind = StepKind {
    name: "refresh_queues",
    short: Some("config"),
    example: "
- refresh_queues: {set: {yarn.scheduler.capacity.root.a.state: STOPPED}}
- launch_task: {name: w, queue: a, cpus: 1, mem: 1GiB}
- expect_refused: refused-by-yarn",
    schema: schema_of::<Refresh>,
    compile: |node, context| {
        node.parse::<Refresh>()?;
        let layers = Layers::read(node)?;
        layers.files().into_iter().for_each(|file| context.files().note_use(file, node));
        context.names.define_configuration(node);
        Body::playing(move |stage| {
            let outcome = stage.plane_as_mut::<Plane>().refresh(&layers);
            stage.allowing_refusal(outcome)
        })
    },
};

/// An explored heartbeat.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Beat(pub Name);

impl OwnMove for Beat {
    fn ordinary(&self) -> Option<&'static str> {
        Some("offer")
    }

    fn written(&self) -> Yaml {
        if_possible(json!({"heartbeat": self.0}))
    }

    fn simpler(&self) -> Vec<Move> {
        Vec::new()
    }
}

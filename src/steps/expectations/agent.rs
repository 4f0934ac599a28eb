//! `expect_agent`.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::cluster::{AgentIndex, Presence};
use crate::engine::matcher::{Expected, Shape};
use crate::engine::{
    AgentList, Agents, Body, Expectation, Failure, FailureKind, Memory, NameList, Outcome, Stage, StepKind, Syntax,
    Unclaimed, Window,
};
use crate::model::{Labels, Name, Resources};
use crate::spec::Node;

pub(crate) const EXPECT_AGENT: StepKind = StepKind {
    name: "expect_agent",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB, volume: 10GiB}
- send_offer: a1
- expect_agent:
    agent: a1
    free: {cpus: 6, mem: 12GiB, disk: 90GiB}
    reserved: {cpus: 2, mem: 4GiB, disk: 10GiB}
    volumes: 1",
    schema: || Syntax::schema_with::<AgentArguments>(AGENT.fields()),
    compile: |node, context| {
        node.expect_entries("a map")?;
        node.check_keys(AGENT.fields().iter().map(|field| field.name.as_str()).chain(Agents::KEYS))?;
        let agents =
            Agents::optional(node, &mut context.names)?.ok_or_else(|| node.error("the key `agent` is missing"))?;
        for task in node.get("hosting").into_iter().flat_map(Node::one_or_many) {
            context.names.launched_task(task)?;
        }
        let expected =
            Expected::of_fields(node, AGENT.fields(), |key| Agents::KEYS.contains(&key), &mut context.names)?;
        Body::expectation(AgentIs { agents, expected, written: node.clone() })
    },
};

/// An agent is so now. Resources are compared as a whole, unless they have a bound.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct AgentArguments {
    /// An agent, or a pattern or a list for several that are all so.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
}

#[derive(Serialize, JsonSchema)]
struct AgentView {
    /// What is neither reserved nor in use, on offer or not.
    free: Resources,
    /// What is reserved, by anyone, in use or not.
    reserved: Resources,
    /// What tasks and executors hold.
    used: Resources,
    /// What is in outstanding offers.
    offered: Resources,
    /// The ids of its volumes, or their number.
    volumes: Vec<Name>,
    /// How the master stands with it.
    state: Presence,
}

static AGENT: LazyLock<Shape> = LazyLock::new(Shape::of::<AgentView>);

impl AgentView {
    fn of(stage: &Stage, agent: AgentIndex) -> Self {
        let (ledger, state) = (stage.plane.ledger(agent), &stage.cluster().agents()[agent]);
        let (used, offered) = (ledger.used.total(), ledger.offered.total());
        let mut pool = ledger.idle;
        pool.merge(ledger.offered);
        let free = pool.unreserved();
        pool.merge(ledger.used);
        let volumes = ledger.volumes;
        Self { free, reserved: pool.reserved(), used, offered, volumes, state: state.presence }
    }
}

struct AgentIs {
    agents: Agents,
    expected: Expected,
    written: Node,
}

impl AgentIs {
    fn check_each(&self, stage: &Stage, agents: impl IntoIterator<Item = AgentIndex>) -> Outcome {
        for agent in agents {
            let actual = json!(AgentView::of(stage, agent));
            if !self.expected.holds(&actual) {
                let subject = format!("agent {} differs", stage.cluster().agents()[agent].info.name);
                return Err(Failure::differs(subject, &self.written, self.expected.observed(&actual)));
            }
        }
        Ok(())
    }
}

impl Expectation for AgentIs {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let agents =
            self.agents.resolve(stage.cluster()).map_err(|it| Failure { kind: FailureKind::Unmatched, ..it })?;
        self.check_each(stage, agents)
    }

    fn check_as_rule(&self, stage: &mut Stage, _: &Window, memory: &mut Memory) -> Outcome {
        let Some(pattern) = self.agents.pattern() else {
            // The task that an agent is named through may not have been launched yet.
            return self.agents.resolve(stage.cluster()).map_or(Ok(()), |agents| self.check_each(stage, agents));
        };
        let (cluster, has_seen_all) = (stage.cluster(), std::mem::replace(memory.get(), true));
        let mut agents =
            if has_seen_all { stage.changes.agents.clone() } else { (0..cluster.agents().len()).collect() };
        agents.retain(|agent| pattern.matches(&cluster.agents()[*agent].info.name));
        agents.sort_unstable();
        agents.dedup();
        self.check_each(stage, agents)
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        let (named, has_volumes) = (self.expected.named_resources("reserved"), self.written.get("volumes").is_some());
        let agents: foldhash::HashSet<_> = self.agents.resolve(stage.cluster()).into_iter().flatten().collect();
        unclaimed.reserved.retain_mut(|(agent, lot)| {
            if !agents.contains(agent) {
                return true;
            }
            named.iter().flatten().for_each(|name| lot.resources.clear(name));
            named.is_some() && !lot.resources.is_empty() && !(has_volumes && lot.volume.is_some())
        });
    }
}

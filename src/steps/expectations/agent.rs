//! `expect_agent`.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::task_view;
use crate::cluster::{AgentIndex, Cluster, Presence};
use crate::model::{Name, Pool, Resources};
use crate::spec::Node;
use crate::steps::matcher::{Expected, Shape};
use crate::steps::{
    Body, Expectation, Failure, FailureKind, Memory, Outcome, Selector, Stage, StepKind, Syntax, Unclaimed, Window,
};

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
        node.check_keys(AGENT.fields().iter().map(|field| field.name.as_str()).chain(["agent"]))?;
        let agent = node.get("agent").ok_or_else(|| node.error("the key `agent` is missing"))?;
        let expected = Expected::of_fields(node, AGENT.fields(), |key| key == "agent", &mut context.names)?;
        Body::expectation(AgentIs { agents: context.names.agent(agent)?, expected, written: node.clone() })
    },
};

/// An agent is so now. Resources are compared as a whole, unless they have a bound.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct AgentArguments {
    /// An agent, or a pattern for several that are all so.
    agent: Name,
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
    fn of(cluster: &Cluster, agent: AgentIndex) -> Self {
        let (ledger, state) = (cluster.ledger(agent), &cluster.agents()[agent]);
        let (used, offered) = (ledger.used.total(), ledger.offered.total());
        let mut pool: Pool = ledger.idle.into_iter().chain(ledger.offered).collect();
        let free = pool.unreserved();
        pool.extend(ledger.used);
        let volumes = state.volumes().filter_map(|lot| Some(lot.volume.as_ref()?.id.clone())).collect();
        Self { free, reserved: task_view::reserved_part(&pool), used, offered, volumes, state: state.presence }
    }
}

struct AgentIs {
    agents: Selector,
    expected: Expected,
    written: Node,
}

impl AgentIs {
    fn check_each(&self, cluster: &Cluster, agents: impl IntoIterator<Item = AgentIndex>) -> Outcome {
        for agent in agents {
            let actual = json!(AgentView::of(cluster, agent));
            if !self.expected.holds(&actual) {
                let subject = format!("agent {} differs", cluster.agents()[agent].info.name);
                return Err(Failure::differs(subject, &self.written, self.expected.observed(&actual)));
            }
        }
        Ok(())
    }
}

impl Expectation for AgentIs {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let agents =
            self.agents.some_agents(stage.cluster()).map_err(|it| Failure { kind: FailureKind::Unmatched, ..it })?;
        self.check_each(stage.cluster(), agents)
    }

    fn check_as_rule(&self, stage: &mut Stage, window: &Window, memory: &mut Memory) -> Outcome {
        if !self.agents.is_wild() {
            return self.check(stage, window);
        }
        let (cluster, has_seen_all) = (stage.cluster(), std::mem::replace(memory.get(), true));
        let mut agents =
            if has_seen_all { stage.changed_agents.clone() } else { (0..cluster.agents().len()).collect() };
        agents.retain(|agent| self.agents.pattern.matches(&cluster.agents()[*agent].info.name));
        agents.sort_unstable();
        agents.dedup();
        self.check_each(cluster, agents)
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        let (named, has_volumes) = (self.expected.named_resources("reserved"), self.written.get("volumes").is_some());
        unclaimed.reserved.retain_mut(|(agent, lot)| {
            if !self.agents.pattern.matches(&stage.cluster().agents()[*agent].info.name) {
                return true;
            }
            named.iter().flatten().for_each(|name| lot.resources.clear(name));
            named.is_some() && !lot.resources.is_empty() && !(has_volumes && lot.volume.is_some())
        });
    }
}

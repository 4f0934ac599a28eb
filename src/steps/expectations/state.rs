//! The cluster as it is now: tasks, agents, suppression and the clock.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::task_view;
use crate::cluster::{AgentIndex, Cluster, Presence};
use crate::model::{Name, Period, Pool, Resources};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::{Expected, Group, Item, Shape, Unit};
use crate::steps::{
    Body, Claims, Context, Expectation, Failure, FailureKind, Outcome, Selector, Stage, StepKind, Syntax,
};

pub(crate) const EXPECT_TASKS: StepKind = StepKind {
    name: "expect_tasks",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
- launch_task: {name: w, count: 3, queue: b, cpus: 1, mem: 1GiB}
- send_offer: a1
- send_status: {task: [db, w-0], state: running}
- expect_tasks: {db: {state: running, agent: a1}, w-1: staging}
- expect_tasks: {w-*: {state: running, count: {min: 1}}}",
    schema: || {
        let mut task = Shape::Fields(task_view::fields().to_vec()).expected_schema();
        task["properties"]["count"] = Shape::Number(Unit::Count).expected_schema();
        task["properties"]["count"]["description"] =
            "How many of the matching tasks are as described. Default: all.".into();
        let either = json!({"anyOf": [task["properties"]["state"], task]});
        Syntax::described_by::<Tasks>(json!({"type": "object", "minProperties": 1, "additionalProperties": either}))
    },
    compile: Tasks::compile,
};

/// The cluster has these tasks so now: a map of names and patterns to a state, or to fields. A name means its latest launch.
#[derive(JsonSchema)]
#[schemars(with = "()")]
struct Tasks {
    groups: Vec<Group>,
    written: Node,
    /// Under `always`, a pattern may match nothing for a while.
    is_rule: bool,
}

impl Tasks {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let mut groups = Vec::new();
        for (name, value) in node.expect_entries("a map of tasks to states")? {
            let group = Group::new(context.names.task(name)?, value, task_view::fields(), "state", &mut context.names)?;
            if !group.has_count() {
                context.names.launched_task(name)?;
            }
            groups.push(group);
        }
        if groups.is_empty() {
            return Err(node.error("this expectation checks nothing"));
        }
        Body::expectation(Self { groups, written: node.clone(), is_rule: context.in_rule })
    }

    /// Whether a pattern of a rule holds, by its running counts.
    fn holds_by_census(group: &Group, stage: &mut Stage) -> bool {
        let counts = stage.census(&group.selector, |cluster, task| {
            let describe = |item: &Item, expected: &Expected| task_view::describe(cluster, item, expected);
            Some(if group.describes(&task_view::item(cluster, task), &describe) { "described" } else { "other" }.into())
        });
        let count = |class| counts.by_class.get(class).copied().unwrap_or_default();
        group.holds_of(count("described"), count("other"), true)
    }
}

impl Expectation for Tasks {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let is_settled =
            |group: &Group| self.is_rule && group.selector.is_wild() && Self::holds_by_census(group, stage);
        let settled: Vec<_> = self.groups.iter().map(is_settled).collect();
        let (cluster, mut notes) = (stage.cluster(), Vec::new());
        let describe = |item: &Item, expected: &Expected| task_view::describe(cluster, item, expected);
        let mut compare = |group: &Group| {
            let tasks = group.selector.tasks(cluster);
            let items = tasks.iter().map(|task| task_view::item(cluster, *task));
            let difference = group.compare(items, &describe, self.is_rule, &mut notes);
            notes.extend(
                (difference.is_some() && tasks.is_empty())
                    .then(|| format!("no task `{}` has been launched", group.selector)),
            );
            difference
        };
        let differences: Vec<_> = self
            .groups
            .iter()
            .zip(settled)
            .map(|(group, settled)| if settled { None } else { compare(group) })
            .collect();
        if differences.iter().all(Option::is_none) {
            return Ok(());
        }
        let actual = Yaml::Mapping(Group::rewrite(&self.groups, differences));
        Err(Failure::differs("the tasks differ", &self.written, actual).with_notes(notes))
    }
}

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

impl Expectation for AgentIs {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let cluster = stage.cluster();
        for agent in self.agents.some_agents(cluster).map_err(|it| Failure { kind: FailureKind::Unmatched, ..it })? {
            let actual = json!(AgentView::of(cluster, agent));
            if !self.expected.holds(&actual) {
                let subject = format!("agent {} differs", cluster.agents()[agent].info.name);
                return Err(Failure::differs(subject, &self.written, self.expected.observed(&actual)));
            }
        }
        Ok(())
    }

    fn claim(&self, claims: &mut Claims) {
        claims.reserved_on.extend(self.written.get("reserved").map(|_| self.agents.clone()));
    }
}

/// An expectation on one value of the cluster.
struct Reading {
    subject: &'static str,
    expected: Expected,
    written: Node,
    read: fn(&Cluster) -> serde_json::Value,
}

impl Expectation for Reading {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let actual = (self.read)(stage.cluster());
        match self.expected.holds(&actual) {
            true => Ok(()),
            false => Err(Failure::differs(self.subject, &self.written, self.expected.observed(&actual))),
        }
    }
}

pub(crate) const EXPECT_SUPPRESSED: StepKind = StepKind {
    name: "expect_suppressed",
    short: None,
    example: "
- stabilize
- expect_suppressed: false",
    schema: || Syntax::described_by::<Suppressed>(json!({"type": "boolean"})),
    compile: |node, context| {
        context.require_offers(node)?;
        node.parse::<bool>()?;
        let expected = Expected::new(node, &Shape::Bool, &mut context.names)?;
        let read = |cluster: &Cluster| cluster.is_suppressed().into();
        Body::expectation(Reading { subject: "whether offers are suppressed", expected, written: node.clone(), read })
    },
};

/// Whether offers are suppressed now, for every role of the scheduler.
#[derive(JsonSchema)]
struct Suppressed;

pub(crate) const EXPECT_TIME: StepKind = StepKind {
    name: "expect_time",
    short: None,
    example: "
- send_offer: a1
- send_offer: a1
- expect_time: 10s",
    schema: || Syntax::described_by::<Time>(Shape::Number(Unit::Period).expected_schema()),
    compile: |node, context| {
        let expected = Expected::new(node, &Shape::Number(Unit::Period), &mut context.names)?;
        let read = |cluster: &Cluster| json!(Period(cluster.now()));
        Body::expectation(Reading { subject: "the virtual time differs", expected, written: node.clone(), read })
    },
};

/// So much virtual time has passed since the spec began.
#[derive(JsonSchema)]
struct Time;

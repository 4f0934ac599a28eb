//! `expect_spread`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::cluster::{Change, Cluster, Target};
use crate::engine::matcher::{Expected, Shape};
use crate::engine::{
    Body, Context, Counts, Expectation, Failure, FailureKind, Memory, Outcome, RunningCounts, Selector, Stage,
    StepKind, Syntax, Window,
};
use crate::model::text::brief_list;
use crate::model::{Agent, Name};
use crate::spec::{Diagnostic, Node};

pub(crate) const EXPECT_SPREAD: StepKind = StepKind {
    name: "expect_spread",
    short: None,
    example: "
- launch_task: {name: web, count: 4, queue: a, cpus: 1, mem: 8GiB}
- stabilize
- expect_spread: {tasks: web-*, over: agent, each: {max: 2}, distinct: 2}",
    schema: || Syntax::schema_with::<SpreadArguments>(Shape::of::<SpreadView>().fields()),
    compile: Spread::compile,
};

/// How the matching tasks that are active are spread over places.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct SpreadArguments {
    /// A pattern.
    tasks: Name,
    /// `agent`, `label`, `executor`, or an attribute of the agents such as `rack`.
    over: Name,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it gives the schema")]
struct SpreadView {
    /// How many are in each place that has any; with `min`, in every place that a reachable agent is in.
    each: usize,
    /// How many places have any.
    distinct: usize,
}

struct Spread {
    tasks: Selector,
    over: Name,
    each: Option<Expected>,
    distinct: Option<Expected>,
    written: Node,
}

impl Spread {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        node.expect_entries("a map")?;
        node.check_keys(["tasks", "over", "each", "distinct"])?;
        let SpreadArguments { over, .. } = node.keeping(|key| key == "tasks" || key == "over").parse()?;
        let names = &mut context.names;
        if !matches!(over.as_str(), "agent" | "label" | "executor") {
            names.attribute(node.nearest("over"))?;
        }
        let mut count = |key| node.get(key).map(|count| Expected::count(count, names)).transpose();
        let (each, distinct) = (count("each")?, count("distinct")?);
        if each.is_none() && distinct.is_none() {
            return Err(node.error("this expectation checks nothing").with_help("give `each`, `distinct` or both"));
        }
        let tasks = names.launched_task(node.nearest("tasks"))?;
        Body::expectation(Self { tasks, over, each, distinct, written: node.clone() })
    }
}

/// The class of a task that has no place.
const NOWHERE: &str = "";

impl Spread {
    /// Where a task is, if it is active.
    fn place(&self, stage: &Stage, task: &Target) -> Option<Name> {
        let (cluster, task) = (stage.cluster(), task.task?);
        let record = Some(&cluster.tasks()[task]).filter(|_| cluster.state_of(task).is_active())?;
        let agent = &cluster.agents()[record.agent].info;
        let executor = stage.plane.executor_of(task).filter(|_| self.over == "executor");
        let place = executor.map(|executor| format!("{executor} on {}", agent.name).into());
        Some(place.or_else(|| self.place_of(agent)).unwrap_or(NOWHERE.into()))
    }

    fn place_of(&self, agent: &Agent) -> Option<Name> {
        match self.over.as_str() {
            "agent" => Some(agent.name.clone()),
            "label" => Some(agent.label.clone().unwrap_or("(default)".into())),
            attribute => agent.attributes.get(attribute).cloned(),
        }
    }

    /// How many places count even when they are empty. Without them, `each: {min: 1}` could never fail.
    fn all_places(&self, cluster: &Cluster) -> usize {
        let agents = if self.written.nearest("each").get("min").is_some() { cluster.agents() } else { &[] };
        let members = agents.iter().filter(|agent| agent.presence.is_member());
        members.filter_map(|agent| self.place_of(&agent.info)).collect::<foldhash::HashSet<_>>().len()
    }
}

impl Expectation for Spread {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let counts = Counts::of(stage.cluster(), &self.tasks, |task| self.place(stage, task));
        if counts.by_class.is_empty() && self.written.nearest("distinct").text() != "0" {
            let failure = self.tasks.nothing("no task that is active", []);
            return Err(Failure { kind: FailureKind::Unmatched, ..failure });
        }
        self.check_places(&counts, self.all_places(stage.cluster()))
    }

    fn check_as_rule(&self, stage: &mut Stage, _: &Window, memory: &mut Memory) -> Outcome {
        let (cluster, (running, all_places)) = (stage.cluster(), memory.get::<(RunningCounts, Option<usize>)>());
        if !self.tasks.is_wild() {
            *running = RunningCounts::default();
        }
        all_places.take_if(|_| stage.changes.list.iter().any(|change| matches!(change, Change::Agent(_))));
        let all_places = *all_places.get_or_insert_with(|| self.all_places(cluster));
        self.check_places(running.update(stage, &self.tasks, |task| self.place(stage, task)), all_places)
    }
}

impl Spread {
    fn check_places(&self, Counts { by_class: places, sizes }: &Counts, all_places: usize) -> Outcome {
        if let Some(count) = places.get(NOWHERE) {
            return Err(Failure::unmet(format!(
                "{count} of the tasks that match `{}` have no `{}`",
                self.tasks, self.over
            )));
        }
        let failing = |expected: &Option<Expected>, count: &usize| {
            expected.as_ref().is_some_and(|it| !it.holds(&Json::from(*count)))
        };
        // An active task is on an agent that is a member, so its place is among all.
        let empty = (all_places > places.len()).then_some(0);
        let each = sizes.keys().rev().copied().chain(empty).find(|count| failing(&self.each, count));
        let distinct = Some(places.len()).filter(|count| failing(&self.distinct, count));
        if each.is_none() && distinct.is_none() {
            return Ok(());
        }
        let mut actual = self.written.to_yaml();
        for (key, count) in [("each", each), ("distinct", distinct)] {
            count.into_iter().for_each(|count| actual[key] = count.into());
        }
        let spread = brief_list(places.iter().map(|(place, count)| format!("{count} in {place}")));
        Err(Failure::differs("the spread differs", &self.written, actual)
            .with_notes((!places.is_empty()).then(|| format!("there are {spread}"))))
    }
}

//! How things stand, written as expectations. One that holds of a real run and not of a mutant's would catch the mutant.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;

use crate::cluster::{Cluster, Mark};
use crate::engine::{Ledger, Question, Stage, family};
use crate::model::{CallKind, Name, Pattern, Resources, Size, TaskState};
use crate::spec::yaml::{Yaml, flow, to_yaml};
use crate::spec::{IN_PLACE, Node};
use crate::steps::queues::ExpectQueue;

/// How many tasks, agents or queues are described one by one.
const MOST_SUBJECTS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    /// The index of the step that it could stand before.
    pub before: usize,
    pub text: String,
    /// Whether it states an answer that the spec has asked for.
    pub is_answer: bool,
}

fn written(value: impl Serialize) -> String {
    flow(&to_yaml(value))
}

/// The broadest come first, since they say most about what is meant and break least with a harmless change.
pub(super) fn facts(stage: &mut Stage) -> Vec<String> {
    let mut facts = task_states(stage);
    let (cluster, all) = (stage.cluster(), Mark::default().onwards());
    let mut latest: Vec<_> =
        cluster.task_names().iter().take(MOST_SUBJECTS).map(|(name, task)| (written(name), *task)).collect();
    latest.sort_by_key(|(_, task)| !cluster.tasks()[*task].is_active());
    let so_far = |step: String| format!("so_far: [{{{step}}}]");
    facts.push(so_far(format!("expect_killed_tasks: {}", cluster.kills.len())));
    facts.push(so_far(format!("expect_launched_tasks: {}", cluster.launches.len())));
    facts.extend(spreads(cluster));
    for (name, task) in latest {
        let (task, mut of_task) = (&cluster.tasks()[task], Vec::new());
        let (size, kills) = (task.resources.total(), cluster.kills.iter(&all));
        of_task.push(format!("state: {}", task.state));
        of_task.push(format!("agent: {}", written(&cluster.agents()[task.agent].info.name)));
        of_task.extend([
            format!("cpus: {}", size.cpus),
            format!("mem: {}", Size(size.mem)),
            format!("gpus: {}", size.gpus),
        ]);
        of_task.extend(
            task.details().env.iter().take(1).map(|(key, it)| format!("env: {{{}: {}}}", written(key), written(it))),
        );
        facts.extend(of_task.iter().map(|field| format!("expect_tasks: {{{name}: {{{field}}}}}")));
        if task.is_being_killed() && kills.clone().take(MOST_SUBJECTS).any(|kill| kill.id == task.id) {
            facts.push(so_far(format!("expect_killed_tasks: {{{name}: {{min: 1}}, \"*\": {{min: 0}}}}")));
        }
    }
    for (agent, state) in cluster.agents().iter().enumerate().take(MOST_SUBJECTS) {
        let (ledger, agent) = (stage.plane.ledger(agent), written(&state.info.name));
        facts.push(format!("expect_agent: {{agent: {agent}, reserved: {}}}", written(reserved(&ledger))));
        facts.push(format!("expect_agent: {{agent: {agent}, volumes: {}}}", ledger.volumes.len()));
    }
    facts.extend(stage.plane.facts());
    for kind in [CallKind::Revive, CallKind::Reconcile, CallKind::Teardown, CallKind::Shutdown] {
        facts.push(so_far(format!("expect_calls: {{{}: {}}}", written(kind), stage.transcript().count(kind, &all))));
    }
    facts.extend(queue_facts(stage));
    facts.push(format!("expect_time: {}", crate::model::Period(stage.now())));
    facts
}

/// How many tasks of each family are in each state.
fn task_states(stage: &Stage) -> Vec<String> {
    let (cluster, all) = (stage.cluster(), Pattern::new("*"));
    let launched = cluster.task_names().iter().map(|(name, task)| (name, cluster.state_of(*task).name()));
    let states: BTreeMap<_, _> = launched.chain(cluster.pending(&all).map(|name| (name, "pending"))).collect();
    let mut families = BTreeMap::<Name, (&Name, BTreeMap<_, usize>)>::new();
    for (name, state) in states {
        *families.entry(family(name)).or_insert((name, BTreeMap::new())).1.entry(state).or_default() += 1;
    }
    let mut facts = Vec::new();
    for (family, (first, counts)) in families.into_iter().take(MOST_SUBJECTS) {
        let is_alone = counts.values().sum::<usize>() == 1;
        facts.extend(counts.iter().map(|(state, count)| match is_alone {
            true => format!("expect_tasks: {{{}: {state}}}", written(first)),
            false => format!("expect_tasks: {{{}: {{state: {state}, count: {count}}}}}", written(&family)),
        }));
    }
    facts
}

/// How the active tasks of each family are spread over families of agents, over each attribute and over agents.
/// Unlike a task's own agent, that seldom depends on how ties are broken.
fn spreads(cluster: &Cluster) -> Vec<String> {
    let mut counts = BTreeMap::<(Name, &str), BTreeMap<&Name, usize>>::new();
    let mut on_agents = BTreeMap::<(Name, Name), usize>::new();
    for task in
        cluster.task_names().unordered().map(|(_, task)| &cluster.tasks()[*task]).filter(|task| task.is_active())
    {
        let agent = &cluster.agents()[task.agent].info;
        if task.state == TaskState::Running && family(&agent.name) != agent.name {
            *on_agents.entry((family(&task.name), family(&agent.name))).or_default() += 1;
        }
        let attributes = agent.attributes.iter().map(|(key, value)| (key.as_str(), value));
        for (over, place) in attributes.chain([("agent", &agent.name)]) {
            *counts.entry((family(&task.name), over)).or_default().entry(place).or_default() += 1;
        }
    }
    let of_several = counts.iter().filter(|(_, places)| places.values().sum::<usize>() > 1).take(MOST_SUBJECTS);
    let fact = |((tasks, over), places): (&(Name, &str), &BTreeMap<_, usize>)| {
        let (tasks, over, most) = (written(tasks), written(over), places.values().max().unwrap_or(&0));
        format!("expect_spread: {{tasks: {tasks}, over: {over}, distinct: {}, each: {{max: {most}}}}}", places.len())
    };
    let on_agents = on_agents.iter().take(MOST_SUBJECTS).map(|((tasks, agents), count)| {
        format!("expect_tasks: {{{}: {{state: running, agent: {}, count: {count}}}}}", written(tasks), written(agents))
    });
    on_agents.chain(of_several.map(fact)).collect()
}

pub(super) fn reserved(ledger: &Ledger) -> Resources {
    let mut reserved = ledger.idle.reserved();
    reserved += &ledger.offered.reserved();
    reserved += &ledger.used.reserved();
    reserved
}

/// What the scheduler says of each of its queues, if it has any.
pub(super) fn queue_facts(stage: &mut Stage) -> Vec<String> {
    let mut facts = Vec::new();
    let queues = stage.answers::<ExpectQueue>().then(|| stage.plane.queues().ok().flatten()).flatten();
    for queue in queues.into_iter().flatten().take(MOST_SUBJECTS) {
        let answer = stage.plane.ask(ExpectQueue::NAME, &ExpectQueue { queue: queue.clone(), label: None });
        let fields = answer.iter().filter_map(Json::as_object).flatten().filter(|(_, value)| !value.is_null());
        let mut fields: Vec<_> = fields.map(|(field, value)| format!("{field}: {}", written(counted(value)))).collect();
        // What a file sets comes before the readings that follow from it.
        fields.sort_by_key(|field| !["capacity:", "max_capacity:"].iter().any(|it| field.starts_with(it)));
        facts.extend(fields.iter().map(|field| format!("expect_queue: {{queue: {}, {field}}}", written(&queue))));
    }
    facts
}

/// A value without the parts that the scheduler does not count.
fn counted(value: &Json) -> Json {
    match value {
        Json::Object(entries) => {
            entries.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (key.clone(), counted(it))).collect()
        }
        Json::Array(items) => items.iter().map(counted).collect(),
        _ => value.clone(),
    }
}

/// The expectation that a question about this subject has this answer, in one field or as a whole.
pub(super) fn answered(step: &str, subject: &Node, field: Option<&str>, value: &Json) -> String {
    let (mut argument, value) = (subject.to_yaml_as_written(), to_yaml(counted(value)));
    match (field, &mut argument, value) {
        (Some(IN_PLACE), Yaml::Mapping(keys), Yaml::Mapping(amounts)) => keys.extend(amounts),
        (Some(field), argument, value) => argument[field] = value,
        (None, argument, value) => *argument = value,
    }
    format!("{step}: {}", flow(&argument))
}

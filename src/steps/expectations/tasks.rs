//! `expect_tasks`.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde_json::json;

use super::task_view::{self, PENDING};
use crate::cluster::Target;
use crate::engine::matcher::{Expected, Group, Shape, Unit};
use crate::engine::{
    Body, Claims, Context, Expectation, Failure, Memory, Outcome, RunningCounts, Stage, StepKind, Syntax, Unclaimed,
    Window,
};
use crate::model::text::brief_list;
use crate::model::{CallKind, Name};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};

pub(crate) const EXPECT_TASKS: StepKind = StepKind {
    name: "expect_tasks",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
- launch_task: {name: w, count: 3, queue: b, cpus: 1, mem: 1GiB}
- expect_tasks: {db: pending}
- send_offer: a1
- send_status: {task: [db, w-0], state: running}
- expect_tasks: {db: {state: running, agent: a1}, w-1: staging}
- expect_tasks: {w-*: {state: running, count: {min: 1}}}",
    schema: || {
        let mut task = Shape::Fields(task_view::fields_with_pending().to_vec()).expected_schema();
        task["properties"]["count"] = Shape::Number(Unit::Count).expected_schema();
        task["properties"]["count"]["description"] =
            "How many of the matching tasks are as described. Default: all.".into();
        let either = json!({"anyOf": [task["properties"]["state"], task]});
        Syntax::described_by::<Tasks>(json!({"type": "object", "minProperties": 1, "additionalProperties": either}))
    },
    compile: Tasks::compile,
};

/// These tasks are so now: a map of names and patterns to a state, or to fields. A name means its latest launch. A task
/// is `pending` from when it is configured or requested until its first launch, and a pattern covers it from then on.
/// A `count` with no `state` or `why` counts only tasks that have been launched.
#[derive(JsonSchema)]
#[schemars(with = "()")]
struct Tasks {
    groups: Vec<Group>,
    written: Node,
}

fn looks_at(group: &Group, key: &str) -> bool {
    group.keys().any(|named| named == key)
}

fn may_be_pending(value: &Node) -> bool {
    value.get("why").is_some()
        || value.nearest("state").one_or_many().iter().any(|it| it.text().eq_ignore_ascii_case(PENDING))
}

/// Whether a task that has not been launched can be as the group describes.
fn sees_unlaunched(group: &Group) -> bool {
    looks_at(group, "state") || looks_at(group, "why")
}

impl Tasks {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let (mut groups, names) = (Vec::new(), &mut context.names);
        for (name, value) in node.expect_entries("a map of tasks to states")? {
            if value.is_null() {
                let help = "`pending` or `{count: 0}` says that it has not been launched";
                return Err(value.mismatch("a state or a map of fields").with_help(help));
            }
            let group = Group::new(names.task(name)?, value, task_view::fields_with_pending(), "state", names)?;
            match group.count() {
                None if group.selector.is_wild() && !may_be_pending(value) => drop(names.launched_task(name)?),
                Some(count) if !group.selector.is_wild() && (0..=1).all(|it| count.holds(&it.into())) => {
                    let error =
                        value.nearest("count").error("a name stands for one task, so this count checks nothing");
                    return Err(error.with_help("give `0` or `1`, or a pattern in place of the name"));
                }
                _ => {}
            }
            groups.push(group);
        }
        if groups.is_empty() {
            return Err(node.error("this expectation checks nothing"));
        }
        Body::expectation(Self { groups, written: node.clone() })
    }

    /// Compares the groups that are not known to hold. A rule's pattern passes over tasks that wait, unless it describes them.
    fn compare(&self, stage: &mut Stage, is_rule: bool, hold: &[bool]) -> Outcome {
        let (mut differences, mut notes, mut help, mut misses_launch) = (Vec::new(), Vec::new(), None, false);
        for (at, group) in self.groups.iter().enumerate() {
            let known_to_hold = hold.get(at) == Some(&true);
            let mut tasks: Vec<_> =
                if known_to_hold { Vec::new() } else { group.selector.targets(stage.cluster()).collect() };
            let reasons = reasons(group, &tasks, stage)?;
            let describe = |task: &Target, expected: &Expected| {
                task_view::describe(stage, task, expected, reasons.get(&task.label).map(String::as_str))
            };
            let is_other = |task: &mut Target| {
                task.task.is_none() && !(sees_unlaunched(group) && group.describes(task, &describe))
            };
            let waiting: Vec<_> = tasks.extract_if(.., is_other).collect();
            let is_outage = waiting.iter().any(|task| is_missing(group, stage, task));
            let are_exempt = group.count().is_some() || (is_rule && group.selector.is_wild() && !is_outage);
            let is_empty = tasks.is_empty() && waiting.is_empty();
            let difference = match waiting.first().filter(|_| !are_exempt) {
                _ if known_to_hold => None,
                Some(first) if sees_unlaunched(group) => {
                    group.compare(tasks.into_iter().chain([first.clone()]), &describe, is_rule, &mut Vec::new())
                }
                Some(_) => Some(Yaml::from(PENDING)),
                None => group.compare(tasks.into_iter(), &describe, is_rule, &mut notes),
            };
            if difference.is_some() && is_empty {
                notes.push(format!("no task `{}` has been launched", group.selector));
            } else if difference.is_some() && !are_exempt && !waiting.is_empty() && group.selector.is_wild() {
                let names = brief_list(waiting.iter().map(|task| &task.label));
                notes.push(format!(
                    "`{}` also matches tasks that were asked for and never launched: {names}",
                    group.selector
                ));
                help = Some("if that is right, say how many are as described with `count`");
            }
            misses_launch |= difference.is_some() && !are_exempt && (is_empty || !waiting.is_empty());
            differences.push(difference);
        }
        if differences.iter().all(Option::is_none) {
            return Ok(());
        }
        let actual = Yaml::Mapping(Group::rewrite(&self.groups, differences));
        let mut failure = Failure::differs("the tasks differ", &self.written, actual).with_notes(notes);
        if let Some(difference) = failure.difference.as_mut().filter(|_| misses_launch) {
            difference.not_recorded = Some("it names a task that was never launched");
        }
        Err(help.into_iter().fold(failure, Failure::with_help))
    }
}

/// Why each of the tasks waits, if the group asks.
fn reasons(group: &Group, tasks: &[Target], stage: &mut Stage) -> Result<HashMap<Name, String>, Failure> {
    let mut reasons = HashMap::default();
    for task in tasks.iter().filter(|task| task.task.is_none() && looks_at(group, "why")) {
        reasons.extend(stage.why(&task.label)?.map(|why| (task.label.clone(), why)));
    }
    Ok(reasons)
}

fn describes(group: &Group, stage: &Stage, task: &Target) -> bool {
    group.describes(task, &|task, expected| task_view::describe(stage, task, expected, None))
}

/// Whether a task that waits counts against a rule on states. A replacement does, since its predecessor has left the pattern.
fn is_missing(group: &Group, stage: &Stage, task: &Target) -> bool {
    looks_at(group, "state") && stage.cluster().open_request(&task.label).is_some_and(|it| it.is_replacement)
}

/// Whether a pattern of a rule holds, by its running counts.
fn holds_by_running_counts(group: &Group, stage: &Stage, running: &mut RunningCounts) -> bool {
    let counts = running.update(stage, &group.selector, |task| match task.task {
        Some(_) => Some(if describes(group, stage, task) { "described" } else { "other" }.into()),
        None if sees_unlaunched(group) && describes(group, stage, task) => Some("described".into()),
        None => is_missing(group, stage, task).then(|| "other".into()),
    });
    let count = |class| counts.by_class.get(class).copied().unwrap_or_default();
    group.holds_of(count("described"), count("other"), true)
}

/// Whether a pattern that looks only at states holds, and covers no task that waits. Each state is described once.
fn holds_by_states(group: &Group, stage: &Stage) -> bool {
    let (cluster, selector) = (stage.cluster(), &group.selector);
    if !selector.is_wild()
        || group.keys().any(|key| key != "state")
        || cluster.pending(&selector.pattern).next().is_some()
    {
        return false;
    }
    let (mut verdicts, mut counts) = (HashMap::default(), [0; 2]);
    for task in selector.tasks(cluster) {
        let describe = || describes(group, stage, &cluster.launch_target(task));
        counts[usize::from(*verdicts.entry(cluster.state_of(task)).or_insert_with(describe))] += 1;
    }
    group.holds_of(counts[1], counts[0], false)
}

/// Whether a pattern holds, if earlier steps have described it so too. It then costs only what has changed since.
fn holds_as_counted_before(group: &Group, stage: &mut Stage) -> bool {
    const FEW_TASKS: usize = 200;
    if !group.selector.is_wild() || looks_at(group, "why") || stage.cluster().tasks().len() < FEW_TASKS {
        return false;
    }
    let key = group.signature();
    let Some(mut running) = stage.repeated_counts.insert(key.clone(), None).map(Option::unwrap_or_default) else {
        return false;
    };
    stage.journal.get_or_insert_default();
    let counts = running.update(stage, &group.selector, |task| {
        let is_described = (task.task.is_some() || sees_unlaunched(group)) && describes(group, stage, task);
        Some(if is_described { "described" } else { "other" }.into())
    });
    let count = |class| counts.by_class.get(class).copied().unwrap_or_default();
    let holds = group.holds_of(count("described"), count("other"), false);
    stage.repeated_counts.insert(key, Some(running));
    holds
}

impl Expectation for Tasks {
    fn only_tasks(&self) -> Option<Vec<Name>> {
        let name = |group: &Group| group.selector.plain_name().filter(|_| !looks_at(group, "why")).cloned();
        self.groups.iter().map(name).collect()
    }

    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let hold: Vec<_> = self
            .groups
            .iter()
            .map(|group| holds_as_counted_before(group, stage) || holds_by_states(group, stage))
            .collect();
        if hold.contains(&false) { self.compare(stage, false, &hold) } else { Ok(()) }
    }

    fn check_as_rule(&self, stage: &mut Stage, _: &Window, memory: &mut Memory) -> Outcome {
        let all_counts = memory.get::<Vec<RunningCounts>>();
        all_counts.resize_with(self.groups.len(), RunningCounts::default);
        // An explanation can change with no change on the cluster.
        let holds = |(group, running): (&Group, _)| {
            group.selector.is_wild() && !looks_at(group, "why") && holds_by_running_counts(group, stage, running)
        };
        let hold: Vec<_> = self.groups.iter().zip(all_counts).map(holds).collect();
        if hold.contains(&false) { self.compare(stage, true, &hold) } else { Ok(()) }
    }

    fn claim(&self, claims: &mut Claims) {
        let denies_launch =
            |group: &Group| group.keys().next().is_none() && group.count().and_then(Expected::upper_limit) == Some(0);
        claims.denied.extend(self.groups.iter().any(denies_launch).then_some(CallKind::Launch));
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        let cluster = stage.cluster();
        unclaimed.stopped.retain(|(task, _)| {
            let task = cluster.launch_target(*task);
            !self
                .groups
                .iter()
                .any(|group| looks_at(group, "state") && group.selector.names(&task) && describes(group, stage, &task))
        });
    }
}

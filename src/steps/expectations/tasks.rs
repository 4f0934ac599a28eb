//! `expect_tasks`.

use schemars::JsonSchema;
use serde_json::json;

use super::task_view;
use crate::model::TaskState;
use crate::model::text::brief_list;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::{Expected, Group, Item, Shape, Unit};
use crate::steps::{Body, Context, Expectation, Failure, Outcome, Selector, Stage, StepKind, Syntax};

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
/// If all of a pattern are said to be active, none that was configured or requested may still wait for its launch.
#[derive(JsonSchema)]
#[schemars(with = "()")]
struct Tasks {
    groups: Vec<Group>,
    /// The patterns of which it says that every task is active.
    all_active: Vec<Selector>,
    written: Node,
    /// Under `always`, a pattern may match nothing for a while.
    is_rule: bool,
}

fn says_active(value: &Node) -> bool {
    value.nearest("state").one_or_many().iter().all(|state| state.parse().is_ok_and(TaskState::is_active))
}

fn check_all_launched(tasks: &Selector, stage: &mut Stage) -> Outcome {
    let waiting = stage.backlog.matching(&tasks.pattern, &stage.world.cluster);
    if waiting.is_empty() {
        return Ok(());
    }
    let cause = format!("`{tasks}` also matches tasks that were asked for and never launched: {}", brief_list(waiting));
    Err(Failure::unmet(cause).with_help("if that is right, say how many are as described with `count`"))
}

impl Tasks {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let (mut groups, mut all_active) = (Vec::new(), Vec::new());
        for (name, value) in node.expect_entries("a map of tasks to states")? {
            if value.is_null() {
                let help = "`{count: 0}` says that it has not been launched";
                return Err(value.mismatch("a state or a map of fields").with_help(help));
            }
            let group = Group::new(context.names.task(name)?, value, task_view::fields(), "state", &mut context.names)?;
            if !group.has_count() {
                context.names.launched_task(name)?;
            }
            if !group.has_count() && group.selector.is_wild() && !context.in_rule && says_active(value) {
                all_active.push(group.selector.clone());
            }
            groups.push(group);
        }
        if groups.is_empty() {
            return Err(node.error("this expectation checks nothing"));
        }
        Body::expectation(Self { groups, all_active, written: node.clone(), is_rule: context.in_rule })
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
            return self.all_active.iter().try_for_each(|tasks| check_all_launched(tasks, stage));
        }
        let actual = Yaml::Mapping(Group::rewrite(&self.groups, differences));
        Err(Failure::differs("the tasks differ", &self.written, actual).with_notes(notes))
    }
}

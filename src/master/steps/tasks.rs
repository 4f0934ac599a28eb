//! `repeat_status` and `end_executor`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::link_mut;
use crate::engine::matcher::schema_of;
use crate::engine::{Action, Body, Failure, NameList, Names, Outcome, Selector, Stage, StepKind, selectors};
use crate::model::{Name, TaskState};

pub(crate) const REPEAT_STATUS: StepKind = StepKind {
    name: "repeat_status",
    short: Some("task"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a1
- send_status: {task: db, state: finished}
- repeat_status: db
- expect_usage: {queue: a, used: {}}",
    schema: schema_of::<RepeatStatusArguments>,
    compile: |node, context| {
        node.parse::<RepeatStatusArguments>()?;
        Body::action(RepeatStatus(selectors(node.nearest("task"), &mut context.names, Names::task)?))
    },
};

/// Delivers a task's last update again, as when a repeat crosses the acknowledgement.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct RepeatStatusArguments {
    /// A task, a pattern or a list.
    task: NameList,
}

struct RepeatStatus(Vec<Selector>);

impl Action for RepeatStatus {
    fn play(&self, stage: &mut Stage) -> Outcome {
        for selector in &self.0 {
            for task in selector.some_tasks(stage.cluster())? {
                link_mut(stage).master.repeat_update(task).map_err(Failure::impossible)?;
            }
        }
        Ok(())
    }
}

pub(crate) const END_EXECUTOR: StepKind = StepKind {
    name: "end_executor",
    short: Some("task"),
    example: "
scheduler:
  service: {pods: {hello: {count: 1, tasks: {server: {cpus: 1, mem: 256}}}}}
cluster:
  agents: {a1: {cpus: 4, mem: 8GiB, disk: 10GiB}}
steps:
  - stabilize
  - end_executor: hello-0-server
  - expect_tasks: {hello-0-server: failed}",
    schema: schema_of::<EndExecutorArguments>,
    compile: |node, context| {
        node.parse::<EndExecutorArguments>()?;
        Body::action(EndExecutor(context.names.task(node.nearest("task"))?))
    },
};

/// Makes the executor that a task was launched under exit. Its unfinished tasks fail, and its resources are freed.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the name is read from the node")]
struct EndExecutorArguments {
    /// A task or a pattern.
    task: Name,
}

struct EndExecutor(Selector);

impl Action for EndExecutor {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let master = &mut link_mut(stage).master;
        let tasks = self.0.some_tasks(&master.cluster)?;
        // Tasks may share an executor, which then ends with the first of them.
        let outcomes: Vec<_> = tasks.into_iter().map(|task| master.end_executor_of(task, TaskState::Failed)).collect();
        outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(())).map_err(Failure::impossible)
    }
}

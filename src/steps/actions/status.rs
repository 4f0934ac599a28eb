//! What agents report of tasks: `send_status`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::cluster::{Cluster, Presence, Report, TaskIndex};
use crate::engine::matcher::schema_of;
use crate::engine::{
    Action, Agents, Body, Context, Failure, NameList, Names, Outcome, Selector, Stage, StepKind, selectors,
};
use crate::model::{Name, TaskState};
use crate::spec::{Diagnostic, Node};

pub(crate) const SEND_STATUS: StepKind = StepKind {
    name: "send_status",
    short: None,
    example: "
- launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a1
- send_status: {task: w-*, state: running}
- send_status: {task: w-1, state: failed, reason: container_limitation_memory}
- expect_tasks: {w-0: running, w-1: failed}",
    schema: schema_of::<SendStatusArguments>,
    compile: SendStatus::compile,
};

/// Has a task's agent report a state. Fails for an unknown task or a change that no agent could report.
/// A pattern means the matching tasks that are still active.
#[derive(Deserialize, JsonSchema)]
struct SendStatusArguments {
    /// A task, a pattern or a list.
    task: Option<NameList>,
    /// One launch by its id, in place of `task`.
    id: Option<Name>,
    /// With `task`, which launch of that name, counted from 1. Default: the latest.
    launch: Option<NonZeroUsize>,
    /// The new state.
    state: TaskState,
    /// Why, as Mesos names it.
    reason: Option<Name>,
    /// The result of its readiness check. A task that has one is not ready until this says so.
    ready: Option<bool>,
    /// The result of its health check.
    healthy: Option<bool>,
    /// Sends the update even if it is impossible, and then changes nothing on the cluster. An unknown task that
    /// is said to be active comes to exist, with no resources, so that it can be killed.
    #[serde(default)]
    force: bool,
    /// With `force`, the agent of an unknown task. Default: the first that is up.
    agent: Option<Name>,
}

struct SendStatus {
    tasks: Vec<Selector>,
    by_id: bool,
    launch: Option<NonZeroUsize>,
    report: Report,
    force: bool,
    agent: Option<Agents>,
}

impl SendStatus {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let SendStatusArguments { task, id, launch, state, reason, ready, healthy, force, agent } = node.parse()?;
        let (by_id, names) = (id.is_some(), &mut context.names);
        if task.is_none() && !by_id {
            return Err(node.error("the step names no task").with_help("give `task` or `id`"));
        } else if task.is_some() && by_id {
            return Err(node.nearest("id").error("give `task` or `id`, not both"));
        } else if launch.is_some() && (by_id || force) {
            return Err(node.nearest("launch").error("`launch` goes with `task`, and without `force`"));
        } else if agent.is_some() && !force {
            return Err(node.nearest("agent").error("`agent` is only for an unknown task, with `force: true`"));
        }
        let named = node.nearest(if by_id { "id" } else { "task" });
        if force {
            names.define_tasks(
                named.one_or_many().iter().filter_map(Node::scalar).filter(|it| !it.contains('*')).cloned().collect(),
                named,
            )?;
        }
        let tasks = if by_id { vec![names.task(named)?] } else { selectors(named, names, Names::task)? };
        let reason = reason.map(|reason| Name::from(reason.to_ascii_lowercase().trim_start_matches("reason_")));
        if let Some(reason) = &reason
            && let Some(known) = context.scheduler.reasons().filter(|known| !known.contains(reason))
        {
            let error = node.nearest("reason").error(format!("Mesos has no reason `{reason}`"));
            return Err(
                error.suggesting(if reason.contains("oom") { "container_limitation_memory" } else { reason }, known)
            );
        }
        let report = Report { state, reason, ready, healthy };
        Body::action(Self { tasks, by_id, launch, report, force, agent: Agents::optional(node, names)? })
    }

    fn send(&self, task: TaskIndex, stage: &mut Stage) -> Outcome {
        let plane = stage.plane_mut();
        match plane.cluster().check_report(task, self.report.state) {
            Ok(()) => plane.report(task, self.report.clone()),
            Err(_) if self.force => {
                plane.force_report(plane.cluster().tasks()[task].id.clone(), None, self.report.clone())
            }
            Err(cause) => {
                return Err(
                    Failure::impossible(cause).with_help("no real cluster does this; `force: true` sends it anyway")
                );
            }
        }
        stage.settle(|cluster| format!("{} became {}", cluster.tasks()[task].name, self.report.state))
    }

    fn send_for_unknown(&self, id: &Name, stage: &mut Stage) -> Outcome {
        let cluster = stage.cluster();
        let agent = match &self.agent {
            Some(named) => named.resolve(cluster)?.first().copied(),
            None => cluster.agents().iter().position(|agent| agent.presence == Presence::Up),
        };
        stage.plane_mut().force_report(id.clone(), agent, self.report.clone());
        Ok(())
    }
}

impl Action for SendStatus {
    fn play(&self, stage: &mut Stage) -> Outcome {
        for selector in &self.tasks {
            let (cluster, text) = (stage.cluster(), selector.pattern.text());
            let tasks = match (self.by_id, self.launch) {
                (true, _) => cluster
                    .task_with_id(text)
                    .map(|task| vec![task])
                    .ok_or_else(|| selector.nothing("no task's id", [])),
                (_, Some(number)) => {
                    let mut launches = (0..cluster.tasks().len()).filter(|task| cluster.tasks()[*task].name == *text);
                    launches
                        .nth(number.get() - 1)
                        .map(|task| vec![task])
                        .ok_or_else(|| selector.nothing("no task with so many launches", []))
                }
                _ => active_tasks(selector, cluster),
            };
            match tasks {
                Err(_) if self.force && !selector.is_wild() => self.send_for_unknown(text, stage)?,
                tasks => tasks?.into_iter().try_for_each(|task| self.send(task, stage))?,
            }
        }
        Ok(())
    }
}

/// The task of a name, or the active tasks that match a pattern.
fn active_tasks(selector: &Selector, cluster: &Cluster) -> Result<Vec<TaskIndex>, Failure> {
    let mut tasks = selector.some_tasks(cluster)?;
    tasks.retain(|task| !selector.is_wild() || cluster.tasks()[*task].is_active());
    if tasks.is_empty() { Err(selector.nothing("no task that is still active", [])) } else { Ok(tasks) }
}

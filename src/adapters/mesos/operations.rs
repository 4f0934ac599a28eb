//! The operations of an ACCEPT.

use std::sync::Arc;

use super::Naming;
use super::json::{Field, Parsed};
use super::resources::{self, Checked};
use crate::model::{Executor, Lot, Operation, Task};

pub(super) fn read(field: &Field, naming: Naming) -> Parsed<Operation> {
    let mut ids = Vec::new();
    let mut tasks = |owner: &Field, key| {
        ids = owner.each(key, |task| task.required("task_id")?.id())?;
        Parsed::Ok(owner.each(key, |task| read_task(task, naming))?.into_iter().collect::<Checked<Vec<_>>>())
    };
    let lots = |member, key, make: fn(Vec<Lot>) -> Operation| {
        Parsed::Ok(resources::read(&field.required(member)?, key)?.map(|pool| make(pool.into_iter().collect())))
    };
    let operation = match field.maybe("type", Field::text)?.as_deref().unwrap_or("UNKNOWN") {
        "LAUNCH" => tasks(&field.required("launch")?, "task_infos")?.map(Operation::Launch),
        "LAUNCH_GROUP" => {
            let launch = field.required("launch_group")?;
            let (executor, group) = (launch.required("executor")?, launch.required("task_group")?);
            let (tasks, read, sound) =
                (tasks(&group, "tasks")?, read_executor(&executor)?, check_group(&executor, &group)?);
            sound.and_then(|()| Ok(Operation::LaunchGroup { executor: read?, tasks: tasks? }))
        }
        "RESERVE" if field.required("reserve")?.has("source")? => Err("a RESERVE has a `source`".into()),
        "RESERVE" => lots("reserve", "resources", Operation::Reserve)?,
        "UNRESERVE" => lots("unreserve", "resources", Operation::Unreserve)?,
        "CREATE" => lots("create", "volumes", Operation::Create)?,
        "DESTROY" => lots("destroy", "volumes", Operation::Destroy)?,
        other => Err(format!("the mock master has no operation of the type {other}")),
    };
    let operation = operation.unwrap_or_else(|cause| Operation::Malformed { cause, tasks: ids });
    Ok(match field.maybe("id", Field::id)? {
        Some(id) => Operation::Tracked { id, operation: Box::new(operation) },
        None => operation,
    })
}

fn read_task(field: &Field, naming: Naming) -> Parsed<Checked<Task>> {
    let (name, id) = (field.required("name")?.text()?, field.required("task_id")?.id()?);
    let name = if naming == Naming::Id || name.is_empty() { id.clone() } else { name };
    let (agent, resources) = (field.required("agent_id")?.id()?, resources::read(field, "resources")?);
    let env = field.maybe("command", |command| resources::pairs(command, ["environment", "variables", "name"]))?;
    let (command, executor) = (read_command(field)?, field.maybe("executor", read_executor)?);
    let grace = field.maybe("kill_policy", |it| it.maybe("grace_period", |it| it.required("nanoseconds")?.number()))?;
    let readiness_check = field.has("check")?;
    let task = || match grace.flatten() {
        Some(..0.0) => Err("its kill policy has a negative grace period".into()),
        _ => {
            let (task, env) = (Task::new(name.clone(), agent, resources?).with_id(id), env.unwrap_or_default());
            Ok(Task { command, executor: executor.transpose()?, env, readiness_check, ..task })
        }
    };
    Ok(task().map_err(|cause: String| format!("task {name}: {cause}")))
}

/// A command without a value runs an image's own.
fn read_command(owner: &Field) -> Parsed<Option<crate::model::Name>> {
    owner.maybe("command", |command| Ok(command.maybe("value", Field::text)?.unwrap_or_default()))
}

fn read_executor(field: &Field) -> Parsed<Checked<Arc<Executor>>> {
    let (id, command) = (field.required("executor_id")?.id()?, read_command(field)?);
    Ok(resources::read(field, "resources")?.map(|resources| Arc::new(Executor { id, resources, command })))
}

/// The flaws of a task group that the model's types cannot hold.
fn check_group(executor: &Field, group: &Field) -> Parsed<Checked<()>> {
    let is_docker =
        |owner: &Field| Ok(owner.maybe("container", |it| it.required("type")?.text())?.as_deref() == Some("DOCKER"));
    let has_docker = is_docker(executor)? || group.each("tasks", is_docker)?.contains(&true);
    let flaw = match (executor.maybe("type", Field::text)?.as_deref(), executor.has("command")?) {
        _ if has_docker => "a task group cannot have a container of the type DOCKER",
        _ if !executor.has("framework_id")? => "the executor of a task group has no `framework_id`",
        (Some("DEFAULT"), false) | (Some("CUSTOM"), true) => return Ok(Ok(())),
        _ => "the executor of a task group must be DEFAULT with no command, or CUSTOM with one",
    };
    Ok(Err(flaw.into()))
}

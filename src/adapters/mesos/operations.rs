//! The operations of an ACCEPT.

use std::sync::Arc;

use serde_json::Value as Json;

use super::wire::{Checked, Members};
use super::{Naming, resources, validation};
use crate::model::{Executor, Labels, Lot, Name, Operation, Task};

/// Besides its resources, a master compares these of two executors with one id.
const COMPARED: [&str; 6] = ["command", "container", "data", "discovery", "name", "source"];

pub(super) fn read(operation: &Json, framework: &str, naming: Naming) -> Operation {
    let kind = operation["type"].as_str().unwrap_or("UNKNOWN");
    let member = &operation[kind.to_lowercase()];
    let tasks = if kind == "LAUNCH" { &member["task_infos"] } else { &member["task_group"]["tasks"] }.items();
    let lots =
        |key: &str, make: fn(Vec<Lot>) -> Operation| Ok(make(resources::read(&member[key])?.into_iter().collect()));
    let lone = |task| of_task(task, validation::lone_task(task, framework).and_then(|()| read_task(task, naming)));
    let read = match kind {
        "UNKNOWN" => Err("an operation has no type that a master knows".into()),
        _ if member.is_null() => Err(format!("an operation of the type {kind} has no `{}`", kind.to_lowercase())),
        "LAUNCH" => tasks.iter().map(lone).collect::<Checked<_>>().map(Operation::Launch),
        "LAUNCH_GROUP" => read_group(&member["executor"], tasks, framework, naming),
        "RESERVE" if member.has("source") => Err("a RESERVE has a `source`".into()),
        "RESERVE" => lots("resources", Operation::Reserve),
        "UNRESERVE" => lots("resources", Operation::Unreserve),
        "CREATE" => lots("volumes", Operation::Create),
        "DESTROY" => lots("volumes", Operation::Destroy),
        other => Err(format!("the mock master has no operation of the type {other}")),
    };
    let ids = || tasks.iter().map(|task| task["task_id"].id()).collect();
    let read = read.unwrap_or_else(|cause| Operation::Malformed { cause, tasks: ids() });
    match operation["id"].given() {
        Some(id) => Operation::Tracked { id: id.id(), operation: Box::new(read) },
        None => read,
    }
}

fn of_task<T>(task: &Json, outcome: Checked<T>) -> Checked<T> {
    outcome.map_err(|cause| format!("task {}: {cause}", task["task_id"].id()))
}

fn read_group(executor: &Json, tasks: &[Json], framework: &str, naming: Naming) -> Checked<Operation> {
    validation::group(executor, tasks, framework)?;
    let executor = read_executor(executor)?;
    let member = |task| {
        let mut task = read_task(task, naming)?;
        match task.executor.take().filter(|own| *own != executor) {
            Some(own) => Err(format!("its executor is not its group's: {}", own.differences_from(&executor))),
            None => Ok(task),
        }
    };
    let tasks = tasks.iter().map(|task| of_task(task, member(task))).collect::<Checked<_>>()?;
    Ok(Operation::LaunchGroup { executor, tasks })
}

fn read_task(task: &Json, naming: Naming) -> Checked<Task> {
    let id = task["task_id"].id();
    let name =
        task["name"].text().filter(|name| naming == Naming::Name && !name.is_empty()).unwrap_or_else(|| id.clone());
    Ok(Task {
        command: read_command(task),
        executor: task["executor"].given().map(read_executor).transpose()?,
        env: resources::pairs(&task["command"]["environment"]["variables"], "name"),
        readiness_check: task.has("check"),
        ..Task::new(name, task["agent_id"].id(), resources::read(&task["resources"])?).with_id(id)
    })
}

/// A command without a value runs an image's own.
fn read_command(owner: &Json) -> Option<Name> {
    owner["command"].given().map(Members::id)
}

fn read_executor(executor: &Json) -> Checked<Arc<Executor>> {
    let mut details = Labels::new();
    COMPARED.iter().for_each(|key| describe(key, &executor[key], &mut details));
    let (id, resources) = (executor["executor_id"].id(), resources::read(&executor["resources"])?);
    Ok(Arc::new(Executor { id, resources, command: read_command(executor), details }))
}

/// Each value under its path, less those that say what is the default anyway. Only the order of arguments matters.
fn describe(path: &str, value: &Json, details: &mut Labels) {
    let is_on_by_default = [".shell", ".extract", ".cached"].iter().any(|key| path.ends_with(key));
    match value {
        Json::Null => {}
        Json::Bool(flag) if *flag == is_on_by_default => {}
        Json::String(text) if text.is_empty() || (path.ends_with("].type") && text == "VALUE") => {}
        _ if path == "command.value" => {}
        Json::Object(members) => members.iter().for_each(|(key, it)| describe(&format!("{path}.{key}"), it, details)),
        Json::Array(items) => {
            let mut items: Vec<_> = items.iter().collect();
            if !path.ends_with("arguments") {
                items.sort_by_cached_key(ToString::to_string);
            }
            items.into_iter().enumerate().for_each(|(at, item)| describe(&format!("{path}[{at}]"), item, details));
        }
        other => drop(details.insert(path.into(), other.to_string().into())),
    }
}

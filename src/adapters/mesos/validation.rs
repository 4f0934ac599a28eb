//! A master's checks on the parts of a task and an executor that the cluster's model does not hold.

use base64::Engine;
use serde_json::Value as Json;

use super::wire::{BASE64, Checked, Members, refuse_if};

fn is_negative(duration: &Json) -> bool {
    duration["nanoseconds"].number().is_some_and(|it| it < 0.0)
}

fn shares_cgroups(owner: &Json) -> Option<bool> {
    owner["container"]["linux_info"]["share_cgroups"].as_bool()
}

fn is_docker(owner: &Json) -> bool {
    owner["container"]["type"] == "DOCKER"
}

/// A task of a LAUNCH, with its executor.
pub(super) fn lone_task(task: &Json, framework: &str) -> Checked<()> {
    any_task(task)?;
    let executor = &task["executor"];
    refuse_if([
        (shares_cgroups(task) == Some(false), "only a task in a group may set `share_cgroups` to false"),
        (executor.has("type") && executor["type"] != "CUSTOM", "the executor of a LAUNCH must be CUSTOM"),
    ])?;
    executor.given().map_or(Ok(()), |executor| any_executor(executor, framework))
}

pub(super) fn group(executor: &Json, tasks: &[Json], framework: &str) -> Checked<()> {
    let shares = |task: &Json| shares_cgroups(task).unwrap_or(true);
    let is_typed = matches!(executor["type"].as_str(), Some("DEFAULT" | "CUSTOM"));
    refuse_if([
        (is_docker(executor) || tasks.iter().any(is_docker), "a task group cannot have a container of the type DOCKER"),
        (!executor.has("framework_id"), "the executor of a task group has no `framework_id`"),
        (!is_typed, "the executor of a task group must be DEFAULT with no command, or CUSTOM with one"),
        (tasks.iter().any(|task| shares(task) != shares(&tasks[0])), "the tasks of a group differ in `share_cgroups`"),
    ])?;
    any_executor(executor, framework)?;
    tasks.iter().try_for_each(|task| {
        let is_probed = matches!(health_check_type(&task["health_check"]), Some("HTTP" | "TCP"));
        let flaws = [
            (
                task["container"].has("network_infos") && is_probed,
                "it has an HTTP or TCP health check and a network of its own",
            ),
            (task.has("limits") && shares(task), "in a group, `limits` need `share_cgroups` to be false"),
        ];
        any_task(task).and(refuse_if(flaws)).map_err(|cause| format!("task {}: {cause}", task["task_id"].id()))
    })
}

fn any_task(task: &Json) -> Checked<()> {
    refuse_if([
        (is_negative(&task["kill_policy"]["grace_period"]), "its kill policy has a negative grace period"),
        (is_negative(&task["max_completion_time"]), "its `max_completion_time` is negative"),
    ])?;
    if let Some(given) = task["check"].given() {
        check(given, given["type"].as_str(), &given["command"]["command"])
            .map_err(|cause| format!("its check {cause}"))?;
    }
    if let Some(given) = task["health_check"].given() {
        check(given, health_check_type(given), &given["command"])
            .map_err(|cause| format!("its health check {cause}"))?;
    }
    command(&task["command"])?;
    container(&task["container"])?;
    task["limits"].items().iter().try_for_each(|entry| limit(entry, &task["resources"]))
}

fn any_executor(executor: &Json, framework: &str) -> Checked<()> {
    let (is_default, its_container) = (executor["type"] == "DEFAULT", &executor["container"]);
    let has_image = is_docker(executor) || its_container["mesos"].has("image");
    let is_foreign = executor.has("framework_id") && executor["framework_id"].id() != framework;
    refuse_if([
        (is_default && executor.has("command"), "a DEFAULT executor has no command"),
        (is_default && has_image, "a DEFAULT executor has a MESOS container with no image"),
        (executor["type"] == "CUSTOM" && !executor.has("command"), "a CUSTOM executor needs a command"),
        (is_foreign, "the executor has the `framework_id` of another framework"),
        (is_negative(&executor["shutdown_grace_period"]), "the executor's `shutdown_grace_period` is negative"),
        (shares_cgroups(executor) == Some(true), "an executor may not set `share_cgroups` to true"),
    ])?;
    command(&executor["command"]).and(container(its_container)).map_err(|cause| format!("in the executor, {cause}"))
}

fn limit(entry: &Json, resources: &Json) -> Checked<()> {
    let (name, most) = (entry["key"].text().unwrap_or_default(), entry["value"]["value"].number().unwrap_or_default());
    let amounts =
        resources.items().iter().filter(|it| it["name"] == *name).filter_map(|it| it["scalar"]["value"].number());
    let request = (amounts.sum::<f64>() * 1000.0).round() / 1000.0;
    refuse_if([
        (name != "cpus" && name != "mem", "is not on cpus or mem"),
        (request == 0.0, "has no request beside it"),
        (most < request, "is below the request"),
    ])
    .map_err(|cause| format!("its limit on `{name}` {cause}"))
}

/// A master supplies the type for frameworks that are older than the field.
fn health_check_type(check: &Json) -> Option<&str> {
    check["type"].as_str().or(match (check.has("command"), check.has("http")) {
        (true, false) => Some("COMMAND"),
        (false, true) => Some("HTTP"),
        _ => None,
    })
}

fn check(check: &Json, kind: Option<&str>, its_command: &Json) -> Checked<()> {
    let kind = kind.filter(|kind| *kind != "UNKNOWN").ok_or("has no type")?;
    let is_http =
        |key: &str, is_fine: fn(&str) -> bool| kind != "HTTP" || check["http"][key].as_str().is_none_or(is_fine);
    let times = ["delay_seconds", "interval_seconds", "timeout_seconds", "grace_period_seconds"];
    refuse_if([
        (!check.has(&kind.to_lowercase()), "lacks the member that its type names"),
        (kind == "COMMAND" && !its_command.has("value"), "has a command with no value"),
        (!is_http("scheme", |scheme| matches!(scheme, "http" | "https")), "has a scheme other than http and https"),
        (!is_http("path", |path| path.starts_with('/')), "has a path that does not start with `/`"),
        (times.iter().any(|key| check[key].number().is_some_and(|it| it < 0.0)), "has a negative time"),
    ])?;
    if kind == "COMMAND" { command(its_command).map_err(|cause| format!("is wrong: {cause}")) } else { Ok(()) }
}

fn command(command: &Json) -> Checked<()> {
    command["environment"]["variables"].items().iter().try_for_each(|variable| {
        let (kind, data) = (variable["type"].as_str().unwrap_or("VALUE"), variable["secret"]["value"]["data"].as_str());
        let flaws = [
            (kind == "UNKNOWN", "has the type UNKNOWN"),
            (kind == "VALUE" && !variable.has("value"), "has no value"),
            (kind == "VALUE" && variable.has("secret"), "has a secret, but not the type SECRET"),
            (kind == "SECRET" && (variable.has("value") || !variable.has("secret")), "must have a secret and no value"),
            (
                data.and_then(|data| BASE64.decode(data).ok()).is_some_and(|it| it.contains(&0)),
                "has a secret with a null byte",
            ),
            (!is_sound_secret(&variable["secret"]), "has a secret without just the member that its type names"),
        ];
        refuse_if(flaws).map_err(|cause| format!("the variable {} {cause}", variable["name"]))
    })
}

fn is_sound_secret(secret: &Json) -> bool {
    match secret["type"].as_str() {
        Some("REFERENCE") => secret.has("reference") && !secret.has("value"),
        Some("VALUE") => secret.has("value") && !secret.has("reference"),
        _ => true,
    }
}

fn container(container: &Json) -> Checked<()> {
    let (is_docker, docker) = (container["type"] == "DOCKER", &container["docker"]);
    let is_named = docker["parameters"].items().iter().any(|parameter| parameter["key"] == "name");
    refuse_if([
        (is_docker && docker.is_null(), "a container of the type DOCKER has no `docker`"),
        (is_docker && is_named, "a Docker container has the parameter `name`"),
    ])?;
    container["volumes"].items().iter().try_for_each(|volume| {
        let (origins, source) =
            (["host_path", "image", "source"].iter().filter(|key| volume.has(key)), &volume["source"]);
        let is_whole = source["type"].as_str().is_some_and(|kind| source.has(&kind.to_lowercase()));
        let flaws = [
            (origins.count() > 1, "has more than one of `host_path`, `image` and `source`"),
            (!source.is_null() && !is_whole, "has a source without a type, or without the member that its type names"),
        ];
        refuse_if(flaws).map_err(|cause| format!("the volume at {} {cause}", volume["container_path"]))
    })
}

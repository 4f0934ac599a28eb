//! What makes a configuration unusable, or unfit to follow another.

use foldhash::HashSet;

use super::config::{Config, PlanConfig, PodConfig, TaskConfig};
use super::needs;
use super::placement::Rule;
use crate::{Amount, Name, Refusal, Size};

/// Short enough that every id made of such names is a valid one.
const LONGEST_NAME: usize = 63;

/// Refuses a configuration that no service could start with.
pub(super) fn check(config: &Config) -> Result<(), Refusal> {
    check_name(&config.id_prefix())?;
    config.pods.iter().try_for_each(|(name, pod)| check_pod(name, pod))?;
    let mut names = HashSet::default();
    if let Some(name) = config.task_names().find(|name| !names.insert(name.clone())) {
        return Err(Refusal::new("bad-name", format!("two pods have a task named `{name}`")));
    }
    config.plans.iter().try_for_each(|(name, plan)| check_plan(config, name, plan))
}

/// Why `new` cannot become the target after `old`.
pub(super) fn objections(old: Option<&Config>, new: &Config) -> Vec<Refusal> {
    let mut found = Vec::new();
    for (name, pod) in &new.pods {
        if let Err(text) = Rule::of(pod) {
            let cause = format!("the placement of `{name}` is `{text}`: write FIELD:UNIQUE or FIELD:MAX_PER:N");
            found.push(Refusal::new("bad-placement", cause));
        }
    }
    for (name, before) in old.iter().flat_map(|old| &old.pods) {
        let causes = match new.pods.get(name) {
            Some(after) => forbidden_changes(name, before, after),
            None if before.allow_decommission => continue,
            None => vec![format!("`{name}` is removed, but it did not have `allow_decommission`")],
        };
        found.extend(causes.into_iter().map(|cause| Refusal::new("bad-update", cause)));
    }
    found
}

fn forbidden_changes(name: &Name, before: &PodConfig, after: &PodConfig) -> Vec<String> {
    let mut causes = Vec::new();
    if after.count < before.count && !after.allow_decommission {
        let (has, needs) = (after.count, before.count);
        causes.push(format!("`{name}` has {has} instances, but needs at least {needs} without `allow_decommission`"));
    }
    if !before.all_volumes().eq(after.all_volumes()) {
        causes.push(format!("the volumes of `{name}` cannot change"));
    }
    for (task, was) in &before.tasks {
        if after.tasks.get(task).is_some_and(|is| !was.all_volumes().eq(is.all_volumes())) {
            causes.push(format!("the volumes of the task `{task}` of `{name}` cannot change"));
        }
    }
    let by_zone = |pod| Rule::of(pod).is_ok_and(|rule| rule.is_some_and(|rule| rule.field == "zone"));
    if before.fixed_zoning && by_zone(before) != by_zone(after) {
        causes.push(format!("`{name}` has `fixed_zoning`, so it cannot start or stop being placed by zone"));
    }
    causes
}

fn check_name(name: &str) -> Result<(), Refusal> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Refusal::new("bad-name", format!("`{name}` is not 1 to {LONGEST_NAME} letters, digits, `-`, `_` and `.`")))
}

fn check_pod(name: &Name, pod: &PodConfig) -> Result<(), Refusal> {
    check_name(name)?;
    if pod.tasks.is_empty() {
        return Err(Refusal::new("bad-pod", format!("`{name}` has no tasks")));
    }
    let refuse = |owner: String, cause: &str| Err(Refusal::new("bad-resources", format!("{owner} {cause}")));
    for (task, definition) in &pod.tasks {
        check_name(task)?;
        if let Some(cause) = task_fault(definition) {
            return refuse(format!("the task `{task}` of `{name}`"), cause);
        }
    }
    let overflow = || needs::total(pod, pod.tasks.values()).is_none().then_some("takes more than can be counted");
    volume_fault(pod.all_volumes()).or_else(overflow).map_or(Ok(()), |cause| refuse(format!("`{name}`"), cause))
}

fn task_fault(task: &TaskConfig) -> Option<&'static str> {
    if task.resources.is_empty() {
        Some("takes no resources")
    } else if task.resources.is_negative() {
        Some("takes a negative amount")
    } else if task.resources.gpus.milli() % 1000 != 0 {
        Some("takes a part of a GPU")
    } else {
        volume_fault(task.all_volumes())
    }
}

fn volume_fault<'a>(mut volumes: impl Iterator<Item = (&'a str, Size)>) -> Option<&'static str> {
    let mut paths = HashSet::default();
    volumes.find_map(|(path, size)| match size.0 <= Amount::ZERO {
        true => Some("has a volume whose size is not above zero"),
        false => (!paths.insert(path)).then_some("has two volumes at the path `data`"),
    })
}

fn check_plan(config: &Config, name: &Name, plan: &PlanConfig) -> Result<(), Refusal> {
    let refuse = |code, cause: String| Err(Refusal::new(code, format!("the plan `{name}` {cause}")));
    if name == "recovery" || name == "decommission" {
        return refuse("bad-plan", "is the scheduler's own: choose another name".into());
    }
    let mut launched = HashSet::default();
    for phase in plan.phases.values() {
        let Some(pod) = config.pods.get(&phase.pod) else {
            return refuse("unknown-pod", format!("names the pod `{}`, which the service does not have", phase.pod));
        };
        let groups = phase.groups(pod);
        if groups.is_empty() || groups.iter().any(Vec::is_empty) {
            return refuse("bad-plan", format!("has an empty list among the steps of `{}`", phase.pod));
        }
        for task in groups.into_iter().flatten() {
            if !pod.tasks.contains_key(&task) {
                return refuse("unknown-task", format!("names the task `{task}`, which `{}` does not have", phase.pod));
            }
            if !launched.insert((&phase.pod, task.clone())) {
                return refuse("bad-plan", format!("launches the task `{task}` of `{}` twice", phase.pod));
            }
        }
    }
    Ok(())
}

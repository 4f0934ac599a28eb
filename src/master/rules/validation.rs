//! The checks on a launch that need no state (M14, M16, M29, M31, M33).

use foldhash::HashSet;

use super::invalid;
use crate::engine::{Invariant, Violation};
use crate::model::{Amount, Executor, Lot, Ports, Profile, Task};

/// Checks the id of a task, an executor or a volume (M29).
pub(crate) fn check_id(kind: &str, id: &str) -> Result<(), Violation> {
    let forbidden = |c: char| c.is_control() || c == '/' || c == '\\';
    if id.is_empty() || id.len() > 255 || id == "." || id == ".." || id.contains(forbidden) {
        let help = "an id is 1 to 255 bytes, is not `.` or `..`, and has no control character, `/` or `\\`";
        return Err(invalid(format!("{id:?} is not a valid {kind} id"), help));
    }
    Ok(())
}

pub(super) fn check_amounts(lots: &[Lot]) -> Result<(), Violation> {
    for lot in lots {
        if lot.resources.is_negative() {
            return Err(invalid(format!("{lot} has a negative amount"), "amounts are zero or more"));
        }
        let only_disk = || lot.resources.scalars().all(|(name, amount)| name == "disk" || amount.is_zero());
        if lot.volume.is_some() && !(only_disk() && lot.resources.ports.is_empty()) {
            return Err(invalid(format!("{lot} is not just disk"), "only disk can be a volume"));
        }
    }
    Ok(())
}

pub(super) fn check_shape(task: &Task, host: &str, in_group: bool, profile: &Profile) -> Result<(), Violation> {
    check_id("task", &task.id)?;
    check_amounts(task.resources.lots())?;
    let (cause, help) = if task.agent != host {
        (format!("names agent {}, but its offer is of {host}", task.agent), "copy the agent from the offer")
    } else if task.resources.is_empty() && !profile.empty_tasks {
        ("uses no resources".into(), "give each task some resources")
    } else if task.resources.total().gpus.milli() % 1000 != 0 {
        ("asks for part of a GPU".into(), "ask for whole GPUs")
    } else if in_group && task.executor.is_some() {
        ("is in a group and names an executor of its own".into(), "the group names the executor")
    } else if !in_group && task.command.is_some() == task.executor.is_some() {
        ("does not have exactly one of a command and an executor".into(), "give it one or the other")
    } else if task.executor.as_ref().is_some_and(|executor| executor.command.is_none()) {
        ("names a custom executor with no command".into(), "give it a command, or launch a task group")
    } else {
        return Ok(());
    };
    Err(invalid(format!("task {} {cause}", task.name), help))
}

pub(super) fn check_group(executor: &Executor, tasks: &[Task]) -> Result<(), Violation> {
    let total = executor.resources.total();
    if total.cpus < Amount::from_milli(10) || total.mem < Amount::whole(32) || total.disk <= Amount::ZERO {
        let help = "a group's executor needs at least 0.01 cpus, 32 MiB of memory and some disk";
        return Err(invalid(format!("executor {} has only {}", executor.id, executor.resources), help));
    } else if tasks.is_empty() {
        return Err(invalid("the task group is empty", "put at least one task in a group"));
    }
    let (mut ids, mut taken) = (HashSet::default(), Ports::default());
    for task in tasks {
        if !ids.insert(&task.id) {
            let cause = format!("two tasks of the group have the id {}", task.id);
            return Err(Invariant::DuplicateTask.broken(cause, "give every launch an id of its own"));
        }
        for lot in task.resources.lots() {
            if taken.overlaps(&lot.resources.ports) {
                return Err(invalid(
                    format!("task {} repeats a port of its group", task.name),
                    "give each its own ports",
                ));
            }
            taken.add(&lot.resources.ports);
        }
    }
    Ok(())
}

//! Launching tasks, through an offer or straight onto an agent (M14, M16, M28 to M33).

use std::sync::Arc;

use super::accept::Allocation;
use super::agent::RunningExecutor;
use super::violation::invalid;
use super::{Change, Cluster, Heard, Invariant, MAX_TASKS, Presence, TaskIndex, TaskRecord, Violation};
use crate::model::{Amount, Executor, Lot, Name, Pool, Ports, Task, TaskState};

/// Checks the id of a task, an executor or a volume (M29).
pub(super) fn check_id(kind: &str, id: &str) -> Result<(), Violation> {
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

fn check_shape(task: &Task, host: &str, in_group: bool) -> Result<(), Violation> {
    check_id("task", &task.id)?;
    check_amounts(task.resources.lots())?;
    let gpus: i128 = task.resources.lots().iter().map(|lot| i128::from(lot.resources.gpus.milli())).sum();
    let (cause, help) = if task.agent != host {
        (format!("names agent {}, but its offer is of {host}", task.agent), "copy the agent from the offer")
    } else if task.resources.is_empty() {
        ("uses no resources".into(), "give each task some resources")
    } else if gpus % 1000 != 0 {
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

fn check_group(executor: &Executor, tasks: &[Task]) -> Result<(), Violation> {
    let most = |amount: fn(&Lot) -> Amount| {
        executor.resources.lots().iter().map(|lot| i128::from(amount(lot).milli())).sum::<i128>()
    };
    if most(|lot| lot.resources.cpus) < 10
        || most(|lot| lot.resources.mem) < 32_000
        || most(|lot| lot.resources.disk) <= 0
    {
        let help = "a group's executor needs at least 0.01 cpus, 32 MiB of memory and some disk";
        return Err(invalid(format!("executor {} has only {}", executor.id, executor.resources), help));
    } else if tasks.is_empty() {
        return Err(invalid("the task group is empty", "put at least one task in a group"));
    }
    let mut taken = Ports::default();
    for (at, task) in tasks.iter().enumerate() {
        if tasks[..at].iter().any(|earlier| earlier.id == task.id) {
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

/// Why a launch is refused: a violation, or the words for a race.
enum Refused {
    Fault(Violation),
    Race(String),
}

impl From<Violation> for Refused {
    fn from(fault: Violation) -> Self {
        Self::Fault(fault)
    }
}

impl Cluster {
    pub(super) fn launch(&mut self, task: &Task, from: &mut Allocation) {
        let tasks = std::slice::from_ref(task);
        if let Err(refused) = self.admit(task.executor.as_ref(), tasks, false, from) {
            self.refuse_launch(tasks, refused, "task_invalid");
        }
    }

    pub(super) fn launch_group(&mut self, executor: &Arc<Executor>, tasks: &[Task], from: &mut Allocation) {
        let checked = check_group(executor, tasks).map_err(Refused::from);
        if let Err(refused) = checked.and_then(|()| self.admit(Some(executor), tasks, true, from)) {
            self.refuse_launch(tasks, refused, "task_group_invalid");
        }
    }

    pub(super) fn launch_directly(&mut self, task: &Task, heard: Heard) {
        let agent = self.agent_named(&task.agent);
        let fault = match agent.map(|agent| (agent, &self.agents[agent])) {
            _ if self.profile().takes_offers => invalid(
                format!("task {} was launched without an offer", task.name),
                "accept an offer, or say in the scheduler's profile that it takes none",
            ),
            None => invalid(format!("there is no agent {}", task.agent), "launch on an agent that the cluster told of"),
            Some((agent, state)) if state.presence == Presence::Up => {
                let pool = std::mem::take(&mut self.agents[agent].idle);
                let mut everything = Allocation { agent, role: Name::default(), pool, executors: Vec::new() };
                self.launch(task, &mut everything);
                self.agents[agent].idle = everything.pool;
                return;
            }
            Some((_, state)) if state.presence.is_member() || state.loss_notice > heard.confirmed => {
                return self.reject(task, TaskState::Dropped, "agent_disconnected", None);
            }
            Some((_, state)) => invalid(
                format!("task {} was launched on {}, which is {}", task.name, task.agent, state.presence.describe()),
                "stop using an agent once it is reported lost, and at registration use only the agents listed",
            ),
        };
        self.refuse_launch(std::slice::from_ref(task), fault.into(), "task_invalid");
    }

    /// Starts all of the tasks or none.
    fn admit(
        &mut self,
        executor: Option<&Arc<Executor>>,
        tasks: &[Task],
        in_group: bool,
        from: &mut Allocation,
    ) -> Result<(), Refused> {
        let (agent, framework) = (from.agent, self.frameworks.index());
        for task in tasks {
            check_shape(task, &self.agents[agent].info.name, in_group)?;
            self.check_id_is_free(&task.id)?;
        }
        if self.tasks.len() + tasks.len() > MAX_TASKS {
            let cause = "more than the limit of 1,000,000 tasks were launched";
            return Err(Invariant::Livelock.broken(cause, "look for a loop that relaunches without end").into());
        }
        let running = executor.and_then(|executor| self.executor_at(agent, framework, &executor.id));
        let starting = executor.filter(|_| running.is_none());
        if let Some(executor) = executor {
            check_id("executor", &executor.id)?;
            check_amounts(executor.resources.lots())?;
            if running.is_some_and(|at| self.agents[agent].executors[at].info != *executor) {
                let cause = format!("executor {} is running there with another description", executor.id);
                return Err(invalid(cause, "repeat a running executor exactly, or use a new id").into());
            }
        }
        let pools = tasks.iter().map(|task| &task.resources).chain(starting.map(|executor| &executor.resources));
        let taker = || format!("task {} on {}", tasks[0].name, tasks[0].agent);
        if let Err(fault) = from.take(pools.flat_map(Pool::lots), taker) {
            // The offer listed the executor as running, so the scheduler rightly left out its resources.
            let exited = starting.is_some_and(|executor| from.executors.contains(&executor.id));
            return Err(if exited { Refused::Race(fault.cause) } else { fault.into() });
        }
        let executors = &mut self.agents[agent].executors;
        match (running, starting) {
            (Some(at), _) => executors[at].active_tasks += tasks.len(),
            (_, Some(info)) => {
                executors.push(RunningExecutor { info: info.clone(), framework, active_tasks: tasks.len() })
            }
            _ => {}
        }
        let group = in_group.then_some(self.tasks.len());
        for task in tasks {
            let record = TaskRecord { executor: executor.cloned(), group, ..TaskRecord::new(task, agent, framework) };
            let launched = self.record(record);
            self.note_reservations_used(launched);
            self.changed(Change::Launched(launched));
            self.stir(launched);
        }
        Ok(())
    }

    fn check_id_is_free(&self, id: &str) -> Result<(), Refused> {
        let Some(earlier) = self.task_with_id(id).filter(|task| self.tasks[*task].held) else { return Ok(()) };
        let record = &self.tasks[earlier];
        let told_of_end = !record.forwarded_report().state.is_active();
        let cause = match told_of_end {
            true if !self.profile().takes_offers => return Ok(()),
            true => format!("the id {id} was used again before the end of its last task was acknowledged"),
            false if record.is_active() => format!("the id {id} is that of a task which is {}", self.state_of(earlier)),
            false => format!("the id {id} is that of a task whose end the scheduler has not been told of"),
        };
        Err(match told_of_end && record.acknowledgement_in_doubt {
            true => Refused::Race(cause),
            false => Invariant::DuplicateTask.broken(cause, "give every launch an id of its own").into(),
        })
    }

    /// Takes a task onto the master's books.
    pub(super) fn record(&mut self, record: TaskRecord) -> TaskIndex {
        let task = self.tasks.len();
        if let Some(earlier) = self.frameworks.remember_task(record.id.clone(), task) {
            self.forget(earlier);
        }
        self.task_names.insert(record.name.clone(), task);
        if record.held {
            self.agents[record.agent].tasks.insert(task);
        }
        self.tasks.push(record);
        task
    }

    fn refuse_launch(&mut self, tasks: &[Task], refused: Refused, reason: &'static str) {
        let (Refused::Fault(Violation { cause, .. }) | Refused::Race(cause)) = &refused;
        tasks.iter().for_each(|task| self.reject(task, TaskState::Error, reason, Some(cause)));
        if let Refused::Fault(fault) = refused {
            self.violate(fault);
        }
    }

    /// Tells the scheduler that a launch came to nothing. Specs can see that too, unless it would hide a live task.
    pub(super) fn reject(&mut self, task: &Task, state: TaskState, reason: &'static str, why: Option<&str>) {
        self.tell(task.id.clone(), Some(task.agent.clone()), state.into(), reason, why);
        let namesakes = [self.task_with_id(&task.id), self.task_names.get(&task.name).copied()];
        let hides = namesakes.into_iter().flatten().any(|other| self.tasks[other].held);
        if let Some(agent) = self.agent_named(&task.agent).filter(|_| !hides && self.tasks.len() < MAX_TASKS) {
            let record = TaskRecord::new(task, agent, self.frameworks.index());
            self.record(TaskRecord {
                state,
                held: false,
                started: false,
                resources: Pool::default(),
                executor: None,
                ..record
            });
        }
    }
}

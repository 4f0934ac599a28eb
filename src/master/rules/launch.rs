//! Launching tasks, through an offer or straight onto an agent (M28, M30, M32, M33).

use std::num::NonZeroU32;
use std::sync::Arc;

use super::accept::Allocation;
use super::invalid;
use super::task::Record;
use super::validation::{check_amounts, check_group, check_id, check_shape};
use super::{Heard, Master};
use crate::cluster::{Presence, TaskRecord};
use crate::engine::{Invariant, Violation};
use crate::model::{Executor, Name, Pool, Task, TaskState};

/// Why a launch is refused: a violation, or the words for a race.
enum Refused {
    Violation(Violation),
    Race(String),
}

impl From<Violation> for Refused {
    fn from(violation: Violation) -> Self {
        Self::Violation(violation)
    }
}

impl Master {
    /// Launches tasks one by one, unless one has an invalid resource, which spoils them all (M16, M28).
    pub(super) fn launch_each(&mut self, tasks: &[Task], from: &mut Allocation) {
        match tasks.iter().try_for_each(|task| check_amounts(task.resources.lots())) {
            Ok(()) => tasks.iter().for_each(|task| self.launch(task, from)),
            Err(violation) => self.refuse_launch(tasks, violation.into(), "task_invalid"),
        }
    }

    fn launch(&mut self, task: &Task, from: &mut Allocation) {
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

    /// Lets a launch that a mutant adds go straight onto its agent, as if through an offer of its own.
    pub(crate) fn make_room_for(&mut self, task: &Task) {
        self.has_added_launch = true;
        if let Some(agent) = self.cluster.agent_named(&task.agent)
            && !self.hosts[agent].idle.contains(&task.resources)
        {
            self.rescind_offers_of(agent);
        }
    }

    pub(super) fn launch_directly(&mut self, task: &Task, heard: Heard) {
        let (agent, is_added) = (self.cluster.agent_named(&task.agent), std::mem::take(&mut self.has_added_launch));
        let violation = match agent.map(|agent| (agent, &self.cluster.agents()[agent])) {
            _ if self.profile().takes_offers && !is_added => invalid(
                format!("task {} was launched without an offer", task.name),
                "accept an offer, or say in the scheduler's profile that it takes none",
            ),
            None => invalid(format!("there is no agent {}", task.agent), "launch on an agent that the cluster told of"),
            Some((agent, state)) if state.presence == Presence::Up => {
                if self.profile().oversubscribes {
                    self.hosts[agent].borrow_for(&task.resources);
                }
                let host = &self.hosts[agent];
                if host.change_notice > heard.confirmed && !host.idle.contains(&task.resources) {
                    return self.reject(task, TaskState::Dropped, "invalid_offers", Some("the agent has shrunk"));
                }
                let pool = std::mem::take(&mut self.hosts[agent].idle);
                let mut everything = Allocation::new(agent, Name::default(), pool, heard);
                self.launch(task, &mut everything);
                self.hosts[agent].idle = everything.pool;
                self.hosts[agent].shed_excess();
                return;
            }
            Some((agent, state)) if state.presence.is_member() || self.hosts[agent].loss_notice > heard.confirmed => {
                return self.reject(task, TaskState::Dropped, "agent_disconnected", None);
            }
            Some((_, state)) => invalid(
                format!("task {} was launched on {}, which is {}", task.name, task.agent, state.presence.describe()),
                "stop using an agent once it is reported lost, and at registration use only the agents listed",
            ),
        };
        self.refuse_launch(std::slice::from_ref(task), violation.into(), "task_invalid");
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
            check_shape(task, &self.cluster.agents()[agent].info.name, in_group, self.profile())?;
            self.check_id_is_free(&task.id)?;
        }
        if !self.cluster.has_room_for(tasks.len()) {
            let cause = "more than the limit of 1,000,000 tasks were launched";
            return Err(Invariant::Livelock.broken(cause, "look for a loop that relaunches without end").into());
        }
        if let Some(executor) = executor {
            check_id("executor", &executor.id)?;
            check_amounts(executor.resources.lots())?;
        }
        let executors = &self.hosts[agent].executors;
        let running = executor.and_then(|executor| executors.get(framework, &executor.id));
        if let Some((running, new)) = running.zip(executor).filter(|(running, new)| running != new) {
            let (id, differences) = (&running.id, new.differences_from(running));
            let cause = format!("executor {id} is running there with another description");
            let help = format!("{differences}: repeat a running executor exactly, or use a new id");
            return Err(Invariant::InvalidOperation.broken(cause, help).into());
        }
        let lots = tasks.iter().flat_map(|task| task.resources.lots());
        from.take(lots.clone(), || format!("task {} on {}", tasks[0].name, tasks[0].agent))?;
        if let Some(starting) = executor.filter(|_| running.is_none())
            && let Err(violation) = from.take(starting.resources.lots().iter(), || format!("executor {}", starting.id))
        {
            from.pool.extend(lots.cloned());
            // A scheduler that believed the executor to be running rightly left out its resources.
            let believed = from.executors.contains(&starting.id) || executors.exit_is_news(&starting.id, from.heard);
            return Err(if believed { Refused::Race(violation.cause) } else { violation.into() });
        }
        if let Some(executor) = executor {
            self.hosts[agent].executors.join(framework, executor, tasks.len());
        }
        for (task, place) in tasks.iter().zip(1..) {
            let place_in_group = NonZeroU32::new(place).filter(|_| in_group);
            let record = Record { executor: executor.cloned(), place_in_group, ..Record::default() };
            let launched = self.record(TaskRecord::new(task, agent, self.cluster.now()), record);
            self.note_reservations_used(launched);
            self.cluster.note_launch(launched);
        }
        Ok(())
    }

    fn check_id_is_free(&self, id: &str) -> Result<(), Refused> {
        let Some(earlier) = self.cluster.task_with_id(id).filter(|task| self.records[*task].held) else {
            return Ok(());
        };
        let record = &self.records[earlier];
        let told_of_end = !record.forwarded_report().state.is_active();
        let cause = match told_of_end {
            true if !self.profile().takes_offers => return Ok(()),
            true => format!("the id {id} was used again before the end of its last task was acknowledged"),
            false if self.cluster.tasks()[earlier].is_active() => {
                format!("the id {id} is that of a task which is {}", self.cluster.state_of(earlier))
            }
            false => format!("the id {id} is that of a task whose end the scheduler has not been told of"),
        };
        Err(match told_of_end && record.acknowledgement_in_doubt {
            true => Refused::Race(cause),
            false => Invariant::DuplicateTask.broken(cause, "give every launch an id of its own").into(),
        })
    }

    fn refuse_launch(&mut self, tasks: &[Task], refused: Refused, reason: &'static str) {
        let (Refused::Violation(Violation { cause, .. }) | Refused::Race(cause)) = &refused;
        tasks.iter().for_each(|task| self.reject(task, TaskState::Error, reason, Some(cause)));
        if let Refused::Violation(violation) = refused {
            self.violate(violation);
        }
    }

    /// Tells the scheduler that a launch came to nothing. Specs can see that too, unless it would hide a live task.
    pub(super) fn reject(&mut self, task: &Task, state: TaskState, reason: &'static str, why: Option<&str>) {
        self.tell(task.id.clone(), Some(task.agent.clone()), state.into(), reason, why);
        let namesakes = [self.cluster.task_with_id(&task.id), self.cluster.task_names().get(&task.name).copied()];
        let hides = namesakes.into_iter().flatten().any(|other| self.records[other].held);
        if let Some(agent) = self.cluster.agent_named(&task.agent).filter(|_| !hides && self.cluster.has_room_for(1)) {
            let task = TaskRecord::new(task, agent, self.cluster.now());
            self.record(TaskRecord { state, started: false, resources: Pool::default(), ..task }, Record::default());
        }
    }
}

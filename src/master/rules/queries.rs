//! Kills and reconciliation: the calls that name tasks (M40 to M44).

use super::Master;
use super::invalid;
use crate::cluster::{Change, Presence, TaskIndex};
use crate::model::{CallKind, TaskRef, TaskState};

impl Master {
    pub(super) fn kill(&mut self, target: &TaskRef) {
        let Some(task) = self.visible_task(&target.task) else {
            return self.reconcile_one(target);
        };
        let host = &self.cluster.agents()[self.cluster.tasks()[task].agent];
        if let Some(named) = target.agent.as_ref().filter(|named| **named != host.info.name) {
            let cause = format!("the kill of {} names agent {named}, but it is on {}", target.task, host.info.name);
            return self.violate(invalid(cause, "name the task's own agent, or none: the master ignores this kill"));
        }
        let record = &self.records[task];
        if !self.cluster.tasks()[task].is_active() || self.cluster.tasks()[task].is_being_killed() {
            return;
        }
        // Only the default executor takes a group down with one member. The members were launched in a row.
        let place = record.place_in_group.filter(|_| record.executor.as_ref().is_some_and(|it| it.command.is_none()));
        let members = place.map_or(task..task + 1, |place| {
            let later = self.records[task + 1..].iter().take_while(|member| member.place_in_group > Some(place));
            task + 1 - place.get() as usize..task + 1 + later.count()
        });
        for member in members {
            if member != task && self.cluster.tasks()[member].is_active() {
                self.stopped.push(self.cluster.mark(), (member, CallKind::Kill));
            }
            self.pass_on_kill(member);
        }
    }

    pub(super) fn pass_on_kill(&mut self, task: TaskIndex) {
        if !self.cluster.tasks()[task].is_active() || self.cluster.tasks()[task].is_being_killed() {
            return;
        }
        if self.cluster.agent_of(task).presence == Presence::Up {
            self.cluster.begin_kill(task);
        } else {
            self.records[task].kill_waits = true;
            self.cluster.log(Change::Task(task));
        }
    }

    pub(super) fn reconcile(&mut self, targets: &[TaskRef]) {
        if !targets.is_empty() {
            return targets.iter().for_each(|target| self.reconcile_one(target));
        }
        let registered =
            self.cluster.agents().iter().zip(&self.hosts).filter(|(agent, _)| is_registered(agent.presence));
        let mut held: Vec<_> = registered.flat_map(|(_, host)| host.tasks.iter().copied()).collect();
        held.sort_unstable();
        for task in held {
            self.tell_of(task, self.records[task].forwarded_report(), "reconciliation");
        }
    }

    fn reconcile_one(&mut self, target: &TaskRef) {
        if let Some(task) = self.visible_task(&target.task) {
            return self.tell_of(task, self.records[task].forwarded_report(), "reconciliation");
        }
        let named = target.agent.as_ref().and_then(|name| self.cluster.agent_named(name));
        let state = match named.map(|agent| self.cluster.agents()[agent].presence) {
            Some(Presence::Recovering) => return,
            None if target.agent.is_none() && self.frameworks.recovering_agents > 0 => return,
            Some(Presence::Up | Presence::Disconnected) => TaskState::Gone,
            Some(Presence::Unreachable) => TaskState::Unreachable,
            Some(Presence::Gone) => TaskState::GoneByOperator,
            None => TaskState::Unknown,
        };
        self.tell(target.task.clone(), target.agent.clone(), state.into(), "reconciliation", None);
    }

    /// The task with this id, if the master holds it on a registered agent.
    fn visible_task(&self, id: &str) -> Option<TaskIndex> {
        let task = self.cluster.task_with_id(id)?;
        (self.records[task].held && is_registered(self.cluster.agents()[self.cluster.tasks()[task].agent].presence))
            .then_some(task)
    }
}

fn is_registered(presence: Presence) -> bool {
    matches!(presence, Presence::Up | Presence::Disconnected)
}

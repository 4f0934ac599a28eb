//! Kills and reconciliation: the calls that name tasks (M40 to M44).

use super::task::Kill;
use super::violation::invalid;
use super::{Change, Cluster, Presence, TaskIndex};
use crate::model::{TaskRef, TaskState};

impl Cluster {
    pub(super) fn kill(&mut self, target: &TaskRef) {
        let Some(task) = self.visible_task(&target.task) else {
            return self.reconcile_one(target);
        };
        let host = &self.agents[self.tasks[task].agent];
        if let Some(named) = target.agent.as_ref().filter(|named| **named != host.info.name) {
            let cause = format!("the kill of {} names agent {named}, but it is on {}", target.task, host.info.name);
            return self.violate(invalid(cause, "name the task's own agent, or none: the master ignores this kill"));
        }
        let kill = if host.presence == Presence::Up { Kill::Delivered } else { Kill::Waiting };
        let record = &self.tasks[task];
        if !record.is_active() || record.kill == Kill::Delivered {
            return;
        }
        // Only the default executor takes a group down with one member. The members were launched in a row.
        let group = record.group.filter(|_| record.executor.as_ref().is_some_and(|it| it.command.is_none()));
        let members = group.map_or(task..task + 1, |first| {
            first..first + self.tasks[first..].iter().take_while(|member| member.group == group).count()
        });
        members.for_each(|member| self.pass_on_kill(member, kill));
    }

    pub(super) fn pass_on_kill(&mut self, task: TaskIndex, kill: Kill) {
        let record = &mut self.tasks[task];
        if record.is_active() && record.kill != Kill::Delivered {
            record.kill = kill;
            self.changes.push(Change::Task(task));
            self.stir(task);
        }
    }

    pub(super) fn reconcile(&mut self, targets: &[TaskRef]) {
        if !targets.is_empty() {
            return targets.iter().for_each(|target| self.reconcile_one(target));
        }
        let registered = self.agents.iter().filter(|agent| is_registered(agent.presence));
        let mut held: Vec<_> = registered.flat_map(|agent| agent.tasks.iter().copied()).collect();
        held.sort_unstable();
        for task in held {
            self.tell_of(task, self.tasks[task].forwarded_report(), "reconciliation");
        }
    }

    fn reconcile_one(&mut self, target: &TaskRef) {
        if let Some(task) = self.visible_task(&target.task) {
            return self.tell_of(task, self.tasks[task].forwarded_report(), "reconciliation");
        }
        let named = target.agent.as_ref().and_then(|name| self.agent_named(name));
        let state = match named.map(|agent| self.agents[agent].presence) {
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
        let task = self.task_with_id(id)?;
        (self.tasks[task].held && is_registered(self.agents[self.tasks[task].agent].presence)).then_some(task)
    }
}

fn is_registered(presence: Presence) -> bool {
    matches!(presence, Presence::Up | Presence::Disconnected)
}

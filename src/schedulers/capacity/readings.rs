//! Answers the questions that specs ask.

use super::Capacity;
use super::config::Preemption;
use super::exact::Exact;
use super::ledger::{Counter, Pair, Tally};
use super::partition::Partition;
use super::steps::{
    AppReading, ExpectApp, ExpectMarkedTasks, ExpectNode, ExpectPlacements, ExpectPreemption, ExpectUser, NodeReading,
    PreemptionReading, TaskList, UserReading,
};
use super::submit::DEFAULT_USER;
use super::tree::ROOT;
use super::work::{Phase, TaskId};
use crate::steps::queues::{ExpectQueue, ExpectUsage, QueueReading, Usage, counted_only};
use crate::{Amount, Fraction, Name, Refusal, Resources};

const COUNTED: [Name; 2] = [Name::new_static("mem"), Name::new_static("cpus")];

fn resources(amounts: Pair) -> Result<Resources, Refusal> {
    Tally::from(amounts).resources()
}

impl Partition {
    /// A bound, rounded down to thousandths, or to bytes if the total is that fine.
    pub(super) fn shown(&self, bound: Pair) -> Result<Resources, Refusal> {
        let [thousandth, byte] = [Amount::from_milli(1), Amount::from_bytes(1)].map(Amount::steps);
        let step = |resource: usize| if self.total[resource] % thousandth == 0 { thousandth } else { byte };
        resources(std::array::from_fn(|resource| bound[resource] - bound[resource].rem_euclid(step(resource))))
    }
}

impl Capacity {
    /// Reads a partition. One that nothing has named yet is empty.
    fn in_partition<T>(&self, label: Option<&Name>, read: impl FnOnce(&Partition) -> T) -> T {
        match self.find_partition(label) {
            Some(partition) => read(&self.partitions[partition]),
            None => read(&Partition::new(self.rules, false, self.tree.queues.len())),
        }
    }

    pub(super) fn read_queue(&self, question: &ExpectQueue) -> Result<QueueReading, Refusal> {
        let queue = self.tree.find(&question.queue)?;
        Ok(self.in_partition(question.label.as_ref(), |partition| {
            let (share, used) = (&partition.shares[queue], partition.used_share(queue));
            let used_capacity = if share.abs_capacity.is_zero() { Exact::ZERO } else { used.over(&share.abs_capacity) };
            let is_leaf = self.tree[queue].children.is_none();
            QueueReading {
                capacity: Some(share.entitlement.capacity),
                max_capacity: Some(share.entitlement.max),
                absolute_capacity: share.abs_capacity.fraction(),
                absolute_max_capacity: share.abs_max.fraction(),
                used_capacity: used_capacity.fraction(),
                absolute_used_capacity: used.fraction(),
                guarantee: partition.shown(self.rules.bound(|resource| partition.guarantee(queue, resource))).ok(),
                limit: partition.shown(self.rules.bound(|resource| partition.limit(queue, resource))).ok(),
                am_limit: is_leaf.then(|| partition.shown(partition.am_limit(&self.tree, queue)).ok()).flatten(),
                counted: COUNTED[..self.rules.counted].to_vec(),
            }
        }))
    }

    pub(super) fn read_usage(&self, question: &ExpectUsage) -> Result<Usage, Refusal> {
        let queue = self.tree.find(&question.queue)?;
        let Some(partition) = self.find_partition(question.label.as_ref()) else { return Ok(Usage::default()) };
        let read = |counter: Counter| self.partitions[partition].shares[queue].ledger[counter].resources();
        Ok(Usage {
            used: read(Counter::Used)?,
            pending: read(Counter::Pending)?,
            reserved: read(Counter::Reserved)?,
            am_used: read(Counter::AmUsed)?,
        })
    }

    pub(super) fn read_user(&self, question: &ExpectUser) -> Result<UserReading, Refusal> {
        let leaf = self.tree.find_leaf(&question.queue)?;
        let name = question.user.clone().unwrap_or(DEFAULT_USER);
        let unknown =
            || Refusal::new("unknown-user", format!("`{name}` has submitted nothing to `{}`", question.queue));
        let user = self.users.get_index_of(&(leaf, name.clone())).ok_or_else(unknown)?;
        self.in_partition(question.label.as_ref(), |partition| {
            let limit =
                |bound| Ok::<_, Refusal>(counted_only(&partition.shown(bound)?, &COUNTED[..self.rules.counted]));
            Ok(UserReading {
                used: counted_only(&resources(partition.user(user).used)?, &COUNTED),
                am_used: counted_only(&resources(partition.user(user).am_used)?, &COUNTED),
                limit: limit(partition.user_limit(&self.tree, leaf, Pair::default()))?,
                am_limit: limit(partition.user_am_limit(&self.tree, leaf))?,
            })
        })
    }

    pub(super) fn read_app(&self, question: &ExpectApp) -> Result<AppReading, Refusal> {
        let app = &self.apps[self.find_app(&question.app)?];
        Ok(AppReading { state: app.state, pending: app.pending.len(), launched: app.launched })
    }

    pub(super) fn read_node(&self, question: &ExpectNode) -> Result<NodeReading, Refusal> {
        let reserved_for = self.nodes.reserved_for(self.nodes.find(&question.agent)?);
        Ok(NodeReading { reserved_for: self.list(reserved_for).tasks })
    }

    pub(super) fn read_placements(&self, _: &ExpectPlacements) -> Result<TaskList, Refusal> {
        let placement = |task: TaskId| match self.tasks[task].phase {
            Phase::Launched { order, .. } => Some((order, task)),
            _ => None,
        };
        let mut placements: Vec<_> = (0..self.tasks.len()).filter_map(placement).collect();
        placements.sort_unstable();
        Ok(self.list(placements.into_iter().map(|(_, task)| task)))
    }

    pub(super) fn read_marks(&self, question: &ExpectMarkedTasks) -> Result<TaskList, Refusal> {
        let top = question.queue.as_ref().map_or(Ok(ROOT), |queue| self.tree.find(queue))?;
        Ok(self.list(self.rounds.marks.keys().copied().filter(|&task| {
            self.tasks[task].phase.is_launched() && self.tree.lineage(self.app_of(task).queue).any(|it| it == top)
        })))
    }

    pub(super) fn read_preemption(&self, question: &ExpectPreemption) -> Result<PreemptionReading, Refusal> {
        let queue = self.tree.find(&question.queue)?;
        let settings = self.rules.preemption.unwrap_or(Preemption { damping: Fraction::ZERO, ..Preemption::default() });
        let placeable = self.placeable(self.find_partition(question.label.as_ref()));
        self.in_partition(question.label.as_ref(), |partition| {
            let targets = partition.targets(&self.tree, &placeable, &settings);
            let target: Exact = self.tree.subtree(queue).into_iter().map(|queue| targets[queue].clone()).sum();
            Ok(PreemptionReading {
                ideal: counted_only(
                    &partition.shown([partition.ideals(&self.tree, &placeable)[queue].floor(), 0])?,
                    &COUNTED[..1],
                ),
                target: counted_only(&partition.shown([target.floor(), 0])?, &COUNTED[..1]),
            })
        })
    }

    fn list(&self, tasks: impl IntoIterator<Item = TaskId>) -> TaskList {
        let tasks: Vec<_> = tasks.into_iter().map(|task| self.tasks[task].name.clone()).collect();
        TaskList { count: tasks.len(), tasks }
    }
}
